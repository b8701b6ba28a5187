"""How much an organisation may store. A memory counts against its author's organisation."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from byheart.errors import InvalidInput, NotAllowed
from byheart.memory.caller import LOCAL_ORG, Caller
from byheart.records import Change
from byheart.store.base import Transaction
from byheart.store.rows import Space, Stored
from byheart.team import audit, standing

if TYPE_CHECKING:
    from byheart.memory.core import Core

DEFAULT = 2 * 10**9


class QuotaFull(NotAllowed):
    """The organisation has no room for more."""


class Usage(Struct):
    used: int
    quota: int | None


def weight(memory: Stored, history: Iterable[Change] = ()) -> int:
    """The bytes that users wrote. Indexes and vectors are not counted."""
    content = (memory.text, memory.title, memory.tags, memory.files, memory.concepts)
    earlier = sum(len(msgspec.json.encode((change.was, change.reason))) for change in history)
    return len(msgspec.json.encode((*content, memory.metadata))) + earlier


def payer(memory: Stored, space: Space) -> str:
    return memory.author.partition("/")[0] if space.scope == "room" else space.org


def charge(tx: Transaction, org: str, size: int, *, even_if_full: bool = False) -> None:
    """Count `size` more bytes, or fewer. Raising undoes the whole transaction."""
    if org == LOCAL_ORG or not size:
        return
    for used, quota in tx.all("charge_organisation", org=org, bytes=size):
        if size > 0 and quota is not None and used > quota and not even_if_full:
            raise QuotaFull(
                f"Not saved: it would take {org} over its storage quota of {quota:,} bytes. "
                "Reading still works. Make room with `forget` and `erase`, or ask for a larger "
                "quota."
            )


def usage(core: "Core", caller: Caller) -> Usage:
    standing.require_admin(core.store, caller, "see the storage in use")
    with caller.acting(), core.store.read() as tx:
        rows = tx.all("organisation", org=caller.org)
    return Usage(rows[0][2], rows[0][1]) if rows else Usage(0, None)


def set_limit(core: "Core", caller: Caller, quota: int | None) -> None:
    if caller.member:
        raise NotAllowed("Only whoever runs the server sets a quota, with `byheart team quota`.")
    if quota is not None and not 0 <= quota < 2**62:
        raise InvalidInput("That quota is out of range. Give a size such as 500MB, or none.")
    with caller.acting(), core.store.write() as tx:
        tx.run("set_quota", org=caller.org, quota=quota)
        audit.record(tx, caller, "quota.set", "none" if quota is None else str(quota))
