"""One space's passages as arrays in this process, kept up to date by reading only what changed."""

from collections.abc import Sequence

import numpy as np
import simsimd
from numpy.typing import NDArray

from byheart.model.rows import Space
from byheart.search import indexing
from byheart.store.base import Row, Transaction

_MEMORY, _AT, _FLAGS, _LENGTH, _START, _STOP = range(6)


class Mirror:
    def __init__(self, space: int) -> None:
        self.space = space
        self.size = 0
        self.columns = np.zeros((6, 0), np.int64)
        self.scales = np.zeros(0, np.float32)
        """What makes each vector unit length, or 0 where there is none."""
        self.total = np.zeros(0, np.float32)
        """The sum of the unit vectors."""
        self.active = self.active_length = self.embedded = 0
        self.has_conversation = False
        self._is_active = np.zeros(0, bool)
        self._vectors = np.zeros((0, 0), np.int8)
        self._changes = 0
        self._with_vectors = False

    def sync(self, tx: Transaction, space: Space, *, vectors: bool) -> None:
        """Vectors are read only once a search needs them."""
        if vectors and not self._with_vectors:
            self._with_vectors, self._changes = True, 0
        if space.changes <= self._changes:
            return
        if space.slots > len(self.scales):
            self._resize(space.slots + space.slots // 8 + 64, self._vectors.shape[1])
        self.size = max(self.size, space.slots)
        for rows in tx.batches(
            "changed_passages", space=space.id, since=self._changes, vectors=self._with_vectors
        ):
            self._apply(rows)
        self._changes = space.changes

    def _resize(self, capacity: int, width: int) -> None:
        extra = capacity - len(self.scales)
        self.columns = np.pad(self.columns, ((0, 0), (0, extra)))
        self.scales, self._is_active = (
            np.pad(self.scales, (0, extra)),
            np.pad(self._is_active, (0, extra)),
        )
        vectors = np.zeros((capacity, width), np.int8)
        if width == self._vectors.shape[1]:
            vectors[: self.size] = self._vectors[: self.size]
        else:
            self.total = np.zeros(width, np.float32)
        self._vectors = vectors

    def _apply(self, rows: list[Row]) -> None:
        *numbers, blobs = zip(*rows, strict=True)
        table = np.array(numbers, np.int64)
        slots, columns = table[0], table[1:]
        was, now = self._is_active[slots], columns[_FLAGS] & indexing.ACTIVE > 0
        self.active += int(now.sum() - was.sum())
        self.active_length += int(columns[_LENGTH] @ now - self.columns[_LENGTH, slots] @ was)
        self.has_conversation |= bool((columns[_FLAGS] & indexing.CONVERSATION).any())
        self.columns[:, slots], self._is_active[slots] = columns, now
        if len(had := slots[self.scales[slots] > 0]):
            self.total -= self.scales[had] @ self._vectors[had]
            self.embedded -= len(had)
            self.scales[had] = self._vectors[had] = 0
        if present := list(filter(None, blobs)):
            kept = slots if len(present) == len(blobs) else slots[list(map(bool, blobs))]
            self._add_vectors(
                kept, np.frombuffer(b"".join(present), np.int8).reshape(len(kept), -1)
            )

    def _add_vectors(self, slots: NDArray[np.int64], vectors: NDArray[np.int8]) -> None:
        if not self._vectors.shape[1]:
            self._resize(len(self.scales), vectors.shape[1])
        floats = vectors.astype(np.float32)
        scales = 1 / np.sqrt(np.maximum(np.einsum("ij,ij->i", floats, floats), 1))
        self._vectors[slots], self.scales[slots] = vectors, scales
        self.total += scales @ floats
        self.embedded += len(slots)

    def passing(self, allowed: Sequence[int] | None) -> NDArray[np.bool_]:
        """Which slots belong to these memories, or with None to the active ones."""
        if allowed is None:
            return self._is_active[: self.size]
        columns = self.columns[:, : self.size]
        return np.asarray(np.isin(columns[_MEMORY], allowed) & (columns[_LENGTH] > 0))

    def scan(self, query: NDArray[np.int8]) -> NDArray[np.float32]:
        """The dot product of `query` with every unit vector."""
        if not self.embedded or self._vectors.shape[1] != len(query):
            return np.zeros(self.size, np.float32)
        # Not `out=`: with it simsimd releases a reference to None, which ends Python 3.11 in time.
        dots = simsimd.cdist(query[None], self._vectors[: self.size], "dot", out_dtype="float32")
        return np.asarray(dots, np.float32).reshape(-1) * self.scales[: self.size]

    def unit_vectors(self, slots: NDArray[np.int64], width: int) -> NDArray[np.float32]:
        if width != self._vectors.shape[1]:
            return np.zeros((len(slots), width), np.float32)
        return self._vectors[slots] * self.scales[slots, None]
