"""Rebuilds the keyword index, as a store needs when `terms.VERSION` has risen."""

from collections.abc import Callable
from contextlib import suppress

from byheart.errors import StoreError
from byheart.model.caller import acting_as
from byheart.search import engine, indexing, passages, terms
from byheart.store import memories
from byheart.store.base import Store

_BATCH = 1000
# A search can wait for this many passages, once. A larger store is left to a server's idle time.
_AT_ONCE = 3000


def rebuild(
    store: Store,
    progress: Callable[[int, int], None] | None = None,
    *,
    keep_vectors: bool,
    optional: bool = False,
) -> None:
    """A batch at a time, while others keep saving and searching."""
    with store.read() as tx:
        [(total,)] = tx.all("count_memories")
    after = done = 0
    while True:
        with store.read() as tx:
            batch = memories.select(tx, "memories_after", after=after, limit=_BATCH)
        if not batch:
            break
        split = {(memory.seq, memory.version): passages.split(memory) for memory in batch}
        with store.write(optional=optional) as tx:
            # One that changed meanwhile was indexed by that change.
            rows = memories.by_seq(tx, (memory.seq for memory in batch)).values()
            entries = [(m, split[m.seq, m.version]) for m in rows if (m.seq, m.version) in split]
            seqs = [memory.seq for memory, _ in entries]
            kept = tx.all("vectors_by_span", seqs=seqs) if keep_vectors else []
            vectors = {tuple(row[:3]): row[3] for row in kept}
            for memory, parts in entries:
                for part in parts:
                    part.vector = vectors.get((memory.seq, part.start, part.stop))
                indexing.drop(tx, memory)
            indexing.purge(tx, seqs)
            indexing.add(tx, entries)
        after, done = batch[-1].seq, done + len(batch)
        if progress:
            progress(done, max(total, done))
    with store.write(optional=optional) as tx:
        tx.run("set_meta", key="terms", value=str(terms.VERSION))


@acting_as(None)
def catch_up(store: Store) -> None:
    """Rebuilds a small outdated index, for those who run no server. It waits for no writer."""
    with store.read() as tx:
        if engine.state(tx).terms == terms.VERSION or tx.all("slots_in_all")[0][0] > _AT_ONCE:
            return
    with suppress(StoreError, OSError), store.background_turn() as granted:
        if granted:
            rebuild(store, keep_vectors=True, optional=True)
