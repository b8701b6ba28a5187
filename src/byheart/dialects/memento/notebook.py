"""Reads and writes entries: in the caller's folder if there is one, else as memories."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.dialects import records
from byheart.dialects.memento import folders
from byheart.dialects.memento.folders import Note
from byheart.errors import (
    ByheartError,
    InvalidInput,
    NotFound,
    SecretRefused,
    StoreError,
    VersionConflict,
)
from byheart.model.arguments import Edit, Find, Show
from byheart.model.rows import EVERY_STATE, STRONG, Record
from byheart.repo import escapes
from byheart.repo.files import Problem
from byheart.repo.folders import Folder

_RANKED = 8
_TRIES = 20
_NEW = {"distinct": True, "compare": False}

Hit = tuple[str, str]
"""The name of a file, and an entry as it stands there."""


class Notebook:
    def __init__(self, api: Api) -> None:
        self._api, self._folder = api, folders.find(api)

    def files(self) -> tuple[dict[str, str], list[Problem]]:
        self._api.count("recall")
        return folders.texts(self._folder) if self._folder else (self._memories_as_files(), [])

    def search(self, query: str, file: str | None) -> tuple[list[Hit], list[Problem]]:
        """Each entry that holds the query, the folder's first. If none does, the clear matches."""
        words = query.lower()
        documents, problems = folders.documents(self._folder) if self._folder else ({}, [])
        entries = [(name, doc, entry) for name, doc in documents.items() for entry in doc.entries]
        by_id = {entry.id: (name, doc, entry) for name, doc, entry in reversed(entries)}

        def filed(memory: Record) -> Hit | None:
            found = by_id.get(memory.id.rpartition(":")[2]) if memory.scope == "repo" else None
            return found and (found[0], folders.raw(*found[1:]))

        def shown(memory: Record) -> Hit:
            return filed(memory) or (self._place(memory), _raw(memory))

        hits = [
            (name, folders.raw(document, entry))
            for name, document, entry in entries
            if entry.marked and folders.holds(entry, words)
        ]
        others = (m for m in self._oldest_first() if _holds(m, words) and not filed(m))
        hits += sorted(map(shown, others), key=lambda hit: hit[0])
        if hits := [hit for hit in hits if file in (None, hit[0])]:
            self._api.count("recall")
            return hits, problems
        in_file = (lambda memory: shown(memory)[0] == file) if file else None
        ranked = records.search(self._api, Find(query=query, limit=_RANKED), in_file, STRONG)
        return list(map(shown, records.used(self._api, ranked))), problems

    def write(self, kind: str, note: Note) -> str:
        """Returns the new id."""
        note.validate(self._readable(), kind)
        if self._folder:
            id = folders.append(self._folder, kind, note)
            self._api.count("remember")
            return id
        saved = records.every(self._api, Find(states=list(EVERY_STATE)))
        id = folders.next_id(kind, (memory.foreign_id or "" for memory in saved))
        given = {"text": note.body or note.title, "title": note.title, "kind": kind}
        labels = {"status": note.status, "tags": note.tags}
        while True:
            try:
                self._api.run(operations.SAVE, {**given, **labels, **_NEW, "foreign_id": id})
                return id
            except VersionConflict:  # another writer has just taken it
                id = folders.next_id(kind, [id])

    def update(self, id: str, note: Note) -> str:
        """Returns the name of the entry's file."""
        note.validate(self._readable())
        if self._folder and (name := self._update_file(self._folder, id, note)):
            return name
        # Each project has a dec-001 of its own, so only what applies here counts.
        named = records.every(self._api, Find(), lambda m: id in (m.id, m.foreign_id))
        if not (memory := min(named, key=lambda m: m.scope != "project", default=None)):
            skipped = folders.documents(self._folder)[1][:3] if self._folder else []
            raise NotFound(f"entry not found: {id}" + "".join(f"\nskipped {p}" for p in skipped))
        title = memory.title if note.title is None else note.title
        if not (text := (_body(memory) if note.body is None else note.body) or title):
            raise InvalidInput("an entry needs a title or a body")
        edit = Edit(id=records.own(memory).id, text=text, title=title, exact=True)
        edit.status, edit.tags = note.status, note.tags
        self._api.run(operations.EDIT, edit)
        return self._place(memory)

    def _update_file(self, folder: Folder, id: str, note: Note) -> str | None:
        # The store is never written under the folder's lock: other writers take the two the other
        # way round. So the old body is kept first, and the change is repeated if it was overtaken.
        for _ in range(_TRIES):
            documents = folders.documents(folder)[0]
            if not (found := [(n, e) for n, doc in documents.items() if (e := doc.find(id))]):
                return None
            name, entry = found[0]
            replaced = entry.body and note.body not in (None, entry.body)
            if replaced and not (note.body and self._revised(folder, name, id, note.body)):
                copy = {"text": documents[name].raw(entry), "state": "archived", **_NEW}
                copy["title"] = f"Earlier version of {entry.id} in {name}"
                with suppress(SecretRefused):  # then the change is there to remove it
                    self._api.run(operations.SAVE, copy)
            if folders.change(folder, name, entry, note):
                self._api.count("call")
                return name
        raise StoreError(f"{id} keeps changing.", "Read it again, then repeat the change.")

    def _revised(self, folder: Folder, name: str, id: str, body: str) -> bool:
        """Replace the body as a memory's, whose history keeps the old one, if the entry is one."""
        project = self._api.project()
        root = project and project.checkout and project.checkout.root
        if not root or not folder.path.is_relative_to(root):
            return False
        path = None
        with suppress(ByheartError):  # it is no memory here, whatever a server may say
            path = self._api.run(operations.SHOW, Show(id=id)).path
        if same := bool(path and root / path == folder.path / name):
            self._api.run(operations.EDIT, Edit(id=id, text=body, exact=True))
        return same

    def _oldest_first(self) -> list[Record]:
        return list(records.every(self._api, Find()))[::-1]

    def _memories_as_files(self) -> dict[str, str]:
        entries = defaultdict(list)
        for memory in self._oldest_first():
            entries[folders.file_of(memory.kind)].append(_raw(memory))
        return {name: "\n\n".join(entries[name]) for name in sorted(entries)}

    def _readable(self) -> Iterator[str]:
        """Everything that a read can have shown."""
        if self._folder:
            yield from folders.texts(self._folder)[0].values()
        yield from self._memories_as_files().values()

    def _place(self, memory: Record) -> str:
        """Beside real files, a memory that is in none of them does not claim to be."""
        return f"(byheart, scope {memory.scope})" if self._folder else folders.file_of(memory.kind)


def _body(memory: Record) -> str:
    """A memory must have a text, so one with no body has its title for that."""
    return "" if memory.text == memory.title else memory.text


def _holds(memory: Record, words: str) -> bool:
    return words in folders.searched(memory.title, memory.status, memory.tags, _body(memory))


def _raw(memory: Record) -> str:
    """The entry that it would be in a file."""
    imported = memory.foreign_id
    id = imported if imported and imported.split() == [imported] else memory.id
    heading = f"\n## {escapes.line(memory.title)}" if memory.title else ""
    fields = {"Status": escapes.value(memory.status), "Tags": escapes.items(memory.tags)}
    parts = (
        f"<!-- id: {escapes.line(id)} -->{heading}",
        "\n".join(f"**{key}:** {value}" for key, value in fields.items() if value),
        escapes.body(_body(memory), bool(memory.title)),
    )
    return "\n\n".join(filter(None, parts))
