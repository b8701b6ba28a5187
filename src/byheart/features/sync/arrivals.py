"""What shows only when memories meet: one saved on two machines, and replacements in a circle."""

from collections.abc import Iterator, Sequence

from byheart.access import scopes
from byheart.features.sync import documents
from byheart.features.sync.documents import Document
from byheart.features.sync.replica import Held, Replica
from byheart.memory.writing import Writer
from byheart.model import fields
from byheart.model.rows import Stored
from byheart.store import memories
from byheart.store.sync_state import State


def settle(replica: Replica, state: State, ids: Sequence[str], *, all_read: bool) -> None:
    """While files are missing, what is here may mislead. Those memories wait for a later sync."""
    waiting, pairs = set(), []
    for one in replica.record(ids).values():
        if not (one.memory and one.body and one.travels):
            continue
        born = documents.decode(one.body).born
        for twin in _twins(replica, one, one.memory):
            if born.keys() & twin.born.keys():  # one machine had both, and kept them apart
                continue
            if _knows_past(state, born) and _knows_past(state, twin.born):
                pairs.append(Document(sorted([one.id, twin.ids[0]])))
            else:
                waiting.add(one.id)
        if circle := _circle(replica.writer, one.memory):
            if all_read:
                first = min(circle, key=lambda memory: memory.id)
                replica.writer.change(first, state="active", superseded_by=None, ended_at=None)
            else:
                waiting.add(one.id)
    replica.merge(pairs)
    replica.tx.run("delete_arrivals", ids=list(set(ids) - waiting))


def _twins(replica: Replica, one: Held, memory: Stored) -> Iterator[Document]:
    if memory.state != "active" or not one.space or one.space.holds_original:
        return
    tx, caller = replica.tx, replica.writer.caller
    spaces = [s.id for s in scopes.find_space(tx, caller, one.space.scope, one.space.project, "")]
    same = [
        other.id
        for other in memories.select(
            tx, "memories_by_digest", digests=[memory.digest], spaces=spaces
        )
        if other.id != memory.id
        and (other.state, other.foreign_id) == ("active", memory.foreign_id)
        and fields.identity(other) == fields.identity(memory)
    ]
    if same:
        yield from (documents.decode(h.body) for h in replica.held(same).values() if h.body)


def _knows_past(state: State, born: dict[str, int]) -> bool:
    """Whether all is here that its machine did before saving it, such as erasing its twin."""
    return any(
        machine == state.machine or machine in state.dropped or state.seen.get(machine, 0) >= serial
        for machine, serial in born.items()
    )


def _circle(writer: Writer, start: Stored) -> list[Stored]:
    """Two machines may each have kept the memory that the other retired."""
    chain, id = dict[str, Stored](), start.superseded_by and start.id
    while id and (memory := scopes.lookup(writer.tx, writer.caller, [id]).get(id)):
        if memory.id in chain:
            circle = list(chain.values())[list(chain).index(memory.id) :]
            return circle if all(member.state == "superseded" for member in circle) else []
        chain[memory.id], id = memory, memory.superseded_by
    return []
