"""Stored memories as replies show them, within the size of a reply."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import msgspec

from byheart import times
from byheart.memory import anchors, limits, projects, scopes
from byheart.memory.caller import Caller
from byheart.memory.projects import Project
from byheart.memory.repo_scope import places
from byheart.quoting import label, visible
from byheart.records import Memory
from byheart.repo.files import Problem
from byheart.store.base import Transaction
from byheart.store.rows import Space, Stored

# Room for the fields around the list: match, cursor and note.
_ENVELOPE = 700

T = TypeVar("T")


def size(value: object) -> int:
    """Its length as compact JSON, in characters."""
    return len(msgspec.json.encode(value).decode())


def fitting(items: Sequence[object], budget: int = limits.REPLY - _ENVELOPE) -> int:
    """How many of the items fit, from the first. That one always does."""
    for count, item in enumerate(items):
        budget -= size(item) + 1
        if budget < 0:
            return max(count, 1)
    return len(items)


def first_few(items: Sequence[T], most: int, budget: int) -> list[T]:
    return list(items[: fitting(items[:most], budget)])


def left_out(counts: dict[str, int]) -> str | None:
    """A note on how many of each thing a reply does not list."""
    parts = [f"{count:,} more {name}" for name, count in counts.items() if count]
    return f"Not listed: {', '.join(parts)}." if parts else None


def shortened(value: Any) -> Any:
    return value if size(value) <= limits.WHOLE_TEXT else str(value)[: limits.WHOLE_TEXT // 2] + "…"


class Viewer:
    """Shows memories of some spaces to one caller."""

    def __init__(
        self, tx: Transaction, caller: Caller, project: Project | None, spaces: Iterable[Space]
    ) -> None:
        self._caller = caller
        self._spaces = {space.id: space for space in spaces}
        self._scopes = scopes.labels(tx, caller, self._spaces.values())
        elsewhere = {space.project for space in self._spaces.values()} - {
            "",
            project and project.id,
        }
        names = projects.names(tx, caller) if elsewhere else {}
        self._projects = {id: names.get(id or "", id) for id in elsewhere}
        self._project, self._code = project and project.id, anchors.code_of(project)
        folders = project.folders if project else ()
        self._long_ids = places.long_ids(tx, folders) if len(folders) > 1 else {}

    def name(self, space: int, id: str) -> str:
        """The id by which the caller reaches a memory of this space."""
        return self._long_ids.get((space, id), id)

    def brief(self, memory: Stored, passage: tuple[int, int] | None = None) -> Memory:
        """For a list: a long text becomes an excerpt, and what is implied is left out."""
        space = self._spaces[memory.space]
        named = space.shared or memory.author not in ("", self._caller.member)
        shown = Memory(
            id=self.name(space.id, memory.id),
            text=memory.text,
            kind=memory.kind,
            scope=self._scopes[space.id],
            at=times.iso(memory.at),
            title=memory.title,
            state=memory.state,
            status=memory.status,
            tags=memory.tags,
            files=memory.files,
            pinned=memory.pinned,
            superseded_by=memory.superseded_by and self.name(space.id, memory.superseded_by),
            project=self._projects.get(space.project),
            version=memory.version,
            updated_at=times.iso(memory.updated_at) if memory.version > 1 else None,
            author=memory.author if named else None,
            source=memory.source,
            confidence=memory.confidence,
            importance=memory.importance,
        )
        if len(memory.text) > limits.WHOLE_TEXT:
            start, stop = passage or (0, limits.WHOLE_TEXT)
            shown.text, shown.excerpt, shown.offset = memory.text[start:stop], True, start
        if memory.metadata and size(memory.metadata) <= limits.WHOLE_TEXT:
            shown.metadata = memory.metadata
        if memory.anchors and self._code:
            home = anchors.home(space, memory.anchors)
            if home and home == self._project:
                shown.files, stale = anchors.inspect(self._code, memory)
                shown.stale = stale[: fitting(stale, 2000)]
        if memory.tags or memory.files:
            shown.tags = memory.tags[: fitting(memory.tags, 2000)]
            shown.files = shown.files[: fitting(shown.files, 2000)]
        return shown


def problem(found: Problem) -> str:
    """On one line. The file's name is someone else's text."""
    return f"{label(found.path)}:{found.line}: {visible(found.message)}"


def notes(*parts: str | None) -> str | None:
    """One `note` from several, each said once."""
    return " ".join(dict.fromkeys(filter(None, parts))) or None
