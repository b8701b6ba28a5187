"""How much an organisation may store. A memory counts against its author's organisation."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from byheart.access import audit, rights
from byheart.errors import InvalidInput, NotAllowed
from byheart.model.caller import LOCAL_ORG, Caller
from byheart.model.rows import Space, Stored
from byheart.records import Change
from byheart.store.base import Store, Transaction

DEFAULT = 2 * 10**9
_CONTENT = ("text", "title", "tags", "files", "concepts", "metadata")
_LABELS = ("kind", "status", "partition", "foreign_id", "key", "source")
# Labels of the usual length are part of what any row costs, like its dates.
_FREE_LABELS = 100
_ROW = 100
_FREE_VERSIONS = 10
_SHORT_REASON = 200
_CUT = "… (cut, as the quota was full)"
_TAKEN = {
    "links": " Links take room too, until `unlink`.",
    "proposals": " Proposals take room too, until `withdraw_proposal`.",
    "rooms": " Rooms and their invites take room too.",
    "spaces": " Each new project or conversation takes room too.",
}


class QuotaFull(NotAllowed):
    """The organisation has no room for more."""


class Usage(Struct):
    used: int
    quota: int | None


def weight(memory: Stored, history: Iterable[Change] = ()) -> int:
    """The bytes that users wrote. Indexes and vectors are not counted."""
    content = [getattr(memory, name) for name in _CONTENT]
    labels = _beyond_free(getattr(memory, name) for name in _LABELS)
    return len(msgspec.json.encode(content)) + labels + sum(map(_change_weight, history))


def _change_weight(change: Change) -> int:
    labels = _beyond_free((change.action, change.author, change.source))
    return len(msgspec.json.encode((change.was, change.reason))) + labels


def _beyond_free(labels: Iterable[str | None]) -> int:
    return max(sum(len(label.encode()) for label in labels if label) - _FREE_LABELS, 0)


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
    """Every change adds to the history, so every change counts."""
    if space.org == LOCAL_ORG:
        return
    org, size = payer(new, space), weight(new, [change]) - weight(old)
    if not _works_when_full(old, new, change):
        charge(tx, org, size)
    elif _add(tx, org, size) is not None and len(reason := change.reason or "") > _SHORT_REASON:
        cut = replace(change, reason=reason[: _SHORT_REASON - len(_CUT)] + _CUT)
        tx.run("set_change_reason", memory=new.seq, version=change.version, reason=cut.reason)
        _add(tx, org, _change_weight(cut) - _change_weight(change))


def _works_when_full(old: Stored, new: Stored, change: Change) -> bool:
    """Retiring does. Restoring does a few times, so that the two cannot alternate for ever."""
    if "state" not in change.was or change.was.keys() - {"state", "superseded_by"}:
        return False
    retires = old.state == "active" or new.state == "archived"
    return weight(new) <= weight(old) and (retires or new.version <= _FREE_VERSIONS)


def charge(tx: Transaction, org: str, size: int) -> None:
    """Count `size` more bytes, or fewer. Raising undoes the whole transaction."""
    if org != LOCAL_ORG and size and (quota := _add(tx, org, size)) is not None and size > 0:
        raise _full(org, quota)


def require_room(
    tx: Transaction, caller: Caller, kind: Literal["links", "proposals", "rooms", "spaces"]
) -> None:
    """All of that kind, with what was just added, must fit into what the memories leave.

    These are measured and not counted, as they go when others erase or leave.
    """
    if caller.org == LOCAL_ORG:
        return
    for _, quota, used in tx.all("organisation", org=caller.org):
        if quota is not None:
            [(size,)] = tx.all(f"size_of_{kind}", **caller.as_owner, row=_ROW)
            if used + (size or 0) > quota:
                raise _full(caller.org, quota, _TAKEN.get(kind, ""))


def _add(tx: Transaction, org: str, size: int) -> int | None:
    """Returns the quota if the organisation is over it."""
    for used, quota in tx.all("charge_organisation", org=org, bytes=size):
        if used < 0:  # an erase has freed what an earlier release did not count
            tx.all("charge_organisation", org=org, bytes=-used)
        if quota is not None and used > quota:
            return int(quota)
    return None


def _full(org: str, quota: int, hint: str = "") -> QuotaFull:
    return QuotaFull(
        f"Not saved: it would take {org} over its storage quota of {quota:,} bytes.",
        "Reading still works. Make room with `forget` and `erase`, or ask for a larger "
        f"quota.{hint}",
    )


def usage(store: Store, caller: Caller) -> Usage:
    rights.require_admin(store, caller, "see the storage in use")
    with caller.acting(), store.read() as tx:
        rows = tx.all("organisation", org=caller.org)
    return Usage(rows[0][2], rows[0][1]) if rows else Usage(0, None)


def set_limit(store: Store, caller: Caller, quota: int | None) -> None:
    if caller.member:
        raise NotAllowed("Only whoever runs the server sets a quota, with `byheart team quota`.")
    if quota is not None and not 0 <= quota < 2**62:
        raise InvalidInput("That quota is out of range.", "Give a size such as 500MB, or none.")
    with caller.acting(), store.write() as tx:
        tx.run("set_quota", org=caller.org, quota=quota)
        audit.record(tx, caller, "quota.set", "none" if quota is None else str(quota))
