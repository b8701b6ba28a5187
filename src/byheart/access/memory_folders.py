"""The space of each memory folder, and which of them an id means."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from byheart.access import projects
from byheart.access.projects import Project
from byheart.errors import InvalidInput
from byheart.model import ids
from byheart.model.caller import Caller
from byheart.model.rows import Space, Stored
from byheart.repo import folders
from byheart.repo.files import Problem
from byheart.repo.folders import Folder
from byheart.store.base import Transaction


class Indexed(Struct, frozen=True):
    """A folder as the store last read it."""

    space: int
    signature: str = ""
    problems: tuple[Problem, ...] = ()


def around(project: Project | None) -> list[Folder | Problem]:
    """The folders that apply where the caller works, nearest first."""
    if not project or not project.checkout:
        return []
    return folders.find(project.checkout.root, project.start or project.checkout.root)


def find(tx: Transaction, caller: Caller, project: Project, folder: Folder) -> Indexed | None:
    where = {"place": str(folder.path), "root": str(folder.root)}
    rows = tx.all("find_folder", org=caller.org, project=project.id, **where)
    for space, signature, problems in rows:
        return Indexed(space, signature, msgspec.json.decode(problems, type=tuple[Problem, ...]))
    return None


def open_space(tx: Transaction, caller: Caller, project: Project, folder: Folder) -> int:
    project = projects.register(tx, caller, project)
    if indexed := find(tx, caller, project, folder):
        return indexed.space
    address = {"scope": "repo", "project": project.id, "place": str(folder.path)}
    space: int = tx.all("add_space", org=caller.org, owner="", **address)[0][0]
    tx.run("add_folder", space=space, root=str(folder.root), name=folder.name)
    return space


def destination(project: Project | None) -> Folder:
    """The folder that a save goes to."""
    if not (found := around(project)):
        raise InvalidInput(
            "The scope `repo` needs a git checkout, and there is none here.",
            "Give `project` as the path of one, or use another scope.",
        )
    if isinstance(found[0], Problem):
        raise InvalidInput(f"Not saved: {found[0]}")
    return found[0]


def here(tx: Transaction, caller: Caller, project: Project | None) -> dict[int, Folder]:
    """The indexed folders that apply, by space, nearest first."""
    return {
        indexed.space: folder
        for owner in (project.with_parents() if project else ())
        for folder in around(owner)
        if isinstance(folder, Folder) and (indexed := find(tx, caller, owner, folder))
    }


def folder_of(tx: Transaction, space: int) -> Folder:
    [(root, name)] = tx.all("folder_of", space=space)
    return Folder(Path(root), name)


def is_gone(root: str | Path) -> bool:
    """Whether a working tree was removed or moved."""
    return not os.path.exists(os.path.join(root, ".git"))


def known(tx: Transaction, caller: Caller) -> list[tuple[int, str, str]]:
    """The space, project and root of every folder that the caller has used."""
    return tx.all("own_folders", **caller.as_owner) if caller.folder else []


def choose(
    tx: Transaction, caller: Caller, rows: Sequence[Stored], spaces: dict[int, Space]
) -> tuple[dict[str, Stored], dict[str, Stored]]:
    """Entries by what they may be called: those that apply here, and those of other projects.

    Another working tree of this project does not count: it is on another branch.
    """
    project = projects.find(tx, caller, None)[0]
    near: dict[str, Stored] = {}
    for space, folder in here(tx, caller, project).items():
        for memory in rows:
            if memory.space == space:
                near.setdefault(memory.id, memory)
                near[f"{folder.name}:{memory.id}"] = memory
    others = [
        memory
        for memory in rows
        if not (project and project.checkout and project.id == spaces[memory.space].project)
        and not is_gone(folder_of(tx, memory.space).root)
    ]
    far: dict[str, Stored] = {}
    for memory in sorted(others, key=lambda memory: memory.updated_at):
        alone = sum(other.id == memory.id for other in others) == 1
        # A client with no folder names its project only when it recalls.
        if project is None and (alone or ids.is_native(memory.id)):
            near[memory.id] = memory
        elif ids.is_native(memory.id):
            far[memory.id] = memory
    return near, far


def depth(space: Space) -> tuple[int, str]:
    """Seen from another project, the folder at the top of a checkout is the nearest."""
    return len(Path(space.place).parts), space.place


def long_ids(tx: Transaction, spaces: Sequence[int]) -> dict[tuple[int, str], str]:
    """`FOLDER:ID`, by space and id, for the entries whose id a nearer folder has too."""
    rows = sorted(tx.all("repeated_ids", spaces=list(spaces)), key=lambda r: -spaces.index(r[1]))
    nearest: dict[str, int] = dict(rows)
    return {
        (space, id): f"{folder_of(tx, space).name}:{id}"
        for id, space in rows
        if space != nearest[id]
    }


def stamp(signature: str, has_problems: bool) -> str:
    """What a folder's row holds once it is read. Problems stored without the sign are unquoted."""
    return signature and signature + "!" * has_problems
