"""Finds candidates on PostgreSQL.

pgvector compares the vectors, so a process need hold only a few numbers for each passage. Spaces
that it searches often, it mirrors whole, within a budget: that scan is many times faster. Both are
caches, checked against the space's count of changes in every search.
"""

import copy
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from byheart.model.rows import Space
from byheart.search.candidates import Candidates, _Scan
from byheart.search.mirror import Mirror
from byheart.search.models.embedder import to_int8, unit
from byheart.search.query import Query
from byheart.store.base import Store, Transaction

_KEPT_SPACES = 5000
_MIRRORED_BYTES = 128_000_000
_OFTEN = 3
_SCORED = np.dtype([("slot", ">i4"), ("negative_dot", ">f4")])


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
