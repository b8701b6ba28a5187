"""Recording whether memories helped."""

from byheart.memory import projects, scopes
from byheart.memory.arguments import Rate
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.repo_scope import publishing
from byheart.records import Rated
from byheart.store import memories
from byheart.store.rows import Stored
from byheart.team import rights, standing

# How far one rating moves the valence towards itself. Old ratings fade as new ones come.
_STEP = 0.2


def rate(core: Core, caller: Caller, args: Rate) -> Rated:
    found = record(core, caller, args.ids, 1.0 if args.helpful else -1.0)
    return Rated(list(found), [id for id in args.ids if id not in found])


def record(core: Core, caller: Caller, ids: list[str], outcome: float) -> dict[str, Stored]:
    """Rate from -1 to 1. Returns the memories that were found, as they are now."""
    standing.require_writer(caller, "Rating")
    projects.locate(core.store, caller, None)
    with core.store.write() as tx:
        found = scopes.lookup(tx, caller, ids)
        for space in scopes.readable(tx, caller, (m.space for m in found.values())).values():
            rights.require_write(tx, caller, space)
        for memory in {memory.seq: memory for memory in found.values()}.values():
            memory.helpful += outcome > 0
            memory.unhelpful += outcome < 0
            memory.valence += _STEP * (outcome - memory.valence)
            if outcome > 0:
                memory.accessed_at = core.now()
            memories.update(tx, memory)
            publishing.spread_ratings(tx, memory)
    return found
