"""A line on its way into the store: where it goes, and whether the store has it already."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from byheart.access import memory_folders, projects, scopes
from byheart.errors import InvalidInput, NotFound
from byheart.features.transfer import mending
from byheart.formats import instructions, lines
from byheart.formats.items import Item
from byheart.memory import writing
from byheart.memory.call import Call
from byheart.model import fields, ids, secrets
from byheart.model.arguments import Import
from byheart.model.caller import Caller
from byheart.model.rows import ABSENT, Stored
from byheart.records import Change
from byheart.repo import markup
from byheart.repo.origins import canonical
from byheart.search import passages
from byheart.store import memories
from byheart.store.base import Transaction

_CONTENT = {"text", "title"}


class Address(Struct, frozen=True):
    scope: str
    project: str = ""
    place: str = ""
    filed: bool = False
    """Whether the memory may be in the project's files already."""


class Placer:
    """Decides which project and space each imported memory goes to."""

    def __init__(self, call: Call, args: Import) -> None:
        self._call, self._caller, self._dry_run = call, call.caller, args.dry_run
        self._here = call.project
        self._scope = args.scope and scopes.choose(call.caller, self._here, args.scope)
        # A scope or a project that the user asks for wins over the file's.
        self._all_here = bool(args.scope or args.project)
        self._projects: dict[str | None, str] = {}
        self.names: dict[str, str] = {}
        """Of the projects that addresses hold, by id."""
        self.added: list[str] = []
        """The projects that the source only names, and that the store did not have."""

    def declare(self, line: lines.ProjectLine) -> None:
        """Match an exported project with one of this store's, or add it."""
        checkouts = [lines.parse(lines.CheckoutEntry, entry) for entry in line.checkouts]
        for entry in checkouts:  # an earlier release may have spelled it another way
            entry.origin = canonical(entry.origin)
        secrets.refuse({"name": line.name, "id": line.id, "checkouts": line.checkouts})
        if self._all_here:
            return
        caller, store = self._caller, self._call.core.store
        key = line.id or line.name
        if not caller.owns_machine:
            origins = (entry.origin for entry in checkouts if not entry.origin.startswith("/"))
            named = projects.named(next(filter(None, origins), line.name))
            self._projects[key] = named.name if named else ""
            return
        whose = {"org": caller.org, "owner": caller.member}
        with store.read() if self._dry_run else store.write() as tx:
            matches = [
                row
                for entry in checkouts
                for row in tx.all(
                    "matching_checkouts", markers=[entry.marker], origin=entry.origin, **whose
                )
            ]
            id = self._projects[key] = matches[0][1] if matches else line.id or ids.new()
            self.names[id] = line.name
            if self._dry_run:
                return
            if id not in projects.names(tx, caller):
                projects.add(tx, caller, id, line.name)
            for entry in checkouts:
                if all(entry.marker != row[0] for row in matches):
                    tx.run("set_checkout", project=id, **asdict(entry), **whose)

    def address(self, line: lines.MemoryLine, *, private: bool = False) -> Address:
        if line.scope == "outcome":  # a record of a tool's use, which recall must never cover
            return Address("outcome")
        scope = self._scope or line.scope or ("project" if line.project else None)
        if scope == "repo" or scopes.is_shared(scope):
            filed = scope == "repo" and not private
            if self._scope and not private:
                in_project = scope == "team" and self._here
                return Address(self._scope, self._project(None) if in_project else "", filed=filed)
            # Nothing is shared, or goes into a repository, unless that scope was asked for.
            named = None if self._all_here else line.project
            if named or (self._here and (self._all_here or scope == "repo")):
                return Address("project", self._project(named), filed=filed)
            return Address("user")
        if scope == "session" and line.session and not self._scope:
            return Address(scope, place=line.session)
        if scope == "project" and line.project and not self._all_here:
            return Address(scope, self._project(line.project))
        scope = scopes.choose(self._caller, self._here, scope)
        if scope == "project":
            return Address(scope, self._project(None))
        return Address(scope, place=self._caller.session or "" if scope == "session" else "")

    def _project(self, name: str | None) -> str:
        if name not in self._projects:
            store, caller = self._call.core.store, self._caller
            try:
                project = self._call.at(name).project
            except NotFound:
                project = None
            if project is None:
                return self._add(name or "")
            if not self._dry_run:
                with store.write() as tx:
                    project = projects.register(tx, caller, project)
            self._projects[name] = project.id or ids.new()
            self.names[self._projects[name]] = project.name
        return self._projects[name]

    def _add(self, name: str) -> str:
        """The first clone that has its name becomes this project."""
        if not (short := os.path.basename(name) if os.path.isabs(name) else name):
            raise NotFound(
                f"The project {name!r} is neither a known name nor a git repository.",
                "Import with --project or --scope to say where it belongs.",
            )
        if short != name:
            self._projects[name] = self._project(short)
        else:
            self.declare(lines.parse(lines.ProjectLine, {"name": name}))
            self.added.append(name)
        return self._projects[name]

    def spaces(self, tx: Transaction, address: Address) -> list[int]:
        """The spaces at an address. New memories go to the first."""
        find = scopes.find_space if self._dry_run else scopes.open_space
        found = find(tx, self._caller, address.scope, address.project, address.place)
        folders = memory_folders.known(tx, self._caller) if address.filed else []
        return [s.id for s in found] + [id for id, whose, _ in folders if whose == address.project]


class Incoming(writing.New, kw_only=True):
    place: str
    line_id: str | None
    address: Address
    dated: bool
    """Whether the line gave a time. If not, `at` is only the time of this import."""
    warnings: tuple[str, ...]


def prepare(call: Call, item: Item, placer: Placer) -> Incoming:
    """All the work that needs no lock."""
    caller, read = call.caller, partial(_read, call)
    try:
        line, memory, history = read(item.line)
    except InvalidInput:
        item = mending.mended(item, read)
        line, memory, history = read(item.line)
    address = placer.address(line, private=item.private)
    if scopes.is_shared(address.scope):
        # A file cannot speak for another member, and its history stays private.
        memory.author = caller.member if address.scope == "team" else caller.full_name
        memory.version, memory.anchors, history = 1, {}, []
    dated = bool(line.at or line.created_at)
    return Incoming(
        memory,
        passages.split(memory),
        history,
        place=item.place,
        line_id=line.id,
        address=address,
        dated=dated,
        warnings=item.warnings,
    )


def _read(call: Call, given: dict[str, Any]) -> tuple[lines.MemoryLine, Stored, list[Change]]:
    line = lines.parse_memory(given)
    memory = lines.to_stored(line, call.caller.member, call.now)
    if not ids.is_native(memory.id):
        memory.id, memory.foreign_id = ids.new(), memory.foreign_id or line.id
        memory.text = markup.without_pictures(memory.text)
    if line.scope != "outcome":
        scopes.check(line.scope)
    fields.validate(
        memory,
        history=line.history,
        session=line.session,
        anchors=line.anchors,
        superseded_by=line.superseded_by,
    )
    return line, memory, lines.to_history(line) if line.history else []


class Matcher:
    """The stored memories that the lines of one batch may already be."""

    def __init__(
        self, tx: Transaction, caller: Caller, batch: Sequence[Incoming], spaces: list[int]
    ) -> None:
        self._tx = tx
        self._named = scopes.lookup(
            tx, caller, [entry.memory.id for entry in batch if entry.line_id == entry.memory.id]
        )
        self._by_digest: dict[int, list[Stored]] = defaultdict(list)
        self._by_foreign_id: dict[str | None, list[Stored]] = defaultdict(list)
        digests = [entry.memory.digest for entry in batch]
        for memory in memories.select(tx, "memories_by_digest", digests=digests, spaces=spaces):
            if memory.state != ABSENT:
                self._by_digest[memory.digest].append(memory)
        foreign_ids = [id for entry in batch if (id := entry.memory.foreign_id)]
        for memory in memories.select(tx, "memories_by_id", ids=foreign_ids):
            if memory.state != ABSENT:
                self._by_foreign_id[memory.foreign_id].append(memory)
        self._recut = _Recut(tx, batch, spaces)

    def find(
        self, entry: Incoming, spaces: list[int], planned: list[Stored], id_seen: bool
    ) -> Stored | None:
        """`planned` are the earlier lines of this digest that are not stored yet."""
        memory, named = entry.memory, self._named.get(entry.memory.id)
        if named and (named.created_at == memory.created_at or named.digest == memory.digest):
            return named
        stored = self._by_digest.get(memory.digest, ())
        alike = [other for other in stored if other.space in spaces] + planned
        if named or id_seen:
            if repeated := [other for other in alike if other.id == memory.id]:
                return repeated[0]
            memory.id, memory.foreign_id = ids.new(), memory.id  # another memory has that id
        elif entry.line_id == memory.id:
            return None
        # A file keeps no foreign id and no partition, so a fresh clone knows neither.
        bare = replace(memory, partition="", key=None) if entry.address.filed else None
        for other in alike:
            said = fields.identity(other, entry.dated)
            same = said == fields.identity(memory, entry.dated)
            if same and memory.foreign_id in (None, other.foreign_id):
                return other
            if bare and not other.foreign_id and said == fields.identity(bare, entry.dated):
                return other
        for other in self._by_foreign_id.get(memory.foreign_id or "", ()):
            if other.space in spaces and self._is_edit(entry, other):
                return other
        return self._recut.find(memory, spaces)

    def _is_edit(self, entry: Incoming, other: Stored) -> bool:
        """Whether one was edited, here or in the source. An id such as `1` alone proves nothing."""
        memory = entry.memory
        if _is_read_better(memory, other):
            return True
        if entry.dated and (memory.created_at, memory.source) == (other.created_at, other.source):
            titled = memory.source and memory.title and memory.title == other.title
            if titled or ids.is_uuid(memory.foreign_id or ""):
                return True
        was = [change.was for change in memories.history(self._tx, [other.seq])[other.seq]]
        return any(memory.text == w.get("text", other.text) for w in was if w.keys() & _CONTENT)


def _is_read_better(new: Stored, old: Stored) -> bool:
    """Earlier releases left out parent headings, and read fields as text and text as fields."""
    if new.digest == old.digest:
        return False
    text = markup.without_pictures(old.text)
    if new.source == old.source == "adr":
        # Rows of a table of fields that byheart does not know now open the text.
        sections = new.text[max(new.text.find("## "), 0) :]
        return old.title.endswith(new.title) and text.endswith(sections)
    said, kept = f"{new.status} {new.text}".split(), text.split()
    is_same_section = old.title and f" / {new.title}".endswith(f" / {old.title}")
    return bool(is_same_section) and said[-len(kept) :] == kept


class _Recut:
    """Statements from instruction files that now have another title, or are cut into bullets.

    They have no ids, so their file and their words tell which they are.
    """

    def __init__(self, tx: Transaction, batch: Sequence[Incoming], spaces: list[int]) -> None:
        self._whole: dict[tuple[int, str, str], list[Stored]] = defaultdict(list)
        self._bullets: dict[tuple[int, str, str], list[Stored]] = defaultdict(list)
        source = instructions.SOURCE
        if not (said := {e.memory.digest for e in batch if e.memory.source == source}):
            return
        for old in memories.select(tx, "memories_by_source", source=source, spaces=spaces):
            if old.digest not in said and old.state != ABSENT:
                file = str(old.metadata.get("file"))
                self._whole[old.space, file, old.text].append(old)
                for bullet in re.findall(r"(?m)^[-*+] ++(.*)", old.text):
                    self._bullets[old.space, file, bullet.strip()].append(old)

    def find(self, new: Stored, spaces: list[int]) -> Stored | None:
        file = str(new.metadata.get("file"))
        lead = new.title.partition(" (for ")[0].rpartition(" / ")[2].removesuffix("…")
        for space in spaces if new.source == instructions.SOURCE else ():
            if retitled := self._whole.get((space, file, new.text)):
                return retitled.pop(0)
            for old in self._bullets.get((space, file, new.text.partition("\n")[0].strip()), ()):
                if f"{lead}:" in markup.plain(old.text):
                    return old
        return None


def later_edits(tx: Transaction, entry: Incoming, stored: Stored) -> dict[str, Any]:
    """The fields in which the line is a later edit of the stored memory."""
    memory = entry.memory
    edits = fields.differing(memory, stored, fields.IMPORTED)
    if memory.id == stored.id:
        return edits if memory.version > 1 and memory.updated_at > stored.updated_at else {}
    if stored.superseded_by and memory.superseded_by:  # the store names it by an id of its own
        edits.pop("superseded_by", None)
    if not memory.superseded_by or "superseded_by" not in edits:
        edits.pop("ended_at", None)
    if not memory.foreign_id or memory.foreign_id != stored.foreign_id:
        edits = {"title": memory.title} if "title" in edits and "text" not in edits else {}
    if not (edits and stored.seq):
        return {}
    # Another tool's edit is taken unless the user has changed the memory here, or the line is
    # older than what an earlier import brought.
    changes = memories.history(tx, [stored.seq])[stored.seq][1:]
    if any(change.action != "imported" for change in changes):
        return {}
    is_older = memory.updated_at < stored.updated_at and not changes and entry.dated
    if is_older and not _is_read_better(memory, stored):
        return {}
    earlier = (change.was for change in changes)
    return {} if any(w and w.items() <= edits.items() for w in earlier) else edits
