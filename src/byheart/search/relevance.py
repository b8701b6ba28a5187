"""Whether hits are worth showing at all, and which of them probably answer the query."""

import math

import numpy as np
from numpy.typing import NDArray

from byheart.search import terms
from byheart.search.bm25 import Keywords
from byheart.search.candidates import Candidates
from byheart.search.models.embedder import Floats
from byheart.search.models.spec import Calibration
from byheart.search.query import Query

Mask = NDArray[np.bool_]

# How near the nearest of n unrelated passages comes, as measured: a + b ln n of the model's spread.
_CHANCE = 1.25, 0.41
# A query with an answer tends to have this share of words that the store lacks. More moves the bar.
_USUALLY_ABSENT, _ABSENCE = 0.31, 0.35
# A missing word says nothing in a store of up to the first size, and counts fully from the second.
_VOCABULARY = math.log(20), math.log(150)
_STRONG, _ABOVE_CHANCE = 0.28, 0.02
# A hit this near needs no lead over the others, which may be just as good.
_CERTAIN = 0.8
# The tail is cut where it is unrelated, or far behind the best.
_KEPT, _BEHIND = 0.15, 0.45
_WORDS = 0.35
# Without vectors, this share of the query's words is the least that counts.
_WEAK_WORDS = 0.08
_STRONG_WORDS = 0.55
# A prompt of only these words steers the conversation. It asks nothing of memory.
SMALL_TALK = frozenset(
    terms.terms(
        "yes no not ok okay sure thanks thank please sorry good great fine nice cool perfect right "
        "wrong looks sounds works worked go ahead continue proceed keep going next stop wait done "
        "again retry try run rerun tests check fix undo revert commit push ship make let now then "
        "one first second last both all same rest option step more less never mind instead still "
        "explain show think mean pick up back out later tomorrow today hi hello hey 1 2 3"
    )
)


def judge(
    query: Query,
    found: Candidates,
    words: Keywords,
    meaning: Floats,
    embedded: Mask,
    parts: dict[str, Floats],
) -> tuple[Mask, Mask, Mask]:
    """The passages worth returning, the near ones, and those strong without standing out.

    It goes by calibrated similarity and by shared words, so it needs no reranker. The more
    passages are searched, the closer the nearest one comes by chance, so the bar rises with their
    number. It also rises when the query's words occur in none of them.
    """
    weight = meaning + _WORDS * words.score * words.several
    spread = (query.embedder.spec.calibration if query.embedder else Calibration()).spread
    chance = spread * (_CHANCE[0] + _CHANCE[1] * math.log(found.searched))
    bar = chance + _foreignness(query, found)
    near = np.where(
        embedded,
        weight >= max(_STRONG, chance + _ABOVE_CHANCE, bar),
        words.several & (words.score >= _STRONG_WORDS),
    )
    if SMALL_TALK.issuperset(query.terms):
        near[:] = False
    # Rarity means little in a small store, so the plain count of shared words will do too.
    by_words = (words.score >= _WEAK_WORDS) | (
        words.matched >= min(2, max(len(query.terms) / 5, 1))
    )
    weak = np.where(embedded, weight >= bar, by_words)
    kept = np.where(
        embedded,
        (weight >= max(min(_KEPT, chance), _BEHIND * min(weight.max(), 1)))
        | (words.score >= _WEAK_WORDS),
        words.score > 0,
    )
    if "date" in parts:  # "what did we do yesterday?" has little but its date
        kept |= parts["date"] > 0
        weak |= (parts["date"] > 0) & (len(query.terms) <= 3)
    if "neighbours" in parts:
        kept |= parts["neighbours"] > 0.05
    return kept & weak.any(), near, near & (~embedded | (weight >= _CERTAIN))


def _foreignness(query: Query, found: Candidates) -> float:
    absent = int((found.holders[: len(query.terms)] == 0).sum())
    # "Which package manager?" shares no word with its answer, and is too short to come very near.
    share = absent / (len(query.terms) + 1) if len(query.terms) > 2 else 0
    telling = np.interp(math.log(found.searched), _VOCABULARY, (0, 1))
    return float(telling * _ABSENCE * (share - _USUALLY_ABSENT))
