"""Entries that go: what an erase does to their files and rows, and saves whose file is lost."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from byheart.access import memory_folders, projects, scopes
from byheart.access.projects import Project
from byheart.errors import StoreError
from byheart.model import ids
from byheart.model.caller import Caller
from byheart.model.rows import ABSENT, Stored
from byheart.repo import files, git
from byheart.repo.files import FileTransaction
from byheart.repo.folders import Folder
from byheart.repo_index import write
from byheart.store import memories
from byheart.store.base import Store, Transaction


def elsewhere(
    tx: Transaction, caller: Caller, wanted: Sequence[str], found: Mapping[str, Stored]
) -> list[Stored]:
    """The other rows of these memories: entries on other branches, and private originals."""
    unique = [found[id].id if id in found else id for id in wanted]
    rows = scopes.with_id(tx, caller, filter(ids.is_native, unique))
    return [row for row, space in rows if space.scope == "repo" or space.holds_original]


def in_other_projects(
    tx: Transaction, caller: Caller, rows: Sequence[Stored], targets: Sequence[Stored]
) -> list[Stored]:
    """The entries, among these rows, of projects in which the caller does not work.

    From there an id means the private original, and no one branch is the present one.
    """
    spaces = scopes.readable(tx, caller, (row.space for row in rows))
    project = projects.find(tx, caller, None)[0] if rows else None
    here = project.id if project and project.checkout else None
    chosen = {memory.seq for memory in targets}
    return [
        row
        for row in rows
        if spaces[row.space].scope == "repo"
        and spaces[row.space].project != here
        and row.seq not in chosen
        and _file_with(tx, row)
    ]


def take_out(
    tx: Transaction,
    edits: FileTransaction,
    caller: Caller,
    targets: Sequence[Stored],
    others: Sequence[Stored],
) -> tuple[list[Stored], list[str]]:
    """Remove the targets' entries from their files.

    Returns every row that is to be deleted, and the files that keep the text of one.
    """
    rows = {memory.seq: memory for memory in (*others, *targets)}
    filed = memories.file_entries(tx, (memory.seq for memory in targets))
    entries = [memory for memory in targets if memory.seq in filed]
    successors = {(memory.space, memory.id): memory.superseded_by for memory in entries}
    for memory in entries:
        # What it replaced stays retired, and leads on to what replaced it in turn.
        heir = None if filed[memory.seq].hidden_by else memory.superseded_by
        for _ in entries:
            heir = successors.get((memory.space, heir or ""), heir)
        for older in memories.select(tx, "memories_replaced_by", id=memory.id):
            if older.space == memory.space and older.seq not in rows:
                write.change(tx, edits, older, replace(older, superseded_by=heir))
        rows |= {copy.seq: copy for copy in memories.entry_copies(tx, memory.space, [memory.id])}
    copies = _entries_of(tx, caller, targets)
    remaining = [_file_with(tx, row) for row in copies if row.seq not in filed]
    for memory in entries:
        path = _file_with(tx, memory)
        write.remove(tx, edits, memory)
        if path and path.is_symlink() and edits.deletes(path):
            remaining.append(path.resolve())
    rows |= {row.seq: row for row in copies if row.state == ABSENT and not row.text}
    for entry in memories.file_entries(tx, rows).values():
        # A tree that still has it reads it again.
        memories.invalidate_file(tx, entry.space, entry.file)
    return list(rows.values()), sorted({str(path) for path in remaining if path})


def _entries_of(tx: Transaction, caller: Caller, targets: Sequence[Stored]) -> list[Stored]:
    """The targets' entries in any working tree, and what is left of those that were moved out."""
    if not (known := {space for space, _, _ in memory_folders.known(tx, caller)}):
        return []
    native = {memory.id for memory in targets if ids.is_native(memory.id)}
    former = {memory.foreign_id for memory in targets if memory.foreign_id}
    rows = memories.select(tx, "memories_by_id", ids=list(native | former))
    found = [
        row
        for row in rows
        if row.space in known and (row.id in native or (row.id in former and row.state == ABSENT))
    ]
    for memory in targets:
        if memory.space in known and memory.id not in native:
            found += memories.entry_copies(tx, memory.space, [memory.id])
    return found


def _file_with(tx: Transaction, row: Stored) -> Path | None:
    if row.state == ABSENT:
        return None
    path = memory_folders.folder_of(tx, row.space).path / memories.file_entry(tx, row).file
    return path if path.is_file() else None


def blanked(tx: Transaction, caller: Caller) -> list[int]:
    """The rows whose entries have left. They have no text, but its words are still indexed."""
    spaces = [space for space, _, _ in memory_folders.known(tx, caller)]
    return [seq for (seq,) in tx.all("absent_entries", spaces=spaces)]


def sweep(store: Store) -> bool:
    """Remove drafts from every memory folder. False if that must be tried again later."""
    with store.read() as tx:
        known = [Path(root, name) for root, name in tx.all("all_folders")]
    try:
        for folder in known:
            files.sweep(folder)
    except StoreError:
        return False
    return True


def is_stranded(tx: Transaction, memory: Stored) -> bool:
    """Whether its working tree was removed while it had the file."""
    return memory.state != ABSENT and memory_folders.is_gone(
        memory_folders.folder_of(tx, memory.space).root
    )


def fileless(tx: Transaction, caller: Caller) -> list[int]:
    """The `seq` of every row that keeps text which no file holds."""
    gone = {
        space: memory_folders.is_gone(root) for space, _, root in memory_folders.known(tx, caller)
    }
    rows = tx.all("entries_saved_here", spaces=list(gone))
    return [seq for seq, _, _, _, space, absent in rows if absent or gone[space]]


def lost(tx: Transaction, caller: Caller, project: Project) -> list[str]:
    """The ids of this project's saves that are in no working tree and in no commit."""
    known = memory_folders.known(tx, caller)
    gone = {
        space: memory_folders.is_gone(root) for space, owner, root in known if owner == project.id
    }
    if not project.checkout:
        return []
    root, paths = project.checkout.root, {}
    for _, id, folder, name, space, absent in tx.all("entries_saved_here", spaces=list(gone)):
        if absent or gone[space]:
            copies = memories.entry_copies(tx, space, [id])
            if all(copy.state == ABSENT or gone[copy.space] for copy in copies):
                paths[id] = Folder(root, folder).file(name)
    tops = list({path.rpartition("/")[0] or "." for path in paths.values()})
    committed = git.ever_committed(root, tops) if paths else set()
    return [id for id, path in paths.items() if path not in committed]
