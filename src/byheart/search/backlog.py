"""Embeds the passages that were saved without a vector. It can stop and resume anywhere."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from byheart.model.caller import acting_as
from byheart.model.rows import Space
from byheart.search import indexing, passages
from byheart.search.engine import state
from byheart.store import memories
from byheart.store.base import Store, Transaction

if TYPE_CHECKING:
    from byheart.search.models.embedder import Embedder

_BATCH = 256


@acting_as(None)
def pending(store: Store) -> dict[int, int]:
    """How many passages wait in the whole store, by space."""
    with store.read() as tx:
        return dict(tx.all("pending_by_space"))


def embed_some(
    store: Store,
    embedder: "Embedder",
    spaces_in: Callable[[Transaction], Sequence[Space]],
    limit: int,
    *,
    urgent: bool,
) -> int:
    """Embed up to `limit` waiting passages, newest first. Returns how many."""
    rows: list[tuple[int, int, int, int, int]] = []
    with store.read() as tx:
        for space in spaces_in(tx):
            rows += tx.all("pending_passages", space=space.id, limit=limit - len(rows))
        if not rows:
            return 0
        owners = memories.by_seq(tx, {row[2] for row in rows})
        index = state(tx)
    texts = [passages.reading(owners[seq], start, stop) for _, _, seq, start, stop in rows]
    vectors = embedder.passages(texts, urgent=urgent)
    with store.write(optional=limit < _BATCH) as tx:
        if state(tx) != index or index.choice != embedder.choice:
            return 0
        changed = {space: indexing.advance(tx, space)[1] for space in {row[0] for row in rows}}
        tx.run_many(
            "set_vector",
            (
                {"space": space, "slot": slot, "vector": vector, "changed": changed[space]}
                for (space, slot, *_), vector in zip(rows, vectors, strict=True)
            ),
        )
    return len(rows)


@acting_as(None)
def embed_all(
    store: Store, embedder: "Embedder", progress: Callable[[int, int], None], *, urgent: bool
) -> None:
    """`progress` gets the passages done and their total."""
    waiting = pending(store)
    done, total = 0, sum(waiting.values())

    def spaces_in(tx: Transaction) -> list[Space]:
        return [Space(*row) for row in tx.all("spaces_by_id", ids=list(waiting))]

    while count := embed_some(store, embedder, spaces_in, _BATCH, urgent=urgent):
        done += count
        progress(done, max(total, done))
