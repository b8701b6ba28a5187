"""Who may use a team server, and who may change a memory that others read too."""

from collections.abc import Iterator
from contextlib import contextmanager

from byheart.errors import InvalidInput, NotAllowed, NotFound
from byheart.model.caller import Caller, acting_as
from byheart.model.rows import RoomMembership, Space, Stored
from byheart.store.base import Store, Transaction

ROOM = "room:"
"""Starts the scope of a room."""


def memberships(tx: Transaction, caller: Caller) -> list[RoomMembership]:
    if not caller.in_team:
        return []
    return [RoomMembership(*row) for row in tx.all("rooms_of_member", **caller.as_owner)]


def membership(
    tx: Transaction, caller: Caller, room: str, *, even_if_archived: bool = False
) -> RoomMembership:
    """By the room's id, name or scope. No error tells of others' rooms."""
    wanted, mine = room.casefold().removeprefix(ROOM).strip(), memberships(tx, caller)
    found = [m for m in mine if m.room == wanted] + [m for m in mine if m.name.casefold() == wanted]
    if not found:
        raise NotFound(
            f"You are in no room {wanted[:200]!r}.",
            "`list_rooms` shows yours, and `join_room` takes an invite.",
        )
    if found[0].archived and not even_if_archived:
        raise NotAllowed(f"The room {found[0].name!r} is archived.", "Its owner can restore it.")
    return found[0]


def signature(caller: Caller, space: Space) -> str:
    """The caller as an author there. A room's members come from many organisations."""
    return caller.full_name if space.scope == "room" else caller.member


def author_of(memory: Stored, space: Space) -> tuple[str, str]:
    """The organisation and the member who wrote a shared memory."""
    org, _, member = memory.author.rpartition("/")
    return org or space.org, member


def is_own(caller: Caller, memory: Stored, space: Space) -> bool:
    return not space.shared or memory.author == signature(caller, space)


def require_write(tx: Transaction, caller: Caller, space: Space) -> None:
    if space.scope == "room" and (room := membership(tx, caller, space.place)).role == "read":
        raise NotAllowed(
            f"You may only read the room {room.name!r}.", "Ask its owner for an invite that writes."
        )


def may_change(tx: Transaction, caller: Caller, memory: Stored, space: Space) -> bool:
    """If not, the caller may propose the change. A room's reader, who may do neither, is refused.

    An admin counts only as a person: their agent is like any teammate's.
    """
    require_write(tx, caller, space)
    return is_own(caller, memory, space) or (
        space.scope == "team" and caller.admin and caller.person
    )


def require_change(tx: Transaction, caller: Caller, memory: Stored, space: Space) -> None:
    if not may_change(tx, caller, memory, space):
        raise NotAllowed(
            f"{memory.id} was saved by {memory.author}, so nothing was changed.",
            "Propose the change with `revise` or `forget`, and a `reason`.",
        )


def require_author(caller: Caller, memory: Stored, space: Space) -> None:
    if not is_own(caller, memory, space):
        raise NotAllowed(f"Only {memory.author} can move {memory.id}.", "Leave `scope` out.")


def require_reason(memory: Stored, reason: str | None) -> str:
    if not reason:
        raise InvalidInput(
            f"{memory.id} was saved by {memory.author}, so a change to it is a proposal.",
            "Repeat the call with a `reason`.",
            argument="reason",
        )
    return reason


def same_readers(one: Space, other: Space) -> bool:
    return (one.org, one.owner, one.scope, one.place) == (
        other.org,
        other.owner,
        other.scope,
        other.place,
    )


def require_member(store: Store, caller: Caller, *, even_if_off: bool = False) -> None:
    if not caller.in_team:
        return
    with caller.acting(), store.read() as tx:
        rows = tx.all("membership", org=caller.org, member=caller.member)
    for removed_at, memory_on in rows:
        if removed_at is not None:
            raise NotAllowed(f"{caller.full_name} is no longer a member.", "Ask an admin.")
        if not memory_on and not even_if_off:
            raise NotAllowed(
                f"Memory is turned off for {caller.org}.",
                "Nothing was deleted, and an admin can turn it on again.",
            )


def require_admin(store: Store, caller: Caller, what: str) -> None:
    require_member(store, caller, even_if_off=True)
    if not caller.admin:
        raise NotAllowed(f"Only an admin can {what}.", f"Ask an admin of {caller.org}.")


def require_writer(caller: Caller, what: str) -> None:
    if caller.read_only:
        raise NotAllowed(f"{what} needs the right to write, and this caller may only read.")


def require_team(caller: Caller, what: str) -> None:
    if not caller.in_team:
        raise InvalidInput(
            f"{what} needs a team server, and none is connected here.",
            "Connect to one with `byheart login URL`, start one with `byheart team serve`, or "
            "share through git with the scope `repo`. Import, export and forgetting by filter "
            "never use a login.",
        )


@contextmanager
def server_read(store: Store) -> Iterator[Transaction]:
    """The database then filters nothing, so whoever opens one checks the caller's rights."""
    with acting_as(None), store.read() as tx:
        yield tx


@contextmanager
def server_write(store: Store) -> Iterator[Transaction]:
    with acting_as(None), store.write() as tx:
        yield tx
