"""What a signed-in person sees of their organisation, and may do there, by role."""

from msgspec import Struct

from byheart import times
from byheart.access import audit, rights
from byheart.errors import InvalidInput, NotAllowed, NotFound
from byheart.memory.core import Core
from byheart.model.caller import Caller
from byheart.team import keys, members, passwords

_MOST_KEYS = 100


class OpenInvite(Struct):
    room: str
    role: str
    uses_left: int
    expires_at: str


def roster(core: Core, caller: Caller) -> list[members.Member]:
    _require_person(core, caller)
    return members.list_all(core, caller.org)


def credentials(core: Core, caller: Caller, member: str) -> list[keys.Key]:
    """Keys and connected apps, without their secrets. An admin sees those of any member."""
    _require_self_or_admin(core, caller, member)
    return keys.list_all(core, caller.org, member)


def create_key(core: Core, caller: Caller, *, read_only: bool, name: str) -> str:
    """Never for another member: a key reads its holder's private memories."""
    if len(credentials(core, caller, caller.member)) >= _MOST_KEYS:
        raise NotAllowed(f"You have {_MOST_KEYS} keys, which is the limit.", "Revoke one first.")
    read_only = read_only or caller.read_only
    return keys.create(core, caller.org, caller.member, read_only=read_only, name=name, by=caller)


def revoke(core: Core, caller: Caller, member: str, id: str) -> None:
    _require_self_or_admin(core, caller, member)
    keys.revoke(core, caller.org, member, id, by=caller)


def invite(core: Core, caller: Caller, member: str, *, admin: bool, read_only: bool) -> str:
    """Add a member. Returns the secret of the link that sets their password.

    Only under a name that was never used: the link would open that member's private memories.
    """
    _require_admin(core, caller, "add a member")
    with rights.server_read(core.store) as tx:
        if member in members.newcomers(tx, caller.org):
            raise InvalidInput(f"{member} was added already.", "Use New link, beside their name.")
        if members.find(tx, caller.org, member):
            raise InvalidInput(
                f"The name {member} is taken, or was.",
                "Choose another, or ask the server's operator.",
            )
    members.add(core, caller.org, member, admin=admin, read_only=read_only, by=caller)
    with rights.server_write(core.store) as tx:
        return passwords.issue_link(tx, caller.org, member)


def newcomers(core: Core, caller: Caller) -> list[str]:
    """The members for whom an admin can make another link."""
    _require_person(core, caller)
    with rights.server_read(core.store) as tx:
        return members.newcomers(tx, caller.org)


def renew_link(core: Core, caller: Caller, member: str) -> str:
    _require_admin(core, caller, "make a link")
    with rights.server_write(core.store) as tx:
        if member not in members.newcomers(tx, caller.org):
            raise NotAllowed(
                "An admin makes a link only for a member who has not used their account yet.",
                "Ask the server's operator, who can reset any password.",
            )
        audit.record(tx, caller, "password.link_made", member)
        return passwords.issue_link(tx, caller.org, member)


def set_admin(core: Core, caller: Caller, member: str, admin: bool) -> None:
    _require_other(core, caller, member, "change a role")
    members.set_admin(core, caller.org, member, admin, by=caller)


def remove(core: Core, caller: Caller, member: str) -> None:
    _require_other(core, caller, member, "remove a member")
    members.remove(core, caller.org, member, by=caller)


def invites(core: Core, caller: Caller) -> list[OpenInvite]:
    """Those that the caller made, and that still work."""
    _require_person(core, caller)
    with rights.server_read(core.store) as tx:
        rows = tx.all("open_invites", **caller.as_owner, now=times.now())
    return [OpenInvite(room, role, uses, times.iso(until)) for room, role, uses, until in rows]


def end_invites(core: Core, caller: Caller, room: str) -> None:
    _require_person(core, caller)
    with rights.server_write(core.store) as tx:
        membership = rights.membership(tx, caller, room)
        if membership.role != "owner":
            raise NotAllowed(
                f"Only the owner of {membership.name!r} can end its invites.", "Ask them."
            )
        tx.run("delete_room_invites", room=membership.room, until=times.LATEST)
        audit.record(tx, caller, "room.invites_ended", membership.room)


def _require_person(core: Core, caller: Caller) -> None:
    rights.require_member(core.store, caller, even_if_off=True)
    if not caller.person:
        raise NotAllowed("Only a person can do this.", "Sign in to the team server in a browser.")


def _require_admin(core: Core, caller: Caller, what: str) -> None:
    _require_person(core, caller)
    rights.require_admin(core.store, caller, what)
    rights.require_writer(caller, "Changing members")


def _require_other(core: Core, caller: Caller, member: str, what: str) -> None:
    """So that an organisation is never left without an admin by one click."""
    _require_admin(core, caller, what)
    if member == caller.member:
        raise NotAllowed("You cannot do this to yourself.", "Ask another admin.")


def _require_self_or_admin(core: Core, caller: Caller, member: str) -> None:
    _require_person(core, caller)
    if member != caller.member:
        rights.require_admin(core.store, caller, "manage the keys of another member")
        if not members.caller_for(core, caller.org, member):
            raise NotFound(f"{caller.org} has no such member.", "The Team page lists them.")
