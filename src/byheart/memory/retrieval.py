"""A search from query to ranked memories, for recall and whatever else needs one."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from msgspec import Struct

from byheart.errors import ModelError, StoreError
from byheart.memory import scopes, views
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.projects import Project
from byheart.memory.tending import conflicts, fading
from byheart.memory.tending.conflicts import Verdict
from byheart.records import Match, Memory
from byheart.search import backlog, reranking
from byheart.search.hits import Found, Hit
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import Filter, Space, Stored

# Recent saves that have no vector yet get one before the search, up to this many passages.
_CATCH_UP = 32
_COMPARED = 10
# An update goes first unless the query fits the older wording this much better.
_GIVES_WAY = {Verdict.OUTDATES: 10.0, Verdict.RIVAL: 0.7}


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
        outdated = _put_updates_first(head, stored, found, query.terms)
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


def _put_updates_first(
    hits: list[Hit], stored: Mapping[int, Stored], found: Found, asked: Sequence[str]
) -> dict[int, str]:
    """Move each likely update above what it outdates. Returns its id, by the older one's `seq`."""
    compared = [hit for hit in hits[:_COMPARED] if conflicts.is_comparable(stored[hit.seq])]
    compared.sort(key=lambda hit: (hit.at, hit.seq))
    similarities = found.similarities([hit.seq for hit in compared])
    outdated = {}
    for later, new in enumerate(compared):
        for earlier, old in enumerate(compared[:later]):
            older, newer = stored[old.seq], stored[new.seq]
            if older.at == newer.at and older.created_at == newer.created_at:
                continue  # they came together, so neither is the later word
            similarity = similarities[earlier][later] or conflicts.overlap(older, newer)
            if not (verdict := conflicts.judge(older, newer, similarity)):
                continue
            if verdict == Verdict.OUTDATES:
                outdated[old.seq] = newer.id
            elif conflicts.is_asked_for(older, newer, asked):
                continue
            gap, place = old.score - new.score, hits.index(old)
            if gap < _GIVES_WAY[verdict] and hits.index(new) > place:
                hits.remove(new)
                hits.insert(place, new)
                new.add("newer", max(gap, 0))
                new.strong |= old.strong and verdict == Verdict.OUTDATES
    return outdated


def _resume(hits: Sequence[Hit], after: tuple[int, int] | None) -> int:
    if after is None:
        return 0
    position, seq = after
    # If the last row has gone since, those after it have moved up.
    return next((n for n, hit in enumerate(hits, 1) if hit.seq == seq), max(position - 1, 0))
