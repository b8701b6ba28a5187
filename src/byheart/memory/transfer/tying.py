"""Replacements and links. Their ends may come anywhere in a source, so they are tied last."""

from msgspec.structs import replace

from byheart import times
from byheart.errors import InvalidInput, NotAllowed
from byheart.memory import scopes, writing
from byheart.memory.caller import Caller
from byheart.memory.graph import links
from byheart.memory.repo_scope import publishing
from byheart.memory.transfer.lines import LinkLine
from byheart.memory.transfer.report import Imported
from byheart.store import memories
from byheart.store.base import Store, Transaction
from byheart.store.rows import Stored
from byheart.team import quota, rights

_BATCH = 2000


class Ties:
    def __init__(self, caller: Caller, now: int, report: Imported) -> None:
        self._caller, self._now, self._report = caller, now, report
        self.ids: dict[str, str] = {}
        """The store's id for each id in the source."""
        self.retired: list[tuple[str, str, str]] = []
        """The place and the id of each replaced memory, and its successor's id in the source."""
        self.links: list[tuple[str, LinkLine]] = []
        self._linked: set[tuple[str, str, str]] = set()

    def tie(self, store: Store) -> None:
        dry_run = self._report.dry_run
        for start in range(0, max(len(self.retired), len(self.links)), _BATCH):
            with writing.writer(store.read() if dry_run else store.write(), self._caller) as writer:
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
        old, memory = memory, replace(memory, superseded_by=successor.id)
        memory.ended_at = successor.at if memory.ended_at is None else memory.ended_at
        space = scopes.space_of(tx, memory)
        if space.shared and not rights.same_readers(space, scopes.space_of(tx, successor)):
            return
        if space.scope == "repo":
            publishing.change(tx, writer.files, old, memory)
        memories.update(tx, memory)
        if writing.current(tx, self._caller, successor).superseded_by == successor.id:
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
