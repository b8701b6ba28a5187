"""Adds, changes and removes entries. Every other byte of the file stays as it is."""

import re

from msgspec import Struct
from msgspec.structs import replace

from byheart.errors import InvalidInput
from byheart.repo import entries, escapes, files, markup
from byheart.repo.entries import Document, Entry
from byheart.repo.files import BadFile, FileTransaction, Text
from byheart.repo.folders import Folder
from byheart.repo.headers import Field

_UPSET = "This change would upset the file. Make it by hand."


class _Edit(Struct, frozen=True):
    start: int
    stop: int
    new: str = ""
    inline: bool = False
    """Any other edit starts a line."""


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
        if content.title:
            content = replace(content, title=content.title.removeprefix(entry.above))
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
        if entry.has_subsections:  # they need its heading
            start = entry.heading[1]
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
        fields = dict(content.fields)
        edits: list[_Edit] = []
        if content.title not in (None, entry.title):
            title = content.title or ""
            edits.append(_Edit(*entry.heading, _heading(self._file.text, entry, title, careful)))
            if not entry.marked:  # its id came from the old title, or from the one it gets back
                is_back = entries.section_id(self._name, title, 1) == entry.id and not careful
                fields["id"] = "" if is_back else entry.id
        if careful and not entry.marked and markup.is_scrap(content.body or entry.body):
            fields["id"] = entry.id  # or the section would count as empty
        added, removed = "", []
        for key, value in fields.items():
            # An empty line stays where it overrules what the entry inherits.
            line = _field(key, value) if value or key in entry.inherited else ""
            if (old := entry.fields.get(key)) is None:
                added += line
            elif value != old.value and (line or careful or not old.alone):
                edits.append(_Edit(*old.value_span, f" {value}".rstrip(), inline=True))
            elif value != old.value:
                removed.append(old)
        body = None
        if content.body is not None and content.body != entry.body:
            body, opening = content.body, entries.opening(entry)
            if body.startswith(opening) and body != opening and not careful:
                body = body.removeprefix(opening)
            else:
                removed += entry.asides
            titled = bool(entry.title if content.title is None else content.title)
            if careful and not entry.marked:
                body = escapes.section(body)
            else:
                body = escapes.body(body, titled, bold=not careful)
        edits += (_Edit(*field.span) for field in removed)
        return edits + self._spaced(entry, added, removed, body, careful)

    def _spaced(
        self, entry: Entry, added: str, removed: list[Field], body: str | None, careful: bool
    ) -> list[_Edit]:
        """Adds header lines and the body. A header comes and goes with the blank line after it."""
        end, (first, last) = entry.header_end, entry.body_span
        gap = self._file.text[end:first]
        followed = first < len(self._file.text)
        edits = []
        if not entry.fields:
            edits.append(_Edit(first, first, added + "\n" * bool(added and (followed or body))))
        elif added or len(removed) < len(entry.fields) + len(entry.asides):
            touches_body = not gap and (body if first == last else careful)
            edits.append(_Edit(end, end, added + "\n" * bool(touches_body)))
        elif blank := re.match(r"[ \t]*(?:\r\n?|\n)", gap):
            edits.append(_Edit(end, end + blank.end()))
        if body is not None:
            edits.append(_Edit(first, last, body if first < last else body + "\n" * (1 + followed)))
        return edits

    def _with(self, edits: list[_Edit]) -> str:
        text, newline = self._file.text, self._file.newline
        pieces, position = ["\n"], 0
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.stop)):
            pieces += filter(None, [text[position : edit.start]])
            if edit.new:
                starts_line = edit.inline or pieces[-1][-1] in "\r\n"
                pieces.append(newline * (not starts_line) + edit.new.replace("\n", newline))
            position = edit.stop
        changed = "".join(pieces[1:]) + text[position:]
        return changed if text.endswith(("\r", "\n")) else changed.removesuffix(newline)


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
