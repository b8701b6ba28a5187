"""Cuts a memory into passages, the unit that is indexed, embedded and shown as an excerpt."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from msgspec import Struct

from byheart.model.rows import Stored
from byheart.search import aliases, terms
from byheart.search.roots import roots
from byheart.search.terms import STOP_WORDS, is_english

# About what the embedding model reads at once.
_SIZE = 1000
# In more text than this, a vector loses what one sentence says. Less than the least says little.
_DILUTED, _LEAST = 300, 40
# Every passage is indexed with this much of the labels, and only the first with them all.
_LABELS = 1000
_BREAKS = ("\n\n", "\n", ". ", "。", "? ", "! ", "; ", ", ", " ")


# Words that place something in time. "When" questions favour passages that have one.
_TIME_WORDS = frozenset(
    terms.terms(
        "yesterday today tonight tomorrow ago recently last next since weekend week month year "
        "monday tuesday wednesday thursday friday saturday sunday january february april june "
        "july august september october november december " + " ".join(map(str, range(1990, 2050)))
    )
)


# Assistants say "I" too, but seldom "my" or "I've".
_FIRST_PERSON = frozenset(["my", "My", "ve"])


class Passage(Struct, gc=False):
    start: int
    stop: int
    terms: Counter[str]
    length: int
    """In terms, without the markers."""
    asks: bool
    timed: bool
    personal: bool
    vector: bytes | None = None


def split(memory: Stored) -> list[Passage]:
    named = " ".join([memory.title, *memory.tags, *memory.files, *memory.concepts])
    labels = terms.tokens(named) if named else []
    repeated = labels if len(named) <= _LABELS else terms.tokens(named[:_LABELS])
    opening = terms.tokens((memory.title or memory.text)[:40])[:1]
    subject = [terms.subject(word) for word in opening if word.lower() not in STOP_WORDS]
    spans = _spans(memory.text)
    if memory.kind != "conversation":  # a turn is ranked with the passages next to it
        spans += [sentence for span in spans for sentence in _sentences(memory.text, *span)]
    return [
        _passage(memory, start, stop, repeated if number else labels, subject)
        for number, (start, stop) in enumerate(spans)
    ]


def _passage(
    memory: Stored, start: int, stop: int, labels: list[str], subject: list[str]
) -> Passage:
    text = memory.text[start:stop]
    tokens = labels + terms.tokens(text)
    found = list(chain.from_iterable(map(terms.terms_of, tokens)))
    markers = [
        aliases.marker(name)
        for pair in aliases.stated(reading(memory, start, stop))
        for name in pair
    ]
    if not is_english(text):
        markers += chain.from_iterable(map(terms.fragments, tokens))
    markers += (root for token in tokens if not token.isascii() for root in roots(token))
    counts = Counter(found + subject + markers)
    return Passage(
        start,
        stop,
        counts,
        len(found) or 1,
        "?" in text[-150:],
        not _TIME_WORDS.isdisjoint(found),
        not _FIRST_PERSON.isdisjoint(tokens),
    )


def reading(memory: Stored, start: int, stop: int) -> str:
    """A passage as the models read it."""
    text = memory.text[start:stop]
    return f"{memory.title}. {text}" if memory.title else text


def _spans(text: str) -> list[tuple[int, int]]:
    spans, start = [], 0
    while len(text) - start > _SIZE:
        # Aim at equal sizes, so that no scrap is left at the end.
        left = len(text) - start
        size = left // -(-left // _SIZE)
        low, high = start + size * 2 // 3, start + min(size * 5 // 4, _SIZE)
        cuts = (found + len(mark) for mark in _BREAKS if (found := text.rfind(mark, low, high)) > 0)
        stop = next(cuts, start + size)
        spans.append((start, stop))
        start = stop
    return [*spans, (start, len(text))]


def _sentences(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Those of a long passage, each to be a passage too, and so be found as if it stood alone."""
    if stop - start <= _DILUTED or not is_english(text[start:stop]):
        return
    first = start
    for end in re.finditer(r"[.!?] |\n", text[start : stop - _LEAST]):
        if first + end.end() - start >= _LEAST:
            yield start, first + end.end()
            start = first + end.end()
    if start > first:
        yield start, stop
