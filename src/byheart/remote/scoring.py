"""Ranks texts from two stores on one scale. Each store's own scores depend on its other texts."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from byheart import times
from byheart.errors import ModelError
from byheart.memory.core import Core
from byheart.model.rows import Stored
from byheart.search import indexing, passages, ranking
from byheart.search.candidates import Candidates
from byheart.search.models.embedder import Floats
from byheart.search.query import Hit, Query

# All these texts matched. Taken as a whole store, they would make the query's words look common.
_UNSEEN = 100


def hits(core: Core, text: str, memories: Sequence[Stored]) -> dict[int, Hit]:
    """By their place in `memories`. One that seems no answer at all has none."""
    if not memories:
        return {}
    embedder, _ = core.search.embedder(may_wait=False)
    with core.store.read() as tx:
        query, _ = core.search.query(tx, [], text, embedder, times.now())
    found = ranking.rank(query, _candidates(query, memories))
    core.search.rerank(query, found.hits, dict(enumerate(memories)))
    found.judge()
    return {hit.seq: hit for hit in found.hits}


def _candidates(query: Query, memories: Sequence[Stored]) -> Candidates:
    rows = [(n, memory, p) for n, memory in enumerate(memories) for p in passages.split(memory)]
    lookups = query.lookups()
    counts = np.array([[p.terms[term] for _, _, p in rows] for term in lookups], np.float32)
    counts = counts.reshape(len(lookups), len(rows))
    columns = [(n, m.at, indexing.TIMED * p.timed, p.length, p.start, p.stop) for n, m, p in rows]
    memory, at, flags, length, start, stop = np.array(columns, np.int64).T
    vectors = _vectors(query, [passages.reading(m, p.start, p.stop) for _, m, p in rows])
    return Candidates(
        position=np.arange(len(rows)),
        memory=memory,
        at=at,
        flags=flags,
        length=length,
        start=start,
        stop=stop,
        vectors=vectors,
        counts=counts,
        holders=np.count_nonzero(counts, axis=1),
        searched=len(rows) + _UNSEEN,
        average_length=float(length.mean()),
    )


def _vectors(query: Query, texts: Sequence[str]) -> Floats:
    vectors = np.zeros((len(texts), 0 if query.vector is None else len(query.vector)), np.float32)
    if query.embedder and query.vector is not None:
        with suppress(ModelError):
            for row, stored in enumerate(query.embedder.passages(texts)):
                if stored:
                    vectors[row] = query.embedder.restore(stored)
    return vectors
