"""What the query's words earn in each candidate passage."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from byheart.search.candidates import Candidates, rarity
from byheart.search.models.embedder import Floats
from byheart.search.query import Query

# Memories are short: a repeat of a word says little more than its first use.
_K1, _B = 0.4, 0.3
_STAND_IN = 0.9
# A word in more passages than this share and this count, such as the project's name, runs
# through the whole store. To hold it is no evidence.
_EVERYWHERE = 0.25, 8


class Keywords(Struct):
    by_term: Floats
    """What each term of the query earns in each passage. A full match sums to about 1."""
    score: Floats
    matched: Floats
    """How many of the query's telling terms each passage holds."""
    several: NDArray[np.bool_]
    """Whether that is two, or all that there are."""
    subject: Floats
    """1 where the passage starts with a word of the query."""


def score(query: Query, found: Candidates) -> Keywords:
    """BM25, as a share of what the whole query could earn."""
    rows = {term: row for row, term in enumerate(query.lookups())}
    damping = (_K1 * (1 - _B + _B * found.length / found.average_length)).astype(np.float32)
    weights = rarity(found.holders, found.searched)
    strength = found.counts * (_K1 + 1) / (found.counts + damping)
    own = len(query.terms)
    earned, possible = weights[:own, None] * strength[:own], weights[:own].copy()
    for stand_in in query.stand_ins:
        others = [rows[term] for term in stand_in.terms]
        if not found.holders[others].all():
            continue
        weight, present = weights[others].max(), strength[others].min(0)
        for row in (rows[term] for term in stand_in.original if rows.get(term, own) < own):
            if not found.holders[row]:  # a word that is nowhere looks rarer than it is
                possible[row] = weight
            earned[row] = np.maximum(earned[row], _STAND_IN * min(weight, possible[row]) * present)
    by_term = earned / max(float(possible.sum()), 1e-6)
    subjects = found.counts[len(rows) - len(query.subjects) :]
    telling = found.holders[:own] <= max(_EVERYWHERE[0] * found.searched, _EVERYWHERE[1])
    telling |= not telling.any()
    matched = (by_term[telling] > 0).sum(0).astype(np.float32)
    return Keywords(
        by_term,
        by_term.sum(0),
        matched,
        matched >= min(telling.sum(), 2),
        subjects.sum(0).clip(max=1),
    )
