"""One recall over this machine and the server."""

import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import asdict, replace

from byheart import times
from byheart.access import scopes
from byheart.errors import ByheartError, SecretRefused
from byheart.memory import reading, views
from byheart.memory.recall import Found
from byheart.model import limits
from byheart.model.arguments import Find, Recall
from byheart.model.rows import Record
from byheart.records import Match, Memory, Recalled
from byheart.remote import anchoring, client
from byheart.remote.client import Both, TeamClient
from byheart.search.query import Hit

SECONDS = 8.0
"""How long local results wait for the server's."""
_END = "end"
_MATCHES: tuple[Match, ...] = ("strong", "weak", "none")


class _Place(Struct, frozen=True):
    """In one store's results. A page can be delivered in part, and has no cursor for that."""

    cursor: str = ""
    count: int = 0
    last: str = ""
    """The id of the last row delivered from the page at `cursor`."""

    def __str__(self) -> str:
        return f"{self.cursor}.{self.count}.{self.last.encode().hex()}"


class _Side(Struct):
    start: _Place
    memories: list[Memory] = []
    places: list[_Place] = []
    """Where to go on after each of the memories."""
    match: Match = "none"
    note: str | None = None
    failed: bool = False

    def after(self, count: int) -> _Place:
        return self.places[count - 1] if count else self.start


def recall(both: Both[Recall, Recalled], args: Recall) -> Recalled:
    reading.to_filter(Find(**asdict(args)))
    if not both.server.searches_remotely(args.scope):
        return both.here(args)
    if scopes.is_shared(args.scope):
        try:
            if not args.stale:
                return anchoring.recall(both.server, args, client.SECONDS)
            ours, theirs = _read_cursor(args.cursor)
            there = _read(partial(anchoring.recall, both.server, seconds=SECONDS), args, theirs)
            return _merge(both.server, args, _Side(_Place(_END)), there)
        except SecretRefused as error:
            raise SecretRefused(left_out(error)) from None
    ours, theirs = _read_cursor(args.cursor)
    args = replace(args, project=None)  # `both` is at that project already
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(_ask, both, args, theirs)
        here = _read(both.here, args, ours)
    return _merge(both.server, args, here, asked.result())


def find(both: Both[Find, Found], args: Find) -> Found:
    """Each whole memory has its own cursor, so that of the two sides is just those two."""
    if scopes.is_shared(args.scope):
        return both.there(args)
    if not both.server.searches_remotely(args.scope) and args.breadth != "owned":
        return both.here(args)
    if args.private_query and not both.server.login.private:
        return both.here(args)
    places = (args.cursor or "").split(".")
    places = [places[0], places[-1]]  # a time in one store's list is the same in the other's
    sides = [both.here(replace(args, project=None, cursor=places[0] or None))]
    try:
        sides.append(both.there(replace(args, cursor=places[1] or None), SECONDS))
    except ByheartError as error:
        sides.append(Found([], note=left_out(error), partial=True))
    rows, ours = sides[0].memories + sides[1].memories, len(sides[0].memories)
    scores = [_score(memory, args) for memory in rows]
    reply = Found([], note=views.notes(*(side.note for side in sides)), partial=sides[1].partial)
    for n in _best_first(scores, (range(ours), range(ours, len(rows))))[: args.limit]:
        side, own = sides[n >= ours], rows[n].cursor
        places[n >= ours] = own or ""
        reply.memories.append(replace(rows[n], cursor=".".join(places)))
        reply.match = min(reply.match, side.match, key=_MATCHES.index)
        if own == side.cursor:  # what follows on that side is not known yet
            break
    if reply.memories and (len(reply.memories) < len(rows) or any(side.cursor for side in sides)):
        reply.cursor = reply.memories[-1].cursor
    return reply


def _score(memory: Record, args: Find) -> float:
    if args.query:
        return memory.likeness
    return (
        memory.accessed_at or memory.created_at
        if args.order == "used"
        else times.recency(memory.at)
    )


def left_out(error: ByheartError) -> str:
    if isinstance(error, SecretRefused):
        return "The team server was not asked, since the query holds what looks like a secret."
    return f"The team server's memories are left out. {error}"


def _ask(both: Both[Recall, Recalled], args: Recall, start: _Place) -> _Side:
    try:
        return _read(partial(anchoring.recall, both.server, seconds=SECONDS), args, start)
    except ByheartError as error:
        return _Side(start, note=left_out(error), failed=True)


def _read(fetch: Callable[[Recall], Recalled], args: Recall, place: _Place) -> _Side:
    """As much as one reply could hold."""
    side = _Side(place)
    while place.cursor != _END and len(side.memories) < args.limit:
        if views.fitting(side.memories) < len(side.memories):
            break
        limit = min(place.count + args.limit - len(side.memories), limits.PAGE)
        page = fetch(replace(args, cursor=place.cursor or None, limit=limit))
        ids = [memory.id for memory in page.memories]
        done = ids.index(place.last) + 1 if place.last in ids else 0
        following = _Place(page.cursor or _END) if ids else _Place(_END)
        for count, memory in enumerate(page.memories[done:], done + 1):
            side.memories.append(memory)
            within = _Place(place.cursor, count, memory.id)
            side.places.append(within if count < len(ids) else following)
        if not side.memories:
            side.start = following
        side.match = min(side.match, page.match, key=_MATCHES.index)
        side.note, place = side.note or page.note, following
    return side


def _merge(team: TeamClient, args: Recall, *sides: _Side) -> Recalled:
    both, ours = sides[0].memories + sides[1].memories, len(sides[0].memories)
    chosen = _order(team, args.query, both, ours)[: args.limit]
    shown = [both[n] for n in chosen]
    note = views.notes(*(side.note for side in sides))
    count = views.fitting(shown, limits.REPLY - 700 - len(note or ""))
    counts = sum(n < ours for n in chosen[:count]), sum(n >= ours for n in chosen[:count])
    delivered = (side.match for side, count in zip(sides, counts, strict=True) if count)
    match = min(delivered, key=_MATCHES.index, default=_MATCHES[-1])
    reply = Recalled(shown[:count], match, len(shown) - count, note=note)
    places = [side.after(count) for side, count in zip(sides, counts, strict=True)]
    if any(p.cursor != _END and not side.failed for side, p in zip(sides, places, strict=True)):
        reply.cursor = ".".join(map(str, places))
    return reply


def _order(team: TeamClient, query: str | None, both: list[Memory], ours: int) -> list[int]:
    sides = range(ours), range(ours, len(both))
    if query and all(sides):
        from byheart.remote import scoring

        order = interleave(
            scoring.hits(team.call.core, query, list(map(team.record, both))), *sides
        )
        # A store puts the memory whose id was asked for first, which its text does not show.
        named = [side[0] for side in sides if both[side[0]].id in reading.as_ids(query)]
        return list(dict.fromkeys(named + order))
    return _best_first([times.recency(times.parse(memory.at, "at")) for memory in both], sides)


def interleave(hits: Mapping[int, Hit], *sides: Sequence[int]) -> list[int]:
    """The numbers of both sides, best first. `hits` has their scores."""
    scores = {n: hits[n].score if n in hits else -math.inf for side in sides for n in side}
    return _best_first(scores, sides)


def _best_first(
    scores: Mapping[int, float] | Sequence[float], sides: Sequence[Sequence[int]]
) -> list[int]:
    """A side keeps its own order, which knows of updates, anchors and ratings.

    So a row counts as no worse than those below it.
    """
    ranked: list[tuple[float, int, int]] = []
    for side in sides:
        lifted = list(accumulate((scores[n] for n in reversed(side)), max))[::-1]
        ranked += ((-lifted[row], row, n) for row, n in enumerate(side))
    return [n for _, _, n in sorted(ranked)]


def _read_cursor(cursor: str | None) -> list[_Place]:
    if cursor is None:
        return [_Place(), _Place()]
    parts = cursor.split(".")
    try:
        if len(parts) == 6:
            return [
                _Place(page, abs(int(count)), bytes.fromhex(last).decode())
                for page, count, last in (parts[:3], parts[3:])
            ]
    except ValueError:
        pass
    raise reading.bad_cursor()
