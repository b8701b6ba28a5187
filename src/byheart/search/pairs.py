"""Finds the pairs of like vectors in a set, without comparing each with every other."""

from collections.abc import Callable, Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from byheart.search.models.embedder import Floats, unit

_CELL = 500
_CELLS_EACH = 3
_EXACT_UP_TO = 4000
_PER_ROW = 3
_CHUNK = 2000


def word_vectors(texts: Sequence[Sequence[str]], width: int = 256) -> Floats:
    """Stands in for a model: cosines of these follow the share of words in common."""
    vectors = np.zeros((len(texts), width), np.float32)
    for row, words in enumerate(texts):
        for code in {crc32(word.encode()) for word in words}:
            vectors[row, code % width] += 1 if code >> 31 else -1
    return unit(vectors)


def alike(
    vectors: Floats, least: float, progress: Callable[[int, int], None]
) -> list[tuple[int, int, float]]:
    """Each row's closest few with a cosine of at least `least`: lower row, higher row, cosine."""
    found: dict[tuple[int, int], float] = {}
    cells = _cells(vectors)
    for done, members in enumerate(cells, 1):
        block = vectors[members]
        for start in range(0, len(members), _CHUNK):
            cosines = block[start : start + _CHUNK] @ block.T
            cosines[np.arange(len(cosines)), np.arange(start, start + len(cosines))] = -1
            rows = np.arange(len(cosines))
            for _ in range(_PER_ROW):
                columns = cosines.argmax(1)
                best = cosines[np.arange(len(rows)), columns]
                if not (close := best >= least).any():
                    break
                cosines, rows, columns = cosines[close], rows[close], columns[close]
                a, b = members[start + rows], members[columns]
                ends = zip(np.minimum(a, b).tolist(), np.maximum(a, b).tolist(), strict=True)
                found.update(zip(ends, best[close].tolist(), strict=True))
                cosines[np.arange(len(rows)), columns] = -1
        progress(done, len(cells))
    return [(a, b, cosine) for (a, b), cosine in found.items()]


def _cells(vectors: Floats) -> list[NDArray[np.intp]]:
    """Overlapping groups by k-means. Close vectors nearly always share one."""
    if len(vectors) <= _EXACT_UP_TO:
        return [np.arange(len(vectors))] if len(vectors) else []
    sample = vectors[np.random.default_rng(0).permutation(len(vectors))[:20_000]]
    centres = sample[: len(vectors) // _CELL].copy()
    for _ in range(4):
        nearest = (sample @ centres.T).argmax(1)
        centres = unit(np.stack([sample[nearest == n].sum(0) for n in range(len(centres))]))
    closest = np.concatenate(
        [
            np.argpartition(-(vectors[start : start + _CHUNK] @ centres.T), _CELLS_EACH)[
                :, :_CELLS_EACH
            ]
            for start in range(0, len(vectors), _CHUNK)
        ]
    )
    return [np.flatnonzero((closest == n).any(1)) for n in range(len(centres))]
