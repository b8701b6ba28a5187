"""Keeps this store's memories and their documents equal, in one transaction."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

from msgspec import Struct

from byheart.access import scopes
from byheart.features.sync import documents, linking, merging, pairing, recording, values
from byheart.features.sync.documents import Document, Project
from byheart.memory import writing
from byheart.model import fields
from byheart.model.rows import Space, Stored
from byheart.records import Change
from byheart.store import memories, sync_state
from byheart.store.sync_state import State


class Held(Struct, gc=False):
    """What the store has under one id."""

    id: str
    memory: Stored | None = None
    space: Space | None = None
    listed: bool = False
    """Whether it has a row among the documents."""
    left_at: int | None = None
    """While it is in a scope that does not travel: its version before it moved there."""
    body: bytes | None = None

    @property
    def travels(self) -> bool:
        return self.space is not None and self.space.scope in sync_state.SCOPES


class Tally(Struct):
    """The ids of the memories that changed on this machine, and through others."""

    sent: set[str] = set()
    received: set[str] = set()


class Replica:
    def __init__(self, writer: writing.Writer, state: State, tally: Tally) -> None:
        self.writer, self.tx, self._state, self._tally = writer, writer.tx, state, tally
        self._caller = writer.caller
        self._projects = pairing.Directory(self.tx, self._caller)
        self._spaces: dict[values.Place, list[Space]] = {}

    def meet(self, projects: Iterable[Project], *, latest: bool) -> None:
        pairing.meet(self.tx, self._caller, projects, latest=latest)
        self._projects = pairing.Directory(self.tx, self._caller)

    def held(self, ids: Iterable[str]) -> dict[str, Held]:
        tx, found = self.tx, {id: Held(id) for id in ids}
        for id, left_at, body in tx.all("documents_by_id", ids=list(found)):
            found[id] = Held(id, listed=True, left_at=left_at, body=body and bytes(body))
        rows = memories.select(tx, "own_memories_by_id", ids=list(found), **self._caller.as_owner)
        spaces = {space.id: space for space in memories.spaces(tx, (row.space for row in rows))}
        for row in rows:
            found[row.id].memory, found[row.id].space = row, spaces[row.space]
        return found

    def record(self, ids: Iterable[str]) -> dict[str, Held]:
        """Bring their documents up to date with what was done here. Returns what it then holds."""
        tx, held = self.tx, self.held(ids)
        changed_here = {id for (id,) in tx.all("take_from_outbox", ids=list(held))}
        erased = sync_state.erased_among(tx, held)
        rows = [one.memory for one in held.values() if one.memory]
        history = memories.history(tx, (row.seq for row in rows))
        links = linking.Links(tx, self._caller, rows)
        returned = []
        for one in held.values():
            before = one.body, one.left_at
            if one.id in erased:
                document, conflicted = Document([one.id], erased=True), False
            elif one.memory and one.space and one.travels:
                document = self._recorded(one, one.memory, one.space, history[one.memory.seq])
                links.record(document, one.memory)
                if not one.body or one.left_at is not None:  # links to it could not travel before
                    sync_state.note_changes(tx, set(links.sources[one.memory.seq]) - held.keys())
                if one.left_at is not None:  # the others may have changed it meanwhile
                    returned.append((one, document))
                conflicted, one.left_at = bool(one.body and merging.read(document).rivals), None
            elif one.memory and one.body and one.left_at is None:
                document, conflicted = documents.decode(one.body), False
                one.left_at = recording.departure(document, one.memory)
            else:
                continue
            body = documents.encode(document)
            if (body, one.left_at) != before:
                self._keep(one, body, conflicted)
                if one.id in changed_here:
                    self._tally.sent.add(one.id)
                    self._state.changed = self._state.serial + 1
        self._write(returned)
        return held

    def _recorded(
        self, one: Held, memory: Stored, space: Space, history: Sequence[Change]
    ) -> Document:
        state = self._state
        if one.body:
            document = documents.decode(one.body)
        else:
            document = Document([one.id], born={state.machine: state.serial + 1})
        outcome = merging.read(document)
        since = outcome.version if one.left_at is None else one.left_at
        recording.edits(document, outcome, memory, [c for c in history if c.version > since])
        recording.ratings(document, memory, state.machine if one.body else one.id)
        now = values.of_memory(memory, space, self._projects)
        before = values.of_document(document, self._projects)
        document.values = recording.registers(document.values, before, now)
        return document

    def merge(self, arrived: Sequence[Document]) -> None:
        """What was done here is recorded first, so that the result can replace the memory."""
        ids = [id for document in arrived for id in document.ids]
        held = self.record([*ids, *sync_state.kept_ids(self.tx, ids).values()])
        ours = [documents.decode(one.body) for one in held.values() if one.body]
        held |= self.held({id for document in ours for id in document.ids} - held.keys())
        live, erased, absorbed = [], list[str](), list[Stored]()
        for document in _joined([*arrived, *ours]):
            if document.erased:
                erased += document.ids
            elif documents.encode(document) != held[document.ids[0]].body:
                live.append((held[document.ids[0]], document))
                absorbed += self._absorb([held[id] for id in document.ids])
        if absorbed:
            self.writer.discard(absorbed)
        self._write(live)
        self._erase(erased)

    def link_up(self, ids: Iterable[str]) -> None:
        """Make the links from these memories whose targets have come since."""
        held = (one for one in self.record(ids).values() if one.travels)
        self._link([(h.memory, documents.decode(h.body)) for h in held if h.memory and h.body])

    def _absorb(self, parts: Sequence[Held]) -> Iterator[Stored]:
        """One row stays for a memory with several ids, under the first. Yields the others."""
        kept, *others = parts
        for other in others:
            self.tx.run("set_merged_id", id=other.id, kept=kept.id)
            self._tally.received.discard(other.id)
            if other.body:
                self._keep(other, None, False)
            if not (other.memory and other.travels):
                continue
            if kept.memory:
                linking.hand_over(self.tx, other.memory, kept.memory)
                yield other.memory
            else:
                kept.memory, kept.space = other.memory, other.space
            self._tally.received.add(kept.id)

    def _write(self, changed: Sequence[tuple[Held, Document]]) -> None:
        history = memories.history(self.tx, (one.memory.seq for one, _ in changed if one.memory))
        copies, linked = [], []
        for one, document in changed:
            outcome, old = merging.read(document), one.memory
            self._keep(one, documents.encode(document), bool(outcome.rivals))
            if old and not one.travels:
                continue
            new, one.space = self._memory(document, outcome, old)
            one.memory = new
            linked.append((new, document))
            if not old or (new, outcome.history) != (old, history[old.seq]):
                copies.append((old, new, outcome.history))
                self._tally.received.add(new.id)
        self.writer.mirror(copies)
        self._link(linked)
        # What these may repeat, or retire in a circle, is looked for once all files are read.
        placed = (new for old, new, _ in copies if _is_placed_anew(old, new))
        self.tx.run_many("add_arrival", ({"id": memory.id} for memory in placed))

    def _link(self, found: Sequence[tuple[Stored, Document]]) -> None:
        found = [(memory, document) for memory, document in found if document.links]
        links = linking.Links(self.tx, self._caller, [memory for memory, _ in found])
        self._tally.received.update(m.id for m, document in found if links.write(document, m))

    def _memory(
        self, document: Document, outcome: merging.Outcome, old: Stored | None
    ) -> tuple[Stored, Space]:
        others, place = values.as_fields(document, self._projects)
        if place not in self._spaces:
            self._spaces[place] = scopes.open_space(self.tx, self._caller, *place)
        spaces = self._spaces[place]
        space = next((space for space in spaces if old and space.id == old.space), spaces[0])
        helpful, unhelpful = merging.ratings(document)
        memory = Stored(
            seq=old.seq if old else 0,
            id=document.ids[0],
            space=space.id,
            version=outcome.version,
            helpful=helpful,
            unhelpful=unhelpful,
            **others,
            **outcome.values,
        )
        memory.digest = fields.digest(memory)
        return memory, space

    def _erase(self, ids: Collection[str]) -> None:
        if not (new := set(ids) - sync_state.erased_among(self.tx, ids)):
            return
        rows = [one.memory for one in self.held(new).values() if one.memory]
        self.writer.erase(rows)
        self._tally.received.update(row.id for row in rows)
        erased = sync_state.note_erased(self.tx, new)
        self.tx.all("take_from_outbox", ids=erased)  # they are no changes of this machine's
        self.record(erased)

    def _keep(self, one: Held, body: bytes | None, conflicted: bool) -> None:
        row: dict[str, Any] = {"id": one.id, "left_at": one.left_at, "body": body}
        statement = "update_document" if one.listed else "add_document"
        self.tx.run(statement, serial=self._state.serial + 1, conflicted=int(conflicted), **row)
        one.listed, one.body = True, body


def _joined(found: Iterable[Document]) -> list[Document]:
    """Those that share an id are one memory."""
    by_id: dict[str, Document] = {}
    for document in found:
        document = reduce(merging.join, (by_id[i] for i in document.ids if i in by_id), document)
        by_id |= dict.fromkeys(document.ids, document)
    return [document for id, document in by_id.items() if id == document.ids[0]]


def _is_placed_anew(old: Stored | None, new: Stored) -> bool:
    return not old or (old.space, old.superseded_by) != (new.space, new.superseded_by)
