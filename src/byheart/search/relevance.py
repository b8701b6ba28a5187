"""Decides whether anything answers the query.

It goes by calibrated similarity and by shared words, so it needs no reranker. The more passages
are searched, the closer the nearest one comes by chance, so the bar rises with their number. It
also rises when the query's words occur in none of them.
"""

import math

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from byheart.records import Match
from byheart.search import terms
from byheart.search.keywords import Keywords
from byheart.search.models.embedder import Floats

Mask = NDArray[np.bool_]

# How near the nearest of n unrelated passages comes, as measured: about a + b ln n.
_CHANCE = 0.095, 0.032
# A query with an answer tends to have this share of words that the store lacks. More moves the bar.
_USUALLY_ABSENT, _ABSENCE = 0.31, 0.25
# A missing word says nothing in a store of up to the first size, and counts fully from the second.
_VOCABULARY = math.log(20), math.log(150)
_STRONG, _ABOVE_CHANCE = 0.28, 0.02
# The tail is cut where it is unrelated, or far behind the best.
_KEPT, _BEHIND = 0.15, 0.45
_WORDS = 0.35
# Without vectors, this share of the query's words is the least that counts.
_WEAK_WORDS = 0.08
_STRONG_WORDS = 0.55
# A prompt of only these words steers the conversation. It asks nothing of memory.
_SMALL_TALK = frozenset(
    terms.terms(
        "yes no not ok okay sure thanks thank please sorry good great fine nice cool perfect right "
        "wrong looks sounds works worked go ahead continue proceed keep going next stop wait done "
        "again retry try run rerun tests check fix undo revert commit push ship make let now then "
        "one first second last both all same rest option step more less never mind instead still "
        "explain show think mean pick up back out later tomorrow today hi hello hey 1 2 3"
    )
)


class Evidence(Struct):
    meaning: Floats
    embedded: Mask
    words: Keywords
    terms: list[str]
    absent: int
    """How many of the terms no searched passage holds."""
    searched: int
    dated: Floats | None
    lent: Floats | None


def judge(evidence: Evidence) -> tuple[Match, Mask, Mask]:
    """The match, the passages that are worth returning, and the strong ones among them."""
    words, embedded = evidence.words, evidence.embedded
    several = words.matched >= min(len(evidence.terms), 2)
    weight = evidence.meaning + _WORDS * words.score * several
    chance = _CHANCE[0] + _CHANCE[1] * math.log(evidence.searched)
    bar = chance + _foreignness(evidence)
    strong = np.where(
        embedded,
        weight >= max(_STRONG, chance + _ABOVE_CHANCE, bar),
        several & (words.score >= _STRONG_WORDS),
    )
    if _SMALL_TALK.issuperset(evidence.terms):
        strong[:] = False
    # Rarity means little in a small store, so the plain count of shared words will do too.
    by_words = (words.score >= _WEAK_WORDS) | (
        words.matched >= min(2, max(len(evidence.terms) / 5, 1))
    )
    weak = np.where(embedded, weight >= bar, by_words)
    kept = np.where(
        embedded,
        (weight >= max(min(_KEPT, chance), _BEHIND * min(weight.max(), 1)))
        | (words.score >= _WEAK_WORDS),
        words.score > 0,
    )
    if evidence.dated is not None:  # "what did we do yesterday?" has little but its date
        kept |= evidence.dated > 0
        weak |= (evidence.dated > 0) & (len(evidence.terms) <= 3)
    if evidence.lent is not None:
        kept |= evidence.lent > 0.05
    if not weak.any():
        return "none", np.zeros_like(kept), strong
    return "strong" if strong.any() else "weak", kept, strong


def _foreignness(evidence: Evidence) -> float:
    # "Which package manager?" shares no word with its answer, and is too short to come very near.
    share = evidence.absent / (len(evidence.terms) + 1) if len(evidence.terms) > 2 else 0
    telling = np.interp(math.log(evidence.searched), _VOCABULARY, (0, 1))
    return float(telling * _ABSENCE * (share - _USUALLY_ABSENT))
