"""Adds, changes and removes entries. Every other byte of the file stays as it is."""

import re

from msgspec import Struct

from byheart.errors import InvalidInput
from byheart.repo import entries, escapes, files
from byheart.repo.entries import Document, Entry
from byheart.repo.files import BadFile, FileTransaction, Text
from byheart.repo.folders import Folder

_UPSET = "This change would upset the file. Make it by hand."

_Edit = tuple[int, int, str]


class Content(Struct, frozen=True):
    """What an entry is to say. None keeps a part, and an empty value removes it."""

    title: str | None = None
    fields: dict[str, str] = {}
    """Header lines by key, with their values escaped."""
    body: str | None = None


def parse(folder: Folder, name: str, text: str) -> Document:
    try:
        return entries.parse(name, text)
    except BadFile as error:
        raise BadFile(folder.file(name), error.problem.line, error.problem.message) from None


def read(folder: Folder, name: str) -> Document:
    return parse(folder, name, files.read(folder.root, folder.file(name)).text)


class Editor:
    """Changes one file, when the transaction ends."""

    def __init__(self, transaction: FileTransaction, folder: Folder, name: str) -> None:
        self._folder, self._name, self._path = folder, name, folder.file(name)
        self._transaction = transaction
        transaction.lock(folder.path)
        self._file = transaction.read(folder.root, self._path)
        self.document = parse(folder, name, self._file.text)
        if not self.document.editable:
            raise BadFile(self._path, 1, "The front matter is not valid YAML. Fix it, then repeat.")

    def append(self, id: str, content: Content) -> None:
        if not re.fullmatch(r"[^\s<>]{1,200}", id):
            raise InvalidInput(f"{id!r} cannot be the id of an entry.", "Use one word.")
        parts = (
            f"<!-- id: {id} -->" + (f"\n## {escapes.line(content.title)}" if content.title else ""),
            "".join(_field(key, value) for key, value in content.fields.items() if value).strip(),
            escapes.body(content.body or "", bool(content.title)),
        )
        entry = "\n\n".join(filter(None, parts)) + "\n"
        self._save(self._file.appended(entry))

    def change(self, entry: Entry, content: Content) -> None:
        if content.title not in (None, entry.title):
            self._pin_namesakes(entry)
        ids = [other.id for other in self.document.entries]
        wanted = (
            entry.title if content.title is None else content.title,
            entry.body if content.body is None else content.body,
        )
        # The plainest form is tried first. In rare cases it would be read as something else.
        for careful in (False, True):
            text = self._with(self._edits(entry, content, careful))
            document = entries.parse(self._name, text)
            new = document.find(entry.id)
            same_entries = [other.id for other in document.entries] == ids
            if new and same_entries and (new.title, new.body) == wanted and _has(new, content):
                return self._save(text)
        raise BadFile(self._path, entry.line, _UPSET)

    def remove(self, entry: Entry) -> None:
        self._pin_namesakes(entry)
        start, stop = entry.span
        text = self._file.text[:start] + self._file.text[stop:]
        if text.strip():
            self._save(text)
        else:
            self._transaction.delete(self._folder.root, self._path)

    def _pin_namesakes(self, entry: Entry) -> None:
        """Later sections with its heading have their ids from their order, which is to change."""
        edits = [
            edit
            for other in self.document.entries
            if other.span > entry.span and other.title == entry.title and not other.marked
            for edit in self._edits(other, Content(fields={"id": other.id}), careful=False)
        ]
        if edits:
            text = self._with(edits)
            if _said(entries.parse(self._name, text)) != _said(self.document):
                raise BadFile(self._path, entry.line, _UPSET)
            self._save(text)

    def _save(self, text: str) -> None:
        if text != self._file.text:
            self._file = Text(text, self._file.start)
            self._transaction.write(self._folder.root, self._path, self._file)
            self.document = entries.parse(self._name, text)

    def _edits(self, entry: Entry, content: Content, careful: bool) -> list[_Edit]:
        text = self._file.text
        fields = dict(content.fields)
        edits: list[_Edit] = []
        if content.title not in (None, entry.title):
            edits.append((*entry.heading, _heading(text, entry, content.title or "", careful)))
            if not entry.marked:  # its id came from the old title
                fields["id"] = entry.id
        added = ""
        for key, value in fields.items():
            # An empty line stays where it overrules the front matter.
            line = _field(key, value) if value or key in self.document.front_matter else ""
            if (old := entry.fields.get(key)) is None:
                added += line
            elif value != old.value:
                edits.append((*old.span, line or _field(key, "") * careful))
        end, (first, last) = entry.header_end, entry.body_span
        if added and not entry.fields:
            added = "\n" * (entry.heading[0] < end) + added + "\n" * (first == end)
        body = None
        if content.body is not None and content.body != entry.body:
            titled = bool(entry.title if content.title is None else content.title)
            plain = entry.marked or not careful
            body = escapes.body(content.body, titled) if plain else escapes.section(content.body)
        if body is not None and not entry.body:
            added, body = f"{added}\n{body}\n", None
        if added:
            edits.append((end, end, added))
        if body is not None:
            edits.append((first, last, body))
        return edits

    def _with(self, edits: list[_Edit]) -> str:
        text, newline = self._file.text, self._file.newline
        pieces, position = ["\n"], 0
        for start, stop, new in sorted(edits, key=lambda edit: edit[:2]):
            pieces += filter(None, [text[position:start]])
            if new:
                pieces.append(newline * (pieces[-1][-1] not in "\r\n") + new.replace("\n", newline))
            position = stop
        return "".join(pieces[1:]) + text[position:]


def _has(entry: Entry, content: Content) -> bool:
    """A line that is removed may uncover a second one with its key."""
    values = {key: field.value for key, field in entry.fields.items()}
    return all(value or not values.get(key) for key, value in content.fields.items())


def _said(document: Document) -> list[tuple[str, str, str]]:
    return [(entry.id, entry.title, entry.body) for entry in document.entries]


def _field(key: str, value: str) -> str:
    return f"**{key.capitalize()}:** {value}".rstrip() + "\n"


def _heading(text: str, entry: Entry, title: str, careful: bool) -> str:
    old = text[slice(*entry.heading)].strip()
    if not title and entry.marked and not careful:
        return ""
    signs = re.match(r"#+", old)
    level = signs[0] if signs else "#" if old.endswith("=") else "##"
    return f"{level} {escapes.line(title)}".rstrip() + "\n"
