"""One recall over this machine and the server."""

import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import asdict, replace

from byheart import times
from byheart.errors import ByheartError, InvalidInput, SecretRefused
from byheart.memory import limits, scopes, selection, views
from byheart.memory import recall as local
from byheart.memory.arguments import Recall
from byheart.memory.remote import rows
from byheart.memory.remote.team import Team
from byheart.records import Match, Memory, Recalled
from byheart.search.hits import Hit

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


def recall(team: Team, args: Recall) -> Recalled:
    selection.to_filter(args)
    if scopes.is_shared(args.scope):
        try:
            return team.call("recall", asdict(args), Recalled)
        except SecretRefused as error:
            raise SecretRefused(left_out(error)) from None
    ours, theirs = _read_cursor(args.cursor)
    args = replace(args, project=None if args.project == "*" else args.project)
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(_ask, team, args, theirs)
        here = _read(lambda page: local.recall(team.core, team.caller, page), args, ours)
    return _merge(team, args, here, asked.result())


def left_out(error: ByheartError) -> str:
    if isinstance(error, SecretRefused):
        return "The team server was not asked, since the query holds what looks like a secret."
    return f"The team server's memories are left out. {error}"


def _ask(team: Team, args: Recall, start: _Place) -> _Side:
    try:
        return _read(lambda page: team.call("recall", asdict(page), Recalled, SECONDS), args, start)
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


def _merge(team: Team, args: Recall, *sides: _Side) -> Recalled:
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


def _order(team: Team, query: str | None, both: list[Memory], ours: int) -> list[int]:
    sides = range(ours), range(ours, len(both))
    if query and all(sides):
        from byheart.memory.remote import scoring

        return interleave(scoring.hits(team.core, query, list(map(rows.stored, both))), *sides)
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
    raise InvalidInput(local.BAD_CURSOR)
