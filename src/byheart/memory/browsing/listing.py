"""A page of memories, and the values to filter them by."""

import copy
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from byheart.errors import InvalidInput
from byheart.memory import operations, parameters, projects, retrieval, scopes, selection, views
from byheart.memory.activity import Activity
from byheart.memory.arguments import Recall
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.projects import Project
from byheart.records import Recalled
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import Space
from byheart.team import rights

_SAMPLE = 500
_SUGGESTED = 50


class Labels(Struct):
    kinds: list[str]
    statuses: list[str]
    tags: list[str]


def uncounted(core: Core) -> Core:
    """A person's look is not a use: it is in no plot, and keeps nothing from fading."""
    twin = copy.copy(core)
    twin.search, twin.activity = core.search, Activity(core.store)
    return twin


def look(core: Core, caller: Caller, name: str, given: Mapping[str, Any]) -> Any:
    return operations.run(uncounted(core), caller, name, given)


def covered(
    tx: Transaction, caller: Caller, project: Project | None, scope: str | None = None
) -> list[Space]:
    """What an agent sees in the project that the caller names, or else in all of them."""
    if scope == "session":
        return [space for space in scopes.owned(tx, caller) if space.scope == scope]
    if scope in ("project", "team") and not caller.project:
        return [s for s in scopes.visible(tx, caller, project, "all") if s.scope == scope]
    return scopes.visible(tx, caller, project, scope or (None if caller.project else "all"))


def page(core: Core, caller: Caller, given: Mapping[str, Any], status: str | None) -> Recalled:
    """Recall, which can here also filter by status, and reach all projects and conversations."""
    args = parameters.parse(Recall, given)
    scopes.require_server(caller, args.scope)
    wider = args.scope == "session" or (args.scope in ("project", "team") and not caller.project)
    if not status and not wider:
        scope = args.scope or (None if caller.project else "all")
        reply: Recalled = look(core, caller, "recall", {**given, "scope": scope, "explain": True})
        return reply
    parameters.check_storable("status", status)
    where, after = replace(selection.to_filter(args), status=status or None), _place(args.cursor)
    project = projects.locate(core.store, caller, None)

    def within(tx: Transaction) -> list[Space]:
        return covered(tx, caller, project, args.scope)

    if args.query:
        found = retrieval.search(
            core, caller, project, None, args.query, where, args.limit, after,
            explain=True, within=within,
        )  # fmt: skip
        for row in found.rows:
            row.shown.explain = {"score": row.hit.score, **row.hit.parts}
        reply = Recalled([row.shown for row in found.rows], found.match, 0, note=found.note)
        if found.more and found.rows:
            reply.cursor = f"{found.position + len(found.rows)}_{found.rows[-1].stored.seq}"
        return reply
    with core.store.read() as tx:
        spaces = within(tx)
        rows = memories.newest(tx, spaces, where, args.limit + 1, after)
        viewer = views.Viewer(tx, caller, project, spaces)
    reply = Recalled([viewer.brief(row) for row in rows[: args.limit]], "strong", 0)
    if len(rows) > args.limit:
        reply.cursor = f"{rows[-2].at}_{rows[-2].seq}"
    return reply


def _place(cursor: str | None) -> tuple[int, int] | None:
    if cursor is None:
        return None
    if found := re.fullmatch(r"(-?[0-9]{1,18})_([0-9]{1,18})", cursor):
        return int(found[1]), int(found[2])
    raise InvalidInput("This page does not belong to these filters. Go back to the first page.")


def labels(core: Core, caller: Caller) -> Labels:
    """The commonest of the latest memories. Counting all would be slow in a large store."""
    with core.store.read() as tx:
        spaces = covered(tx, caller, projects.find(tx, caller, None)[0])
        rows = tx.all("recent_labels", spaces=[space.id for space in spaces], limit=_SAMPLE)
    counts = (
        Counter(kind for kind, _, _ in rows),
        Counter(status for _, status, _ in rows if status),
        Counter(tag for _, _, tags in rows for tag in msgspec.json.decode(tags)),
    )
    return Labels(*([name for name, _ in count.most_common(_SUGGESTED)] for count in counts))


def project_names(core: Core, caller: Caller) -> list[str]:
    with core.store.read() as tx:
        here = projects.find(tx, replace(caller, project=None), None)[0]
        return sorted({*projects.names(tx, caller).values(), *([here.name] if here else [])})


def is_empty(core: Core, caller: Caller) -> bool:
    with core.store.read() as tx:
        spaces = scopes.owned(tx, caller) + scopes.shared(tx, caller)
        return not tx.all("any_memory", spaces=[space.id for space in spaces])


def scope_names(core: Core, caller: Caller) -> list[str]:
    with core.store.read() as tx:
        rooms = [rights.ROOM + seat.name for seat in rights.seats(tx, caller) if not seat.archived]
    return ["project", "user", "session", "team" if caller.in_team else "repo", *rooms]
