"""Reading and writing what the store knows of memory folders and their entries."""

from collections.abc import Iterable

from msgspec.structs import asdict

from byheart.model.rows import ABSENT, FileEntry, Stored
from byheart.store import memories
from byheart.store.base import Transaction


def entries(tx: Transaction, seqs: Iterable[int]) -> dict[int, FileEntry]:
    return {row[0]: FileEntry(*row) for row in tx.all("entries_of", seqs=list(seqs))}


def entry_of(tx: Transaction, memory: Stored) -> FileEntry:
    return entries(tx, [memory.seq]).get(memory.seq) or FileEntry(memory.seq, memory.space)


def set_entry(tx: Transaction, entry: FileEntry) -> None:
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


def invalidate(tx: Transaction, space: int, name: str) -> None:
    """Have the next call read this file again. Its name goes too, since that quotes its text."""
    tx.run("delete_folder_files", space=space, names=[name])
    tx.run("doubt_faulty_files", space=space)  # their problems may name it
    tx.run("invalidate_folder", space=space)
