"""Stored memories as replies show them, within the size of a reply."""

from collections.abc import Iterable, Sequence
from typing import Any, Self, TypeVar

import msgspec
from msgspec.structs import astuple

from byheart import times
from byheart.access import memory_folders, projects, rights, scopes
from byheart.memory import anchors, proposing
from byheart.memory.call import Call
from byheart.model import limits
from byheart.model.rows import Record, Space, Stored
from byheart.records import Memory
from byheart.repo.code import Code
from byheart.store.base import Transaction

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

    def __init__(self, tx: Transaction, call: Call, spaces: Iterable[Space]) -> None:
        self._caller, project = call.caller, call.project
        self._spaces = {space.id: space for space in spaces}
        self._scopes = scopes.labels(tx, call.caller, self._spaces.values())
        self._project, self._code = project and project.id, anchors.code_of(project)
        self._applying = {"", *(p.id for p in project.with_parents())} if project else {""}
        self._proposals = proposing.corrections(tx, self._spaces.values(), call.now)
        others = {space.project for space in self._spaces.values()} - {"", self._project}
        self._names = projects.names(tx, call.caller) if others else {}
        self._names |= {project.id: project.name} if project and project.id else {}
        folders = project.folders if project else ()
        self._long_ids = memory_folders.long_ids(tx, folders) if len(folders) > 1 else {}
        filed = sorted(
            (s for s in self._spaces.values() if s.scope == "repo"), key=memory_folders.depth
        )
        for other in others:
            if len(folders := tuple(s.id for s in filed if s.project == other)) > 1:
                self._long_ids |= memory_folders.long_ids(tx, folders)

    @classmethod
    def of(cls, tx: Transaction, call: Call, rows: Iterable[Stored]) -> Self:
        return cls(tx, call, scopes.readable(tx, call.caller, (m.space for m in rows)).values())

    def record(self, memory: Stored) -> Record:
        space, record = self._spaces[memory.space], Record(*astuple(memory))
        record.seq = record.space = 0
        record.id, record.scope = self.name(space.id, memory.id), self._scopes[space.id]
        record.project = self._names.get(anchors.home(space, memory.anchors) or "")
        record.elsewhere = space.project not in self._applying
        record.own = rights.is_own(self._caller, memory, space)
        return record

    def name(self, space: int, id: str) -> str:
        """The id by which the caller reaches a memory of this space."""
        return self._long_ids.get((space, id), id)

    def _code_of(self, memory: Stored) -> Code | None:
        home = memory.anchors and anchors.home(self._spaces[memory.space], memory.anchors)
        return self._code if home and home == self._project else None

    def is_stale(self, memory: Stored) -> bool:
        code = self._code_of(memory)
        return bool(code and anchors.is_stale(code, memory))

    def brief(
        self, memory: Stored, passage: tuple[int, int] | None = None, *, quick: bool = False
    ) -> Memory:
        """For a list: a long text becomes an excerpt, and what is implied is left out.

        `quick` leaves the commit out of the evidence of a stale one.
        """
        space = self._spaces[memory.space]
        here = space.project in ("", self._project)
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
            project=None if here else self._names.get(space.project, space.project),
            version=memory.version,
            updated_at=times.iso(memory.updated_at) if memory.version > 1 else None,
            author=memory.author if named else None,
            source=memory.source,
            confidence=memory.confidence,
            importance=memory.importance,
        )
        if len(memory.text) > limits.WHOLE_TEXT:
            start, stop = passage or (0, limits.WHOLE_TEXT)
            stop = max(stop, start + limits.WHOLE_TEXT // 2)  # one sentence needs what follows it
            shown.text, shown.excerpt, shown.offset = memory.text[start:stop], True, start
        if memory.metadata and size(memory.metadata) <= limits.WHOLE_TEXT:
            shown.metadata = memory.metadata
        if code := self._code_of(memory):
            anchors.mark(code, memory, shown, quick=quick)
        shown.proposal = self._proposals.get(memory.seq)
        if memory.tags or memory.files:
            shown.tags = memory.tags[: fitting(memory.tags, 2000)]
            trim_files(shown)
        return shown


def trim_files(shown: Memory) -> None:
    shown.files = shown.files[: fitting(shown.files, 2000)]
    shown.stale = shown.stale[: fitting(shown.stale, 2000)]


def notes(*parts: str | None) -> str | None:
    """One `note` from several, each said once."""
    return " ".join(dict.fromkeys(filter(None, parts))) or None
