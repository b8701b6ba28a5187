"""Finds candidates on PostgreSQL, where pgvector compares the vectors and no process holds them.

A process keeps only a few numbers for each passage. They are checked against the space's count of
changes in every search, so no replica answers from an old state.
"""

import copy
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from byheart.search.candidates import Candidates, _Scan
from byheart.search.mirror import Mirror
from byheart.search.models.embedder import to_int8, unit
from byheart.search.query import Query
from byheart.store.base import Store, Transaction
from byheart.store.rows import Space

_KEPT_SPACES = 2000
_SCORED = np.dtype([("slot", ">i4"), ("negative_dot", ">f4")])


class _Outline(Mirror):
    """A mirror without vectors. Threads share it, so a change is made to a copy."""

    changes = _summed_at = 0

    def current(self, tx: Transaction, space: Space, embedded: int) -> "_Outline":
        """`embedded` is how many vectors the space has, or 0 in a search by keywords."""
        # The average of the vectors moves slowly, and reading it costs as much as a search.
        drift = max(space.changes - self._summed_at, abs(embedded - self.embedded))
        stale_sum = embedded and drift > embedded // 100
        if space.changes <= self.changes and not stale_sum:
            return self
        outline = copy.deepcopy(self)
        outline.sync(tx, space, vectors=False)
        outline.changes = max(self.changes, space.changes)
        if stale_sum:
            [(total, outline.embedded)] = tx.all("vector_total", space=space.id)
            outline.total = np.frombuffer((total or b"")[4:], ">f4").astype(np.float32)
            outline._summed_at = space.changes
        return outline


class _Searched(Mirror):
    """An outline as one search sees it, with the similarities that the database worked out."""

    def __init__(self, outline: _Outline, tx: Transaction, scored: bytes) -> None:
        vars(self).update(vars(outline))
        rows = np.frombuffer(scored, _SCORED)
        self._tx, self._dots = tx, np.zeros(self.size, np.float32)
        self._dots[rows["slot"]] = -rows["negative_dot"]
        self.scales = np.zeros(self.size, np.float32)
        self.scales[rows["slot"]] = 1

    def scan(self, query: NDArray[np.int8]) -> NDArray[np.float32]:
        return self._dots

    def unit_vectors(self, slots: NDArray[np.int64], width: int) -> NDArray[np.float32]:
        vectors = np.zeros((len(slots), width), np.float32)
        if self.scales[slots].any():
            [(packed,)] = self._tx.all(
                "vectors_in_slots", space=self.space, slots=slots.tolist(), width=width
            )
            rows = np.frombuffer(packed, [("slot", ">i4"), ("vector", "i1", width)])
            vectors[np.searchsorted(slots, rows["slot"])] = unit(rows["vector"].astype(np.float32))
        return vectors


class DatabaseFinder:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._outlines: dict[tuple[int, str, int], _Outline] = {}

    def find(
        self,
        tx: Transaction,
        epoch: str,
        spaces: Sequence[Space],
        query: Query,
        allowed: Sequence[int] | None,
    ) -> Candidates | None:
        scored: dict[int, bytes] = {}
        if query.vector is not None:
            vector = str(to_int8(query.vector).tolist())
            scored = dict(tx.all("similarities", spaces=[s.id for s in spaces], vector=vector))
        mirrors = [self._mirror(tx, epoch, space, scored.get(space.id, b"")) for space in spaces]
        return _Scan(tx, mirrors, query, allowed).candidates()

    def _mirror(self, tx: Transaction, epoch: str, space: Space, scored: bytes) -> Mirror:
        key = (self._store.generation, epoch, space.id)
        if len(self._outlines) > _KEPT_SPACES:
            self._outlines = {}
        known = self._outlines.get(key) or _Outline(space.id)
        outline = self._outlines[key] = known.current(tx, space, len(scored) // _SCORED.itemsize)
        return _Searched(outline, tx, scored)
