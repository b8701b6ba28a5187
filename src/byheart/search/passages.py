"""Cuts a memory into passages, the unit that is indexed, embedded and shown as an excerpt."""

from collections import Counter

from msgspec import Struct

from byheart.search.terms import terms
from byheart.store.rows import Stored

# About what the embedding model reads at once.
_SIZE = 1000
_BREAKS = ("\n\n", "\n", ". ", "。", "? ", "! ", "; ", ", ", " ")


class Passage(Struct, gc=False):
    start: int
    stop: int
    terms: Counter[str]
    vector: bytes | None = None


def split(memory: Stored) -> list[Passage]:
    labels = terms(" ".join([memory.title, *memory.tags, *memory.files, *memory.concepts]))
    return [
        Passage(start, stop, Counter(labels + terms(memory.text[start:stop])))
        for start, stop in _spans(memory.text)
    ]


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
