"""Searching and listing memories."""

from contextlib import suppress

from byheart.errors import InvalidInput
from byheart.memory import projects, retrieval, scopes, selection, sessions, views
from byheart.memory.arguments import Recall
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.projects import Project
from byheart.records import Recalled
from byheart.store import memories
from byheart.store.rows import Filter


def recall(core: Core, caller: Caller, args: Recall) -> Recalled:
    where = selection.to_filter(args)
    scopes.check(args.scope, reading=True)
    project = projects.locate(core.store, caller, args.project)
    sessions.expire(core, caller)
    if not args.query:
        return _newest(core, caller, project, args, where)
    after = _read_cursor(args.cursor, "q")
    found = retrieval.search(
        core, caller, project, args.scope, args.query, where, args.limit, after
    )
    if args.explain:
        for row in found.rows:
            parts = {"score": row.hit.score, **row.hit.parts}
            row.shown.explain = {name: round(value, 3) for name, value in parts.items() if value}
    shown = [row.shown for row in found.rows]
    count = views.fitting(shown)
    core.activity.used(row.stored.seq for row in found.rows[:count] if row.hit.strong)
    reply = Recalled(shown[:count], found.match, len(shown) - count, note=found.note)
    if count and (found.more or reply.omitted):
        reply.cursor = f"q{found.position + count}_{found.rows[count - 1].stored.seq}"
    return reply


def _newest(
    core: Core, caller: Caller, project: Project | None, args: Recall, where: Filter
) -> Recalled:
    with core.store.read() as tx:
        spaces = scopes.visible(tx, caller, project, args.scope)
        rows = memories.newest(tx, spaces, where, args.limit + 1, _read_cursor(args.cursor, "t"))
        viewer = views.Viewer(tx, caller, project, spaces)
    shown = [viewer.brief(memory) for memory in rows[: args.limit]]
    count = views.fitting(shown)
    reply = Recalled(shown[:count], "strong" if shown else "none", len(shown) - count)
    if count < len(rows):
        reply.cursor = f"t{rows[count - 1].at}_{rows[count - 1].seq}"
    return reply


def _read_cursor(cursor: str | None, prefix: str) -> tuple[int, int] | None:
    if cursor is None:
        return None
    with suppress(ValueError):
        first, second = map(int, cursor[1:].split("_"))
        if cursor[0] == prefix and max(abs(first), abs(second)) < 2**62:
            return first, second
    raise InvalidInput(
        "`cursor` is not one that this recall gave. Pass it unchanged with the same query, or "
        "leave it out to start again."
    )
