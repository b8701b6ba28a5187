"""The operations on rooms, proposals and the vault. `--tools all` adds them."""

from byheart.memory.arguments import NoArguments
from byheart.memory.operations import Operation
from byheart.team import arguments

TEAM = (
    Operation(
        "create_room",
        "team.rooms",
        arguments.CreateRoom,
        "adds",
        "Make a room: memory shared with invited people of any organisation. Use it when the user "
        "asks for one. Save and search in it with scope room:NAME.",
        idempotent=False,
    ),
    Operation(
        "invite_to_room",
        "team.rooms",
        arguments.InviteToRoom,
        "adds",
        "Make an invite code for a room that you own. Use it only when the user asks: whoever has "
        "the code can read the room.",
        idempotent=False,
    ),
    Operation(
        "join_room",
        "team.rooms",
        arguments.JoinRoom,
        "adds",
        "Join a room. Use it when the user gives you an invite code.",
    ),
    Operation(
        "list_rooms",
        "team.rooms",
        NoArguments,
        "reads",
        "List your rooms, with their scopes and your role. Use it to find a room's name.",
    ),
    Operation(
        "attach_room",
        "team.rooms",
        arguments.AttachRoom,
        "changes",
        "Make your recalls in a project cover a room too. Use it when the room is about that "
        "project. With no project, it covers all.",
    ),
    Operation(
        "leave_room",
        "team.rooms",
        arguments.LeaveRoom,
        "deletes",
        "Leave a room; what you saved there stays. Use it when the user asks.",
    ),
    Operation(
        "remove_from_room",
        "team.rooms",
        arguments.RemoveFromRoom,
        "deletes",
        "Take a member out of a room that you own, and end its open invites. Use it when the user "
        "asks.",
    ),
    Operation(
        "archive_room",
        "team.rooms",
        arguments.ArchiveRoom,
        "changes",
        "Close a room that you own, without deleting anything. Use it when its work is over.",
    ),
    Operation(
        "list_proposals",
        "team.proposals",
        arguments.ListProposals,
        "reads",
        "List the proposed changes that you made or may decide. Use it to see what waits. Only a "
        "person can merge one, in a browser.",
    ),
    Operation(
        "withdraw_proposal",
        "team.proposals",
        arguments.WithdrawProposal,
        "deletes",
        "Take back a proposal of yours. Use it when the change is no longer wanted.",
    ),
    Operation(
        "vault_list",
        "team.vault",
        NoArguments,
        "reads",
        "List the user's secrets by alias, with where each is kept, and never a value. Use it "
        "when a task needs a credential.",
    ),
)
