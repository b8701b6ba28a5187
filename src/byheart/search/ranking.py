"""Turns candidates into ranked memories, and decides whether any of them answers the query.

The score is a sum of named parts. The weights were fitted on several sets at once, then rounded.
docs/search.md explains each part.
"""

import math
import re

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from byheart.records import Match
from byheart.search import indexing, terms
from byheart.search.candidates import POOL, Candidates, Ints, rarity
from byheart.search.models.embedder import Floats
from byheart.search.query import RERANK_DEPTH, Found, Hit, Query
from byheart.times import DAY, HOUR, horizon

_KEYWORDS = 0.55
_LONE = 0.5  # one shared word among several is often chance
_SUBJECT = 0.12
_DETAIL = 0.11
_COMMONPLACE = 0.45
_IN_PERIOD, _NEAR_PERIOD = 0.18, 0.25
_WHEN = 0.15
_OCCASION = 0.2
_FIRST_HAND, _OWN_LIFE = 0.05, 0.2
_CONTEXT, _FOLLOWS, _ANSWERS = 0.55, 0.13, 0.12
_SHORT_TURN = 25
# How much of a neighbouring turn's words count, by how many turns earlier it came.
_NEIGHBOURS = {1: 0.7, 2: 0.5, -1: 0.4, -2: 0.3}
# The similarity that a passage with all the query's words tends to have.
_IMPUTED = 0.6

_ASKS_WHEN = (
    r"(?i)\b(when (did|was|is|will|does|do|were|are)|how long|(what|which) (year|month|date|day))\b"
)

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


# Memories are short: a repeat of a word says little more than its first use.
_K1, _B = 0.4, 0.3
_STAND_IN = 0.9


class Keywords(Struct):
    by_term: Floats
    """What each term of the query earns in each passage. A full match sums to about 1."""
    score: Floats
    matched: Floats
    """How many of the query's terms each passage holds."""
    subject: Floats
    """1 where the passage starts with a word of the query."""


def rank(query: Query, found: Candidates, *, explain: bool = False) -> Found:
    words = _keywords(query, found)
    meaning, embedded = _meaning(query, found, words.score)
    base = np.maximum(meaning + words.score, 0)
    trust = _trust(query, words, meaning)
    lone = np.where(words.matched >= min(len(query.terms), 2), 1, _LONE)
    trusted = np.maximum(meaning + words.score * trust * lone, 0)
    parts = {
        "meaning": meaning,
        "keywords": _KEYWORDS * words.score * trust * lone,
        "subject": _SUBJECT * words.subject * trust,
        "detail": _DETAIL * np.log(np.minimum(found.length, 40) / 10),
        "occasion": _OCCASION * (_best_of_occasion(found.at, trusted) - trusted.max()),
    }
    if query.embedder and embedded.any():
        typical = query.embedder.steepness * (found.vectors @ found.average_vector)
        parts["distinctness"] = _COMMONPLACE * (typical[embedded].mean() - typical) * embedded
    if query.period:
        first, last = query.period
        # People tell of things in the days after them.
        near = (found.at >= first - DAY) & (found.at <= last + 7 * DAY)
        parts["date"] = _NEAR_PERIOD * near + _IN_PERIOD * (
            (found.at >= first) & (found.at <= last)
        )
    if re.search(_ASKS_WHEN, query.text):
        parts["tells when"] = _WHEN * (found.flags & indexing.TIMED > 0)
    if (found.flags & indexing.CONVERSATION).any():
        parts["neighbours"] = _neighbours(found, words, base)
        # What people say of themselves is what gets asked about, above all by themselves.
        own = _OWN_LIFE if re.search(r"(?i)\b(i|my|me)\b", query.text) else _FIRST_HAND
        told = indexing.CONVERSATION | indexing.PERSONAL
        parts["first-hand"] = own * (found.flags & told == told)
    scores = sum(parts.values(), np.zeros(len(base)))

    match, kept, strong = _judge(query, found, words, meaning, embedded, parts)
    order = np.lexsort((-found.memory, -found.at, found.at > horizon(), -scores.round(5)))
    order = order[kept[order]]
    order = order[np.sort(np.unique(found.memory[order], return_index=True)[1])][:POOL]
    columns = found.memory, found.at, found.start, found.stop, scores, words.score, meaning, strong
    hits = [Hit(*row) for row in zip(*(column[order].tolist() for column in columns), strict=True)]
    if explain:
        for hit, row in zip(hits, order, strict=True):
            hit.parts = {name: float(values[row]) for name, values in parts.items()}
    return Found(hits, match, found.vectors[order[:RERANK_DEPTH]], query.embedder)


def _meaning(query: Query, found: Candidates, by_words: Floats) -> tuple[Floats, Mask]:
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


def _neighbours(found: Candidates, words: Keywords, base: Floats) -> Floats:
    """A turn of a conversation often answers without repeating what it is about."""
    turns = found.flags & indexing.CONVERSATION > 0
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


def _keywords(query: Query, found: Candidates) -> Keywords:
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
    return Keywords(
        by_term,
        by_term.sum(0),
        (by_term > 0).sum(0).astype(np.float32),
        subjects.sum(0).clip(max=1),
    )


def _judge(
    query: Query,
    found: Candidates,
    words: Keywords,
    meaning: Floats,
    embedded: Mask,
    parts: dict[str, Floats],
) -> tuple[Match, Mask, Mask]:
    """The match, the passages that are worth returning, and the strong ones among them.

    It goes by calibrated similarity and by shared words, so it needs no reranker. The more
    passages are searched, the closer the nearest one comes by chance, so the bar rises with their
    number. It also rises when the query's words occur in none of them.
    """
    several = words.matched >= min(len(query.terms), 2)
    weight = meaning + _WORDS * words.score * several
    chance = _CHANCE[0] + _CHANCE[1] * math.log(found.searched)
    bar = chance + _foreignness(query, found)
    strong = np.where(
        embedded,
        weight >= max(_STRONG, chance + _ABOVE_CHANCE, bar),
        several & (words.score >= _STRONG_WORDS),
    )
    if _SMALL_TALK.issuperset(query.terms):
        strong[:] = False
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
    if not weak.any():
        return "none", np.zeros_like(kept), strong
    return "strong" if strong.any() else "weak", kept, strong


def _foreignness(query: Query, found: Candidates) -> float:
    absent = int((found.holders[: len(query.terms)] == 0).sum())
    # "Which package manager?" shares no word with its answer, and is too short to come very near.
    share = absent / (len(query.terms) + 1) if len(query.terms) > 2 else 0
    telling = np.interp(math.log(found.searched), _VOCABULARY, (0, 1))
    return float(telling * _ABSENCE * (share - _USUALLY_ABSENT))
