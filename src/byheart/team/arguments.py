"""The arguments of the operations on rooms and proposals."""

from typing import Annotated, Literal

from msgspec import Struct

from byheart.memory import limits
from byheart.memory.arguments import ProjectName
from byheart.memory.parameters import About

_Room = Annotated[str, About("The room's name or id.", most=2 * limits.LABEL)]


class CreateRoom(Struct, kw_only=True):
    name: Annotated[str, About("Its scope will be room:NAME.", most=limits.LABEL)]
    description: Annotated[str | None, About("What it is for.", most=limits.REASON)] = None


class InviteToRoom(Struct, kw_only=True):
    room: _Room
    role: Annotated[Literal["read", "write"], About("Default: write.")] = "write"
    days: Annotated[int, About("How long the invite lasts. Default 7, at most 90.", 1, 90)] = 7
    uses: Annotated[int, About("How many can join with it. Default 1.", 1, 1000)] = 1


class JoinRoom(Struct, kw_only=True):
    code: Annotated[str, About("The invite's code.", most=limits.LABEL)]


class LeaveRoom(Struct, kw_only=True):
    room: _Room


class RemoveFromRoom(Struct, kw_only=True):
    room: _Room
    member: Annotated[str, About("As list_rooms shows them.", most=limits.LABEL, lower=True)]


class ArchiveRoom(Struct, kw_only=True):
    room: _Room
    restore: Annotated[bool, About("Open it again instead.")] = False


class AttachRoom(Struct, kw_only=True):
    room: _Room
    project: ProjectName = None
    detach: Annotated[bool, About("Stop searching it there instead.")] = False


class ListProposals(Struct, kw_only=True):
    closed: Annotated[bool, About("Also the merged, rejected, outdated and lapsed ones.")] = False


class WithdrawProposal(Struct, kw_only=True):
    id: Annotated[str, About("The proposal's id.", most=limits.LABEL)]
