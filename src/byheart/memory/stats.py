"""Counts of what the caller has here."""

from msgspec import Struct

from byheart.memory import limits, projects, scopes, views
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.extra_arguments import Stats
from byheart.times import DAY


class Counts(Struct, kw_only=True, omit_defaults=True):
    memories: int
    last_day: int
    states: dict[str, int]
    kinds: dict[str, int]
    tags: dict[str, int]
    links: dict[str, int]
    note: str | None = None


def stats(core: Core, caller: Caller, args: Stats) -> Counts:
    project = projects.locate(core.store, caller, args.project)
    with core.store.read() as tx:
        spaces = [space.id for space in scopes.visible(tx, caller, project, args.scope)]
        left: dict[str, int] = {}

        def count(name: str, statement: str) -> dict[str, int]:
            rows = tx.all(statement, spaces=spaces, limit=2**62)
            listed = views.first_few(rows, limits.PAGE, limits.REPLY // 4)
            left[name] = len(rows) - len(listed)
            return dict(listed)

        states = count("states", "count_states")
        [(last_day,)] = tx.all("count_since", spaces=spaces, since=core.now() - DAY)
        return Counts(
            memories=states.get("active", 0),
            last_day=last_day,
            states=states,
            kinds=count("kinds", "count_kinds"),
            tags=count("tags", "count_tags"),
            links=count("types of link", "count_link_types"),
            note=views.left_out(left),
        )
