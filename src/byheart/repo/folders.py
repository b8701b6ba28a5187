"""Finds the memory folders of a checkout."""

import os
import re
from pathlib import Path

from msgspec import Struct

from byheart.repo import files, git
from byheart.repo.files import BadFile, Problem

CONFIG = ".byheart.toml"
DEFAULT = "docs/memory"


class Folder(Struct, frozen=True):
    root: Path
    """The top of the working tree. Nothing outside it is read or written."""
    name: str
    """The path from there, with forward slashes."""

    @property
    def path(self) -> Path:
        return self.root / self.name

    def file(self, name: str) -> str:
        """The path of one of its files from the top of the working tree."""
        return f"{self.name}/{name}".removeprefix("./")


def find(root: Path, start: Path) -> list[Folder | Problem]:
    """The folders from `start` up to `root`, or why one cannot be used. Saves go to the first."""
    found: list[Folder | Problem] = []
    places = _up_to(root, start)
    variable = os.environ.get("MEMENTO_ROOT", "").strip()
    if variable and not any(os.path.lexists(place / CONFIG) for place in places):
        found.append(_folder(root, start / os.path.expanduser(variable), "MEMENTO_ROOT"))
    for place in places:
        try:
            if folder := _configured(root, place):
                found.append(folder)
            elif place == root or os.path.isdir(place / DEFAULT):
                default = place / DEFAULT
                found.append(_folder(root, default, "/".join(default.parts[len(root.parts) :])))
        except BadFile as error:
            found.append(error.problem)
    return list(dict.fromkeys(found))


def _up_to(root: Path, start: Path) -> list[Path]:
    if start == root or not start.is_relative_to(root):
        return [root]
    return [start, *start.parents][: len(start.parts) - len(root.parts) + 1]


def _configured(root: Path, place: Path) -> Folder | Problem | None:
    for config in (CONFIG, ".memento.toml"):
        if not os.path.lexists(f"{place}/{config}"):
            continue
        import tomllib

        name = (place / config).relative_to(root).as_posix()
        try:
            value = tomllib.loads(files.read(root, name).text).get("memory_dir", DEFAULT)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            line = re.search(r"line (\d+)", str(error))
            return Problem(name, int(line[1]) if line else 1, f"Fix this TOML: {error}.")
        if not isinstance(value, str) or not value.strip() or not value.isprintable():
            return Problem(name, 1, f'`memory_dir` must be a path, such as "{DEFAULT}".')
        return _folder(root, place / value.replace("\\", "/"), name)
    return None


def _folder(root: Path, path: Path, origin: str) -> Folder | Problem:
    if not (real := files.inside(root, path)):
        return Problem(origin, 1, "The memory folder leads outside the repository. Keep it inside.")
    name = "/".join(real.parts[len(root.parts) :]) or "."
    linked = real != Path(os.path.normpath(path)) and path.is_relative_to(root)
    if linked and any(file.lower().endswith(files.MARKDOWN) for file in git.ignored(root, name)):
        message = "The memory folder is a link to markdown that git ignores. Use a real folder."
        return Problem(origin, 1, message)
    return Folder(root, name)
