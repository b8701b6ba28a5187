"""Forgetting by filter."""

from byheart.errors import InvalidInput
from byheart.memory import forget, projects, scopes, selection, views, writing
from byheart.memory.arguments import Selection
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.repo_scope import recovery
from byheart.records import Forgotten
from byheart.store import memories
from byheart.store.rows import EVERY_STATE
from byheart.team import standing

_NOT_THE_SERVER = "This covered this machine only. Forget the team server's memories by id."


def select(
    core: Core, caller: Caller, args: Selection, *, everything: bool, erase: bool
) -> list[int]:
    """The `seq` of what recall's filters match. An erase also reaches retired memories.

    With `everything`, and no scope or project named, it covers all that the caller owns. Files
    that others share are changed only when the scope `repo` is named, and of a team's or a room's
    memories only the caller's own, when that scope is named.
    """
    where = selection.to_filter(args, EVERY_STATE if erase else ("active",))
    if args == Selection() and not everything:
        raise InvalidInput("The filters are empty. Give one a value, or ask for all memories.")
    project = projects.locate(core.store, caller, args.project)
    with caller.acting(), core.store.read() as tx:
        if everything and not args.scope and not args.project:
            spaces = scopes.owned(tx, caller)
        else:
            spaces = selection.spaces(tx, caller, project, args)
        spaces = [space for space in spaces if space.scope != "repo" or args.scope == "repo"]
        fileless = recovery.fileless(tx, caller) if erase and args == Selection() else []
        spaces = [space for space in spaces if not space.shared or scopes.is_shared(args.scope)]
        return selection.own(tx, caller, spaces, where) + fileless


def forget_all(
    core: Core, caller: Caller, seqs: list[int], erase: bool, reason: str | None
) -> Forgotten:
    """Like `forget`, for what `select` gave, however much that is."""
    standing.require(core.store, caller)
    standing.require_writer(caller, "Forgetting")
    with caller.acting(), writing.writer(core.store.write(), caller, reason) as writer:
        tx = writer.tx
        rows = list(memories.by_seq(tx, seqs).values())
        reachable = scopes.readable(tx, caller, (memory.space for memory in rows))
        rows = [memory for memory in rows if memory.space in reachable]
        fileless = set(recovery.fileless(tx, caller))
        targets = [memory for memory in rows if memory.seq not in fileless]
        elsewhere = [memory for memory in rows if memory.seq in fileless]
        remaining = forget.apply(writer, targets, erase, elsewhere)
    ids = list(dict.fromkeys(memory.id for memory in rows))
    reply = forget.finish(core, Forgotten(ids, [], []), erase, remaining)
    if core.logged_in(caller):
        reply.note = views.notes(reply.note, _NOT_THE_SERVER)
    return reply
