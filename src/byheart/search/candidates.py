"""Finds the passages worth ranking, with the evidence for each. Filters apply before any cut."""

import threading
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from byheart.search import indexing
from byheart.search.mirror import Mirror
from byheart.search.models.embedder import Floats, to_int8
from byheart.search.query import Query
from byheart.store.base import Transaction
from byheart.store.rows import Space

_K1, _B = 0.9, 0.4
_POOL = 200


class Candidates(Struct):
    """Parallel arrays, one row a passage."""

    passages: NDArray[np.void]
    keywords: Floats
    meaning: Floats


class Finder:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._epoch = ""
        self._mirrors: dict[int, Mirror] = {}

    def find(
        self,
        tx: Transaction,
        epoch: str,
        spaces: Sequence[Space],
        query: Query,
        allowed: Sequence[int] | None,
    ) -> Candidates:
        with self._lock:
            if epoch != self._epoch:
                self._epoch, self._mirrors = epoch, {}
            mirrors = [self._mirrors.setdefault(space.id, Mirror(space.id)) for space in spaces]
            for mirror, space in zip(mirrors, spaces, strict=True):
                mirror.sync(tx, space)
            passages = np.concatenate([m.passages[: m.size] for m in mirrors])
            if allowed is None:
                live = passages["flags"] & indexing.ACTIVE > 0
            else:
                live = np.isin(passages["memory"], allowed) & (passages["length"] > 0)
            count = max(int(live.sum()), 1)
            average = max(float(passages["length"][live].sum()) / count, 1)
            keywords = np.zeros(len(passages), np.float32)
            found = [m.postings(tx, query.terms) for m in mirrors]
            starts = np.cumsum([0, *(m.size for m in mirrors)])
            total = 1e-9
            for term in query.terms:
                parts = [
                    (f[term][0] + s, f[term][1])
                    for f, s in zip(found, starts, strict=False)
                    if term in f
                ]
                df = sum(int(live[slots].sum()) for slots, _ in parts)
                idf = np.log(1 + (count - df + 0.5) / (df + 0.5))
                total += idf
                for slots, tf in parts:
                    norm = _K1 * (1 - _B + _B * passages["length"][slots] / average)
                    keywords[slots] += idf * tf * (_K1 + 1) / (tf + norm)
            keywords /= total
            meaning = np.zeros_like(keywords)
            if query.vector is not None and query.embedder:
                vector = to_int8(query.vector)
                scale = np.linalg.norm(vector.astype(np.float32))
                meaning = np.concatenate([m.scan(vector) for m in mirrors]) / scale
            rows = np.flatnonzero(live)
            rows = rows[np.argsort(-(keywords + meaning)[rows])[:_POOL]]
            return Candidates(passages[rows], keywords[rows], meaning[rows])
