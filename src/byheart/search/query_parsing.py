"""Reads a query: its terms, their corrections and aliases, and its period."""

import re
from collections.abc import Sequence
from itertools import product
from string import ascii_lowercase
from typing import TYPE_CHECKING

from byheart.model.rows import Space
from byheart.search import aliases, indexing, periods, terms
from byheart.search.indexing import blocks
from byheart.search.query import Query, StandIn
from byheart.search.roots import roots
from byheart.search.terms import QUESTION_WORDS, STOP_WORDS, is_english
from byheart.store import memories
from byheart.store.base import Transaction

if TYPE_CHECKING:
    from byheart.search.models.embedder import Embedder


# Beyond this many words a query is pasted, not typed, and has enough to go on as it is.
_TYPED_WORDS = 30
_MOST_TERMS = 300

# Two letters that are left of a query's word would match too much by chance.
_SHORTEST_ROOT = 3
_SHORTEST_TYPO = 5
_LONGEST_TYPO = 20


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
    period = periods.named_in(text, now)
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
    for word in (word for word in words[:_MOST_TERMS] if not word.isascii()):
        others = roots(word, _SHORTEST_ROOT)
        if len(words) <= _TYPED_WORDS and terms.is_under_a_triple(word):
            others = tuple(sorted(_terms_starting(tx, spaces, word))[:_TYPED_WORDS])
        stand_ins += (StandIn(terms.terms_of(word), (other,)) for other in others)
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
    shortest = _SHORTEST_TYPO if embedder else _SHORTEST_TYPO + 2
    plain = [t for t in dict.fromkeys(tokens) if t.isascii() and t.isalpha() and t[1:].islower()]
    doubtful = [
        token
        for token in plain
        if shortest <= len(token) <= _LONGEST_TYPO
        and token.lower() not in STOP_WORDS
        and not (embedder and embedder.knows(token))
    ]
    stems = [terms.stem(token.lower()) for token in doubtful]
    stored = indexing.postings(tx, spaces, stems)
    absent = [token for token, stem in zip(doubtful, stems, strict=True) if stem not in stored]
    return [(t, word) for t in absent[:4] if (word := _correct(tx, spaces, t.lower()))]


def _aliases(tx: Transaction, spaces: Sequence[Space], text: str) -> list[tuple[str, str]]:
    """Each name in the text that has an alias, with that alias."""
    known = _terms_starting(tx, spaces, aliases.MARK)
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


def _correct(tx: Transaction, spaces: Sequence[Space], word: str) -> str | None:
    """The commonest stored word one edit away, if the store lacks `word` itself."""
    # People rarely miss the start of a word, and that keeps the look-up to a few ranges.
    sizes = _terms_starting(tx, spaces, *{word[:2], word[0] + word[2], word[1] + word[0]})
    if not sizes or terms.stem(word) in sizes:
        return None
    edits = _edits(word)
    known = [
        (sizes[stem], -rank, edits[rank])
        for rank, stem in enumerate(terms.stems(edits))
        if stem in sizes
    ]
    return max(known)[2] if known else None


def _terms_starting(tx: Transaction, spaces: Sequence[Space], *starts: str) -> dict[str, int]:
    """The stored terms with one of these beginnings, each with the size of its postings."""
    sizes: dict[str, int] = {}
    for space, start in product(spaces, starts):
        bounds = {"low": start, "high": start[:-1] + chr(ord(start[-1]) + 1)}
        for term, size in tx.all(
            "terms_between", space=space.id, blocks=blocks(space.slots), **bounds
        ):
            sizes[term] = sizes.get(term, 0) + size
    return sizes


def _edits(word: str) -> list[str]:
    """The likeliest slips first: two letters swapped, one left out, one extra, one wrong."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    return [
        *(head + tail[1] + tail[0] + tail[2:] for head, tail in cuts[:-2]),
        *(head + letter + tail for head, tail in cuts[1:] for letter in ascii_lowercase),
        *(head + tail[1:] for head, tail in cuts[1:-1]),
        *(head + letter + tail[1:] for head, tail in cuts[2:-1] for letter in ascii_lowercase),
    ]
