"""Import: adds what a reader yields, a batch at a time, and nothing that is already there."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from byheart import times
from byheart.errors import InvalidInput, ModelError, NotAllowed, NotFound
from byheart.interchange import jsonl
from byheart.interchange.items import FORMAT_VERSION, Item, Skipped
from byheart.memory import ids, scopes, secrets, upkeep, writing
from byheart.memory.caller import Caller
from byheart.memory.core import Core, Progress, no_progress
from byheart.memory.transfer import lines
from byheart.memory.transfer.placing import Address, Placer
from byheart.records import Change
from byheart.search import passages
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import Stored

# Small enough that an agent's save waits only a moment for the lock.
_BATCH_MEMORIES = 4000
_BATCH_CHARACTERS = 2_000_000
_UPDATED = (
    "text",
    "title",
    "kind",
    "state",
    "status",
    "tags",
    "files",
    "pinned",
    "superseded_by",
    "ended_at",
    "metadata",
)


class Imported(Struct, kw_only=True):
    imported: int = 0
    updated: int = 0
    known: int = 0
    links: int = 0
    skipped: list[Skipped] = []
    dry_run: bool = False
    note: str | None = None


class _Entry(Struct, gc=False):
    place: str
    line_id: str | None
    address: Address
    memory: Stored
    passages: list[passages.Passage]
    history: list[Change]
    dated: bool
    """Whether the line gave a time. If not, `at` is only the time of this import."""


def import_file(
    core: Core,
    caller: Caller,
    path: Path,
    *,
    scope: str | None = None,
    project: str | None = None,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> Imported:
    if caller.read_only:
        raise NotAllowed("An import needs the right to write, and this caller may only read.")
    importer = Importer(core, caller, Placer(core, caller, scope, project, dry_run), dry_run)
    report = importer.run(jsonl.read(path, partial(progress, "Importing")))
    if not dry_run and core.search.mode != "keyword":
        try:
            report.note = upkeep.embed_backlog(core, progress)
        except ModelError as error:
            report.note = f"Imported, but found by keywords only for now. {error}"
    return report


class Importer:
    def __init__(self, core: Core, caller: Caller, placer: Placer, dry_run: bool) -> None:
        self._core, self._caller, self._placer = core, caller, placer
        self._now = core.now()
        self._report = Imported(dry_run=dry_run)
        self._transaction = core.store.read if dry_run else core.store.write
        self._batch: list[_Entry] = []
        self._characters = 0
        self._ids: dict[str, str] = {}
        """The store's id for each id in the source."""
        self._planned: dict[tuple[Address, int], list[Stored]] = defaultdict(list)
        """Memories that are accepted but not in the store, by address and digest."""
        self._retired: list[tuple[str, str]] = []
        self._links: list[tuple[str, lines.LinkLine]] = []

    def run(self, items: Iterable[Item | Skipped]) -> Imported:
        for item in items:
            if isinstance(item, Skipped):
                self._skip(item.place, item.reason)
            elif item.line.get("type") == "byheart" and "text" not in item.line:
                _check_version(item.line)
            else:
                try:
                    self._take(item)
                except (InvalidInput, NotFound) as error:
                    self._skip(item.place, str(error))
            if len(self._batch) >= _BATCH_MEMORIES or self._characters > _BATCH_CHARACTERS:
                self._flush()
        self._flush()
        if self._retired or self._links:
            with self._transaction() as tx:
                self._follow_replacements(tx)
                self._add_links(tx)
        return self._report

    def _skip(self, place: str, reason: str) -> None:
        self._report.skipped.append(Skipped(place, secrets.redact(reason)))

    def _take(self, item: Item) -> None:
        kind = "memory" if "text" in item.line else item.line.get("type")
        if kind == "memory":
            self._batch.append(self._entry(item))
            self._characters += len(self._batch[-1].memory.text)
        elif kind == "project":
            self._placer.declare(lines.parse(lines.ProjectLine, item.line))
        elif kind == "link":
            secrets.refuse(item.line)
            self._links.append((item.place, lines.parse(lines.LinkLine, item.line)))
        else:
            raise InvalidInput('The line has no `text`. Write a memory as {"text": "..."}.')

    def _entry(self, item: Item) -> _Entry:
        line = lines.parse_memory(item.line)
        memory = lines.to_stored(line, self._caller.member, self._now)
        if not ids.is_native(memory.id):
            memory.id, memory.foreign_id = ids.new(), memory.foreign_id or line.id
        writing.admit(
            memory,
            history=line.history,
            session=line.session,
            anchors=line.anchors,
            superseded_by=line.superseded_by,
        )
        history = lines.to_history(line) if line.history else [writing.first_change(memory)]
        address = self._placer.address(line)
        if address.scope == "session" and memory.state == "active":
            memory.expires_at = memory.expires_at or self._now + writing.SESSION_LIFE
        else:
            memory.expires_at = None
        parts = [] if self._report.dry_run else passages.split(memory)
        return _Entry(
            item.place, line.id, address, memory, parts, history, bool(line.at or line.created_at)
        )

    def _flush(self) -> None:
        batch, self._batch, self._characters = self._batch, [], 0
        if not batch:
            return
        with self._transaction() as tx:
            spaces = {a: self._placer.spaces(tx, a) for a in {entry.address for entry in batch}}
            stored = defaultdict(list)
            digests = [entry.memory.digest for entry in batch]
            for memory in memories.select(tx, "memories_by_digest", digests=digests):
                stored[memory.digest].append(memory)
            named = scopes.lookup(
                tx, self._caller, [e.line_id for e in batch if e.line_id == e.memory.id]
            )
            new = []
            for entry in batch:
                memory, here = entry.memory, spaces[entry.address]
                planned = self._planned[entry.address, memory.digest]
                alike = [other for other in stored.get(memory.digest, ()) if other.space in here]
                if twin := self._twin(entry, named.get(memory.id), alike + planned):
                    self._update(tx, entry, twin)
                    memory = twin
                else:
                    memory.space = here[0] if here else 0
                    planned.append(memory)
                    new.append((memory, entry.passages, entry.history))
                    if memory.superseded_by:
                        self._retired.append((entry.place, memory.id))
                if entry.line_id:
                    self._ids[entry.line_id] = memory.id
            self._report.imported += len(new)
            if not self._report.dry_run:
                writing.add(tx, new)
                self._planned.clear()

    def _twin(self, entry: _Entry, named: Stored | None, alike: list[Stored]) -> Stored | None:
        """The memory that this line already is, if any."""
        memory = entry.memory
        if named and (named.created_at == memory.created_at or named.digest == memory.digest):
            return named
        if named or memory.id in self._ids:
            if repeated := [other for other in alike if other.id == memory.id]:
                return repeated[0]
            memory.id, memory.foreign_id = ids.new(), memory.id  # another memory has that id
        elif entry.line_id == memory.id:
            return None
        for other in alike:
            same = writing.identity(other, entry.dated) == writing.identity(memory, entry.dated)
            if same and memory.foreign_id in (None, other.foreign_id):
                return other
        return None

    def _update(self, tx: Transaction, entry: _Entry, twin: Stored) -> None:
        """Take a later edit of a memory that is already here. The earlier one stays in history."""
        memory = entry.memory
        fields = {n: getattr(memory, n) for n in _UPDATED if getattr(memory, n) != getattr(twin, n)}
        if (
            fields
            and memory.id == twin.id
            and memory.version > 1
            and memory.updated_at > twin.updated_at
        ):
            self._report.updated += 1
            if not self._report.dry_run:
                writing.Writer(tx, self._caller, self._now).change(twin, "imported", **fields)
        else:
            self._report.known += 1

    def _find(self, tx: Transaction, id: str) -> Stored | None:
        id = self._ids.get(id, id)
        return scopes.lookup(tx, self._caller, [id]).get(id)

    def _follow_replacements(self, tx: Transaction) -> None:
        """Successors may come later in the file, so they are tied last."""
        for place, id in self._retired:
            memory = scopes.lookup(tx, self._caller, [id]).get(id)
            successor = memory and self._find(tx, memory.superseded_by or "")
            if not memory or not successor:
                continue
            memory.superseded_by = successor.id
            memory.ended_at = successor.at if memory.ended_at is None else memory.ended_at
            memories.update(tx, memory)
            if writing.current(tx, self._caller, successor).superseded_by == successor.id:
                writing.Writer(tx, self._caller, self._now).change(
                    memory, "restored", state="active", superseded_by=None, ended_at=None
                )
                self._skip(place, "`superseded_by` leads back to this memory, so it stays active.")

    def _add_links(self, tx: Transaction) -> None:
        for place, link in self._links:
            source, target = self._find(tx, link.source), self._find(tx, link.target)
            ends = ((source, link.source), (target, link.target))
            if (
                not all(found or id in self._ids for found, id in ends)
                or link.source == link.target
            ):
                self._skip(place, "A link needs two different memories, and one is missing.")
                continue
            try:
                created, updated = (
                    times.parse(at, "created_at") if at else self._now
                    for at in (link.created_at, link.updated_at)
                )
            except InvalidInput as error:
                self._skip(place, str(error))
                continue
            if source and target:
                ends_and_type = {"source": source.seq, "target": target.seq, "type": link.relation}
                if tx.all("find_link", **ends_and_type):
                    continue
                if not self._report.dry_run:
                    tx.run(
                        "set_link",
                        weight=link.weight,
                        created_at=created,
                        updated_at=updated,
                        **ends_and_type,
                    )
            self._report.links += 1


def _check_version(header: dict[str, Any]) -> None:
    if header.get("version") not in range(1, FORMAT_VERSION + 1):
        raise InvalidInput(
            f"This export is not in a format that this byheart reads (up to {FORMAT_VERSION}). "
            "Upgrade byheart, then import it again."
        )
