"""Reads a query: its terms, what may stand in for them, and the period that it names."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from byheart.model.rows import Space
from byheart.search import aliases, dates, indexing, spelling, terms
from byheart.search.language import QUESTION_WORDS, STOP_WORDS, is_english
from byheart.search.query import Query, StandIn
from byheart.store import memories
from byheart.store.base import Transaction

if TYPE_CHECKING:
    from byheart.search.models.embedder import Embedder

# Beyond this many words a query is pasted, not typed, and has enough to go on as it is.
_TYPED_WORDS = 30
_MOST_TERMS = 300


def read(
    tx: Transaction, spaces: Sequence[Space], text: str, embedder: "Embedder | None", now: int
) -> Query:
    tokens = terms.tokens(text)
    if not (english := is_english(text)):
        tokens = [token for token in tokens if token.lower() not in QUESTION_WORDS] or tokens
    words = [word for word in dict.fromkeys(map(str.lower, tokens)) if word not in STOP_WORDS]
    own = list(dict.fromkeys(term for token in tokens for term in terms.terms_of(token)))
    if len(own) > _MOST_TERMS:  # a trace names its error first or last
        own = own[: _MOST_TERMS // 2] + own[-_MOST_TERMS // 2 :]
    period = dates.period_in(text, now)
    stand_ins = []
    if english and len(words) <= _TYPED_WORDS:
        for typo, word in _corrections(tx, spaces, tokens, embedder):
            stand_ins.append(StandIn(terms.terms_of(typo), terms.terms_of(word)))
            text = re.sub(rf"\b{typo}\b", word, text)
    for name, other in _aliases(tx, spaces, text):
        stand_ins.append(StandIn(tuple(terms.terms(name)), tuple(terms.terms(other))))
        place = re.search(rf"(?i)\b{re.escape(name)}(?!\w)", text)
        end = place.end() if place else len(text)
        text = f"{text[:end]} ({other}){text[end:]}"
    # Without English's small words, a short query may be in any language.
    if not english or sum(token.lower() in STOP_WORDS for token in tokens) < 2:
        stand_ins += (
            StandIn(terms.terms_of(word), (fragment,))
            for word in words[:_MOST_TERMS]
            for fragment in terms.fragments(word)
        )
    return Query(
        text=text,
        terms=own,
        stand_ins=[stand_in for stand_in in stand_ins if stand_in.terms],
        subjects=[terms.subject(word) for word in words] if len(words) <= _TYPED_WORDS else [],
        period=period,
    )


def _corrections(
    tx: Transaction, spaces: Sequence[Space], tokens: list[str], embedder: "Embedder | None"
) -> list[tuple[str, str]]:
    # A real word that the store lacks is no typo. Without the model's vocabulary to tell, only
    # longer words are corrected: short ones have too many real neighbours.
    shortest = spelling.SHORTEST if embedder else spelling.SHORTEST + 2
    plain = [t for t in dict.fromkeys(tokens) if t.isascii() and t.isalpha() and t[1:].islower()]
    doubtful = [
        token
        for token in plain
        if shortest <= len(token) <= spelling.LONGEST
        and token.lower() not in STOP_WORDS
        and not (embedder and embedder.knows(token))
    ]
    stems = [terms.stem(token.lower()) for token in doubtful]
    held = indexing.postings(tx, spaces, stems)
    absent = [token for token, stem in zip(doubtful, stems, strict=True) if stem not in held]
    return [(t, word) for t in absent[:4] if (word := spelling.correct(tx, spaces, t.lower()))]


def _aliases(tx: Transaction, spaces: Sequence[Space], text: str) -> list[tuple[str, str]]:
    """Each name in the text that has an alias, with that alias."""
    known = spelling.terms_starting(tx, spaces, aliases.MARK)
    words = f" {aliases.marker(text[:1000])[1:]} " if known else ""
    markers = {marker for marker in known if f" {marker[1:]} " in words}
    seqs = indexing.memories_with(tx, spaces, list(markers), limit=20)
    found: dict[tuple[str, str], tuple[str, str]] = {}
    for memory in memories.by_seq(tx, seqs).values() if seqs else ():
        for pair in aliases.stated(f"{memory.title}\n{memory.text[:20_000]}"):
            for name, other in (pair, pair[::-1]):
                key = aliases.marker(name), aliases.marker(other)
                if key[0] in markers and key[1] not in markers:
                    found[key] = name, other
    return list(found.values())[:8]
