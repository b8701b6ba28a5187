"""How fresh a memory is, and how that and its ratings move its rank. All computed when read."""

import math

from byheart import times
from byheart.model.rows import Stored
from byheart.search.query import Hit

STAGES = {"active": 0.5, "dormant": 0.1, "archived": 0.01, "expired": 0.0}
"""Labels by their lowest score. None of them hides a memory."""

_HALF_LIFE = 180 * times.DAY
# Relevance spreads over about 1, and hits within 0.15 are near-equal.
_RECENT, _CONFIDENCE, _FRESHNESS = 0.02, 0.05, 0.002
_LIKED, _DISLIKED = 0.07, 0.07
_ENOUGH_RATINGS = 3


def is_preserved(memory: Stored, now: int) -> bool:
    return memory.preserved_until is not None and now <= memory.preserved_until


def preservation(until: int) -> str:
    return "forever" if until == times.LATEST else times.iso(until)


def score(memory: Stored, now: int) -> float:
    """From 1 down to 0. Importance, good ratings and use all slow the fall."""
    if memory.pinned or is_preserved(memory, now):
        return 1.0
    idle = max(now - max(memory.updated_at, memory.accessed_at or 0), 0)
    slowing = 2 ** (2 * memory.importance - 1 + memory.valence) * (
        1 + math.log1p(memory.access_count) / 2
    )
    return float(0.5 ** (idle / (_HALF_LIFE * slowing)))


def stage(score: float) -> str:
    return next(name for name, lowest in STAGES.items() if score >= lowest)


def _verdict(memory: Stored) -> float:
    """Ratings count as far as they agree. Mixed ones are noise, or depend on the question."""
    lead = memory.helpful - memory.unhelpful
    if lead * memory.valence <= 0:  # the recent ones say otherwise
        return 0
    agreement = abs(lead) / (memory.helpful + memory.unhelpful)
    sureness = agreement * min(abs(lead) / _ENOUGH_RATINGS, 1)
    return (_LIKED if lead > 0 else -_DISLIKED) * sureness**2


def weigh(hit: Hit, memory: Stored, now: int) -> None:
    hit.add("ratings", _RECENT * memory.valence + _verdict(memory))
    hit.add("confidence", _CONFIDENCE * (memory.confidence - 1))
    hit.add("fading", _FRESHNESS * (score(memory, now) - 1))
