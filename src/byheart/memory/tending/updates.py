"""Orders the hits of a search, so that a likely update comes before what it outdates."""

from collections.abc import Mapping, Sequence

from byheart import times
from byheart.memory.tending import conflicts
from byheart.memory.tending.conflicts import Verdict
from byheart.search.hits import Found, Hit
from byheart.store.rows import Stored

_COMPARED = 10
# An update goes first unless the query fits the older wording this much better.
_GIVES_WAY = {Verdict.OUTDATES: 10.0, Verdict.RIVAL: 0.7}
# A twin is this similar to the first hit, and by this margin the most similar one.
_TWIN, _MARGIN = 0.45, 0.05
_TWIN_BEHIND = 0.35


def put_first(
    hits: list[Hit], stored: Mapping[int, Stored], found: Found, asked: Sequence[str]
) -> dict[int, str]:
    """Reorders `hits`. Returns the ids of the sure updates, by the older one's `seq`."""
    compared = [hit for hit in hits[:_COMPARED] if conflicts.is_comparable(stored[hit.seq])]
    compared.sort(key=lambda hit: (times.recency(hit.at), hit.seq))
    similarities = found.similarities([hit.seq for hit in compared])
    outdated = {}
    for later, new in enumerate(compared):
        for earlier, old in enumerate(compared[:later]):
            older, newer = stored[old.seq], stored[new.seq]
            if not _is_later(newer, older):
                continue
            similarity = similarities[earlier][later] or conflicts.overlap(older, newer)
            if not (verdict := conflicts.judge(older, newer, similarity)):
                continue
            if verdict == Verdict.OUTDATES:
                outdated[old.seq] = newer.id
            elif conflicts.is_asked_for(older, newer, asked):
                continue
            if old.score - new.score < _GIVES_WAY[verdict] and hits.index(new) > hits.index(old):
                _move_above(hits, new, old)
                new.strong |= old.strong and verdict == Verdict.OUTDATES
    if len(compared) > 1 and hits[0] in compared:
        to_first = dict(zip(compared, similarities[compared.index(hits[0])], strict=True))
        if twin := _later_twin(hits, stored, to_first, asked):
            _move_above(hits, twin, hits[0])
    return outdated


def _later_twin(
    hits: list[Hit], stored: Mapping[int, Stored], to_first: dict[Hit, float], asked: Sequence[str]
) -> Hit | None:
    """A reworded update gives itself away: it answers too, and it alone is near the best hit."""
    first = hits[0]
    twin, *rest = sorted(to_first.keys() - {first}, key=lambda hit: (-to_first[hit], hit.seq))
    if to_first[twin] < max(_TWIN, to_first[rest[0]] + _MARGIN if rest else 0):
        return None
    if twin not in hits[:3] or first.meaning - twin.meaning >= _TWIN_BEHIND:
        return None
    older, newer = stored[first.seq], stored[twin.seq]
    if not _is_later(newer, older) or not conflicts.may_be_reworded(older, newer):
        return None
    return None if conflicts.is_asked_for(older, newer, asked) else twin


def _is_later(memory: Stored, other: Stored) -> bool:
    """Of two that came together, neither is the later word."""
    return (times.recency(memory.at), memory.created_at) > (
        times.recency(other.at),
        other.created_at,
    )


def _move_above(hits: list[Hit], new: Hit, old: Hit) -> None:
    hits.remove(new)
    hits.insert(hits.index(old), new)
    new.add("newer", max(old.score - new.score, 0))
