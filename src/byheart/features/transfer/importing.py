"""Import: adds what a reader yields, a batch at a time, and nothing that is already there."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from byheart import files, times
from byheart.access import quota, rights, scopes
from byheart.errors import InvalidInput, ModelError, NotAllowed, NotFound
from byheart.features import upkeep
from byheart.features.transfer import matching
from byheart.features.transfer.matching import Address, Entry, Placer, Twins
from byheart.formats import items, lines, notes, reading
from byheart.formats.items import FORMAT_VERSION, Item, Items, Skipped
from byheart.formats.lines import MARKDOWN_HEADERS, LinkLine
from byheart.memory import links, writing
from byheart.memory.call import Call
from byheart.model import fields as model_fields
from byheart.model import ids, secrets
from byheart.model.arguments import Import
from byheart.model.rows import Stored
from byheart.repo import entries, escapes
from byheart.repo.files import BadFile
from byheart.repo_index import mapping
from byheart.store.base import Transaction

# Small enough that an agent's save waits only a moment for the lock.
_BATCH_MEMORIES = 4000
_BATCH_CHARACTERS = 2_000_000

_BATCH_LINKS = 2000


class Imported(Struct, kw_only=True):
    format: str = ""
    imported: int = 0
    updated: int = 0
    known: int = 0
    links: int = 0
    skipped: list[Skipped] = []
    dry_run: bool = False
    note: str | None = None

    def skip(self, place: str, reason: str, harmless: bool = False) -> None:
        self.skipped.append(Skipped(place, secrets.redact(reason), harmless))


def import_file(call: Call, args: Import) -> Imported:
    """Import a file or a folder. Its format is detected unless it is named."""
    path, format, dry_run, progress = args.path, args.format, args.dry_run, call.progress
    report = Imported(dry_run=dry_run)
    importer = Importer(call, Placer(call, args.scope, args.project, dry_run), report)
    formats = []
    for name, found in reading.read(
        path, format and format.lower(), partial(progress, "Importing"), _read_markdown
    ):
        formats.append(name)
        importer.add(found)
    importer.finish()
    report.format = ", ".join(dict.fromkeys(formats))
    if not (report.imported or report.updated or report.known or report.links or report.skipped):
        report.note = f"There are no memories in {path}."
    elif not dry_run and call.core.search.mode != "keyword":
        try:
            report.note = upkeep.embed_backlog(call.core, progress)
        except ModelError as error:
            report.note = f"Imported, but found by keywords only for now. {error}"
    return report


class Importer:
    def __init__(self, call: Call, placer: Placer, report: Imported) -> None:
        self._call, self._caller, self._placer, self._report = call, call.caller, placer, report
        self._now = times.now()
        self._references = References(call, report)
        self._batch: list[Entry] = []
        self._characters = 0
        self._planned: dict[tuple[Address, int], list[Stored]] = defaultdict(list)
        """Memories that are accepted but not in the store, by address and digest."""

    def add(self, found: Iterable[Item | Skipped]) -> None:
        for item in found:
            if isinstance(item, Skipped):
                self._report.skip(item.place, item.reason, item.harmless)
            elif item.line.get("type") == "byheart" and "text" not in item.line:
                _check_version(item.line)
            else:
                try:
                    self._take(item)
                except (InvalidInput, NotFound) as error:
                    self._report.skip(item.place, str(error))
            if len(self._batch) >= _BATCH_MEMORIES or self._characters > _BATCH_CHARACTERS:
                self._flush()

    def finish(self) -> None:
        self._flush()
        self._references.resolve()

    def _take(self, item: Item) -> None:
        kind = "memory" if "text" in item.line else item.line.get("type")
        if kind == "memory":
            self._batch.append(matching.prepare(item, self._caller, self._placer, self._now))
            self._characters += len(self._batch[-1].memory.text)
        elif kind == "project":
            self._placer.declare(lines.parse(lines.ProjectLine, item.line))
        elif kind == "link":
            secrets.refuse(item.line)
            self._references.links.append((item.place, lines.parse(lines.LinkLine, item.line)))
        else:
            raise InvalidInput("The line has no `text`.", 'Write a memory as {"text": "..."}.')

    def _flush(self) -> None:
        batch, self._batch, self._characters = self._batch, [], 0
        if not batch:
            return
        store, known = self._call.core.store, self._references.ids
        database = store.read() if self._report.dry_run else store.write()
        with writing.writer(self._call, None, database) as writer:
            tx = writer.tx
            spaces = {a: self._placer.spaces(tx, a) for a in {entry.address for entry in batch}}
            twins = Twins(tx, self._caller, batch, [id for here in spaces.values() for id in here])
            new = []
            updated: set[int] = set()
            for entry in batch:
                memory, here = entry.memory, spaces[entry.address]
                planned = self._planned[entry.address, memory.digest]
                if twin := twins.find(entry, here, planned, memory.id in known):
                    if twin.seq not in updated and self._update(writer, entry, twin):
                        updated.add(twin.seq)
                    else:
                        self._report.known += 1
                    memory = twin
                else:
                    memory.space = here[0] if here else 0
                    if scopes.is_shared(entry.address.scope):
                        self._share(entry)
                    planned.append(memory)
                    new.append(writing.New(memory, entry.passages, entry.history))
                    if memory.superseded_by:
                        self._references.retired.append(
                            (entry.place, memory.id, memory.superseded_by)
                        )
                if entry.line_id:
                    known[entry.line_id] = memory.id
            self._report.imported += len(new)
            self._report.updated += len(updated)
            if not self._report.dry_run:
                writer.add(*new, action="imported")
                self._planned.clear()

    def _share(self, entry: Entry) -> None:
        """It gets a new id: the file's could be that of a memory which its readers know."""
        memory = entry.memory
        if memory.id == entry.line_id:
            memory.id, memory.foreign_id = ids.new(), memory.id

    def _update(self, writer: writing.Writer, entry: Entry, twin: Stored) -> bool:
        """Take a later edit of a memory that is already here. The earlier one stays in history."""
        tx = writer.tx
        if not (fields := matching.news(tx, entry, twin)):
            return False
        if twin.seq and entry.address.scope != "repo" == scopes.space_of(tx, twin).scope:
            return False  # a repository's files change only when that scope was asked for
        if twin.seq and (space := scopes.space_of(tx, twin)).shared:
            asked = scopes.is_named(tx, self._caller, space, entry.address.scope)
            if not asked or not rights.is_own(self._caller, twin, space):
                return False
        if fields.get("superseded_by"):
            self._references.retired.append((entry.place, twin.id, fields.pop("superseded_by")))
        if not self._report.dry_run:
            writer.change(twin, "imported", **fields)
        return True


def _check_version(header: dict[str, Any]) -> None:
    if header.get("version") not in range(1, FORMAT_VERSION + 1):
        raise InvalidInput(
            f"This export is not in a format that this byheart reads (up to {FORMAT_VERSION}).",
            "Upgrade byheart, then import it again.",
        )


class References:
    def __init__(self, call: Call, report: Imported) -> None:
        self._call, self._caller, self._now, self._report = call, call.caller, call.now, report
        self.ids: dict[str, str] = {}
        """The store's id for each id in the source."""
        self.retired: list[tuple[str, str, str]] = []
        """The place and the id of each replaced memory, and its successor's id in the source."""
        self.links: list[tuple[str, LinkLine]] = []
        self._linked: set[tuple[str, str, str]] = set()

    def resolve(self) -> None:
        dry_run, store = self._report.dry_run, self._call.core.store
        for start in range(0, max(len(self.retired), len(self.links)), _BATCH_LINKS):
            with writing.writer(self._call, None, store.read() if dry_run else None) as writer:
                for retired in () if dry_run else self.retired[start : start + _BATCH_LINKS]:
                    self._follow_replacement(writer, *retired)
                before = self._report.links
                for place, link in self.links[start : start + _BATCH_LINKS]:
                    try:
                        self._report.links += self._add_link(writer.tx, link)
                    except (InvalidInput, NotAllowed) as error:
                        self._report.skip(place, str(error))
                if self._report.links > before and not dry_run:
                    quota.require_room(writer.tx, self._caller, "links")

    def _find(self, tx: Transaction, id: str) -> Stored | None:
        id = self.ids.get(id, id)
        return scopes.lookup(tx, self._caller, [id]).get(id)

    def _follow_replacement(self, writer: writing.Writer, place: str, id: str, named: str) -> None:
        tx = writer.tx
        memory = scopes.lookup(tx, self._caller, [id]).get(id)
        successor = self._find(tx, named)
        if not memory or not successor:
            return
        space = scopes.space_of(tx, memory)
        if space.shared and not rights.same_readers(space, scopes.space_of(tx, successor)):
            return
        ended_at = successor.at if memory.ended_at is None else memory.ended_at
        memory = writer.annotate(memory, superseded_by=successor.id, ended_at=ended_at)
        if scopes.current(tx, self._caller, successor).superseded_by == successor.id:
            writer.change(memory, "restored", state="active", superseded_by=None, ended_at=None)
            self._report.skip(
                place, "`superseded_by` leads back to this memory, so it stays active."
            )

    def _add_link(self, tx: Transaction, link: LinkLine) -> bool:
        """Whether the link is new."""
        source, target = self._find(tx, link.source), self._find(tx, link.target)
        ends = ((source, link.source), (target, link.target))
        first, second = (found.id if found else self.ids.get(id) for found, id in ends)
        if not first or not second or first == second:
            raise InvalidInput("A link needs two different memories, and one is missing.")
        created, updated = (
            times.parse(at, "created_at") if at else self._now
            for at in (link.created_at, link.updated_at)
        )
        if (first, second, link.relation) in self._linked:
            return False
        self._linked.add((first, second, link.relation))
        if source and target:
            key = {"source": source.seq, "target": target.seq, "type": link.relation}
            if tx.all("find_link", **key):
                return False
            links.require_right(tx, self._caller, source, target)
            if not self._report.dry_run:
                tx.run(
                    "set_link", weight=link.weight, created_at=created, updated_at=updated, **key
                )
        return True


def _read_markdown(path: Path) -> Items:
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
            given = entry.fields.keys() & MARKDOWN_HEADERS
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
