"""The server's memories for dialects, which read whole rows and have no place for a note."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from byheart import times
from byheart.errors import ByheartError, NotFound
from byheart.memory import limits
from byheart.memory.remote import changing, recalling, rows, scoring
from byheart.memory.remote.team import Team
from byheart.records import Recalled
from byheart.search.hits import Hit
from byheart.store.rows import Filter, Stored

Found = tuple[Stored, str, Hit]
"""A memory, its scope and how it matches."""


def search(
    team: Team, query: str, scope: str | None, where: Filter, limit: int, ours: Sequence[Stored]
) -> list[int | Found]:
    """In one order: the places of `ours`, and the server's hits."""
    asked = {
        "query": query,
        "limit": min(limit, limits.PAGE),
        "scope": scope,
        "kind": where.kind,
        "tags": None if where.any_tag else where.tags,
        "since": times.iso(where.since) if where.since != times.EARLIEST else None,
        "until": times.iso(where.until) if where.until != times.LATEST else None,
    }
    theirs = []
    with suppress(ByheartError):
        theirs = team.call("recall", asked, Recalled, recalling.SECONDS).memories
    if where.tags:
        theirs = [memory for memory in theirs if set(where.tags) & set(memory.tags)]
    if not (theirs := [memory for memory in theirs if where.status in (None, memory.status)]):
        return list(range(len(ours)))
    head = [replace(m, text=m.text[: limits.WHOLE_TEXT]) for m in ours[: limits.PAGE]]
    both = head + [rows.stored(memory) for memory in theirs]
    hits = scoring.hits(team.core, query, both)
    sides = range(len(head)), [n for n in range(len(head), len(both)) if n in hits]
    merged: list[int | Found] = [
        n if n < len(head) else (both[n], theirs[n - len(head)].scope, hits[n])
        for n in recalling.interleave(hits, *sides)
    ]
    return merged + list(range(len(head), len(ours)))


def get(team: Team, ids: Sequence[str]) -> dict[str, Stored]:
    found = {}
    for id in ids:
        with suppress(NotFound):
            found[id] = rows.stored(changing.whole(team, id))
    return found
