"""One space's passages as arrays in this process, kept up to date by reading only what changed."""

import copy
from collections.abc import Sequence

import numpy as np
import simsimd
from msgspec import Struct
from numpy.typing import NDArray

from byheart.model.rows import Space
from byheart.search import indexing
from byheart.search.candidates import Candidates, _Scan
from byheart.search.models.embedder import to_int8, unit
from byheart.search.query import Query
from byheart.store.base import Row, Store, Transaction

_MEMORY, _AT, _FLAGS, _LENGTH, _START, _STOP = range(6)

_KEPT_SPACES = 5000
_MIRRORED_BYTES = 128_000_000
_OFTEN = 3
_SCORED = np.dtype([("slot", ">i4"), ("negative_dot", ">f4")])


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


class _Outline(Mirror):
    """A mirror, without vectors unless `whole`. Threads share it, so changes go to a copy."""

    whole = False
    changes = _summed_at = 0

    def current(self, tx: Transaction, space: Space, embedded: int) -> "_Outline":
        """`embedded` is how many vectors pgvector has just compared in the space."""
        # The average of the vectors moves slowly, and reading it costs as much as a search.
        drift = max(space.changes - self._summed_at, abs(embedded - self.embedded))
        stale_sum = embedded and drift > embedded // 100
        if space.changes <= self.changes and not stale_sum:
            return self
        outline = copy.deepcopy(self)
        outline.sync(tx, space, vectors=self.whole)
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


class _Cache(Struct):
    valid_for: tuple[int, str]
    outlines: dict[int, _Outline] = {}
    searches: dict[int, int] = {}


class DatabaseFinder:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._cache = _Cache((0, ""))

    def find(
        self,
        tx: Transaction,
        epoch: str,
        spaces: Sequence[Space],
        query: Query,
        allowed: Sequence[int] | None,
    ) -> Candidates | None:
        cache, now = self._cache, (self._store.generation, epoch)
        if cache.valid_for != now or len(cache.outlines) > _KEPT_SPACES:
            cache = self._cache = _Cache(now)
        width = 0 if query.vector is None else len(query.vector)
        outlines = [_outline(cache, space, width) for space in spaces]
        scored: dict[int, bytes] = {}
        if query.vector is not None and (remote := [o.space for o in outlines if not o.whole]):
            vector = str(to_int8(query.vector).tolist())
            scored = dict(tx.all("similarities", spaces=remote, vector=vector))
        mirrors: list[Mirror] = []
        for space, known in zip(spaces, outlines, strict=True):
            dots = scored.get(space.id, b"")
            outline = known.current(tx, space, len(dots) // _SCORED.itemsize)
            if outline is not known:
                cache.outlines[space.id] = outline
            mirrors.append(outline if outline.whole else _Searched(outline, tx, dots))
        return _Scan(tx, mirrors, query, allowed).candidates()


def _outline(cache: _Cache, space: Space, width: int) -> _Outline:
    """`width` is that of the query's vector, or 0 if it has none."""
    outline = cache.outlines.get(space.id) or _Outline(space.id)
    if width and not outline.whole:
        cache.searches[space.id] = cache.searches.get(space.id, 0) + 1
        if cache.searches[space.id] % _OFTEN == 0:
            held = sum(other.size for other in list(cache.outlines.values()) if other.whole)
            if (held + space.slots) * width <= _MIRRORED_BYTES:
                outline = _Outline(space.id)
                outline.whole = True
    return outline
