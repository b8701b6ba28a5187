"""Who did what to an organisation's members, rooms and shared memories.

It holds ids and names, never a memory's text. Private memories leave no entry: even their number is
private.
"""

from msgspec import Struct

from byheart import times
from byheart.access import rights
from byheart.model.caller import Caller
from byheart.store.base import Store, Transaction

# For each member, so that no one can push another's entries out.
_KEPT = 100_000
_PRUNED_EVERY = 997  # a prime, so that members who take turns all come to it


class Event(Struct, omit_defaults=True):
    seq: int
    at: str
    actor: str | None
    """None for whoever runs the server."""
    action: str
    subject: str
    room: str | None = None
    """The name of the room whose id starts the subject."""

    @property
    def about(self) -> str:
        """The subject as a person reads it."""
        return (
            f"{self.room} {self.subject.partition(' ')[2]}".strip() if self.room else self.subject
        )


def operator(org: str) -> Caller:
    """Whoever runs the server, acting on an organisation: an admin with no name."""
    return Caller(org=org, member="", admin=True)


def record(tx: Transaction, caller: Caller, action: str, subject: str) -> None:
    """Written with the change itself, so that neither exists without the other."""
    who = {"org": caller.org, "actor": caller.member or None}
    [(seq,)] = tx.all("add_audit", at=times.now(), action=action, subject=subject, **who)
    if caller.member and seq % _PRUNED_EVERY == 0:
        tx.run("delete_old_audit", kept=_KEPT, **who)


def list_all(
    store: Store, caller: Caller, *, limit: int = 100, before: int | None = None
) -> list[Event]:
    """Newest first. `before` is the `seq` of the last event of the previous page."""
    rights.require_admin(store, caller, "read the audit log")
    with caller.acting(), store.read() as tx:
        rows = tx.all("audit_page", org=caller.org, before=before or 2**62, limit=limit)
    events = [Event(seq, times.iso(at), *rest) for seq, at, *rest in rows]
    of_rooms = [(e, e.subject.partition(" ")[0]) for e in events if e.action.startswith("room.")]
    with rights.server_read(store) as tx:  # a member may have joined another organisation's
        names: dict[str, str] = dict(tx.all("room_names", rooms=[id for _, id in of_rooms]))
    for event, id in of_rooms:
        event.room = names.get(id)
    return events
