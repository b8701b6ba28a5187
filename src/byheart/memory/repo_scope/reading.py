"""Reads the files of a folder that have changed, and makes their rows say the same."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import msgspec
from msgspec.structs import replace

from byheart import times
from byheart.memory import secrets, writing
from byheart.memory.caller import Caller
from byheart.memory.projects import Project
from byheart.memory.repo_scope import mapping, places
from byheart.repo.files import Problem
from byheart.repo.folders import Folder
from byheart.repo.listing import scan, signature_of
from byheart.search import indexing, passages
from byheart.search.passages import Passage
from byheart.store import folders, memories
from byheart.store.base import Transaction
from byheart.store.rows import ABSENT, Filed, Stored

RATINGS = ("helpful", "unhelpful", "valence", "accessed_at")


def update(tx: Transaction, space: int, folder: Folder) -> places.Indexed:
    listing = scan(folder)  # again, now that no other process can be part-way through a save
    before: dict[str, str] = dict(tx.all("folder_files", space=space))
    now = {name: str(signature or "") for name, signature in listing.items()}
    changed = sorted(name for name in now if not now[name] or now[name] != before.get(name))
    gone = before.keys() - now.keys()
    unsure = set(changed)
    present = tx.all("present_entries", space=space)
    homes = {id: name for id, name, _ in present if name in now and name not in unsure}
    found: list[Stored] = []
    problems: list[Problem] = []
    for name in changed:
        read, faults = mapping.read(folder, name)
        for entry, memory in read:
            if memory.id in homes:
                faults.append(mapping.repeated(folder, name, entry, homes[memory.id]))
            else:
                homes[memory.id], memory.space = name, space
                signature = listing[name]
                memory.created_at = signature[1] // 10**6 * 1000 if signature else times.now()
                found.append(memory)
        problems += (replace(fault, message=secrets.redact(fault.message)) for fault in faults)
        # A file with a problem is read at every change, since another file may be the cause.
        tx.run("set_folder_file", space=space, name=name, signature="" if faults else now[name])
    tx.run("delete_folder_files", space=space, names=list(gone))
    retire(tx, memories.by_seq(tx, (seq for id, _, seq in present if id not in homes)).values())
    _index(tx, space, found, homes)
    indexed = places.Indexed(space, signature_of(listing), tuple(problems))
    encoded = msgspec.json.encode(problems).decode()
    tx.run("set_folder", space=space, signature=indexed.signature, problems=encoded)
    return indexed


def _index(tx: Transaction, space: int, found: list[Stored], homes: Mapping[str, str]) -> None:
    successors = {memory.superseded_by for memory in found if memory.superseded_by}
    copies: dict[str, list[Stored]] = defaultdict(list)
    for copy in folders.copies(tx, space, successors | {memory.id for memory in found}):
        copies[copy.id].append(copy)
    filed = folders.filed(tx, (copy.seq for rows in copies.values() for copy in rows))
    dates = {id: rows[-1].at for id, rows in copies.items()}
    for memory in found:
        memory.at = dates[memory.id] = memory.at or dates.get(memory.id, memory.created_at)
    added: list[tuple[Stored, list[Passage]]] = []
    for memory in found:
        others = copies.get(memory.id, [])
        old = next((copy for copy in others if copy.space == space), None)
        known = old or (others[-1] if others else None)
        entry = replace(filed[known.seq], space=space) if known else Filed(space=space)
        if memory.state == "superseded":
            memory.ended_at = dates.get(memory.superseded_by or "")
        elif memory.state == "active" and entry.hidden_by:
            memory.state, memory.superseded_by = "superseded", entry.hidden_by
            memory.ended_at = entry.hidden_at
        if old is None:
            # What the user thought of it in another working tree holds in this one.
            for name in RATINGS if known else ():
                setattr(memory, name, getattr(known, name))
            memory.updated_at, entry.saved_here = memory.created_at, 0
            memories.insert(tx, memory)
        else:
            memory = _take(tx, old, memory)
        if old is None or old.state == ABSENT:
            added.append((memory, _passages(tx, memory, others)))
        if old is None or entry.file != homes[memory.id]:
            folders.file(tx, replace(entry, memory=memory.seq, file=homes[memory.id]))
    indexing.add(tx, added)


def _take(tx: Transaction, old: Stored, read: Stored) -> Stored:
    """The row, with what its entry now says."""
    new = replace(old, **{name: getattr(read, name) for name in mapping.FIELDS})
    new.digest, new.ended_at = read.digest, read.ended_at
    new.concepts = read.concepts or old.concepts
    if new == old:
        return old
    if old.state == ABSENT:
        edited = new.digest != old.digest
        indexing.drop(tx, old)  # a rebuild of the index gives every row passages
    else:
        edited = any(getattr(new, name) != getattr(old, name) for name in mapping.FIELDS)
        writing.reindex(tx, old, new)
    if edited:
        new.version, new.updated_at = old.version + 1, times.now()
    memories.update(tx, new)
    return new


def _passages(tx: Transaction, memory: Stored, copies: list[Stored]) -> list[Passage]:
    """With the vectors of another working tree, so that a new one has nothing to embed."""
    parts = passages.split(memory)
    for copy in copies:
        if copy.digest == memory.digest and copy.state != ABSENT:
            vectors = tx.all("vectors_of", memory=copy.seq)
            if len(vectors) == len(parts):
                for part, (vector,) in zip(parts, vectors, strict=True):
                    part.vector = part.vector or vector
    return parts


def retire(tx: Transaction, rows: Iterable[Stored]) -> None:
    """Their entries have left. Only what was saved here keeps its text."""
    for memory in rows:
        indexing.drop(tx, memory)
        absent = replace(memory, state=ABSENT, superseded_by=None)
        if not (entry := folders.filed_as(tx, memory)).saved_here:
            folders.file(tx, replace(entry, file=""))
            absent = replace(absent, text="", title="", status="", tags=[], files=[], anchors={})
            absent.concepts, absent.metadata = [], {}
        memories.update(tx, absent)


def leave_removed_trees(tx: Transaction, caller: Caller, project: Project) -> None:
    """Their index is of no more use, but for the saves that may have to be recovered."""
    for space, owner, root in places.known(tx, caller):
        if owner != project.id or not places.is_gone(root):
            continue
        seqs = [seq for _, _, seq in tx.all("present_entries", space=space)]
        filed = folders.filed(tx, seqs)
        for memory in memories.by_seq(tx, seqs).values():
            copies = folders.copies(tx, space, [memory.id]) if filed[memory.seq].saved_here else []
            safe = any(c.space != space and c.state != ABSENT for c in copies)
            if safe or not copies:
                retire(tx, [memory])
        names = [name for name, _ in tx.all("folder_files", space=space)]
        tx.run("delete_folder_files", space=space, names=names)
        tx.run("doubt_folder", space=space)
