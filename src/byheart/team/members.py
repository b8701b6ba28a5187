"""Organisations and their members.

Functions that take no caller are for whoever runs the server, and check no rights. Their `by`
is the admin whom the audit log names instead.
"""

import re

from msgspec import Struct

from byheart import times
from byheart.access import audit, quota, rights, scopes
from byheart.errors import InvalidInput, NotFound
from byheart.memory import forget, writing
from byheart.memory.call import Call
from byheart.memory.core import Core
from byheart.model import ids
from byheart.model.caller import LOCAL_ORG, Caller
from byheart.store import memories
from byheart.store.base import Row, Transaction
from byheart.team import rooms

_NAME = re.compile(r"[a-z0-9][a-z0-9._@+-]{0,63}")
_FORM = (
    "has up to 64 lower-case letters, digits and the signs . _ @ + -, and starts with a letter "
    "or a digit."
)

_BATCH = 2000


class Member(Struct):
    org: str
    member: str
    admin: bool
    read_only: bool
    added_at: str
    removed_at: str | None


class Removed(Struct):
    member: str
    rooms: int
    """How many they owned."""
    heir: str | None
    """The admin who owns those now. With none, they are archived."""
    erased: bool


def split(name: str) -> tuple[str, str]:
    """The two parts of `ORG/MEMBER`."""
    org, _, member = name.strip().lower().partition("/")
    _check_names(org, member)
    return org, member


def name_in(org: str, given: str) -> str:
    """A member's name, given with or without their organisation's."""
    member = given.strip().lower().removeprefix(f"{org}/")
    if not _NAME.fullmatch(member):
        raise InvalidInput(f"That cannot name a member of {org}.", f"A name {_FORM}")
    return member


def _check_names(org: str, member: str) -> None:
    if not _NAME.fullmatch(org) or not _NAME.fullmatch(member):
        raise InvalidInput("Name a member as ORG/MEMBER.", f"Each part {_FORM}")
    if org == LOCAL_ORG:
        raise InvalidInput(
            f"{org!r} names this machine's own memory.", "Choose another organisation."
        )


def _member(row: Row) -> Member:
    org, member, admin, read_only, added_at, removed_at = row
    removed = None if removed_at is None else times.iso(removed_at)
    return Member(org, member, bool(admin), bool(read_only), times.iso(added_at), removed)


def find(tx: Transaction, org: str, member: str) -> Member | None:
    return next(map(_member, tx.all("find_member", org=org, member=member)), None)


def add(
    core: Core,
    org: str,
    member: str,
    *,
    admin: bool = False,
    read_only: bool = False,
    returning: bool = False,
    by: Caller | None = None,
) -> None:
    """Add a member, and the organisation if it is new. A present member never loses a right."""
    _check_names(org, member)
    with rights.server_write(core.store) as tx:
        known = find(tx, org, member)
        if known and not known.removed_at:
            admin, read_only = admin or known.admin, read_only and known.read_only
            if (admin, read_only) == (known.admin, known.read_only):
                return
        elif known and not returning and _left_private_data(tx, org, member):
            raise InvalidInput(
                f"{org}/{member} was removed, and their private memories are still here.",
                "For the same person, add --returning. For another, first run `byheart team "
                f"remove {org}/{member} --erase-private`.",
            )
        tx.run("add_organisation", org=org, quota=quota.DEFAULT)
        role = {"admin": int(admin), "read_only": int(read_only)}
        tx.run("set_member", org=org, member=member, now=times.now(), **role)
        audit.record(
            tx, by or audit.operator(org), "admin.added" if admin else "member.added", member
        )
        _pass_on_rooms(tx, org)


def _left_private_data(tx: Transaction, org: str, member: str) -> bool:
    whose = {"org": org, "owner": member}
    return bool(tx.all("private_seqs", limit=1, **whose) or tx.all("vault_entries", **whose))


def newcomers(tx: Transaction, org: str) -> list[str]:
    """The members who have never used their account, so that a password would open nothing."""
    names = (name for (name,) in tx.all("members_without_access", org=org))
    return [name for name in names if not _left_private_data(tx, org, name)]


def set_admin(core: Core, org: str, member: str, admin: bool, by: Caller | None = None) -> None:
    require(core, org, member)
    with rights.server_write(core.store) as tx:
        tx.run("set_admin", org=org, member=member, admin=int(admin))
        audit.record(
            tx, by or audit.operator(org), "admin.added" if admin else "admin.removed", member
        )
        _pass_on_rooms(tx, org)


def _first_admin(tx: Transaction, org: str) -> Caller | None:
    present = map(_member, tx.all("members_of", org=org))
    admins = sorted((m for m in present if m.admin), key=lambda m: m.read_only)
    return Caller(org=org, member=admins[0].member) if admins else None


def _pass_on_rooms(tx: Transaction, org: str) -> Caller | None:
    """Rooms whose owner has left go to an admin, as soon as there is one."""
    from byheart.team import rooms

    heir = _first_admin(tx, org)
    for (room,) in tx.all("ownerless_rooms", org=org):
        if heir:
            rooms.add_member(tx, heir, room, "owner")
        else:
            rooms.set_archived(tx, room, True)
    return heir


def remove(
    core: Core, org: str, member: str, *, erase_private: bool = False, by: Caller | None = None
) -> Removed:
    """End their access at once. What they shared stays, under their name."""
    _check_names(org, member)
    leaver = Caller(org=org, member=member)
    with rights.server_write(core.store) as tx:
        if not (known := find(tx, org, member)):
            raise NotFound(f"{org}/{member} is not a member.", "`byheart team list` shows who is.")
        owned = _end_access(tx, leaver, times.now())
        heir = _pass_on_rooms(tx, org)
        if not known.removed_at:
            audit.record(tx, by or audit.operator(org), "member.removed", member)
    if erase_private:
        _erase_private(core, audit.operator(org), leaver)
    return Removed(leaver.full_name, owned, heir.full_name if heir else None, erase_private)


def caller_for(core: Core, org: str, member: str) -> Caller | None:
    """The member with the rights that they have now. None once they are removed."""
    if not _NAME.fullmatch(org) or not _NAME.fullmatch(member):
        return None
    with rights.server_read(core.store) as tx:
        found = find(tx, org, member)
    if not found or found.removed_at:
        return None
    return Caller(org=org, member=member, admin=found.admin, read_only=found.read_only)


def require(core: Core, org: str, member: str) -> Caller:
    if caller := caller_for(core, org, member):
        return caller
    raise NotFound(f"{org}/{member} is not a member.", "`byheart team list` shows who is.")


def operator(core: Core, org: str) -> Caller:
    org = org.strip().lower()
    if not _NAME.fullmatch(org) or not list_all(core, org, removed=True):
        raise NotFound(f"There is no organisation {org!r}.", "`byheart team list` shows them.")
    return audit.operator(org)


def list_all(core: Core, org: str | None = None, *, removed: bool = False) -> list[Member]:
    """The members of one organisation, or of all, in the order that they came."""
    with rights.server_read(core.store) as tx:
        rows = tx.all("members_of", org=org) if org else tx.all("all_members")
    return [member for member in map(_member, rows) if removed or not member.removed_at]


def memory_is_on(core: Core, org: str) -> bool:
    with rights.server_read(core.store) as tx:
        return all(memory_on for memory_on, _, _ in tx.all("organisation", org=org))


def turn_memory(core: Core, caller: Caller, on: bool) -> None:
    """Off, every operation is refused to the caller's organisation. Its data stays."""
    rights.require_admin(core.store, caller, "turn memory off or on")
    rights.require_writer(caller, "Turning memory off or on")
    with caller.acting(), core.store.write() as tx:
        tx.run("set_memory_on", org=caller.org, memory_on=int(on))
        audit.record(tx, caller, "memory.on" if on else "memory.off", caller.org)


def _end_access(tx: Transaction, member: Caller, now: int) -> int:
    """Returns how many rooms the member owned."""
    spaces = [space.id for space in scopes.shared(tx, member)]
    tx.run("remove_member", org=member.org, member=member.member, now=now)
    for statement in ("revoke_credentials_of_member", "delete_password", "delete_member_invites"):
        tx.run(statement, **member.as_owner)
    tx.run("delete_open_proposals", org=member.org, member=member.member, spaces=spaces)
    memberships = rights.memberships(tx, member)
    for membership in memberships:
        rooms.remove_member(tx, membership)
    return sum(m.role == "owner" for m in memberships)


def _erase_private(core: Core, operator: Caller, member: Caller) -> None:
    """No one is shown the memories, nor how many there were."""
    whose = member.as_owner
    while True:
        with writing.writer(Call(core, member), None, rights.server_write(core.store)) as writer:
            tx = writer.tx
            seqs = [seq for (seq,) in tx.all("private_seqs", limit=_BATCH, **whose)]
            if not seqs:
                for statement in ("blank_private_spaces", "delete_vault", "delete_member_activity"):
                    tx.run(statement, **whose)
                tx.run("delete_old_idempotent_replies", since=times.LATEST, **whose)
                tx.run("set_meta", key="scrub", value=ids.new())
                audit.record(tx, operator, "member.erased", member.member)
                break
            targets = list(memories.by_seq(tx, seqs).values())
            forget.apply(writer, targets, erase=True)
    forget.scrub(core)
