"""Saves whose file is not in any working tree. The store keeps their text until it is erased."""

from byheart.access import memory_folders
from byheart.access.projects import Project
from byheart.model.caller import Caller
from byheart.model.rows import ABSENT, Stored
from byheart.repo import git
from byheart.repo.folders import Folder
from byheart.store import folders
from byheart.store.base import Transaction


def is_stranded(tx: Transaction, memory: Stored) -> bool:
    """Whether its working tree was removed while it had the file."""
    return memory.state != ABSENT and memory_folders.is_gone(
        memory_folders.folder_of(tx, memory.space).root
    )


def fileless(tx: Transaction, caller: Caller) -> list[int]:
    """The `seq` of every row that keeps text which no file holds."""
    gone = {
        space: memory_folders.is_gone(root) for space, _, root in memory_folders.known(tx, caller)
    }
    rows = tx.all("entries_saved_here", spaces=list(gone))
    return [seq for seq, _, _, _, space, absent in rows if absent or gone[space]]


def lost(tx: Transaction, caller: Caller, project: Project) -> list[str]:
    """The ids of this project's saves that are in no working tree and in no commit."""
    known = memory_folders.known(tx, caller)
    gone = {
        space: memory_folders.is_gone(root) for space, owner, root in known if owner == project.id
    }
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
