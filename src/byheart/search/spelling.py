"""Corrects a mistyped word to one that the store holds."""

from collections.abc import Sequence
from itertools import product
from string import ascii_lowercase

from byheart.model.rows import Space
from byheart.search import terms
from byheart.search.indexing import blocks
from byheart.store.base import Transaction

SHORTEST = 5
LONGEST = 20


def correct(tx: Transaction, spaces: Sequence[Space], word: str) -> str | None:
    """The commonest stored word one edit away, if the store lacks `word` itself."""
    # People rarely miss the start of a word, and that keeps the look-up to a few ranges.
    sizes = terms_starting(tx, spaces, *{word[:2], word[0] + word[2], word[1] + word[0]})
    if not sizes or terms.stem(word) in sizes:
        return None
    edits = _edits(word)
    known = [
        (sizes[stem], -rank, edits[rank])
        for rank, stem in enumerate(terms.stems(edits))
        if stem in sizes
    ]
    return max(known)[2] if known else None


def terms_starting(tx: Transaction, spaces: Sequence[Space], *starts: str) -> dict[str, int]:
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
