"""Forgetting by filter."""

from byheart.errors import InvalidInput
from byheart.memory import forget, projects, scopes, selection
from byheart.memory.arguments import Forget, Selection
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.records import Forgotten
from byheart.store import memories
from byheart.store.rows import EVERY_STATE


def select(
    core: Core, caller: Caller, args: Selection, *, everything: bool, erase: bool
) -> list[str]:
    """The ids that recall's filters match. An erase also reaches retired memories.

    With `everything`, and no scope or project named, it covers all that the caller owns.
    """
    where = selection.to_filter(args, EVERY_STATE if erase else ("active",))
    if args == Selection() and not everything:
        raise InvalidInput("The filters are empty. Give one a value, or ask for all memories.")
    project = projects.locate(core.store, caller, args.project)
    with core.store.read() as tx:
        if everything and not args.scope and not args.project:
            spaces = scopes.owned(tx, caller)
        else:
            spaces = selection.spaces(tx, caller, project, args)
        return [id for (id,) in tx.all("ids_by_seq", seqs=memories.matching(tx, spaces, where))]


def forget_all(
    core: Core, caller: Caller, ids: list[str], erase: bool, reason: str | None
) -> Forgotten:
    """Like `forget`, with no limit on the number of ids."""
    return forget.forget(core, caller, Forget(ids=ids, erase=erase, reason=reason))
