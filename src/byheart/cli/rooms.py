"""`byheart rooms` and `byheart proposals`, which a member runs after a login."""

from typing import TYPE_CHECKING, Any

import click

from byheart import times
from byheart.api import operations
from byheart.cli.memories import OperationCommand
from byheart.plural import count
from byheart.quoting import label, visible

if TYPE_CHECKING:
    from byheart.team.proposals import Proposals
    from byheart.team.rooms import Invite, Room, Rooms


def _room(room: "Room") -> str:
    members = ", ".join(f"{member} ({role})" for member, role in room.members.items())
    lines = [
        f"{room.scope}  {room.role}" + "  archived" * room.archived,
        room.description and f"  {room.description}",
        members and f"  Members: {members}",
        f"  Searched in: {', '.join(room.projects)}" if room.projects else "",
    ]
    return "\n".join(map(visible, filter(None, lines)))


def _rooms(reply: "Rooms") -> str:
    return "\n".join(map(_room, reply.rooms)) or "You are in no room."


def _invite(reply: "Invite") -> str:
    people = count(reply.uses, "person", "people")
    return (
        f"Until {times.day(reply.expires_at)}, {people} can join {label(reply.name)} "
        f"({reply.role}) with:\nbyheart rooms join {label(reply.code)}"
    )


def _proposals(reply: "Proposals") -> str:
    lines = []
    for found in reply.proposals:
        where = " ".join(map(label, filter(None, [found.scope, found.project])))
        what = f"{found.action} {label(found.memory)} in {where}"
        lines.append(f"{label(found.id)}  {found.state}  {what}, by {label(found.proposer)}")
        details = {"Now": found.text, "Reason": found.reason}
        details |= {f"New {name}": str(value) for name, value in found.changes.items()}
        lines += (visible(f"  {name}: {value}") for name, value in details.items() if value)
    lines += [f"{reply.omitted:,} more are on the dashboard."] * bool(reply.omitted)
    return "\n".join(lines) or "There are no proposals."


_ROOMS: dict[str, OperationCommand[Any, Any]] = {
    "create": OperationCommand(operations.CREATE_ROOM, _room, "Make a room, which you own."),
    "invite": OperationCommand(
        operations.INVITE_TO_ROOM,
        _invite,
        "Make an invite code for your room. Whoever has the code can join.",
    ),
    "join": OperationCommand(operations.JOIN_ROOM, _room, "Join a room with an invite code."),
    "list": OperationCommand(operations.LIST_ROOMS, _rooms),
    "attach": OperationCommand(
        operations.ATTACH_ROOM, _room, "Search a room whenever you search in a project."
    ),
    "leave": OperationCommand(operations.LEAVE_ROOM, lambda reply: "You have left the room."),
    "remove": OperationCommand(operations.REMOVE_FROM_ROOM, _room),
    "archive": OperationCommand(operations.ARCHIVE_ROOM, _room),
}
_PROPOSALS: dict[str, OperationCommand[Any, Any]] = {
    "list": OperationCommand(operations.LIST_PROPOSALS, _proposals),
    "withdraw": OperationCommand(
        operations.WITHDRAW_PROPOSAL, lambda reply: f"Withdrew {label(reply.withdrawn)}."
    ),
}

rooms = click.Group(
    "rooms",
    commands=dict(_ROOMS),
    help="Share memory with the people whom you invite, from any organisation on your team "
    "server. Save and search in a room with --scope room:NAME.",
)
proposals = click.Group(
    "proposals",
    commands=dict(_PROPOSALS),
    help="A change to someone else's shared memory waits as a proposal. Its author or an admin "
    "merges or rejects it on the team server's dashboard.",
)

COMMANDS = (rooms, proposals)
