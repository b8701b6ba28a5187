"""Corrects a mistyped word to one that the store holds."""

from collections.abc import Sequence
from string import ascii_lowercase

from byheart.search import terms
from byheart.search.indexing import blocks
from byheart.store.base import Transaction
from byheart.store.rows import Space

SHORTEST = 5
LONGEST = 20


def correct(tx: Transaction, spaces: Sequence[Space], word: str) -> str | None:
    """The commonest stored word one edit away, if the store lacks `word` itself."""
    sizes: dict[str, int] = {}
    # People rarely miss the start of a word, and that keeps the look-up to a few ranges.
    for start in {word[:2], word[0] + word[2], word[1] + word[0]}:
        for space in spaces:
            rows = tx.all(
                "terms_between",
                space=space.id,
                blocks=blocks(space.slots),
                low=start,
                high=start + "{",
            )
            for term, size in rows:
                sizes[term] = sizes.get(term, 0) + size
    if not sizes or terms.stem(word) in sizes:
        return None
    edits = _edits(word)
    known = [
        (sizes[stem], -rank, edits[rank])
        for rank, stem in enumerate(terms.stems(edits))
        if stem in sizes
    ]
    return max(known)[2] if known else None


def _edits(word: str) -> list[str]:
    """The likeliest slips first: two letters swapped, one left out, one extra, one wrong."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    return [
        *(head + tail[1] + tail[0] + tail[2:] for head, tail in cuts[:-2]),
        *(head + letter + tail for head, tail in cuts[1:] for letter in ascii_lowercase),
        *(head + tail[1:] for head, tail in cuts[1:-1]),
        *(head + letter + tail[1:] for head, tail in cuts[2:-1] for letter in ascii_lowercase),
    ]
