"""Finds the pairs of like vectors in a set, without comparing each with every other."""

from collections.abc import Callable, Iterator, Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from byheart.search.models.embedder import Floats, unit

_CELL = 500
_CELLS_EACH = 3
_EXACT_UP_TO = 4000
_CROWDED = 4000
_PART = 1000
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
    found: list[tuple[NDArray[np.intp], NDArray[np.intp], Floats]] = []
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
                if not close.all():
                    cosines, rows, columns = cosines[close], rows[close], columns[close]
                found.append((members[start + rows], members[columns], best[close]))
                cosines[np.arange(len(rows)), columns] = -1
        progress(done, len(cells))
    return _closest(*map(np.concatenate, zip(*found, strict=True))) if found else []


def _closest(
    rows: NDArray[np.intp], others: NDArray[np.intp], cosines: Floats
) -> list[tuple[int, int, float]]:
    """Each cell has given a row its closest there. Keeps the best of them all."""
    _, once = np.unique(rows.astype(np.int64) << 32 | others, return_index=True)
    order = once[np.lexsort((-cosines[once], rows[once]))]
    rank = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
    kept = np.sort(order[rank < _PER_ROW])
    a, b = rows[kept], others[kept]
    ends = zip(np.minimum(a, b).tolist(), np.maximum(a, b).tolist(), strict=True)
    return [
        (*pair, cosine)
        for pair, cosine in dict(zip(ends, cosines[kept].tolist(), strict=True)).items()
    ]


def _cells(vectors: Floats) -> list[NDArray[np.intp]]:
    """Overlapping groups by k-means. Close vectors nearly always share one."""
    if len(vectors) <= _EXACT_UP_TO:
        return [np.arange(len(vectors))] if len(vectors) else []
    chance = np.random.default_rng(0)
    sample = vectors[chance.permutation(len(vectors))[:20_000]]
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
    cells: list[NDArray[np.intp]] = []
    for number in range(len(centres)):
        members = np.flatnonzero((closest == number).any(1))
        cells += _parts(vectors, members, chance) if len(members) > _CROWDED else [members]
    return cells


def _parts(
    vectors: Floats, members: NDArray[np.intp], chance: np.random.Generator
) -> Iterator[NDArray[np.intp]]:
    """Near-identical vectors all share a cell. Halves it where they differ most."""
    if len(members) <= _PART:
        yield np.sort(members)
        return
    sample = vectors[chance.choice(members, 100)]
    sample -= sample.mean(0)
    direction = sample.T @ (sample @ chance.standard_normal(vectors.shape[1], np.float32))
    for half in np.array_split(members[np.argsort(vectors[members] @ direction)], 2):
        yield from _parts(vectors, half, chance)
