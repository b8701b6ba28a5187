"""Finds the passages worth ranking, with the evidence for each. Filters apply before any cut."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from byheart.search import indexing
from byheart.search.mirror import Mirror
from byheart.search.models.embedder import Floats, to_int8
from byheart.search.query import POOL, Query
from byheart.store.base import Transaction

Ints = NDArray[np.int64]

"""The most hits that one search gives, over all its pages."""
_WITH_NEIGHBOURS = 40
_AROUND = np.array([-2, -1, 1, 2])


class Candidates(Struct, kw_only=True):
    """What a database hands to the ranking. Arrays have one entry, or column, a passage."""

    position: Ints
    """Ascending. Passages that were saved one after the other differ by 1."""
    memory: Ints
    at: Ints
    flags: Ints
    length: Ints
    start: Ints
    stop: Ints
    vectors: Floats
    """Unit length, or zero where there is none."""
    counts: Floats
    """How often each of the query's lookups occurs: a row for each."""
    holders: Ints
    """For each lookup, how many of all the searched passages hold it."""
    searched: int
    average_length: float


def rarity(holders: NDArray[np.int64], searched: int) -> Floats:
    """BM25's inverse document frequency."""
    return np.log1p((searched - holders + 0.5) / (holders + 0.5)).astype(np.float32)


class Scan:
    """The mirrors laid end to end: a position is a slot, plus the sizes of the mirrors before.

    The scan is exact: every vector is compared.
    """

    def __init__(
        self, tx: Transaction, mirrors: list[Mirror], query: Query, allowed: Sequence[int] | None
    ) -> None:
        """`allowed` lists the memories that pass a filter. None stands for the active ones."""
        self._mirrors, self._query, self._lookups = mirrors, query, query.lookups()
        self._starts = np.cumsum([0, *(mirror.size for mirror in mirrors)])
        self._live = np.concatenate([mirror.passing(allowed) for mirror in mirrors])
        self._lookup, self._position, self._count = self._read_postings(tx)

    def _read_postings(self, tx: Transaction) -> tuple[Ints, Ints, Ints]:
        """Every occurrence of the query's lookups, in parallel arrays."""
        numbers = {term: number for number, term in enumerate(self._lookups)}
        lookups, positions, counts = [], [], []
        for mirror, start in zip(self._mirrors, self._starts, strict=False):
            blocks = indexing.blocks(mirror.size)
            rows = tx.all("postings_of", space=mirror.space, blocks=blocks, terms=self._lookups)
            entries = np.frombuffer(b"".join([data for _, data in rows]), "<u4").astype(np.int64)
            terms = np.array([numbers[term] for term, _ in rows], np.int64)
            lookups.append(terms.repeat([len(data) // 4 for _, data in rows]))
            positions.append((entries >> indexing.COUNT_BITS) + start)
            counts.append(entries & indexing.MOST_COUNT)
        lookup, position, count = map(np.concatenate, (lookups, positions, counts))
        live = self._live[position]
        return lookup[live], position[live], count[live]

    def candidates(self) -> Candidates | None:
        if not (searched := int(np.count_nonzero(self._live))):
            return None
        holders = np.bincount(self._lookup, minlength=len(self._lookups))
        pool = self._pool(self._rough_scores(holders, searched))
        if not len(pool):
            return None
        cuts = np.searchsorted(pool, self._starts)
        slots = [pool[cuts[n] : cuts[n + 1]] - self._starts[n] for n in range(len(self._mirrors))]
        parts = list(zip(self._mirrors, slots, strict=True))
        memory, at, flags, length, start, stop = np.concatenate(
            [m.columns[:, s] for m, s in parts], 1
        )
        width = 0 if self._query.vector is None else len(self._query.vector)
        active = sum(mirror.active for mirror in self._mirrors)
        return Candidates(
            position=pool,
            memory=memory,
            at=at,
            flags=flags,
            length=length,
            start=start,
            stop=stop,
            vectors=np.concatenate([mirror.unit_vectors(s, width) for mirror, s in parts]),
            counts=self._counts(pool),
            holders=holders,
            searched=searched,
            average_length=sum(m.active_length for m in self._mirrors) / max(active, 1) or 1,
        )

    def _rough_scores(self, holders: Ints, searched: int) -> Floats:
        """Near enough to the ranking's score to hold its best hits."""
        query = self._query
        weights = rarity(holders, searched)
        weights *= 0.6 / max(float(weights[: len(query.terms)].sum()), 1e-6)
        weights[len(weights) - len(query.subjects) :] = 0.1
        sums = np.bincount(self._position, weights[self._lookup], len(self._live))
        scores = sums.astype(np.float32)
        if query.vector is not None and query.embedder:
            vector = to_int8(query.vector)
            scale = query.embedder.steepness / float(np.linalg.norm(vector.astype(np.float32)))
            floor = query.embedder.spec.calibration.unrelated * query.embedder.steepness
            for mirror, start in zip(self._mirrors, self._starts, strict=False):
                part, dots = scores[start : start + mirror.size], mirror.scan(vector)
                dots *= scale
                dots -= floor
                if mirror.embedded < mirror.size:  # without a vector, words count twice
                    np.copyto(dots, part, where=mirror.scales[: mirror.size] == 0)
                part += np.maximum(dots, 0, out=dots)
        if query.period:
            at = np.concatenate([mirror.columns[1, : mirror.size] for mirror in self._mirrors])
            scores += np.float32(0.3) * ((at >= query.period[0]) & (at <= query.period[1]))
        scores *= self._live
        return scores

    def _pool(self, scores: Floats) -> Ints:
        # A threshold from a sample spares the selection most of a large store.
        stride = max(len(scores) // (40 * POOL), 1)
        sample = scores[::stride]
        floor = np.partition(sample, -POOL)[-POOL] if len(sample) > POOL else 0
        best = np.flatnonzero(scores >= max(floor, 1e-9))
        best = best[np.lexsort((-best, -scores[best]))[:POOL]]
        turns = best[:_WITH_NEIGHBOURS]
        if any(mirror.has_conversation for mirror in self._mirrors):
            around = (turns[:, None] + _AROUND).clip(0, len(scores) - 1).ravel()
            return np.union1d(best, around[self._live[around]])
        return np.sort(best)

    def _counts(self, pool: Ints) -> Floats:
        chosen = np.zeros(len(self._live), bool)
        chosen[pool] = True
        inside = np.flatnonzero(chosen[self._position])
        counts = np.zeros((len(self._lookups), len(pool)), np.float32)
        columns = np.searchsorted(pool, self._position[inside])
        counts[self._lookup[inside], columns] = self._count[inside]
        return counts
