"""Carries saves and changes of scope `repo` into the files, beside the store's transaction."""

from msgspec.structs import replace

from byheart import persist
from byheart.access import memory_folders
from byheart.errors import InvalidInput, NotFound
from byheart.model import fields
from byheart.model.rows import ABSENT, FileEntry, Stored
from byheart.quoting import label
from byheart.repo import files, markup
from byheart.repo.editing import Editor
from byheart.repo.entries import Entry
from byheart.repo.files import FileTransaction
from byheart.repo_index import mapping, read
from byheart.search.passages import Passage
from byheart.store import memories
from byheart.store.base import Transaction


def add(
    tx: Transaction, edits: FileTransaction, memory: Stored, parts: list[Passage] | None
) -> None:
    """Write the entry and its row, which gives `memory` its `seq`."""
    folder, name = memory_folders.folder_of(tx, memory.space), mapping.file_name(memory)
    earlier = memories.entry_copies(tx, memory.space, [memory.id])
    own = next((row for row in earlier if row.space == memory.space), None)
    if own and own.state != ABSENT:
        cause = f"{label(folder.name)} already has an entry {label(memory.id)}."
        raise InvalidInput(cause, "Revise that one.")
    if (kind := (folder.path / name).parent).is_symlink():
        raise files.linked_folder(folder.file(kind.name))
    memory.anchors = {path: hash for path, hash in memory.anchors.items() if path in memory.files}
    Editor(edits, folder, name).append(memory.id, mapping.content(memory))
    if own:
        memory.seq = own.seq
        tx.run("delete_changes", memory=own.seq)
    persist.write(tx, [(own, memory, parts)])
    memories.set_file_entry(tx, FileEntry(memory.seq, memory.space, name, saved_here=1))
    memories.invalidate_file(tx, memory.space, name)


def change(tx: Transaction, edits: FileTransaction, old: Stored, new: Stored) -> None:
    """Write only what differs, into the file as it is now."""
    entry = memories.file_entry(tx, old)
    if new.superseded_by not in (None, old.superseded_by) and not memories.successor_in_folder(
        tx, new
    ):
        # What replaces it is not in its folder, so the others who read that folder still need it.
        _hide(tx, old, new.superseded_by, new.ended_at)
        new = replace(new, state=old.state, superseded_by=old.superseded_by)
    elif entry.hidden_by and (new.state, new.superseded_by) != (old.state, old.superseded_by):
        _hide(tx, old, None, None)
    if fields.differing(old, new, fields.FILED):
        editor, found = _open(tx, edits, old)
        has_picture = not found.marked and markup.without_pictures(found.body) != found.body
        if has_picture and new.text != old.text:
            raise InvalidInput(
                f"{label(old.id)} has a picture in its file, which a new text would erase.",
                f"Edit {label(entry.file)} by hand.",
            )
        editor.change(found, mapping.content(new, old))


def remove(tx: Transaction, edits: FileTransaction, memory: Stored, *, last: bool = False) -> None:
    """Take the entry out of its file, and the file away if nothing is left.

    With `last`, only once the store has committed: it is then the only place with the text.
    """
    editor, entry = _open(tx, edits, memory)
    editor.remove(entry)
    if last:
        folder = memory_folders.folder_of(tx, memory.space)
        edits.postpone(folder.root, folder.file(memories.file_entry(tx, memory).file))


def release(tx: Transaction, memory: Stored) -> None:
    """The row no longer needs its text: that is safe somewhere else."""
    memories.set_file_entry(tx, replace(memories.file_entry(tx, memory), saved_here=0))
    tx.run("delete_changes", memory=memory.seq)
    read.retire(tx, [memory])


def _open(tx: Transaction, edits: FileTransaction, memory: Stored) -> tuple[Editor, Entry]:
    folder, name = memory_folders.folder_of(tx, memory.space), memories.file_entry(tx, memory).file
    editor = Editor(edits, folder, name) if folder.path.is_dir() else None
    if not editor or not (entry := editor.document.find(memory.id)):
        raise NotFound(
            f"{label(memory.id)} is no longer in {label(folder.file(name))}.",
            "Use `recall` to find it.",
        )
    memories.invalidate_file(tx, memory.space, name)
    return editor, entry


def _hide(tx: Transaction, memory: Stored, by: str | None, at: int | None) -> None:
    for copy in memories.entry_copies(tx, memory.space, [memory.id]):
        entry = memories.file_entry(tx, copy)
        memories.set_file_entry(tx, replace(entry, hidden_by=by, hidden_at=at))
        memories.invalidate_file(tx, copy.space, entry.file)
