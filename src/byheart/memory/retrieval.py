"""A search from query to ranked memories, for recall and whatever else needs one."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec import Struct

from byheart.errors import ModelError, StoreError
from byheart.memory import scopes, views
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.projects import Project
from byheart.memory.tending import fading, updates
from byheart.records import Match, Memory
from byheart.search import backlog, reranking
from byheart.search.hits import Hit
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import Filter, Space, Stored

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
    *,
    explain: bool = False,
    within: Callable[[Transaction], list[Space]] | None = None,
) -> Results:
    """A page of the ranking. `after` is the position and the `seq` of the last row delivered.

    `within` gives the spaces to search, if they are not the ones that `scope` covers.
    """
    now = core.now()
    spaces_in = within or (lambda tx: scopes.visible(tx, caller, project, scope))
    embedder, note = core.search.embedder(may_wait=True)
    if embedder:
        with suppress(ModelError, StoreError):
            backlog.embed_some(core.store, embedder, spaces_in, _CATCH_UP, urgent=True)
    with core.store.read() as tx:
        spaces = spaces_in(tx)
        query, unread = core.search.query(tx, spaces, text, embedder, now)
        found = core.search.find(tx, spaces, query, where, explain=explain)
        # The head is the same whatever the limit, so that pages agree.
        stored = memories.by_seq(tx, (hit.seq for hit in found.hits[: reranking.DEPTH]))
        head = [hit for hit in found.hits[: reranking.DEPTH] if hit.seq in stored]
        unranked = core.search.rerank(query, head, stored)
        for hit in head:
            fading.weigh(hit, stored[hit.seq], now)
        head.sort(key=lambda hit: -hit.score)
        outdated = updates.put_first(head, stored, found, query.terms)
        hits = head + found.hits[reranking.DEPTH :]
        position = _resume(hits, after)
        page = hits[position : position + limit]
        if missing := [hit.seq for hit in page if hit.seq not in stored]:
            stored |= memories.by_seq(tx, missing)
        viewer = views.Viewer(tx, caller, project, spaces)
        rows = [
            Result(memory, viewer.brief(memory, (hit.start, hit.stop)), hit)
            for hit in page
            if (memory := stored.get(hit.seq))
        ]
    for row in rows:
        row.shown.maybe_outdated_by = outdated.get(row.hit.seq)
    more = position + limit < len(hits)
    return Results(
        rows, found.match if rows else "none", note or unread or unranked, position, more
    )


def _resume(hits: Sequence[Hit], after: tuple[int, int] | None) -> int:
    if after is None:
        return 0
    position, seq = after
    # If the last row has gone since, those after it have moved up.
    return next((n for n, hit in enumerate(hits, 1) if hit.seq == seq), max(position - 1, 0))
