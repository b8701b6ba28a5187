"""What happens when a member leaves."""

from msgspec import Struct

from byheart import times
from byheart.memory import forget, ids, scopes, writing
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.team import audit, credentials, rights, rooms, server

_BATCH = 2000


class Removed(Struct):
    member: str
    rooms: int
    """How many they owned."""
    heir: str | None
    """The admin who owns those now. With none, they are archived."""
    erased: bool


def end_access(tx: Transaction, member: Caller, now: int) -> int:
    """Returns how many rooms the member owned."""
    spaces = [space.id for space in scopes.shared(tx, member)]
    tx.run("remove_member", org=member.org, member=member.member, now=now)
    credentials.revoke_all(tx, member.org, member.member)
    tx.run("delete_member_invites", org=member.org, owner=member.member)
    tx.run("delete_open_proposals", org=member.org, member=member.member, spaces=spaces)
    seats = rights.seats(tx, member)
    for seat in seats:
        rooms.take_seat(tx, seat)
    return sum(seat.role == "owner" for seat in seats)


def erase_private(core: Core, operator: Caller, member: Caller) -> None:
    """No one is shown the memories, nor how many there were."""
    whose = {"org": member.org, "owner": member.member}
    while True:
        with writing.writer(server.writing(core), member) as writer:
            tx = writer.tx
            seqs = [seq for (seq,) in tx.all("private_seqs", limit=_BATCH, **whose)]
            if not seqs:
                for statement in ("blank_private_spaces", "delete_vault", "delete_member_activity"):
                    tx.run(statement, **whose)
                tx.run("delete_old_receipts", since=times.LATEST, **whose)
                tx.run("set_meta", key="scrub", value=ids.new())
                audit.record(tx, operator, "member.erased", member.member)
                break
            targets = list(memories.by_seq(tx, seqs).values())
            forget.apply(writer, targets, erase=True)
    forget.scrub(core)
