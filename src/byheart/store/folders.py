"""Reading and writing what the store knows of memory folders and their entries."""

from collections.abc import Iterable

from msgspec.structs import asdict

from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import ABSENT, Filed, Stored


def filed(tx: Transaction, seqs: Iterable[int]) -> dict[int, Filed]:
    return {row[0]: Filed(*row) for row in tx.all("entries_of", seqs=list(seqs))}


def filed_as(tx: Transaction, memory: Stored) -> Filed:
    return filed(tx, [memory.seq]).get(memory.seq) or Filed(memory.seq, memory.space)


def file(tx: Transaction, entry: Filed) -> None:
    tx.run("set_entry", **asdict(entry))


def copies(tx: Transaction, space: int, ids: Iterable[str]) -> list[Stored]:
    """The rows of these entries in every working tree of the project, absent ones too."""
    return memories.select(tx, "entry_copies", space=space, ids=list(ids))


def successor(tx: Transaction, memory: Stored) -> Stored | None:
    """What replaced it, if that is in the same folder."""
    rows = memories.select(tx, "memories_by_id", ids=[memory.superseded_by])
    wanted = (memory.superseded_by, memory.space)
    return next(
        (row for row in rows if (row.id, row.space) == wanted and row.state != ABSENT), None
    )


def doubt(tx: Transaction, space: int, name: str) -> None:
    """Have the next call read this file again. Its name goes too, since that quotes its text."""
    tx.run("delete_folder_files", space=space, names=[name])
    tx.run("doubt_faulty_files", space=space)  # their problems may name it
    tx.run("doubt_folder", space=space)
