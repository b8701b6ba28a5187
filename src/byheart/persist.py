"""The one place where a memory's row and its index are written, so that the two always agree.

Only `Writer` and `repo_index` call it. Whatever must see every change belongs here.
"""

from collections.abc import Iterable, Sequence

from byheart.model import fields
from byheart.model.rows import ABSENT, Stored
from byheart.search import indexing, passages
from byheart.search.passages import Passage
from byheart.store import memories
from byheart.store.base import Transaction

Row = tuple[Stored | None, Stored, list[Passage] | None]
"""The row as it is stored, if it is; as it is to be; and its passages, if they are made already."""


def write(tx: Transaction, rows: Iterable[Row]) -> None:
    """A new row gets its `seq`."""
    indexed = []
    for old, new, parts in rows:
        stale = True
        if old is None:
            memories.insert(tx, new)
        else:
            memories.update(tx, new)
            came_or_went = (old.state == ABSENT) != (new.state == ABSENT)
            if stale := came_or_went or bool(fields.differing(old, new, fields.INDEXED)):
                indexing.drop(tx, old)
            elif fields.differing(old, new, fields.MARKED):
                indexing.mark(tx, new)
        if stale and new.state != ABSENT:
            indexed.append((new, parts or passages.split(new)))
    indexing.add(tx, indexed)


def update(tx: Transaction, old: Stored, new: Stored) -> None:
    write(tx, [(old, new, None)])


def delete(tx: Transaction, rows: Sequence[Stored], blanked: Sequence[int] = ()) -> None:
    """With their history, links and postings. The `blanked` rows lose only their postings."""
    for memory in rows:
        indexing.drop(tx, memory)
    seqs = [memory.seq for memory in rows]
    indexing.purge(tx, [*seqs, *blanked])
    tx.run("delete_memories", seqs=seqs)
