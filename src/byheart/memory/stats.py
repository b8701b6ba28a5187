"""Counts of what the caller has here."""

from msgspec import Struct

from byheart.memory import projects, scopes
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.extra_arguments import Stats
from byheart.times import DAY

_LISTED = 100


class Counts(Struct, kw_only=True):
    memories: int
    last_day: int
    states: dict[str, int]
    kinds: dict[str, int]
    tags: dict[str, int]
    links: dict[str, int]


def stats(core: Core, caller: Caller, args: Stats) -> Counts:
    project = projects.locate(core.store, caller, args.project)
    with core.store.read() as tx:
        spaces = [space.id for space in scopes.visible(tx, caller, project, args.scope)]

        def count(statement: str) -> dict[str, int]:
            return dict(tx.all(statement, spaces=spaces, limit=_LISTED))

        states = count("count_states")
        [(last_day,)] = tx.all("count_since", spaces=spaces, since=core.now() - DAY)
        return Counts(
            memories=states.get("active", 0),
            last_day=last_day,
            states=states,
            kinds=count("count_kinds"),
            tags=count("count_tags"),
            links=count("count_link_types"),
        )
