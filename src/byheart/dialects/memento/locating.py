"""Finds the memory folder as Memento does. It need not be in a git repository."""

import os
import tomllib
from pathlib import Path

from byheart.access import projects
from byheart.errors import InvalidInput
from byheart.memory.core import Core
from byheart.model.caller import Caller
from byheart.repo import checkout, files, folders
from byheart.repo.folders import Folder

CONFIG = ".memento.toml"


def find(core: Core, caller: Caller) -> Folder | None:
    """None for a caller who has no part in this machine's disk."""
    if caller.folder is None:
        return None
    start = Path(os.path.realpath(_start(core, caller, caller.folder)))
    if chosen := os.environ.get("MEMENTO_ROOT", "").strip():
        return Folder(Path(os.path.realpath(start / os.path.expanduser(chosen))), ".")
    for place in (start, *start.parents):
        for config in (place / CONFIG, place / folders.CONFIG):
            if os.path.lexists(config):
                return _inside(place, _memory_dir(config), config)
    return _inside(start, folders.DEFAULT, start / folders.DEFAULT)


def _start(core: Core, caller: Caller, here: Path) -> Path:
    if not caller.project:
        return here
    with core.store.read() as tx:
        project = projects.find(tx, caller, None)[0]
    if project and project.checkout:
        return project.start or project.checkout.root
    return here if project else here / os.path.expanduser(caller.project)


def _memory_dir(config: Path) -> str:
    try:
        text = files.read(_project_root(config.parent), str(config)).text
        value = tomllib.loads(text).get("memory_dir", folders.DEFAULT)
    except files.BadFile as error:
        raise InvalidInput(f"cannot read {config}: {error.problem.message}") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(f"cannot read {config}: {error}") from error
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        raise InvalidInput(f"{config}: memory_dir must be a non-empty string")
    return value.replace("\\", "/")


def _project_root(place: Path) -> Path:
    found = checkout.find(place)
    return found.root if found else place


def _inside(place: Path, name: str, origin: Path) -> Folder:
    """A file in a stranger's repository must not choose where on this disk to write."""
    root = _project_root(place)
    if real := files.inside(root, place / name):
        return Folder(root, real.relative_to(root).as_posix())
    raise InvalidInput(
        f"{origin}: the memory folder is outside the project.",
        "Keep it inside, or set MEMENTO_ROOT to it.",
    )
