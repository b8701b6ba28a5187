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
    secrets.refuse(asdict(args))
    name, id = " ".join(args.name.split()), f"room_{ids.new()}"
    if not name.isprintable() or name.casefold().startswith(rights.ROOM):
        raise InvalidInput("Give the room a name of visible characters, without `room:` before it.")
    with rights.server_write(call.core.store) as tx:
        held = rights.memberships(tx, call.caller)
        if any(seat.name.casefold() == name.casefold() for seat in held):
            raise InvalidInput(f"You are in a room named {name!r} already.", "Choose another name.")
        if sum(seat.role == "owner" and not seat.archived for seat in held) >= _MOST_OWNED:
            raise NotAllowed(
                f"You own {_MOST_OWNED} rooms, which is the limit.", "Archive one first."
            )
        address = {"org": call.caller.org, "owner": "", "scope": "room", "project": "", "place": id}
        space = tx.all("add_space", **address)[0][0]
        about = {"name": name, "description": args.description or ""}
        tx.run("add_room", id=id, org=call.caller.org, space=space, **about)
        quota.require_room(tx, call.caller, "rooms")
        give_seat(tx, call.caller, id, "owner")
        audit.record(tx, call.caller, "room.created", id)
        return _view(tx, call.caller, id)


def invite_to_room(call: Call, args: arguments.InviteToRoom) -> Invite:
    code, expires_at = f"bhr_{os.urandom(16).hex()}", call.now + args.days * times.DAY
    with rights.server_write(call.core.store) as tx:
        seat = _owned(tx, call.caller, args.room, "invite")
        tx.run("delete_room_invites", room=seat.room, until=call.now)
        terms = {"role": args.role, "uses": args.uses, "expires_at": expires_at}
        whose = {"org": call.caller.org, "owner": call.caller.member}
        tx.run("add_invite", digest=_digest(code), room=seat.room, **terms, **whose)
        quota.require_room(tx, call.caller, "rooms")
        audit.record(tx, call.caller, "room.invited", seat.room)
    return Invite(
        code=code,
        room=seat.room,
        name=seat.name,
        role=args.role,
        uses=args.uses,
        expires_at=times.iso(expires_at),
    )


def join_room(call: Call, args: arguments.JoinRoom) -> Room:
    """Joining again costs no use of the invite, unless it turns a reader into a writer."""
    digest = _digest(args.code)
    refusal = NotFound(
        "This invite is unknown, used up or expired.", "Ask the room's owner for one."
    )
    with rights.server_write(call.core.store) as tx:
        if not (found := tx.all("find_invite", digest=digest, now=call.now)):
            raise refusal
        [(room, role)] = found
        held = next(
            (seat for seat in rights.memberships(tx, call.caller) if seat.room == room), None
        )
        if not held or (held.role, role) == ("read", "write"):
            if not tx.run("use_invite", digest=digest):
                raise refusal
            give_seat(tx, call.caller, room, role)
            audit.record(tx, call.caller, "room.joined", room)
        joined = _view(tx, call.caller, room)
    joined.already_member = held is not None
    return joined


def list_rooms(call: Call, args: NoArguments) -> Rooms:
    with rights.server_read(call.core.store) as tx:
        return Rooms(
            [_view(tx, call.caller, seat.room) for seat in rights.memberships(tx, call.caller)]
        )


def attach_room(call: Call, args: arguments.AttachRoom) -> Room:
    project = call.project
    with rights.server_write(call.core.store) as tx:
        seat = rights.membership(tx, call.caller, args.room, even_if_archived=args.detach)
        where = {"room": seat.room, "project": project.id if project else ""}
        statement = "detach_room" if args.detach else "attach_room"
        if (
            tx.run(statement, org=call.caller.org, owner=call.caller.member, **where)
            and not args.detach
        ):
            quota.require_room(tx, call.caller, "rooms")
        return _view(tx, call.caller, seat.room)


def leave_room(call: Call, args: arguments.LeaveRoom) -> Left:
    with rights.server_write(call.core.store) as tx:
        seat = rights.membership(tx, call.caller, args.room, even_if_archived=True)
        if seat.role == "owner":
            raise NotAllowed("A room's owner cannot leave it.", "Close it with `archive_room`.")
        take_seat(tx, seat)
        audit.record(tx, call.caller, "room.left", seat.room)
    return Left(seat.room)


def remove_from_room(call: Call, args: arguments.RemoveFromRoom) -> Room:
    name = args.member if "/" in args.member else f"{call.caller.org}/{args.member}"
    with rights.server_write(call.core.store) as tx:
        room = _owned(tx, call.caller, args.room, "remove a member", even_if_archived=True).room
        seat = _seated(tx, room).get(name)
        if not seat or seat.role == "owner":
            raise NotFound(f"The room has no guest {name!r}.", "`list_rooms` shows its members.")
        take_seat(tx, seat)
        tx.run("delete_room_invites", room=room, until=times.LATEST)  # or they could come back
        audit.record(tx, call.caller, "room.member_removed", f"{room} {name}")
        return _view(tx, call.caller, room)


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
    tx.run("archive_seats", room=room, archived=int(archived))
    if archived:
        tx.run("delete_room_invites", room=room, until=times.LATEST)


def give_seat(tx: Transaction, member: Caller, room: str, role: str) -> None:
    """A stranger's room cannot take over a name that the member already saves to."""
    [(space, name, _, archived)] = tx.all("find_room", room=room)
    held = rights.memberships(tx, member)
    taken = {word for seat in held for word in (seat.name.casefold(), seat.room)}
    unique = projects.numbered(name, taken)
    tx.run(
        "set_seat",
        **asdict(RoomMembership(member.org, member.member, room, space, unique, role, archived)),
    )


def take_seat(tx: Transaction, seat: RoomMembership) -> None:
    tx.run("delete_open_proposals", org=seat.org, member=seat.owner, spaces=[seat.space])
    tx.run("delete_seat", org=seat.org, owner=seat.owner, room=seat.room)


def _owned(
    tx: Transaction, caller: Caller, room: str, what: str, *, even_if_archived: bool = False
) -> RoomMembership:
    seat = rights.membership(tx, caller, room, even_if_archived=even_if_archived)
    if seat.role != "owner":
        raise NotAllowed(f"Only the owner of {seat.name!r} can {what}.", "Ask them.")
    return seat


def _seated(tx: Transaction, room: str) -> dict[str, RoomMembership]:
    seats = (RoomMembership(*row) for row in tx.all("seats_in_room", room=room))
    return {f"{seat.org}/{seat.owner}": seat for seat in seats}


def _digest(code: str) -> str:
    """Of the part after the prefix, so that a dialect can show its own."""
    return hashlib.sha256(code.rpartition("_")[2].encode()).hexdigest()


def _view(tx: Transaction, caller: Caller, room: str) -> Room:
    seated = _seated(tx, room)
    seat = seated[caller.full_name]
    [(_, _, description, _)] = tx.all("find_room", room=room)
    attached = tx.all("attached_projects", org=caller.org, owner=caller.member, room=room)
    return Room(
        id=room,
        name=seat.name,
        scope=rights.ROOM + seat.name,
        role=seat.role,
        archived=bool(seat.archived),
        description=description,
        projects=[project or "*" for (project,) in attached],
        members={name: s.role for name, s in seated.items()} if seat.role == "owner" else {},
    )
