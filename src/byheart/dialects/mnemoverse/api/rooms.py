"""Making, joining and listing rooms."""

from byheart.api import operations
from byheart.dialects.mnemoverse import arguments
from byheart.dialects.mnemoverse.api.domains import ADDRESS
from byheart.dialects.mnemoverse.wording import literal
from byheart.mcp.catalogue import Json
from byheart.memory.core import Core
from byheart.model.arguments import NoArguments
from byheart.model.caller import Caller
from byheart.team.rooms import Room


def create(core: Core, caller: Caller, args: arguments.CreateRoom) -> Json:
    given = {"name": args.name, "description": args.description}
    return _room(operations.run(core, caller, "create_room", given))


def invite(core: Core, caller: Caller, args: arguments.Invite) -> Json:
    given = {
        "room": args.room_id.removeprefix(ADDRESS),
        "role": "read" if args.scope == "read" else "write",
        "days": args.expires_in_days,
        "uses": args.max_uses,
    }
    made = operations.run(core, caller, "invite_to_room", given)
    code = f"mnvr_{made.code.rpartition('_')[2]}"
    return {
        "share_message": f"You are invited to the memory room {literal(made.name)}, on our byheart "
        f"team server. Before {made.expires_at[:10]}, ask your assistant to join it with the code "
        f"{code}",
        "code": code,
        "scope": args.scope,
        "room_address": ADDRESS + made.room,
        "expires_at": made.expires_at,
    }


def join(core: Core, caller: Caller, args: arguments.Join) -> Json:
    joined = operations.run(core, caller, "join_room", {"code": args.code})
    room = _room(joined)
    return room | {"already_member": joined.already_member, "next_steps": usage(room)}


def listed(core: Core, caller: Caller, args: NoArguments) -> list[Json]:
    return [_room(room) for room in operations.run(core, caller, "list_rooms", {}).rooms]


def usage(room: Json) -> str:
    tools = "memory_read" if room["scope"] == "read" else "memory_write and memory_read"
    return f'Pass domain="{room["address"]}" to {tools}.'


def _room(room: Room) -> Json:
    return {
        "room_id": room.id,
        "name": room.name,
        "address": ADDRESS + room.id,
        "role": "owner" if room.role == "owner" else "member",
        "scope": "read" if room.role == "read" else "read_write",
        "archived": room.archived,
    }
