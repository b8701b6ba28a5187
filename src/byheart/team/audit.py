"""Who did what to an organisation's members, rooms and shared memories.

It holds ids and members' names, never text. Private memories leave no entry: even their number is
private.
"""

from typing import TYPE_CHECKING

from msgspec import Struct

from byheart import times
from byheart.memory.caller import Caller
from byheart.store.base import Transaction
from byheart.team import standing

if TYPE_CHECKING:
    from byheart.memory.core import Core


class Event(Struct):
    seq: int
    at: str
    actor: str | None
    """None for whoever runs the server."""
    action: str
    subject: str


def record(tx: Transaction, caller: Caller, action: str, subject: str) -> None:
    """Written with the change itself, so that neither exists without the other."""
    actor = caller.member or None
    tx.run("add_audit", org=caller.org, at=times.now(), actor=actor, action=action, subject=subject)


def list_all(
    core: "Core", caller: Caller, *, limit: int = 100, before: int | None = None
) -> list[Event]:
    """Newest first. `before` is the `seq` of the last event of the previous page."""
    standing.require_admin(core.store, caller, "read the audit log")
    with caller.acting(), core.store.read() as tx:
        rows = tx.all("audit_page", org=caller.org, before=before or 2**62, limit=limit)
    return [Event(seq, times.iso(at), *rest) for seq, at, *rest in rows]
