"""Rooms: memory shared by invitation, across organisations."""

import hashlib
import os

from msgspec import Struct
from msgspec.structs import asdict

from byheart import times
from byheart.access import audit, projects, quota, rights
from byheart.errors import InvalidInput, NotAllowed, NotFound
from byheart.memory.call import Call
from byheart.model import arguments, ids, secrets
from byheart.model.arguments import NoArguments
from byheart.model.caller import Caller
from byheart.model.rows import RoomMembership
from byheart.store.base import Transaction

_MOST_OWNED = 200


class Room(Struct, kw_only=True, omit_defaults=True):
    id: str
    name: str
    scope: str
    role: str
    """owner, write or read."""
    archived: bool
    description: str = ""
    projects: list[str] = []
    """Where the caller has attached it. `*` is everywhere."""
    members: dict[str, str] = {}
    """Their roles. Only the owner sees them."""
    already_member: bool = False


class Rooms(Struct):
    rooms: list[Room]


class Invite(Struct, kw_only=True):
    code: str
    room: str
    name: str
    role: str
    uses: int
    expires_at: str


class Left(Struct):
    left: str


def create_room(call: Call, args: arguments.CreateRoom) -> Room:
    caller = call.caller
    secrets.refuse(asdict(args))
    name, id = " ".join(args.name.split()), f"room_{ids.new()}"
    if not name.isprintable() or name.casefold().startswith(rights.ROOM):
        raise InvalidInput("Give the room a name of visible characters, without `room:` before it.")
    with rights.server_write(call.core.store) as tx:
        mine = rights.memberships(tx, caller)
        if any(m.name.casefold() == name.casefold() for m in mine):
            raise InvalidInput(f"You are in a room named {name!r} already.", "Choose another name.")
        if sum(m.role == "owner" and not m.archived for m in mine) >= _MOST_OWNED:
            raise NotAllowed(
                f"You own {_MOST_OWNED} rooms, which is the limit.", "Archive one first."
            )
        address = {"org": caller.org, "owner": "", "scope": "room", "project": "", "place": id}
        space = tx.all("add_space", **address)[0][0]
        about = {"name": name, "description": args.description or ""}
        tx.run("add_room", id=id, org=caller.org, space=space, **about)
        quota.require_room(tx, caller, "rooms")
        add_member(tx, caller, id, "owner")
        audit.record(tx, caller, "room.created", id)
        return _view(tx, caller, id)


def invite_to_room(call: Call, args: arguments.InviteToRoom) -> Invite:
    caller = call.caller
    code, expires_at = f"bhr_{os.urandom(16).hex()}", call.now + args.days * times.DAY
    with rights.server_write(call.core.store) as tx:
        membership = _owned(tx, caller, args.room, "invite")
        tx.run("delete_room_invites", room=membership.room, until=call.now)
        terms = {"role": args.role, "uses": args.uses, "expires_at": expires_at}
        tx.run("add_invite", digest=_digest(code), room=membership.room, **terms, **caller.as_owner)
        quota.require_room(tx, caller, "rooms")
        audit.record(tx, caller, "room.invited", membership.room)
    return Invite(
        code=code,
        room=membership.room,
        name=membership.name,
        role=args.role,
        uses=args.uses,
        expires_at=times.iso(expires_at),
    )


def join_room(call: Call, args: arguments.JoinRoom) -> Room:
    """Joining again costs no use of the invite, unless it turns a reader into a writer."""
    caller = call.caller
    digest = _digest(args.code)
    refusal = NotFound(
        "This invite is unknown, used up or expired.", "Ask the room's owner for one."
    )
    with rights.server_write(call.core.store) as tx:
        _require_choice_of_rooms(tx, caller, "`join_room`")
        if not (found := tx.all("find_invite", digest=digest, now=call.now)):
            raise refusal
        [(room, role)] = found
        role = "read" if caller.read_only else role
        before = next(
            (m for m in rights.memberships(tx, caller) if m.room == room),
            None,
        )
        if not before or (before.role, role) == ("read", "write"):
            if not tx.run("use_invite", digest=digest):
                raise refusal
            add_member(tx, caller, room, role)
            _record_guest(tx, caller, "room.joined", room)
        joined = _view(tx, caller, room)
    joined.already_member = before is not None
    return joined


def list_rooms(call: Call, args: NoArguments) -> Rooms:
    with rights.server_read(call.core.store) as tx:
        return Rooms([_view(tx, call.caller, m.room) for m in rights.memberships(tx, call.caller)])


def attach_room(call: Call, args: arguments.AttachRoom) -> Room:
    caller = call.caller
    project = call.project
    with rights.server_write(call.core.store) as tx:
        _require_choice_of_rooms(tx, caller, "`attach_room`")
        membership = rights.membership(tx, caller, args.room, even_if_archived=args.detach)
        where = {"room": membership.room, "project": project.id if project else ""}
        statement = "detach_room" if args.detach else "attach_room"
        if tx.run(statement, **caller.as_owner, **where) and not args.detach:
            quota.require_room(tx, caller, "rooms")
        return _view(tx, caller, membership.room)


def leave_room(call: Call, args: arguments.LeaveRoom) -> Left:
    with rights.server_write(call.core.store) as tx:
        _require_choice_of_rooms(tx, call.caller, "`leave_room`")
        membership = rights.membership(tx, call.caller, args.room, even_if_archived=True)
        if membership.role == "owner":
            raise NotAllowed("A room's owner cannot leave it.", "Close it with `archive_room`.")
        remove_member(tx, membership)
        _record_guest(tx, call.caller, "room.left", membership.room)
    return Left(membership.room)


def remove_from_room(call: Call, args: arguments.RemoveFromRoom) -> Room:
    caller = call.caller
    name = args.member if "/" in args.member else f"{caller.org}/{args.member}"
    with rights.server_write(call.core.store) as tx:
        room = _owned(tx, caller, args.room, "remove a member", even_if_archived=True).room
        membership = _members(tx, room).get(name)
        if not membership or membership.role == "owner":
            raise NotFound(f"The room has no guest {name!r}.", "`list_rooms` shows its members.")
        remove_member(tx, membership)
        tx.run("delete_room_invites", room=room, until=times.LATEST)  # or they could come back
        audit.record(tx, caller, "room.member_removed", f"{room} {name}")
        return _view(tx, caller, room)


def archive_room(call: Call, args: arguments.ArchiveRoom) -> Room:
    with rights.server_write(call.core.store) as tx:
        room = _owned(
            tx, call.caller, args.room, "archive or restore it", even_if_archived=True
        ).room
        set_archived(tx, room, not args.restore)
        audit.record(tx, call.caller, "room.restored" if args.restore else "room.archived", room)
        return _view(tx, call.caller, room)


def set_archived(tx: Transaction, room: str, archived: bool) -> None:
    tx.run("archive_room", room=room, archived=int(archived))
    tx.run("archive_room_memberships", room=room, archived=int(archived))
    if archived:
        tx.run("delete_room_invites", room=room, until=times.LATEST)


def add_member(tx: Transaction, member: Caller, room: str, role: str) -> None:
    """A stranger's room cannot take over a name that the member already saves to."""
    [(space, name, _, archived)] = tx.all("find_room", room=room)
    mine = rights.memberships(tx, member)
    taken = {word for m in mine for word in (m.name.casefold(), m.room)}
    unique = projects.numbered(name, taken)
    tx.run(
        "set_room_membership",
        **asdict(RoomMembership(member.org, member.member, room, space, unique, role, archived)),
    )


def remove_member(tx: Transaction, guest: RoomMembership) -> None:
    tx.run("delete_open_proposals", org=guest.org, member=guest.owner, spaces=[guest.space])
    tx.run("delete_room_membership", org=guest.org, owner=guest.owner, room=guest.room)


def _require_choice_of_rooms(tx: Transaction, caller: Caller, what: str) -> None:
    """A read-only member chooses their rooms too. A writer's read-only key changes nothing."""
    if not tx.all("read_only_member", org=caller.org, member=caller.member):
        rights.require_writer(caller, what)


def _record_guest(tx: Transaction, guest: Caller, action: str, room: str) -> None:
    """In the guest's log, and in that of the organisation whose room it is."""
    audit.record(tx, guest, action, room)
    [(host,)] = tx.all("org_of_room", room=room)
    if host != guest.org:
        audit.record(tx, Caller(org=host, member=guest.full_name), action, room)


def _owned(
    tx: Transaction, caller: Caller, room: str, what: str, *, even_if_archived: bool = False
) -> RoomMembership:
    membership = rights.membership(tx, caller, room, even_if_archived=even_if_archived)
    if membership.role != "owner":
        raise NotAllowed(f"Only the owner of {membership.name!r} can {what}.", "Ask them.")
    return membership


def _members(tx: Transaction, room: str) -> dict[str, RoomMembership]:
    memberships = (RoomMembership(*row) for row in tx.all("members_of_room", room=room))
    return {f"{m.org}/{m.owner}": m for m in memberships}


def _digest(code: str) -> str:
    """Of the part after the prefix, so that a dialect can show its own."""
    return hashlib.sha256(code.rpartition("_")[2].encode()).hexdigest()


def _view(tx: Transaction, caller: Caller, room: str) -> Room:
    members = _members(tx, room)
    membership = members[caller.full_name]
    [(_, _, description, _)] = tx.all("find_room", room=room)
    attached = tx.all("attached_projects", **caller.as_owner, room=room)
    return Room(
        id=room,
        name=membership.name,
        scope=rights.ROOM + membership.name,
        role=membership.role,
        archived=bool(membership.archived),
        description=description,
        projects=[project or "*" for (project,) in attached],
        members={name: s.role for name, s in members.items()} if membership.role == "owner" else {},
    )
