"""Reads the files of a folder that have changed, and makes their rows say the same."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from byheart import persist, times
from byheart.access import memory_folders
from byheart.access.projects import Project
from byheart.model import fields, secrets
from byheart.model.caller import Caller
from byheart.model.rows import ABSENT, FileEntry, Stored
from byheart.repo.files import Problem
from byheart.repo.folders import READER, Folder, Listing, scan, signature_of
from byheart.repo_index import mapping
from byheart.search import passages
from byheart.search.passages import Passage
from byheart.store import memories
from byheart.store.base import Transaction

_STEP = 200
"""Entries and files that are indexed in one transaction. A kilobyte of text counts as one more."""
_PROBLEMS = 50
"""Of one file. `byheart check` lists them all."""


class _Mark(Struct, array_like=True):
    """What is kept of a file that has problems or is read in part. Others keep their signature."""

    file: str
    folder: str
    """Problems hold only while the folder has this signature: another file may be the cause."""
    resume_at: int | None
    problems: list[Problem]


def _mark(stored: str) -> _Mark:
    if stored.startswith("["):
        return msgspec.json.decode(stored, type=_Mark)
    return _Mark(stored, "", None, [])


class _File:
    """A file, parsed."""

    def __init__(self, folder: Folder, name: str) -> None:
        self.name, self._folder = name, folder
        self._state, self.overtaken = self._state_now(), False
        read, self.problems = mapping.read(folder, name)
        self.entries: list[mapping.Read] = []
        self.ids: set[str] = set()
        for entry, memory in read:
            if memory.id in self.ids:
                self.problems.append(mapping.repeated(folder, name, entry, name))
            else:
                self.ids.add(memory.id)
                self.entries.append((entry, memory))
        self.problems = _kept(self.problems)

    def _state_now(self) -> object:
        try:
            stat = os.stat(self._folder.path / self.name)
        except OSError:
            return None
        return stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size, stat.st_ino

    def is_unchanged(self) -> bool:
        return self._state == self._state_now()


def _kept(problems: list[Problem]) -> list[Problem]:
    return [replace(p, message=secrets.redact(p.message)) for p in problems[:_PROBLEMS]]


class Step(Struct):
    """The work of one short transaction."""

    parts: list[tuple[_File, int, int]] = []
    """Files, each with the range of its entries."""
    passages: dict[int, list[Passage]] = {}
    """Of new entries, by the `id()` of their memory."""
    left: list[tuple[str, int]] = []
    """The file and `seq` of rows whose entry has left that file."""
    gone: list[str] = []
    size: int = 0
    last: bool = False


class Survey:
    """One look at a folder. `steps` does the slow work and needs no lock, and `take` stores it.

    Others may write between two steps, and any step may be the last that is taken.
    """

    def __init__(
        self, tx: Transaction, space: int | None, folder: Folder, listing: Listing
    ) -> None:
        """`listing` must be older than `tx`'s view, or a row could be overlooked."""
        self._folder, self._listing = folder, listing
        self._signature = signature_of(self._listing)
        self._now = {name: f"{READER}{mark}" if mark else "" for name, mark in listing.items()}
        self._marks: dict[str, str] = dict(tx.all("folder_files", space=space) if space else ())
        self._rows: dict[str, dict[str, int]] = defaultdict(dict)
        for id, name, seq in tx.all("present_entries", space=space) if space else ():
            self._rows[name][id] = seq
        self.pending = {n for n in self._now if not self._is_read(n, self._marks.get(n, ""))}
        """The files that are still to be read."""
        self.indexed: memory_folders.Indexed | None = None
        self.overtaken = False
        """Whether a file changed between its parsing and its step."""

    def _is_read(self, name: str, stored: str) -> bool:
        if not stored.startswith("["):
            return stored == self._now[name] != ""
        return self._holds(name, mark := _mark(stored)) and mark.resume_at is None

    def _holds(self, name: str, mark: _Mark) -> bool:
        if not mark.file or mark.file != self._now[name]:
            return False
        return not mark.problems or (mark.folder == self._signature != "")

    def steps(self, largest_file: int | None = None) -> Iterator[Step]:
        step = Step()
        for add in self._work(largest_file):
            if step.size >= _STEP:
                yield step
                step = Step()
            step.size += add(step)
        step.last = True
        yield step

    def _work(self, largest_file: int | None) -> Iterator[Callable[[Step], int]]:
        """Each piece adds itself to a step, and returns its size."""
        for name in sorted(self.pending):
            with suppress(OSError):
                if largest_file and os.path.getsize(self._folder.path / name) > largest_file:
                    continue
            file, first = _File(self._folder, name), 0
            if self._holds(name, mark := _mark(self._marks.get(name, ""))):
                first, file.problems = mark.resume_at or 0, mark.problems
            # The file is marked as read with its last piece, so these come first.
            for id, seq in self._rows[name].items() if not first else ():
                if id not in file.ids:
                    yield partial(self._add_left, file, name, seq)
            for number in range(first, len(file.entries)):
                yield partial(self._add_entry, file, number)
            yield partial(self._add_range, file, len(file.entries), len(file.entries) + 1)
        # Last, so that the entries of a renamed file move and keep their vectors.
        for name in sorted((self._marks.keys() | self._rows.keys()) - self._now.keys()):
            for seq in self._rows[name].values():
                yield partial(self._add_left, None, name, seq)
            yield partial(_add_gone, name)

    def _add_left(self, file: _File | None, name: str, seq: int, step: Step) -> int:
        step.left.append((name, seq))
        return self._add_range(file, 0, 0, step) if file else 1

    def _add_entry(self, file: _File, number: int, step: Step) -> int:
        memory = file.entries[number][1]
        if memory.id not in self._rows[file.name]:
            step.passages[id(memory)] = passages.split(memory)
        labels = sum(map(len, memory.files))
        return self._add_range(file, number, number + 1, step) + (len(memory.text) + labels) // 1000

    def _add_range(self, file: _File, start: int, stop: int, step: Step) -> int:
        if step.parts and step.parts[-1][0] is file:
            start = step.parts.pop()[1]
        step.parts.append((file, start, stop))
        return 1

    def take(self, tx: Transaction, space: int, step: Step) -> None:
        parts = [part for part in step.parts if self._is_valid(tx, space, *part[:2])]
        read = [memory for file, start, stop in parts for _, memory in file.entries[start:stop]]
        ids = {id for memory in read for id in (memory.id, memory.superseded_by) if id}
        copies = memories.entry_copies(tx, space, ids)
        filed = memories.file_entries(tx, (copy.seq for copy in copies))
        homes = {c.id: filed[c.seq].file for c in copies if c.space == space and c.state != ABSENT}
        leaving = {seq for _, seq in step.left}
        for copy in copies:
            if copy.seq in leaving:
                homes.pop(copy.id, None)
        found: list[Stored] = []
        for file, start, stop in parts:
            found += self._claim(space, file, file.entries[start:stop], homes)
            self._note(tx, space, file, stop)
        _index(tx, space, found, homes, copies, filed, step.passages)
        self._clear(tx, space, step, {file.name for file, _, _ in parts})
        if step.last and not self.pending:
            self._finish(tx, space)
        else:
            tx.run("set_folder", space=space, signature="", problems="[]")

    def _is_valid(self, tx: Transaction, space: int, file: _File, start: int) -> bool:
        """Whether no save has come between. One would have made what was parsed out of date."""
        doubted = start and not tx.all("folder_file", space=space, name=file.name)
        if doubted or not file.is_unchanged():
            file.overtaken = self.overtaken = True
        return not file.overtaken

    def _claim(
        self, space: int, file: _File, read: list[mapping.Read], homes: dict[str, str]
    ) -> Iterator[Stored]:
        """The entries whose id no other file holds. One that is yet to be read holds none."""
        signature = self._listing[file.name]
        for entry, memory in read:
            home = homes.get(memory.id, file.name)
            if home != file.name and home in self._now and home not in self.pending:
                if len(file.problems) < _PROBLEMS:
                    file.problems += _kept([mapping.repeated(self._folder, file.name, entry, home)])
                continue
            homes[memory.id], memory.space = file.name, space
            memory.created_at = signature[1] // 10**6 * 1000 if signature else times.now()
            yield memory

    def _note(self, tx: Transaction, space: int, file: _File, stop: int) -> None:
        mark, whole = self._now[file.name], stop > len(file.entries)
        if file.problems or not whole:
            progress = _Mark(mark, self._signature, None if whole else stop, file.problems)
            mark = msgspec.json.encode(progress).decode()
        tx.run("set_folder_file", space=space, name=file.name, signature=mark)
        if whole:
            self.pending.discard(file.name)

    def _clear(self, tx: Transaction, space: int, step: Step, read: set[str]) -> None:
        """Retires the rows whose entries are in no file, as far as the folder is read."""
        gone = {*step.gone, *(name for name, _ in step.left)} - self._now.keys()
        if any(os.path.lexists(self._folder.path / name) for name in gone):  # saved since, maybe
            gone -= scan(self._folder).keys()
        names = read | gone
        filed = memories.file_entries(tx, (seq for name, seq in step.left if name in names))
        seqs = [seq for name, seq in step.left if seq in filed and filed[seq].file == name]
        retire(tx, (row for row in memories.by_seq(tx, seqs).values() if row.state != ABSENT))
        tx.run("delete_folder_files", space=space, names=list(gone.intersection(step.gone)))

    def _finish(self, tx: Transaction, space: int) -> None:
        marks: dict[str, str] = dict(tx.all("folder_files", space=space))
        faulty = sorted(name for name, mark in marks.items() if mark.startswith("["))
        problems = [problem for name in faulty for problem in _mark(marks[name]).problems]
        # A change that came between two steps may have asked for a file to be read again.
        current = marks.keys() == self._now.keys() and all(
            self._is_read(name, mark) for name, mark in marks.items()
        )
        signature = memory_folders.stamp(self._signature, bool(problems)) if current else ""
        self.indexed = memory_folders.Indexed(space, signature, tuple(problems))
        encoded = msgspec.json.encode(problems).decode()
        tx.run("set_folder", space=space, signature=signature, problems=encoded)


def _add_gone(name: str, step: Step) -> int:
    step.gone.append(name)
    return 1


def _index(
    tx: Transaction,
    space: int,
    found: list[Stored],
    homes: Mapping[str, str],
    rows: list[Stored],
    filed: Mapping[int, FileEntry],
    ready: Mapping[int, list[Passage]],
) -> None:
    """`rows` are those of the entries and of their successors, in every working tree."""
    copies: dict[str, list[Stored]] = defaultdict(list)
    for copy in rows:
        copies[copy.id].append(copy)
    dates = {copy.id: copy.at for copy in rows}
    for memory in found:
        memory.at = dates[memory.id] = memory.at or dates.get(memory.id, memory.created_at)
    written: list[persist.Row] = []
    moved: list[tuple[Stored, FileEntry]] = []
    for memory in found:
        others, parts = copies.get(memory.id, []), ready.get(id(memory))
        old = next((copy for copy in others if copy.space == space), None)
        known = old or (others[-1] if others else None)
        entry = replace(filed[known.seq], space=space) if known else FileEntry(space=space)
        if memory.state == "superseded":
            memory.ended_at = dates.get(memory.superseded_by or "")
        elif memory.state == "active" and entry.hidden_by:
            memory.state, memory.superseded_by = "superseded", entry.hidden_by
            memory.ended_at = entry.hidden_at
        if old is None:
            # What the user thought of it in another working tree holds in this one.
            for name in fields.names(fields.RATING) if known else ():
                setattr(memory, name, getattr(known, name))
            memory.updated_at, entry.saved_here = memory.created_at, 0
        else:
            memory, parts = _take(old, memory), None
        if old is None or old.state == ABSENT:
            parts = _with_vectors(tx, memory, parts or passages.split(memory), others)
        if memory != old:
            written.append((old, memory, parts))
        if old is None or entry.file != homes[memory.id]:
            moved.append((memory, entry))
    persist.write(tx, written)
    for memory, entry in moved:
        memories.set_file_entry(tx, replace(entry, memory=memory.seq, file=homes[memory.id]))
    # What these replace may have been read in an earlier step.
    added = ({"space": space, "id": m.id, "at": m.at} for _, m, parts in written if parts)
    tx.run_many("end_replaced_entries", added)


def _take(old: Stored, read: Stored) -> Stored:
    """The row, with what its entry now says."""
    new = replace(old, **fields.values(read, fields.FILED))
    new.digest, new.ended_at = read.digest, read.ended_at
    new.concepts = read.concepts or old.concepts
    back = old.state == ABSENT
    if new.digest != old.digest if back else fields.differing(old, new, fields.FILED):
        new.version, new.updated_at = old.version + 1, times.now()
    return new


def _with_vectors(
    tx: Transaction, memory: Stored, parts: list[Passage], copies: list[Stored]
) -> list[Passage]:
    """With the vectors of another working tree, so that a new one has nothing to embed."""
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
        absent = replace(memory, state=ABSENT, superseded_by=None)
        if not (entry := memories.file_entry(tx, memory)).saved_here:
            memories.set_file_entry(tx, replace(entry, file=""))
            absent = replace(absent, text="", title="", status="", tags=[], files=[], anchors={})
            absent.concepts, absent.metadata = [], {}
        persist.update(tx, memory, absent)


def leave_removed_trees(tx: Transaction, caller: Caller, project: Project) -> bool:
    """Their index is of no more use, but for the saves that may have to be recovered.

    It does one step, and tells whether there is more to do.
    """
    room = _STEP
    for space, owner, root in memory_folders.known(tx, caller):
        if owner != project.id or not memory_folders.is_gone(root):
            continue
        seqs = [seq for _, _, seq in tx.all("present_entries", space=space)]
        names = [name for name, _ in tx.all("folder_files", space=space)]
        tx.run("delete_folder_files", space=space, names=names)
        tx.run("invalidate_folder", space=space)
        for seq in seqs:
            memory = memories.by_seq(tx, [seq])[seq]
            saved_here = memories.file_entry(tx, memory).saved_here
            copies = memories.entry_copies(tx, space, [memory.id]) if saved_here else []
            safe = any(c.space != space and c.state != ABSENT for c in copies)
            if safe or not copies:
                retire(tx, [memory])
                if not (room := room - 1):
                    return True
    return False
