"""Import: adds what a reader yields, a batch at a time, and nothing that is already there."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any

from byheart import times
from byheart.access import rights, scopes
from byheart.errors import InvalidInput, ModelError, NotFound
from byheart.features import upkeep
from byheart.features.transfer import markdown, matching
from byheart.features.transfer.matching import Entry, Twins
from byheart.features.transfer.placing import Address, Placer
from byheart.features.transfer.references import Imported, References
from byheart.formats import lines, reading
from byheart.formats.items import FORMAT_VERSION, Item, Skipped
from byheart.memory import writing
from byheart.memory.call import Call
from byheart.model import ids, secrets
from byheart.model.arguments import Import
from byheart.model.rows import Stored

# Small enough that an agent's save waits only a moment for the lock.
_BATCH_MEMORIES = 4000
_BATCH_CHARACTERS = 2_000_000


def import_file(call: Call, args: Import) -> Imported:
    """Import a file or a folder. Its format is detected unless it is named."""
    path, format, dry_run, progress = args.path, args.format, args.dry_run, call.progress
    report = Imported(dry_run=dry_run)
    importer = Importer(call, Placer(call, args.scope, args.project, dry_run), report)
    formats = []
    for name, items in reading.read(
        path, format and format.lower(), partial(progress, "Importing"), markdown.read
    ):
        formats.append(name)
        importer.add(items)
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

    def add(self, items: Iterable[Item | Skipped]) -> None:
        for item in items:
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
