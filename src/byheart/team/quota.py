"""How much an organisation may store. A memory counts against its author's organisation."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from byheart.errors import InvalidInput, NotAllowed
from byheart.memory.caller import LOCAL_ORG, Caller
from byheart.records import Change
from byheart.store.base import Transaction
from byheart.store.rows import Space, Stored
from byheart.team import audit, rights, standing

if TYPE_CHECKING:
    from byheart.memory.core import Core

DEFAULT = 2 * 10**9
_CONTENT = ("text", "title", "tags", "files", "concepts", "metadata")


class QuotaFull(NotAllowed):
    """The organisation has no room for more."""


class Usage(Struct):
    used: int
    quota: int | None


def weight(memory: Stored, history: Iterable[Change] = ()) -> int:
    """The bytes that users wrote. Indexes and vectors are not counted."""
    content = [getattr(memory, name) for name in _CONTENT]
    earlier = sum(len(msgspec.json.encode((change.was, change.reason))) for change in history)
    return len(msgspec.json.encode(content)) + earlier


def payer(memory: Stored, space: Space) -> str:
    return rights.author_of(memory, space)[0] if space.shared else space.org


def count(
    tx: Transaction, entries: Iterable[tuple[Stored, Space, Iterable[Change]]], sign: int = 1
) -> None:
    """Count memories in, each with its history, or with a `sign` of -1 out."""
    sizes: Counter[str] = Counter()
    for memory, space, history in entries:
        if space.org != LOCAL_ORG:
            sizes[payer(memory, space)] += weight(memory, history)
    for org, size in sorted(sizes.items()):
        charge(tx, org, sign * size)


def count_change(tx: Transaction, old: Stored, new: Stored, space: Space, change: Change) -> None:
    """Archiving and restoring add a line of history, and must work even when the store is full."""
    if space.org != LOCAL_ORG:
        size = weight(new, [change]) - weight(old)
        charge(tx, payer(new, space), size, even_if_full=change.was.keys().isdisjoint(_CONTENT))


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
