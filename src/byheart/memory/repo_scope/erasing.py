"""What an erase does about entries: their files, and their rows for other working trees."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from byheart.memory import ids, scopes
from byheart.memory.caller import Caller
from byheart.memory.repo_scope import publishing
from byheart.store import folders, memories
from byheart.store.base import Transaction
from byheart.store.rows import Stored


def elsewhere(
    tx: Transaction, caller: Caller, wanted: Sequence[str], found: Mapping[str, Stored]
) -> list[Stored]:
    """The other rows of these memories: entries on other branches, and private originals."""
    unique = [found[id].id if id in found else id for id in wanted]
    unique = [id for id in unique if ids.is_native(id)]
    rows = memories.select(tx, "memories_by_id", ids=unique)
    spaces = scopes.readable(tx, caller, (row.space for row in rows))
    return [
        row
        for row in rows
        if row.id in unique
        and (space := spaces.get(row.space))
        and (space.scope == "repo" or space.holds_original)
    ]


def take_out(tx: Transaction, targets: Sequence[Stored], others: Sequence[Stored]) -> list[Stored]:
    """Remove the targets' entries from their files. Returns every row that is to be deleted."""
    rows = {memory.seq: memory for memory in (*others, *targets)}
    filed = folders.filed(tx, (memory.seq for memory in targets))
    entries = [memory for memory in targets if memory.seq in filed]
    successors = {(memory.space, memory.id): memory.superseded_by for memory in entries}
    for memory in entries:
        # What it replaced stays retired, and leads on to what replaced it in turn.
        heir = None if filed[memory.seq].hidden_by else memory.superseded_by
        for _ in entries:
            heir = successors.get((memory.space, heir or ""), heir)
        for older in memories.select(tx, "memories_replaced_by", id=memory.id):
            if older.space == memory.space and older.seq not in rows:
                publishing.change(tx, older, replace(older, superseded_by=heir))
        rows |= {copy.seq: copy for copy in folders.copies(tx, memory.space, [memory.id])}
    for memory in entries:
        publishing.remove(tx, memory)
    for entry in folders.filed(tx, rows).values():
        folders.doubt(tx, entry.space, entry.file)  # a tree that still has it reads it again
    return list(rows.values())
