"""Making and removing links."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct

from byheart import records
from byheart.access import quota, rights, scopes
from byheart.errors import InvalidInput, NotAllowed
from byheart.memory.call import Call
from byheart.memory.views import Viewer
from byheart.model import secrets
from byheart.model.arguments import ById, Link, Unlink
from byheart.model.caller import Caller
from byheart.model.rows import LinkedPair, Stored, StoredLink
from byheart.store import memories, sync_state
from byheart.store.base import Transaction

_FREE_LINKS = 5


class Linked(Struct):
    pairs: list[LinkedPair]


class Unlinked(Struct):
    removed: int


def link(call: Call, args: Link) -> records.Link:
    secrets.refuse({"type": args.type})
    relation, now = "_".join(args.type.split()), call.now
    with call.core.store.write() as tx:
        source, target = (scopes.require(tx, call.caller, id) for id in (args.source, args.target))
        if source.seq == target.seq:
            raise InvalidInput("A memory cannot link to itself.", "Give two different ids.")
        require_right(tx, call.caller, source, target)
        tx.run(
            "set_link",
            source=source.seq,
            target=target.seq,
            type=relation,
            weight=args.weight,
            created_at=now,
            updated_at=now,
        )
        require_room(tx, call.caller, source)
        note_change(tx, call.caller, source)
    return records.Link(source=source.id, target=target.id, type=relation, weight=args.weight)


def unlink(call: Call, args: Unlink) -> Unlinked:
    relation = args.type and "_".join(args.type.split())
    with call.core.store.write() as tx:
        source, target = (scopes.require(tx, call.caller, id) for id in (args.source, args.target))
        require_right(tx, call.caller, source, target)
        note_change(tx, call.caller, source)
        return Unlinked(tx.run("delete_links", source=source.seq, target=target.seq, type=relation))


def note_change(tx: Transaction, caller: Caller, source: Stored) -> None:
    """A link is synced with its source."""
    if caller.owns_machine:
        sync_state.note_changes(tx, [source.id])


def require_right(tx: Transaction, caller: Caller, *ends: Stored) -> None:
    """A link is made and removed by whoever may change one of its ends."""
    if not caller.in_team:
        return
    for end in ends:
        with suppress(NotAllowed):  # the end is in a room that the caller only reads
            if rights.may_change(tx, caller, end, scopes.space_of(tx, end)):
                return
    raise NotAllowed(
        "You may change neither of these memories, and so not the links between them.",
        "Link one of your own, or ask their author.",
    )


def require_room(tx: Transaction, caller: Caller, source: Stored) -> None:
    """Measuring reads all of an organisation's links, so a memory's first few are let through."""
    if caller.in_team and tx.all("count_links_from", source=source.seq)[0][0] > _FREE_LINKS:
        quota.require_room(tx, caller, "links")


def view(link: StoredLink) -> records.Link:
    return records.Link(
        source=link.source_id, target=link.target_id, type=link.type, weight=link.weight
    )


def around(tx: Transaction, caller: Caller, seqs: Iterable[int]) -> list[StoredLink]:
    """The links of these memories whose ends the caller may both read, strongest first."""
    found = memories.links(tx, seqs)
    ends = (space for link in found for space in (link.source_space, link.target_space))
    spaces = scopes.readable(tx, caller, ends)
    return [link for link in found if link.source_space in spaces and link.target_space in spaces]


def linked(call: Call, args: ById) -> Linked:
    """The links from and to these memories whose ends are both active, strongest first."""
    with call.read() as tx:
        seqs = [memory.seq for memory in scopes.lookup(tx, call.caller, args.ids).values()]
        found = around(tx, call.caller, seqs)
        ends = memories.by_seq(tx, {end for link in found for end in (link.source, link.target)})
        viewer = Viewer.of(tx, call, ends.values())
    alive = {seq: viewer.record(m) for seq, m in ends.items() if m.state == "active"}
    return Linked(
        [
            LinkedPair(
                alive[k.source], alive[k.target], k.type, k.weight, k.created_at, k.updated_at
            )
            for k in found
            if k.source in alive and k.target in alive
        ]
    )
