"""Turns candidates into ranked memories.

The score is a sum of named parts. The weights were fitted on several sets at once, then rounded.
docs/search.md explains each part.
"""

import re

import numpy as np

from byheart.search import bm25, indexing, relevance
from byheart.search.bm25 import Keywords
from byheart.search.candidates import Candidates, Ints
from byheart.search.models.embedder import Floats
from byheart.search.query import POOL, RERANK_DEPTH, Found, Hit, Query
from byheart.times import DAY, HOUR, horizon, offset

_KEYWORDS = 0.55
_LONE = 0.5  # one shared word among several is often chance
_SUBJECT = 0.12
# Beyond this many terms, more length says no more. A turn of a conversation is wordier.
_DETAIL, _DETAILED, _DETAILED_TURN = 0.15, 18, 30
_IN_PERIOD, _NEAR_PERIOD = 0.18, 0.25
_WHEN = 0.15
_OCCASION = 0.2
_FIRST_HAND = 0.2
_CONTEXT, _FOLLOWS, _ANSWERS = 0.55, 0.13, 0.12
_SHORT_TURN = 25
# How much of a neighbouring turn's words count, by how many turns earlier it came.
_NEIGHBOURS = {1: 0.7, 2: 0.5, -1: 0.4, -2: 0.3}
# The similarity that a passage with all the query's words tends to have.
_IMPUTED = 0.6

_ASKS_WHEN = (
    r"(?i)\b(when (did|was|is|will|does|do|were|are)|how long|(what|which) (year|month|date|day))\b"
)


def rank(query: Query, found: Candidates, *, explain: bool = False) -> Found:
    words = bm25.score(query, found)
    meaning, embedded = _meaning(query, found, words.score)
    base = np.maximum(meaning + words.score, 0)
    trust = _trust(query, words, meaning)
    lone = np.where((words.by_term > 0).sum(0) >= min(len(query.terms), 2), 1, _LONE)
    turns = found.flags & indexing.CONVERSATION > 0
    length = np.minimum(found.length, np.where(turns, _DETAILED_TURN, _DETAILED))
    trusted = np.maximum(meaning + words.score * trust * lone, 0)
    parts = {
        "meaning": meaning,
        "keywords": _KEYWORDS * words.score * trust * lone,
        "subject": _SUBJECT * words.subject * trust,
        "detail": _DETAIL * np.log(length / 10),
        "occasion": _OCCASION * (_best_of_occasion(found.at, trusted) - trusted.max()),
    }
    if query.period:
        first, last = query.period
        # People tell of things in the days after them.
        soon = (found.at >= first - DAY) & (found.at <= last + 7 * DAY)
        # A date with no time means that day in every zone.
        at = np.where(found.at % DAY, found.at, found.at - offset(first))
        parts["date"] = _NEAR_PERIOD * soon + _IN_PERIOD * ((at >= first) & (at <= last))
    if re.search(_ASKS_WHEN, query.text):
        parts["tells when"] = _WHEN * (found.flags & indexing.TIMED > 0)
    if turns.any():
        parts["neighbours"] = _neighbours(found, turns, words, base)
        if re.search(r"(?i)\b(i|my|me)\b", query.text):  # the answer is what they told
            told = indexing.CONVERSATION | indexing.PERSONAL
            parts["first-hand"] = _FIRST_HAND * (found.flags & told == told)
    scores = sum(parts.values(), np.zeros(len(base)))

    kept, near, strong = relevance.judge(query, found, words, meaning, embedded, parts)
    order = np.lexsort((-found.memory, -found.at, found.at > horizon(), -scores.round(5)))
    cut, order = scores[order[~kept[order]][:RERANK_DEPTH]].tolist(), order[kept[order]]
    order = order[np.sort(np.unique(found.memory[order], return_index=True)[1])][:POOL]
    columns = found.memory, found.at, found.start, found.stop, scores, words.score, meaning
    hits = [
        Hit(*row)
        for row in zip(
            *(column[order].tolist() for column in (*columns, strong, near)), strict=True
        )
    ]
    if explain:
        for hit, row in zip(hits, order, strict=True):
            hit.parts = {name: float(values[row]) for name, values in parts.items()}
    return Found(hits, cut, found.vectors[order[:RERANK_DEPTH]], query.embedder)


def _meaning(query: Query, found: Candidates, by_words: Floats) -> tuple[Floats, relevance.Mask]:
    """Calibrated similarity. Without a vector it is estimated from the words, so all compete."""
    if query.vector is None or query.embedder is None:
        return _IMPUTED * by_words, np.zeros(len(by_words), bool)
    cosines = found.vectors @ query.vector
    embedded = cosines != 0
    return np.where(embedded, query.embedder.similarity(cosines), _IMPUTED * by_words), embedded


def _trust(query: Query, words: Keywords, meaning: Floats) -> float:
    """If the best matches by words mean something else, the words that they share are chance."""
    if query.vector is None:
        return 1
    agreement = float(meaning[np.argsort(-words.score)[:3]].mean()) / 0.5
    # A passage with every word of the query is no accident, whatever the model makes of it.
    return min(max(agreement**2, float(words.score.max()) ** 2, 0.2), 1)


def _best_of_occasion(at: Ints, base: Floats) -> Floats:
    """What was saved in one sitting tends to be on one subject."""
    _, group = np.unique(at // HOUR, return_inverse=True)
    best = np.zeros(group.max() + 1, base.dtype)
    np.maximum.at(best, group, base)
    return best[group]


def _neighbours(found: Candidates, turns: relevance.Mask, words: Keywords, base: Floats) -> Floats:
    """A turn of a conversation often answers without repeating what it is about."""
    # A long turn says by itself what it is about.
    need = np.minimum(_SHORT_TURN / found.length, 1)
    in_context, lent = words.by_term, np.zeros_like(base)
    for distance, share in _NEIGHBOURS.items():
        other = np.searchsorted(found.position, found.position - distance).clip(max=len(base) - 1)
        adjacent = found.position[other] == found.position - distance
        adjacent &= turns & turns[other] & (np.abs(found.at - found.at[other]) <= HOUR)
        in_context = np.maximum(in_context, share * words.by_term[:, other] * adjacent)
        if distance == 1:
            asked = found.flags[other] & indexing.ASKS > 0
            lent = adjacent * (
                _FOLLOWS * np.maximum(base[other] - base, 0) + _ANSWERS * asked * base[other]
            )
    return lent + _CONTEXT * need * (in_context.sum(0) - words.score)  # type: ignore[no-any-return]
