"""What shows only when memories meet: one saved on two machines, and replacements in a circle."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from byheart.access import scopes
from byheart.features.sync import documents
from byheart.features.sync.documents import Document
from byheart.features.sync.replica import Held, Replica
from byheart.memory.writing import Writer
from byheart.model import fields
from byheart.model.rows import Stored
from byheart.store.sync_state import State


def settle(replica: Replica, state: State, ids: Sequence[str], *, all_read: bool) -> None:
    """While files are missing, what is here may mislead. Those memories wait for a later sync."""
    arrived = [one for one in replica.record(ids).values() if one.body and one.travels]
    waiting, pairs = set[str](), []
    for first, second in _twins(replica, arrived):
        both = sorted([first.ids[0], second.ids[0]])
        if _knows_past(state, first.born) and _knows_past(state, second.born):
            pairs.append(Document(both))
        else:
            waiting.update(both)
    for one in arrived:
        if one.memory and (circle := _circle(replica.writer, one.memory)):
            if all_read:
                kept = min(circle, key=lambda memory: memory.id)
                replica.writer.change(kept, state="active", superseded_by=None, ended_at=None)
            else:
                waiting.add(one.id)
    replica.merge(pairs)
    replica.tx.run("delete_arrivals", ids=list(set(ids) - waiting))


def _twins(replica: Replica, arrived: Sequence[Held]) -> Iterator[tuple[Document, Document]]:
    """Repeats that one machine had side by side were meant, and stay apart."""
    tx, ids = replica.tx, {one.id for one in arrived}
    digests = list({one.memory.digest for one in arrived if one.memory})
    alike = [id for (id,) in tx.all("active_ids_by_digest", digests=digests)]
    groups = defaultdict(list)
    for one in replica.held(alike).values():
        memory, space = one.memory, one.space
        if memory and space and one.body and one.travels and not space.holds_original:
            said = space.scope, space.project, memory.foreign_id, fields.identity(memory)
            groups[said].append(documents.decode(one.body))
    for group in groups.values():
        first_of = {frozenset(document.born): document for document in reversed(group)}
        for document in (document for document in group if document.ids[0] in ids):
            apart = (other for born, other in first_of.items() if born.isdisjoint(document.born))
            yield from ((document, other) for other in apart)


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
