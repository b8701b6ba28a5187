"""Searching and listing memories."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct

from byheart.errors import InvalidInput, ModelError, StoreError
from byheart.memory import projects, scopes, selection, sessions, views
from byheart.memory.arguments import Recall
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.projects import Project
from byheart.records import Match, Memory, Recalled
from byheart.search import backlog
from byheart.search.hits import Hit
from byheart.store import memories
from byheart.store.rows import Filter, Stored

# Recent saves that have no vector yet get one before the search, up to this many passages.
_CATCH_UP = 32


class Result(Struct):
    stored: Stored
    shown: Memory
    hit: Hit


class Results(Struct):
    rows: list[Result]
    match: Match
    note: str | None
    position: int = 0
    """How many hits come before `rows`."""
    more: bool = False


def recall(core: Core, caller: Caller, args: Recall) -> Recalled:
    where = selection.to_filter(args)
    scopes.check(args.scope, reading=True)
    project = projects.locate(core.store, caller, args.project)
    sessions.expire(core, caller)
    if not args.query:
        return _newest(core, caller, project, args, where)
    after = _read_cursor(args.cursor, "q")
    found = search(core, caller, project, args.scope, args.query, where, args.limit, after)
    if args.explain:
        for row in found.rows:
            parts = {"score": row.hit.score, **row.hit.parts}
            row.shown.explain = {name: round(value, 3) for name, value in parts.items() if value}
    shown = [row.shown for row in found.rows]
    count = views.fitting(shown)
    reply = Recalled(shown[:count], found.match, len(shown) - count, note=found.note)
    if count and (found.more or reply.omitted):
        reply.cursor = f"q{found.position + count}_{found.rows[count - 1].stored.seq}"
    return reply


def search(
    core: Core,
    caller: Caller,
    project: Project | None,
    scope: str | None,
    text: str,
    where: Filter,
    limit: int,
    after: tuple[int, int] | None = None,
) -> Results:
    """A page of the ranking. `after` is the position and the `seq` of the last row delivered."""
    query, note = core.search.query(text, core.now())
    if query.embedder:
        with core.store.read() as tx:
            space_ids = [space.id for space in scopes.visible(tx, caller, project, scope)]
        with suppress(ModelError, StoreError):
            backlog.embed_some(core.store, query.embedder, space_ids, _CATCH_UP, urgent=True)
    with core.store.read() as tx:
        spaces = scopes.visible(tx, caller, project, scope)
        found = core.search.find(tx, spaces, query, where)
        position = _resume(found.hits, after)
        hits = found.hits[position : position + limit]
        stored = memories.by_seq(tx, (hit.seq for hit in hits))
        viewer = views.Viewer(tx, caller, project, spaces)
    rows = [
        Result(memory, viewer.brief(memory, (hit.start, hit.stop)), hit)
        for hit in hits
        if (memory := stored.get(hit.seq))
    ]
    more = position + limit < len(found.hits)
    return Results(rows, found.match if rows else "none", note or found.note, position, more)


def _resume(hits: Sequence[Hit], after: tuple[int, int] | None) -> int:
    if after is None:
        return 0
    position, seq = after
    # If the last row has gone since, those after it have moved up.
    return next((n for n, hit in enumerate(hits, 1) if hit.seq == seq), max(position - 1, 0))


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
