"""Finds the memory folders of a checkout, and lists their files cheaply."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from byheart.repo import files
from byheart.repo.files import BadFile, Problem

CONFIG = ".byheart.toml"
DEFAULT = "docs/memory"
SUFFIXES = (".md", ".markdown")

# Two edits this close can leave the same timestamp. Some disks keep only even seconds.
_TICK_NS, _COARSE_TICK_NS = 50_000_000, 2_100_000_000

Signature = tuple[int, int, int, int]
"""Changes whenever the file does."""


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
    places = [place for place in (start, *start.parents) if place.is_relative_to(root)] or [root]
    variable = os.environ.get("MEMENTO_ROOT", "").strip()
    if variable and not any(os.path.lexists(place / CONFIG) for place in places):
        found.append(_folder(root, start / os.path.expanduser(variable), "MEMENTO_ROOT"))
    for place in places:
        try:
            if folder := _configured(root, place):
                found.append(folder)
            elif place == root or os.path.isdir(place / DEFAULT):
                default = place / DEFAULT
                found.append(_folder(root, default, default.relative_to(root).as_posix()))
        except BadFile as error:
            found.append(error.problem)
    return list(dict.fromkeys(found))


def _configured(root: Path, place: Path) -> Folder | Problem | None:
    for config in (place / CONFIG, place / ".memento.toml"):
        if not os.path.lexists(config):
            continue
        import tomllib

        name = config.relative_to(root).as_posix()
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
    if real := files.inside(root, path):
        return Folder(root, real.relative_to(root).as_posix())
    return Problem(origin, 1, "The memory folder leads outside the repository. Keep it inside.")


def scan(folder: Folder) -> dict[str, Signature | None]:
    """The markdown files, by their path in the folder.

    A file changed so lately that another edit could go unnoticed has no signature.
    """
    found: dict[str, Signature | None] = {}
    now, waiting, top = time.time_ns(), [""], f"{folder.path}/"
    while waiting:
        prefix = waiting.pop()
        for entry in _entries(top + prefix):
            name = entry.name
            if name[0] == "." or name == "node_modules":
                continue
            try:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(f"{prefix}{name}/")
                elif name.lower().endswith(SUFFIXES) or entry.is_dir():  # a link, to be named
                    stat = entry.stat()
                    changed, modified = stat.st_ctime_ns, stat.st_mtime_ns
                    last = modified if os.name == "nt" else changed
                    settled = abs(now - last) > (_TICK_NS if last % 10**7 else _COARSE_TICK_NS)
                    signature = (changed, modified, stat.st_size, stat.st_ino)
                    found[prefix + name] = signature if settled else None
            except OSError:  # a dangling link, or a file that has just gone
                continue
    # Neither JSON nor the database can hold a name that is not Unicode.
    return found if all(map(str.isprintable, found)) else _nameable(found)


def _entries(path: str) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), ExitStack() as stack:
        place: str | int = path
        if os.scandir in os.supports_fd:  # a file's `stat` then need not walk its whole path
            place = os.open(path, os.O_RDONLY | getattr(os, "O_DIRECTORY", 0))
            stack.callback(os.close, place)
        yield from stack.enter_context(os.scandir(place))


def signature_of(listing: dict[str, Signature | None]) -> str:
    """Of a whole folder. Empty if one of its files has none."""
    import hashlib

    if not all(listing.values()):
        return ""
    return hashlib.blake2b(msgspec.msgpack.encode(listing), digest_size=16).hexdigest()


def _nameable(found: dict[str, Signature | None]) -> dict[str, Signature | None]:
    return {name: value for name, value in found.items() if not re.search("[\ud800-\udfff]", name)}
