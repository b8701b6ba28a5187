"""Saves whose file is not in any working tree. The store keeps their text until it is erased."""

from typing import Any

from msgspec.structs import replace

from byheart.errors import NotFound
from byheart.memory import scopes
from byheart.memory.caller import Caller
from byheart.memory.projects import Project
from byheart.memory.repo_scope import places, publishing, sharing
from byheart.memory.writing import Writer
from byheart.repo import git
from byheart.repo.folders import Folder
from byheart.store import folders, memories
from byheart.store.base import Transaction
from byheart.store.rows import ABSENT, Stored

HOW = "`revise` with scope: repo writes it into this checkout."


def find(tx: Transaction, caller: Caller, id: str) -> Stored | None:
    """The latest copy of a save that is not in this checkout."""
    rows = [row for row in memories.select(tx, "memories_by_id", ids=[id]) if row.id == id]
    spaces = scopes.readable(tx, caller, (row.space for row in rows))
    filed = folders.filed(tx, (row.seq for row in rows if row.space in spaces))
    saves = [row for row in rows if row.seq in filed and filed[row.seq].saved_here]
    return max(saves, key=lambda row: row.updated_at, default=None)


def require(tx: Transaction, caller: Caller, id: str) -> Stored:
    """Like `scopes.require`, and it tells a save that is elsewhere from an unknown id."""
    try:
        return scopes.require(tx, caller, id)
    except NotFound:
        if find(tx, caller, id):
            raise NotFound(f"There is no memory {id!r} on this branch. {HOW}") from None
        raise


def recover(writer: Writer, lost: Stored, fields: dict[str, Any]) -> Stored:
    """Save it again, in the space that `fields` name."""
    memory = replace(lost, state="active", superseded_by=None, ended_at=None)
    memory = sharing.add_copy(writer, replace(memory, **fields))
    for copy in folders.copies(writer.tx, lost.space, [lost.id]):
        if copy.state == ABSENT or is_stranded(writer.tx, copy):
            publishing.release(writer.tx, copy)
    return memory


def is_stranded(tx: Transaction, memory: Stored) -> bool:
    """Whether its working tree was removed while it had the file."""
    return memory.state != ABSENT and places.is_gone(places.folder_of(tx, memory.space).root)


def fileless(tx: Transaction, caller: Caller) -> list[int]:
    """The `seq` of every row that keeps text which no file holds."""
    gone = {space: places.is_gone(root) for space, _, root in places.known(tx, caller)}
    rows = tx.all("entries_saved_here", spaces=list(gone))
    return [seq for seq, _, _, _, space, absent in rows if absent or gone[space]]


def lost(tx: Transaction, caller: Caller, project: Project) -> list[str]:
    """The ids of this project's saves that are in no working tree and in no commit."""
    known = places.known(tx, caller)
    gone = {space: places.is_gone(root) for space, owner, root in known if owner == project.id}
    if not project.checkout:
        return []
    root, paths = project.checkout.root, {}
    for _, id, folder, name, space, absent in tx.all("entries_saved_here", spaces=list(gone)):
        if absent or gone[space]:
            copies = folders.copies(tx, space, [id])
            if all(copy.state == ABSENT or gone[copy.space] for copy in copies):
                paths[id] = Folder(root, folder).file(name)
    tops = list({path.rpartition("/")[0] or "." for path in paths.values()})
    committed = git.ever_committed(root, tops) if paths else set()
    return [id for id, path in paths.items() if path not in committed]
