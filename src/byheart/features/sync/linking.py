"""Links between memories that travel. Each is in the document of its source."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from byheart.features.sync import merging, recording
from byheart.features.sync.documents import Document, Register
from byheart.model.caller import Caller
from byheart.model.rows import Stored, StoredLink
from byheart.store import memories, sync_state
from byheart.store.base import Transaction


class Links:
    """The links of some memories, as the store has them now."""

    def __init__(self, tx: Transaction, caller: Caller, rows: Sequence[Stored]) -> None:
        self._tx, self._caller = tx, caller
        found = memories.links(tx, (row.seq for row in rows))
        ends = {space for link in found for space in (link.source_space, link.target_space)}
        travels = _travelling(tx, caller, ends)
        self._from: dict[int, list[StoredLink]] = defaultdict(list)
        self.sources: dict[int, list[str]] = defaultdict(list)
        """For each memory, the ids of those that link to it."""
        for link in found:
            if link.source_space in travels and link.target_space in travels:
                self._from[link.source].append(link)
                self.sources[link.target].append(link.source_id)
        self._waiting = set(tx.all("waiting_links_from", ids=[row.id for row in rows]))

    def record(self, document: Document, memory: Stored) -> None:
        """A link that the store lacks was removed, unless its target has not been here."""
        now = {_key(link): _value(link) for link in self._from[memory.seq]}
        if not now and not document.links:
            return
        before, targets = self._of(document)
        late = [target for source, target in self._waiting if source == memory.id]
        missing = {*late, *sync_state.kept_ids(self._tx, late).values()}
        for key in before.keys() - now.keys():
            target = key.partition(" ")[0]
            if target not in targets or target in missing or target == memory.id:
                del before[key]
        document.links = recording.registers(document.links, before, now)

    def write(self, document: Document, memory: Stored) -> bool:
        """Give the memory the document's links. Returns whether that changed any."""
        if not document.links:
            return False
        tx, changed = self._tx, False
        present = {_key(link): _value(link) for link in self._from[memory.seq]}
        wanted, targets = self._of(document)
        tx.run("delete_waiting_links", ids=document.ids)
        for key, (_, value) in wanted.items():
            target, _, type = key.partition(" ")
            if value == present.get(key) or target == memory.id:
                continue
            if target not in targets:
                if not sync_state.erased_among(tx, [target]):
                    tx.run("add_waiting_link", source=memory.id, target=target)
                continue
            ends, changed = {"source": memory.seq, "target": targets[target], "type": type}, True
            tx.run("delete_links", **ends)
            if value:
                weight, created_at, updated_at = value
                dates = {"created_at": created_at, "updated_at": updated_at}
                tx.run("set_link", weight=weight, **dates, **ends)
        return changed

    def _of(self, document: Document) -> tuple[dict[str, Register], Mapping[str, int]]:
        """Its links by their targets' present ids, and the `seq` of those that are here."""
        tx, found = self._tx, dict[str, Register]()
        named = {key.partition(" ")[0] for key in document.links}
        kept = sync_state.kept_ids(tx, named)
        for key, register in document.links.items():
            target, _, type = key.partition(" ")
            key = f"{kept.get(target, target)} {type}"
            found[key] = merging.later(found.get(key, register), register)
        ids = [kept.get(id, id) for id in named]
        rows = memories.select(tx, "own_memories_by_id", ids=ids, **self._caller.as_owner)
        travels = _travelling(tx, self._caller, (row.space for row in rows))
        return found, {row.id: row.seq for row in rows if row.space in travels}


def hand_over(tx: Transaction, old: Stored, heir: Stored) -> None:
    """Before `old` is merged into `heir`. Its links to what does not travel would go with it."""
    for link in memories.links(tx, [old.seq]):
        source, target = (heir.seq if end == old.seq else end for end in (link.source, link.target))
        if source != target:
            dates = {"created_at": link.created_at, "updated_at": link.updated_at}
            ends = {"source": source, "target": target, "type": link.type}
            tx.run("set_link", weight=link.weight, **dates, **ends)
        if link.target == old.seq:  # its document may have more to say on the link to the heir
            tx.run("add_waiting_link", source=link.source_id, target=old.id)


def _travelling(tx: Transaction, caller: Caller, ids: Iterable[int]) -> set[int]:
    spaces = memories.spaces(tx, ids)
    return {s.id for s in spaces if s.owner == caller.member and s.scope in sync_state.SCOPES}


def _key(link: StoredLink) -> str:
    return f"{link.target_id} {link.type}"


def _value(link: StoredLink) -> list[Any]:
    return [link.weight, link.created_at, link.updated_at]
