"""Domains. Each is an exact partition of the caller's own memory, or else a room's address."""

from typing import TYPE_CHECKING

from byheart import times, unicode
from byheart.access import rights
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.dialects.mnemoverse import schemas
from byheart.mcp.catalogue import Json
from byheart.model.arguments import Find, NoArguments, Selection
from byheart.quoting import quoted

if TYPE_CHECKING:
    from byheart.team.rooms import Room

GENERAL = "general"
ADDRESS = "xroom:"


def room(domain: str | None) -> str | None:
    """The scope of the room that this names."""
    if domain and domain.startswith(ADDRESS):
        return rights.ROOM + domain.removeprefix(ADDRESS)
    return None


def selection(domain: str | None) -> Find:
    if scope := room(domain):
        return Find(scope=scope)
    partitions = ["", GENERAL] if domain == GENERAL else [domain] if domain else None
    return Find(rooms=False, partitions=partitions)


def in_use(api: Api, scope: str | None = None) -> list[str]:
    found = api.run(operations.PARTITIONS, Selection(scope=scope, rooms=False))
    return sorted({name or GENERAL for name in found.names})


def _plain(domain: str) -> str:
    """Without what a reader overlooks: case, spaces and invisible characters."""
    folded = unicode.normalize("NFKC", domain).casefold()
    return "".join(c for c in folded if c.isprintable() and not c.isspace())


def lookalike(domain: str, known: list[str]) -> str | None:
    return next(
        (other for other in known if other != domain and _plain(other) == _plain(domain)), None
    )


def misspelling(api: Api, domain: str) -> str | None:
    if domain == GENERAL or room(domain):
        return None
    if _plain(domain).startswith(ADDRESS):
        return f"The domain {literal(domain)} is private. A room's address starts with `xroom:`."
    known = [*in_use(api, "user"), GENERAL]
    if other := lookalike(domain, known):
        return f"The domain {literal(domain)} is separate from {literal(other)}, which exists too."
    if domain not in known and (domain != domain.strip() or not domain.isprintable()):
        return f"The new domain {literal(domain)} has a stray space or an invisible character."
    return None


def literal(name: str) -> str:
    """In quotes, and with what is invisible spelled out, so that it can be typed again exactly."""
    return quoted(name).replace("\u200c", "\\u200c").replace("\u200d", "\\u200d")


def create_room(api: Api, args: schemas.CreateRoom) -> Json:
    given = {"name": args.name, "description": args.description}
    return _room(api.run(operations.CREATE_ROOM, given))


def invite(api: Api, args: schemas.Invite) -> Json:
    given = {
        "room": args.room_id.removeprefix(ADDRESS),
        "role": "read" if args.scope == "read" else "write",
        "days": args.expires_in_days,
        "uses": args.max_uses,
    }
    made = api.run(operations.INVITE_TO_ROOM, given)
    code = f"mnvr_{made.code.rpartition('_')[2]}"
    return {
        "share_message": f"You are invited to the memory room {literal(made.name)}, on our byheart "
        f"team server. Before {times.day(made.expires_at)}, ask your assistant to join it with "
        "the code "
        f"{code}",
        "code": code,
        "scope": args.scope,
        "room_address": ADDRESS + made.room,
        "expires_at": made.expires_at,
    }


def join(api: Api, args: schemas.Join) -> Json:
    joined = api.run(operations.JOIN_ROOM, {"code": args.code})
    room = _room(joined)
    return room | {"already_member": joined.already_member, "next_steps": usage(room)}


def rooms(api: Api, args: NoArguments) -> list[Json]:
    return [_room(room) for room in api.run(operations.LIST_ROOMS).rooms]


def usage(room: Json) -> str:
    tools = "memory_read" if room["scope"] == "read" else "memory_write and memory_read"
    return f'Pass domain="{room["address"]}" to {tools}.'


def _room(room: "Room") -> Json:
    return {
        "room_id": room.id,
        "name": room.name,
        "address": ADDRESS + room.id,
        "role": "owner" if room.role == "owner" else "member",
        "scope": "read" if room.role == "read" else "read_write",
        "archived": room.archived,
    }
