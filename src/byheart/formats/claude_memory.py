"""Claude Code's auto memory: a file for each topic, and the index MEMORY.md."""

import re
from pathlib import Path

from byheart.formats import items, notes, statements
from byheart.formats.items import Item, Items, Skipped
from byheart.formats.notes import Note

INDEX = "memory.md"
_KINDS = {"user": "preference", "feedback": "preference", "project": "fact", "reference": "fact"}
_INDEX_LINE = re.compile(r"^[ \t]*[-*] +\**\[[^\]\n]*\]\((?:\./)?([^):\n]+\.md)\).*$", re.M)


def recognises(note: Note) -> bool:
    fields = _flat(note)
    typed = str(fields.get("type")).lower() in _KINDS and "name" in fields
    return typed or note.path.name.lower() == INDEX


def read(path: Path) -> Items:
    if path.name.lower() == INDEX:  # an index is of no use without its topics
        path = path.parent
    for note in notes.read_all(path):
        if isinstance(note, Skipped):
            yield note
        elif note.fields and note.path.name.lower() != INDEX:
            yield _topic(note)
        else:
            yield from _facts(note)


def _flat(note: Note) -> dict[str, object]:
    inner = note.fields.get("metadata")
    outer = {name: value for name, value in note.fields.items() if name != "metadata"}
    return outer | inner if isinstance(inner, dict) else note.fields


def _modified(note: Note) -> str:
    return note.take("modified") or str(int(note.path.stat().st_mtime))


def _topic(note: Note) -> Item:
    note.fields = _flat(note)
    kind = note.take("type").lower()
    title = note.take("description") or str(note.fields.get("name") or note.path.stem)
    return items.memory(
        note.name,
        note.body.strip() or title,
        id=note.name,
        title=title,
        kind=_KINDS.get(kind),
        scope="user" if kind == "user" else None,
        tags=[*note.take_list("tags"), kind],
        created_at=_modified(note),
        source="claude-code",
        metadata=items.filled(note.fields),
    )


def _facts(note: Note) -> Items:
    """Older files have no front matter, and older indexes hold facts of their own."""
    is_index = note.path.name.lower() == INDEX

    def unless_read(entry: re.Match[str]) -> str:
        return "" if (note.path.parent / entry[1]).is_file() else entry[0]

    body = _INDEX_LINE.sub(unless_read, note.body) if is_index else note.body
    at = _modified(note)
    for part in statements.split(body):
        title = part.title or ("" if is_index else note.path.stem)
        place = note.place(part.line)
        yield items.memory(place, part.text, title=title, created_at=at, source="claude-code")
