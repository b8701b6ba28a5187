"""What an import did, or would do."""

from msgspec import Struct

from byheart import times
from byheart.access import quota, rights, scopes
from byheart.errors import InvalidInput, NotAllowed
from byheart.formats.items import Skipped
from byheart.formats.lines import LinkLine
from byheart.memory import links, writing
from byheart.memory.call import Call
from byheart.model import secrets
from byheart.model.rows import Stored
from byheart.store.base import Transaction

_BATCH = 2000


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
        for start in range(0, max(len(self.retired), len(self.links)), _BATCH):
            with writing.writer(self._call, None, store.read() if dry_run else None) as writer:
                for retired in () if dry_run else self.retired[start : start + _BATCH]:
                    self._follow_replacement(writer, *retired)
                before = self._report.links
                for place, link in self.links[start : start + _BATCH]:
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
