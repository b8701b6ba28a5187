"""How fresh a memory is, and how that and its ratings move its rank. All computed when read."""

import math

from byheart import times
from byheart.model.rows import Stored
from byheart.search.query import Hit

STAGES = {"active": 0.5, "dormant": 0.1, "archived": 0.01, "expired": 0.0}
"""Labels by their lowest score. None of them hides a memory."""

_HALF_LIFE = 180 * times.DAY
# Relevance spreads over about 1. These together stay under a tenth of that.
_RATINGS, _CONFIDENCE, _FRESHNESS = 0.03, 0.05, 0.002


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


def weigh(hit: Hit, memory: Stored, now: int) -> None:
    hit.add("ratings", _RATINGS * memory.valence)
    hit.add("confidence", _CONFIDENCE * (memory.confidence - 1))
    hit.add("fading", _FRESHNESS * (score(memory, now) - 1))
