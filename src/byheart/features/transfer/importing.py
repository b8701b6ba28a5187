"""Import: adds what a reader yields, a batch at a time, and nothing that is already there."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from msgspec import Struct

from byheart import files, times
from byheart.access import projects, quota, rights, scopes
from byheart.errors import InvalidInput, ModelError, NotAllowed, NotFound
from byheart.features import upkeep
from byheart.features.transfer import matching
from byheart.features.transfer.matching import Address, Incoming, Matcher, Placer
from byheart.formats import adr_status, items, lines, notes, reading
from byheart.formats.items import FORMAT_VERSION, Item, Items, Skipped
from byheart.memory import links, writing
from byheart.memory.call import Call
from byheart.model import fields, ids, secrets
from byheart.model.arguments import Import
from byheart.model.rows import Stored
from byheart.quoting import label
from byheart.repo import entries, escapes, headers
from byheart.repo.files import BadFile
from byheart.repo_index import mapping
from byheart.store import sync_state
from byheart.store.base import Transaction

# Small enough that an agent's save waits only a moment for the lock.
_BATCH_MEMORIES = 4000
_BATCH_CHARACTERS = 2_000_000
_BATCH_LINKS = 2000
_ERASED = "{} was erased, so it is left out. `--include-erased` brings it back under a new id."


class Destination(Struct):
    scope: str
    project: str | None
    memories: int


class Imported(Struct, kw_only=True):
    format: str = ""
    imported: int = 0
    updated: int = 0
    known: int = 0
    links: int = 0
    skipped: list[Skipped] = []
    warnings: list[Skipped] = []
    """Parts that were left out of items which were imported."""
    destinations: list[Destination] = []
    """Where the new memories go, the most first."""
    dry_run: bool = False
    note: str | None = None

    def skip(self, place: str, reason: str, harmless: bool = False) -> None:
        self.skipped.append(Skipped(place, secrets.redact(reason), harmless))


def import_file(call: Call, args: Import) -> Imported:
    """Import a file or a folder. Its format is detected unless it is named."""
    importer, formats = _Importer(call, args), []
    format, progress = args.format and args.format.lower(), partial(call.progress, "Importing")
    for name, found in reading.read(args.path, format, progress, _read_markdown):
        formats.append(name)
        importer.add(found)
    report = importer.finish()
    report.format = ", ".join(dict.fromkeys(formats))
    offer = reading.offer(args.path)
    remarks = [report.note, offer]
    if not (report.imported or report.updated or report.known or report.links or report.skipped):
        remarks = [offer or f"There are no memories in {args.path}."]
    elif not args.dry_run and call.core.search.mode != "keyword":
        try:
            remarks.append(upkeep.embed_backlog(call.core, call.progress))
        except ModelError as error:
            remarks.append(f"Imported, but found by keywords only for now. {error}")
    report.note = " ".join(filter(None, remarks)) or None
    return report


class _Importer:
    """Memories go in first. Replacements and links wait until all their ends are there."""

    def __init__(self, call: Call, args: Import) -> None:
        self._call, self._caller, self._dry_run = call, call.caller, args.dry_run
        self._placer, self._report = Placer(call, args), Imported(dry_run=args.dry_run)
        self._batch: list[Incoming] = []
        self._characters = 0
        self._accepted: Counter[tuple[str, str]] = Counter()
        self._planned: dict[tuple[Address, int], list[Stored]] = defaultdict(list)
        """Memories that are accepted but not in the store, by address and digest."""
        self._ids: dict[str, str] = {}
        """The store's id for each id in the source."""
        self._retired: list[tuple[str, str, str]] = []
        """The place and the id of each replaced memory, and its successor's id in the source."""
        self._links: list[tuple[str, lines.LinkLine]] = []
        self._include_erased, self._left_out = args.include_erased, set[str | None]()
        self._linked: set[tuple[str, str, str]] = set()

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

    def finish(self) -> Imported:
        self._flush()
        if added := ", ".join(map(label, self._placer.added[:10])):
            self._report.note = f"New projects, each for the next clone of its name: {added}."
        for start in range(0, max(len(self._retired), len(self._links)), _BATCH_LINKS):
            with self._writer() as writer:
                for retired in () if self._dry_run else self._retired[start : start + _BATCH_LINKS]:
                    self._follow_replacement(writer, *retired)
                before = self._report.links
                for place, link in self._links[start : start + _BATCH_LINKS]:
                    try:
                        self._report.links += self._add_link(writer.tx, link)
                    except (InvalidInput, NotAllowed) as error:
                        self._report.skip(place, str(error))
                if self._report.links > before and not self._dry_run:
                    quota.require_room(writer.tx, self._caller, "links")
        with self._call.read() as tx:
            names = self._placer.names | projects.names(tx, self._caller)
        self._report.destinations = [
            Destination(scope, names.get(project, project) or None, count)
            for (scope, project), count in self._accepted.most_common()
        ]
        return self._report

    def _writer(self) -> AbstractContextManager[writing.Writer]:
        return writing.writer(self._call, None, self._call.read() if self._dry_run else None)

    def _take(self, item: Item) -> None:
        kind = "memory" if "text" in item.line else item.line.get("type")
        if kind == "memory":
            entry = matching.prepare(self._call, item, self._placer)
            self._batch.append(entry)
            self._characters += len(entry.memory.text)
            for warning in entry.warnings:
                self._report.warnings.append(Skipped(item.place, secrets.redact(warning)))
        elif kind == "project":
            self._placer.declare(lines.parse(lines.ProjectLine, item.line))
        elif kind == "link":
            secrets.refuse(item.line)
            self._links.append((item.place, lines.parse(lines.LinkLine, item.line)))
        else:
            raise InvalidInput("The line has no `text`.", 'Write a memory as {"text": "..."}.')

    def _flush(self) -> None:
        batch, self._batch, self._characters = self._batch, [], 0
        if not batch:
            return
        with self._writer() as writer:
            tx = writer.tx
            spaces = {a: self._placer.spaces(tx, a) for a in {entry.address for entry in batch}}
            matcher = Matcher(tx, self._caller, batch, list(chain(*spaces.values())))
            erased = self._erased_among(tx, batch)
            new = []
            updated: set[int] = set()
            for entry in batch:
                memory, here = entry.memory, spaces[entry.address]
                planned = self._planned[entry.address, memory.digest]
                taken = memory.id in self._ids or (memory.id in erased and self._include_erased)
                stored = matcher.find(entry, here, planned, taken)
                if not stored and entry.line_id in erased and not self._include_erased:
                    self._report.skip(entry.place, _ERASED.format(entry.line_id), harmless=True)
                    self._left_out.add(entry.line_id)
                    continue
                if not stored:
                    self._accept(entry, here)
                    planned.append(memory)
                    new.append(entry)
                elif stored.seq not in updated and self._update(writer, entry, stored):
                    updated.add(stored.seq)
                else:
                    self._report.known += 1
                if entry.line_id:
                    self._ids[entry.line_id] = (stored or memory).id
            self._report.imported += len(new)
            self._report.updated += len(updated)
            if not self._dry_run:
                writer.add(*new, action="imported")
                self._planned.clear()

    def _erased_among(self, tx: Transaction, batch: list[Incoming]) -> set[str]:
        named = (entry.line_id for entry in batch if entry.line_id)
        return sync_state.erased_among(tx, named) if self._caller.owns_machine else set()

    def _accept(self, entry: Incoming, spaces: list[int]) -> None:
        memory = entry.memory
        memory.space = spaces[0] if spaces else 0
        self._accepted[entry.address.scope, entry.address.project] += 1
        # The file's id could be that of a memory which the other readers know.
        if scopes.is_shared(entry.address.scope) and memory.id == entry.line_id:
            memory.id, memory.foreign_id = ids.new(), memory.id
        if memory.superseded_by:
            self._retired.append((entry.place, memory.id, memory.superseded_by))

    def _update(self, writer: writing.Writer, entry: Incoming, stored: Stored) -> bool:
        """Take a later edit of a memory that is already here. The earlier one stays in history."""
        if not (edits := matching.later_edits(writer.tx, entry, stored)):
            return False
        if stored.seq:
            space = scopes.space_of(writer.tx, stored)
            if entry.address.scope != "repo" == space.scope:
                return False  # a repository's files change only when that scope was asked for
            if space.shared:
                asked = scopes.is_named(writer.tx, self._caller, space, entry.address.scope)
                if not asked or not rights.is_own(self._caller, stored, space):
                    return False
        if edits.get("superseded_by"):
            self._retired.append((entry.place, stored.id, edits.pop("superseded_by")))
        if not self._dry_run:
            writer.change(stored, "imported", **edits)
        return True

    def _find(self, tx: Transaction, id: str) -> Stored | None:
        id = self._ids.get(id, id)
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

    def _add_link(self, tx: Transaction, link: lines.LinkLine) -> bool:
        """Whether the link is new."""
        if self._left_out & {link.source, link.target}:
            return False
        source, target = self._find(tx, link.source), self._find(tx, link.target)
        ends = ((source, link.source), (target, link.target))
        first, second = (found.id if found else self._ids.get(id) for found, id in ends)
        if not first or not second or first == second:
            raise InvalidInput("A link needs two different memories, and one is missing.")
        given = {"created_at": link.created_at, "updated_at": link.updated_at}
        dates = {n: times.parse(at, n) if at else self._call.now for n, at in given.items()}
        if (first, second, link.relation) in self._linked:
            return False
        self._linked.add((first, second, link.relation))
        if source and target:
            key = {"source": source.seq, "target": target.seq, "type": link.relation}
            if tx.all("find_link", **key):
                return False
            links.require_right(tx, self._caller, source, target)
            if not self._dry_run:
                tx.run("set_link", weight=link.weight, **dates, **key)
                links.note_change(tx, self._caller, source)
        return True


def _check_version(header: dict[str, Any]) -> None:
    if header.get("version") not in range(1, FORMAT_VERSION + 1):
        raise InvalidInput(
            f"This export is not in a format that this byheart reads (up to {FORMAT_VERSION}).",
            "Upgrade byheart, then import it again.",
        )


def _read_markdown(root: Path) -> Items:
    """It is here and not with the formats, since the scope `repo` says what an entry means."""
    for file in notes.located(root):
        if isinstance(file, Skipped):
            yield file
            continue
        path, name = file
        try:
            document = entries.parse(name, files.read_text(path))
        except BadFile as error:
            yield Skipped(f"{name}:{error.problem.line}", error.problem.message)
        except InvalidInput as error:
            yield Skipped(name, str(error))
        else:
            yield from _entries(name, document)


def _entries(name: str, document: entries.Document) -> Items:
    for entry in document.entries:
        faults: list[tuple[int, str]] = []
        memory = mapping.to_memory(name, document, entry, faults)
        if memory.kind == "decision" and not entry.marked and memory.state == "active":
            ended = adr_status.state(adr_status.word(memory.status))
            memory.state = "archived" if ended else "active"
        more = {"scope": "repo"}  # so that an entry which this repository has is not copied
        if given := entry.fields.keys() & headers.EXPORT_KEYS:
            more = {key: escapes.restore(entry.fields[key].value) for key in given}
        line = fields.values(memory, fields.FILED) | {
            "id": memory.id,
            "concepts": memory.concepts,
            "at": times.iso(memory.at) if memory.at else None,
            "metadata": {k: v for k, v in memory.metadata.items() if more.get(k, ()) != v},
        }
        item = items.memory(f"{name}:{entry.line}", memory.text, **line | more)
        item.warnings = tuple(fault for _, fault in faults)
        yield item
    yield from (Skipped(f"{name}:{number}", fault) for number, fault in document.faults)
