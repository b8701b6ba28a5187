"""Entries in a folder that teammates may be writing to with the original."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from byheart.dialects.memento import notes
from byheart.dialects.memento.notes import Note
from byheart.repo import editing, escapes, files
from byheart.repo.editing import Editor
from byheart.repo.entries import Document, Entry
from byheart.repo.files import BadFile, FileTransaction, Problem
from byheart.repo.folders import Folder

T = TypeVar("T")
_MARKER = re.compile(r"<!--\s*id\s*:\s*(\S{1,200}?)\s*-->", re.I)


def _names(folder: Folder) -> list[str]:
    try:
        found = os.listdir(folder.path)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise BadFile(folder.name, 1, f"Cannot read it: {error.strerror}.") from error
    return sorted(name for name in found if name.endswith(".md") and name.isprintable())


def _each(folder: Folder, read: Callable[[str], T]) -> tuple[dict[str, T], list[Problem]]:
    found, problems = {}, []
    for name in _names(folder):
        try:
            found[name] = read(name)
        except BadFile as error:
            problems.append(error.problem)
    return found, problems


def texts(folder: Folder) -> tuple[dict[str, str], list[Problem]]:
    """Each file that is not blank, and why others could not be read."""
    found, problems = _each(folder, lambda name: files.read(folder.root, folder.file(name)).text)
    return {name: _plain(text) for name, text in found.items() if text.strip()}, problems


def _plain(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).strip("\n")


def documents(folder: Folder) -> tuple[dict[str, Document], list[Problem]]:
    return _each(folder, lambda name: editing.read(folder, name))


def raw(document: Document, entry: Entry) -> str:
    return _plain(document.raw(entry))


def holds(entry: Entry, words: str) -> bool:
    """An entry that was forgotten or replaced holds nothing."""
    state, successor, status, tags = (
        field.value if (field := entry.fields.get(key)) else ""
        for key in ("state", "superseded-by", "status", "tags")
    )
    if successor or state.lower() in ("archived", "superseded"):
        return False
    parts = entry.title, escapes.restore(status), escapes.restore_items(tags), entry.body
    return words in notes.searched(*parts)


def append(folder: Folder, kind: str, note: Note) -> str:
    """Returns the new id."""
    with FileTransaction() as transaction:
        editor = Editor(transaction, folder, notes.file_of(kind))
        editor.append(id := notes.next_id(kind, _ids(folder)), note.content())
        transaction.apply()
        for name, _ in notes.STANDARD.values():
            # Never over a file that a writer with no lock has just made.
            with suppress(OSError):
                (folder.path / name).touch(exist_ok=False)
    return id


def _ids(folder: Folder) -> Iterator[str]:
    """Those of a file in another encoding count too: it will be mended one day."""
    for name in _names(folder):
        text = ""
        try:
            text = files.read(folder.root, folder.file(name)).text
        except BadFile:
            with suppress(OSError):
                if path := files.inside(folder.root, folder.path / name):
                    text = path.read_bytes().decode("latin-1")
        yield from _MARKER.findall(text)


def change(folder: Folder, name: str, seen: Entry, note: Note) -> bool:
    """False, with nothing changed, if the body to replace is no longer the one that was seen."""
    with FileTransaction() as transaction:
        editor = Editor(transaction, folder, name)
        entry = editor.document.find(seen.id)
        if not entry or (note.body is not None and entry.body not in (seen.body, note.body)):
            return False
        editor.change(entry, note.content())
    return True
