"""Markdown in and out, in the entry format that Memento and the scope `repo` share.

It is here and not with the other formats, since what an entry means is a rule of that scope.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from byheart import files, times
from byheart.errors import InvalidInput
from byheart.formats import items, lines, notes
from byheart.formats.items import Item, Items, Skipped
from byheart.model import fields as model_fields
from byheart.model.rows import Stored
from byheart.repo import entries, escapes
from byheart.repo.files import BadFile
from byheart.repo_index import mapping

_MORE_LINES = ("scope", "project", "session", "partition", "key")
"""What an export adds to the header lines. A repository's file needs none of them."""


def read(path: Path) -> Items:
    for file in notes.located(path):
        yield from [file] if isinstance(file, Skipped) else _read_file(*file)


def _read_file(path: Path, name: str) -> Items:
    try:
        document = entries.parse(name, files.read_text(path))
    except BadFile as error:
        yield Skipped(f"{name}:{error.problem.line}", error.problem.message)
        return
    except InvalidInput as error:
        yield Skipped(name, str(error))
        return
    faults = list(document.faults)
    for entry in document.entries:
        memory = mapping.to_memory(name, document, entry, faults)
        more = {"scope": "repo"}  # so that an entry which this repository has is not copied
        if entry.marked and entry.fields.keys() >= {"scope", "kind"}:  # as an export writes it
            given = entry.fields.keys() & _MORE_LINES
            more = {key: escapes.restore(entry.fields[key].value) for key in given}
        memory.metadata = {
            k: value for k, value in memory.metadata.items() if more.get(k, ()) != value
        }
        yield _item(f"{name}:{entry.line}", memory, more)
    yield from (Skipped(f"{name}:{line}", fault) for line, fault in faults)


def _item(place: str, memory: Stored, more: dict[str, Any]) -> Item:
    fields = {
        name: getattr(memory, name)
        for name in ("id", "concepts", *model_fields.names(model_fields.FILED))
    }
    fields["at"] = times.iso(memory.at) if memory.at else None
    return items.memory(place, memory.text, **fields | more)


def write(exported: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    yield b"# Memory\n"
    for line in items.memories_of(exported):
        memory = lines.to_stored(lines.parse_memory(line), "", 0)
        more = {key: escapes.line(line.get(key) or "") for key in _MORE_LINES}
        header = items.filled(mapping.content(memory).fields | more)
        title = f"\n## {escapes.line(memory.title)}" if memory.title else ""
        fields = "".join(f"**{key.capitalize()}:** {value}\n" for key, value in header.items())
        body = escapes.body(memory.text)
        yield f"\n<!-- id: {memory.id} -->{title}\n\n{fields}\n{body}\n".encode()
