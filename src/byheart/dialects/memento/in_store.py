"""Memories of the store as entries: all of them on a team server, and those outside the folder."""

from collections import defaultdict
from typing import Any

from byheart.access import projects, scopes
from byheart.dialects.memento import notes
from byheart.dialects.memento.notes import Note
from byheart.errors import InvalidInput
from byheart.memory.core import Core
from byheart.memory.whole import finding, saving
from byheart.memory.whole.finding import Held
from byheart.model.caller import Caller
from byheart.model.rows import Stored
from byheart.repo import escapes
from byheart.store.base import Transaction


def oldest_first(core: Core, caller: Caller) -> list[Held]:
    return list(finding.every(core, caller))[::-1]


def id_of(memory: Stored) -> str:
    imported = memory.foreign_id
    return imported if imported and imported.split() == [imported] else memory.id


def _body(memory: Stored) -> str:
    """A memory must have a text, so one with no body has its title for that."""
    return "" if memory.text == memory.title else memory.text


def raw(memory: Stored) -> str:
    heading = f"\n## {escapes.line(memory.title)}" if memory.title else ""
    fields = {"Status": escapes.line(memory.status), "Tags": escapes.items(memory.tags)}
    parts = (
        f"<!-- id: {escapes.line(id_of(memory))} -->{heading}",
        "\n".join(f"**{key}:** {value}" for key, value in fields.items() if value),
        escapes.body(_body(memory), bool(memory.title)),
    )
    return "\n\n".join(filter(None, parts))


def holds(memory: Stored, words: str) -> bool:
    return words in notes.searched(memory.title, memory.status, memory.tags, _body(memory))


def texts(core: Core, caller: Caller) -> dict[str, str]:
    """The files that these memories would be in."""
    entries = defaultdict(list)
    for held in oldest_first(core, caller):
        entries[notes.file_of(held.memory.kind)].append(raw(held.memory))
    return {name: "\n\n".join(entries[name]) for name in sorted(entries)}


def append(core: Core, caller: Caller, kind: str, note: Note) -> str:
    def number(tx: Transaction, memory: Stored) -> None:
        here = scopes.visible(tx, caller, projects.find(tx, caller, None)[0])
        taken = tx.all("foreign_ids_in", spaces=[memory.space, *(space.id for space in here)])
        memory.foreign_id = notes.next_id(kind, (id for (id,) in taken))

    given = {"text": note.body or note.title, "title": note.title, "kind": kind, "tags": note.tags}
    return id_of(saving.add(core, caller, given, number, status=note.status or ""))


def find(core: Core, caller: Caller, id: str) -> Held | None:
    """Each project has a dec-001 of its own, so only what applies here counts."""
    named = [h for h in finding.every(core, caller) if id in (h.memory.id, h.memory.foreign_id)]
    return min(named, key=lambda held: held.scope != "project", default=None)


def change(core: Core, caller: Caller, memory: Stored, note: Note) -> None:
    title = memory.title if note.title is None else note.title
    if not (text := (_body(memory) if note.body is None else note.body) or title):
        raise InvalidInput("an entry needs a title or a body")
    given: dict[str, Any] = {"text": text, "title": title, "status": note.status, "tags": note.tags}
    fields = {name: value for name, value in given.items() if value is not None}
    saving.change(core, caller, memory.id, lambda _: fields)
