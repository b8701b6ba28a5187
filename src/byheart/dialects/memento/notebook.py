"""Reads and writes entries: in the caller's folder if there is one, else in the store."""

from collections.abc import Iterator
from contextlib import suppress

from byheart.access import memory_folders, projects, scopes
from byheart.dialects.memento import in_files, in_store, locating, notes
from byheart.dialects.memento.notes import Note
from byheart.errors import NotFound, SecretRefused, StoreError
from byheart.memory import writing
from byheart.memory.core import Core
from byheart.memory.whole import finding, saving
from byheart.memory.whole.finding import Among, Held
from byheart.model.caller import Caller
from byheart.repo.entries import Document, Entry
from byheart.repo.files import Problem
from byheart.repo.folders import Folder

_RANKED = 8
_TRIES = 20

Hit = tuple[str, str]
"""The name of a file, and an entry as it stands there."""


def files(core: Core, caller: Caller) -> tuple[dict[str, str], list[Problem]]:
    core.activity.count(caller, "recall")
    folder = locating.find(core, caller)
    return in_files.texts(folder) if folder else (in_store.texts(core, caller), [])


def _place(folder: Folder | None, held: Held) -> str:
    """Beside real files, a memory that is in none of them does not claim to be."""
    return f"(byheart, scope {held.scope})" if folder else notes.file_of(held.memory.kind)


def search(
    core: Core, caller: Caller, query: str, file: str | None
) -> tuple[list[Hit], list[Problem]]:
    """Every entry that holds the query, the folder's first. If none does, the clear matches."""
    folder, words = locating.find(core, caller), query.lower()
    documents, problems = in_files.documents(folder) if folder else ({}, [])
    entries = [(name, doc, entry) for name, doc in documents.items() for entry in doc.entries]
    filed = {entry.id: (name, doc, entry) for name, doc, entry in reversed(entries)}

    def shown(held: Held) -> Hit:
        if held.scope == "repo" and (found := filed.get(held.memory.id)):
            return found[0], in_files.raw(*found[1:])
        return _place(folder, held), in_store.raw(held.memory)

    hits = [
        (name, in_files.raw(document, entry))
        for name, document, entry in entries
        if entry.marked and in_files.holds(entry, words)
    ]
    others = (
        held
        for held in in_store.oldest_first(core, caller)
        if not (held.scope == "repo" and held.memory.id in filed)
    )
    hits += sorted(
        (shown(h) for h in others if in_store.holds(h.memory, words)), key=lambda h: h[0]
    )
    if hits := [hit for hit in hits if file in (None, hit[0])]:
        core.activity.count(caller, "recall")
        return hits, problems
    among = Among(admits=(lambda held: shown(held)[0] == file) if file else None)
    ranked = finding.search(core, caller, query, among, _RANKED, finding.STRONG)
    return [shown(held) for held in ranked], problems


def _shown(core: Core, caller: Caller, folder: Folder | None) -> Iterator[str]:
    """Everything that a read can have shown."""
    if folder:
        yield from in_files.texts(folder)[0].values()
    yield from in_store.texts(core, caller).values()


def write(core: Core, caller: Caller, kind: str, note: Note) -> tuple[str, str]:
    """Returns the new id, and the name of its file."""
    folder = locating.find(core, caller)
    note.admit(_shown(core, caller, folder), kind)
    if folder:
        core.activity.count(caller, "remember")
        return in_files.append(folder, kind, note), notes.file_of(kind)
    return in_store.append(core, caller, kind, note), notes.file_of(kind)


def update(core: Core, caller: Caller, id: str, note: Note) -> str:
    """Returns the name of the entry's file."""
    folder = locating.find(core, caller)
    note.admit(_shown(core, caller, folder))
    if folder and (name := _update_file(core, caller, folder, id, note)):
        return name
    if not (held := in_store.find(core, caller, id)):
        skipped = in_files.documents(folder)[1][:3] if folder else []
        raise NotFound(f"entry not found: {id}" + "".join(f"\nskipped {p}" for p in skipped))
    in_store.change(core, caller, held.memory, note)
    return _place(folder, held)


def _update_file(core: Core, caller: Caller, folder: Folder, id: str, note: Note) -> str | None:
    # The store is never written under the folder's lock: other writers take the two the other
    # way round. So the old body is kept first, and the change is repeated if that was overtaken.
    for _ in range(_TRIES):
        documents = in_files.documents(folder)[0]
        if not (found := [(n, entry) for n, doc in documents.items() if (entry := doc.find(id))]):
            return None
        name, entry = found[0]
        replaced = entry.body and note.body not in (None, entry.body)
        if replaced and not _revised(core, caller, folder, id, note.body):
            _keep_copy(core, caller, name, documents[name], entry)
        if in_files.change(folder, name, entry, note):
            core.activity.count(caller, "revise")
            return name
    raise StoreError(f"{id} keeps changing.", "Read it again, then repeat the change.")


def _revised(core: Core, caller: Caller, folder: Folder, id: str, body: str | None) -> bool:
    """Replace the body through the store, whose history keeps the old one, if it has the entry."""
    if not body:
        return False
    projects.locate(core.store, caller, None)
    with writing.writer(core.store.write(), caller) as writer:
        tx = writer.tx
        memory = scopes.lookup(tx, caller, [id]).get(id)
        if not memory or scopes.space_of(tx, memory).scope != "repo":
            return False
        if memory_folders.folder_of(tx, memory.space).path != folder.path:
            return False
        writer.change(memory, "revised", text=body)
    return True


def _keep_copy(core: Core, caller: Caller, name: str, document: Document, entry: Entry) -> None:
    given = {"text": document.raw(entry), "title": f"Earlier version of {entry.id} in {name}"}
    with suppress(SecretRefused):  # then the change is there to remove it
        saving.add(core, caller, given, state="archived")
