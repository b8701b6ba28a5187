"""Spaces' passages as arrays in this process, kept up to date by reading only what changed.

On SQLite a mirror has the vectors. On PostgreSQL it starts without them, and pgvector compares
those. A space that is searched often gets them if there is room, since that scan is much faster.
"""

import copy
import sys
import threading
from collections import OrderedDict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from byheart.model.caller import LOCAL, current_identity
from byheart.model.rows import Space
from byheart.search import indexing
from byheart.search.models.embedder import Floats, to_int8, unit
from byheart.store.base import Row, Store, Transaction

_MEMORY, _AT, _FLAGS, _LENGTH, _START, _STOP = range(6)
_KEPT_SPACES = 5000
_MIRRORED_BYTES = 128_000_000
_OFTEN = 3
_SCORED = np.dtype([("slot", ">i4"), ("negative_dot", ">f4")])


class Mirror:
    """One space. A search reads a snapshot of it, and so holds its lock only to update it."""

    def __init__(self, space: int) -> None:
        self.space = space
        self.size = self.searches = 0
        self.with_vectors = False
        self.columns = np.zeros((6, 0), np.int64)
        self.scales = np.zeros(0, np.float32)
        """What makes each vector unit length, or 0 where there is none."""
        self.active = self.active_length = self.embedded = 0
        self.has_conversation = False
        self._is_active = np.zeros(0, bool)
        self._vectors = np.zeros((0, 0), np.int8)
        self._changes = 0
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        return sum(a.nbytes for a in (self.columns, self.scales, self._is_active, self._vectors))

    def snapshot(self, tx: Transaction, space: Space, *, vectors: bool) -> "Mirror":
        with self._lock:
            if vectors and not self.with_vectors:  # they are read only once a search needs them
                self.with_vectors, self._changes = True, 0
            if space.changes > self._changes:
                self._sync(tx, space)
            return copy.copy(self)

    def _sync(self, tx: Transaction, space: Space) -> None:
        in_snapshots = self.size
        if space.slots > len(self.scales):
            self._resize(space.slots + space.slots // 8 + 4, self._vectors.shape[1])
        self.size = max(self.size, space.slots)
        for rows in tx.batches(
            "changed_passages", space=space.id, since=self._changes, vectors=self.with_vectors
        ):
            # New slots lie beyond every snapshot's end. For older ones, snapshots keep the arrays
            # as they are. The vectors need no copy, since a slot's vector only comes or goes.
            if in_snapshots and min(row[0] for row in rows) < in_snapshots:
                self.columns, self.scales = self.columns.copy(), self.scales.copy()
                self._is_active, in_snapshots = self._is_active.copy(), 0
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
            self.embedded -= len(had)
            self.scales[had] = 0
        present = np.fromiter(map(bool, blobs), bool)
        self._vectors[slots[~present]] = 0
        if len(kept := slots[present]):
            vectors = np.frombuffer(b"".join(filter(None, blobs)), np.int8)
            self._add_vectors(kept, vectors.reshape(len(kept), -1))

    def _add_vectors(self, slots: NDArray[np.int64], vectors: NDArray[np.int8]) -> None:
        if not self._vectors.shape[1]:
            self._resize(len(self.scales), vectors.shape[1])
        floats = vectors.astype(np.float32)
        scales = 1 / np.sqrt(np.maximum(np.einsum("ij,ij->i", floats, floats), 1))
        self._vectors[slots], self.scales[slots] = vectors, scales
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
        return _dots(query, self._vectors[: self.size]) * self.scales[: self.size]

    def unit_vectors(self, slots: NDArray[np.int64], width: int) -> NDArray[np.float32]:
        if width != self._vectors.shape[1]:
            return np.zeros((len(slots), width), np.float32)
        return self._vectors[slots] * self.scales[slots, None]


def _dots(query: NDArray[np.int8], vectors: NDArray[np.int8]) -> NDArray[np.float32]:
    if sys.version_info >= (3, 15):  # which simsimd has no build for
        return np.einsum("nw,w->n", vectors, query, dtype=np.int32).astype(np.float32)
    import simsimd

    # Not `out=`: with it simsimd releases a reference to None, which ends Python 3.11 in time.
    dots = simsimd.cdist(query[None], vectors, "dot", out_dtype="float32")
    return np.asarray(dots, np.float32).reshape(-1)


class _Compared(Mirror):
    """A snapshot without vectors, with the similarities that the database worked out."""

    def __init__(self, snapshot: Mirror, tx: Transaction, scored: bytes) -> None:
        vars(self).update(vars(snapshot))
        rows = np.frombuffer(scored, _SCORED)
        self._tx, self._dots = tx, np.zeros(self.size, np.float32)
        self._dots[rows["slot"]] = -rows["negative_dot"]
        self.scales = np.zeros(self.size, np.float32)
        self.scales[rows["slot"]] = 1
        self.embedded = len(rows)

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


class MirrorCache:
    """The mirrors that were searched last, within a budget. Its lock covers no read or scan."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._valid_for = (0, "")
        self._mirrors: OrderedDict[int, Mirror] = OrderedDict()
        self._costs: dict[int, int] = {}
        self._total_cost = 0

    def snapshots(
        self, tx: Transaction, epoch: str, spaces: Sequence[Space], vector: Floats | None
    ) -> list[Mirror]:
        """One for each space, ready to be scanned for `vector`."""
        mirrors = self._take(epoch, spaces)
        local = {
            space.id: vector is not None and self._scans_here(mirror, space, len(vector))
            for mirror, space in zip(mirrors, spaces, strict=True)
        }
        scored: dict[int, bytes] = {}
        if vector is not None and (remote := [id for id in local if not local[id]]):
            text = str(to_int8(vector).tolist())
            scored = dict(tx.all("similarities", spaces=remote, vector=text))
        snapshots = []
        for mirror, space in zip(mirrors, spaces, strict=True):
            dots = scored.get(space.id, b"")
            snapshot = mirror.snapshot(tx, space, vectors=local[space.id])
            snapshots.append(_Compared(snapshot, tx, dots) if dots else snapshot)
        self._trim(mirrors)
        return snapshots

    def _take(self, epoch: str, spaces: Sequence[Space]) -> list[Mirror]:
        with self._lock:
            if self._valid_for != (valid_for := (self._store.generation, epoch)):
                self._valid_for, self._total_cost = valid_for, 0
                self._mirrors, self._costs = OrderedDict(), {}
            for space in spaces:
                if space.id not in self._mirrors:
                    self._mirrors[space.id] = Mirror(space.id)
                self._mirrors.move_to_end(space.id)
            return [self._mirrors[space.id] for space in spaces]

    def _scans_here(self, mirror: Mirror, space: Space, width: int) -> bool:
        if mirror.with_vectors or not self._store.compares_vectors:
            return True
        mirror.searches += 1
        has_room = self._total_cost + space.slots * width <= _MIRRORED_BYTES
        return has_room and mirror.searches % _OFTEN == 0

    def _trim(self, used: list[Mirror]) -> None:
        """Drops the least recently searched, but none of those just `used`."""
        with self._lock:
            for mirror in used:
                if self._mirrors.get(mirror.space) is mirror:
                    cost = self._cost(mirror)
                    self._total_cost += cost - self._costs.get(mirror.space, 0)
                    self._costs[mirror.space] = cost
            while len(self._mirrors) > len(used) and (
                len(self._mirrors) > _KEPT_SPACES or self._total_cost > _MIRRORED_BYTES
            ):
                space, _ = self._mirrors.popitem(last=False)
                self._total_cost -= self._costs.pop(space, 0)

    def _cost(self, mirror: Mirror) -> int:
        if self._store.compares_vectors:
            return mirror.nbytes
        # Here a space is searched whole or not at all, and a large one takes seconds to read. So
        # no single one can fill the budget, and the store of this machine's user is outside it.
        return 0 if current_identity.get() == LOCAL else min(mirror.nbytes, _MIRRORED_BYTES // 4)
