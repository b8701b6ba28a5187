"""One space's passages as arrays in this process, kept up to date by reading only what changed."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import simsimd
from numpy.typing import NDArray

from byheart.search.indexing import BLOCK, COUNT_BITS
from byheart.store.base import Row, Transaction
from byheart.store.rows import Space

_PASSAGE = np.dtype(
    [
        ("memory", np.int64),
        ("at", np.int64),
        ("flags", np.uint8),
        ("length", np.float32),
        ("start", np.int32),
        ("stop", np.int32),
    ]
)


class Mirror:
    def __init__(self, space: int) -> None:
        self.space = space
        self.changes = 0
        self.size = 0
        self.passages = np.zeros(0, _PASSAGE)
        self.vectors = np.zeros((0, 0), np.int8)
        self.scales = np.zeros(0, np.float32)
        """What makes each vector unit length, or 0 where there is none."""
        self.total = np.zeros(0, np.float64)
        """The sum of the unit vectors."""

    def sync(self, tx: Transaction, space: Space) -> None:
        if space.changes <= self.changes:
            return
        if space.slots > len(self.passages):
            self._resize(space.slots + space.slots // 8 + 64, self.vectors.shape[1])
        self.size = space.slots
        for rows in tx.batches("changed_passages", space=space.id, since=self.changes):
            self._apply(rows)
        self.changes = space.changes

    def _resize(self, capacity: int, width: int) -> None:
        passages, scales = np.zeros(capacity, _PASSAGE), np.zeros(capacity, np.float32)
        vectors = np.zeros((capacity, width), np.int8)
        passages[: self.size] = self.passages[: self.size]
        if width == self.vectors.shape[1]:
            scales[: self.size] = self.scales[: self.size]
            vectors[: self.size] = self.vectors[: self.size]
        else:
            self.total = np.zeros(width)
        self.passages, self.scales, self.vectors = passages, scales, vectors

    def _apply(self, rows: list[Row]) -> None:
        numbers, *columns, blobs = zip(*rows, strict=True)
        slots = np.array(numbers)
        for name, column in zip(_PASSAGE.names or (), columns, strict=True):
            self.passages[name][slots] = column
        had = slots[self.scales[slots] > 0]
        self.total -= self.scales[had] @ self.vectors[had]
        self.scales[had] = 0
        if not (present := [blob for blob in blobs if blob]):
            return
        if not self.vectors.shape[1]:
            self._resize(len(self.passages), len(present[0]))
        if len(present) < len(blobs):
            slots = slots[[bool(blob) for blob in blobs]]
        vectors = np.frombuffer(b"".join(present), np.int8).reshape(len(present), -1)
        self.vectors[slots] = vectors
        floats = vectors.astype(np.float32)
        self.scales[slots] = 1 / np.sqrt(np.maximum(np.einsum("ij,ij->i", floats, floats), 1))
        self.total += self.scales[slots] @ floats

    def scan(self, query: NDArray[np.int8]) -> NDArray[np.float32]:
        """The dot product of `query` with every unit vector."""
        dots = np.zeros((1, self.size), np.float32)
        if self.size and self.vectors.shape[1] == len(query):
            simsimd.cdist(query[None], self.vectors[: self.size], "dot", out=dots)
        return dots[0] * self.scales[: self.size]  # type: ignore[no-any-return]

    def postings(
        self, tx: Transaction, terms: Sequence[str]
    ) -> dict[str, tuple[NDArray[np.intp], NDArray[np.float32]]]:
        """For each term that occurs, its slots and how often it occurs in each."""
        blocks = list(range(self.size // BLOCK + 1))
        parts = defaultdict(list)
        for term, data in tx.all("postings_of", space=self.space, blocks=blocks, terms=terms):
            parts[term].append(data)
        found = {}
        for term, pieces in parts.items():
            entries = np.frombuffer(b"".join(pieces), "<u4")
            counts = entries & ((1 << COUNT_BITS) - 1)
            found[term] = (entries >> COUNT_BITS).astype(np.intp), counts.astype(np.float32)
        return found
