"""A search from query to ranked memories, for recall and whatever else needs one."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct

from byheart.errors import ModelError, StoreError
from byheart.memory import scopes, views
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.projects import Project
from byheart.records import Match, Memory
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
