"""Plain markdown."""

from pathlib import Path

from byheart.interchange import items, notes, statements
from byheart.interchange.items import Items, Skipped
from byheart.interchange.notes import Note


def recognises(note: Note) -> bool:
    return False


def read(path: Path) -> Items:
    for note in notes.read_all(path):
        if isinstance(note, Skipped):
            yield note
        else:
            for part in statements.split(note.body):
                yield items.memory(note.place(part.line), part.text, title=part.title)
