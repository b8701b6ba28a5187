"""The memory folders of a checkout: where they are, and whether a file in one has changed."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter
from pathlib import Path

import msgspec
from msgspec import Struct

from byheart.repo import files, git
from byheart.repo.files import BadFile, Problem

CONFIG = ".byheart.toml"
DEFAULT = "docs/memory"

# Two edits this close can leave the same timestamp. Some disks keep only even seconds.
_TICK_NS, _COARSE_TICK_NS = 50_000_000, 2_100_000_000
# With an open directory, a file's `stat` need not walk its whole path.
_OPENS_DIRECTORIES = os.scandir in os.supports_fd and os.stat in os.supports_dir_fd
_MOST_REMEMBERED = 64
READER = "2"
"""Part of what is kept of each folder and file. Raise it when the same text is read differently."""

Signature = tuple[int, int, int, int]
"""Changes whenever the file does."""
Listing = dict[str, Signature | None]
"""By path in the folder. A file so new that another edit could go unnoticed has no signature."""

_signature = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")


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
    try:
        ignored = git.ignored(root, name) if linked else []
    except git.Refused as refusal:
        return Problem(origin, 1, f"The memory folder is a link that cannot be checked. {refusal}")
    if any(file.lower().endswith(files.MARKDOWN) for file in ignored):
        message = "The memory folder is a link to markdown that git ignores. Use a real folder."
        return Problem(origin, 1, message)
    return Folder(root, name)


class _Directory(Struct):
    path: str
    names: list[str]
    """Its files, after "." for itself: that changes when a file comes or goes."""
    signatures: list[Signature | None]


_remembered: dict[Folder, tuple[str, list[_Directory]]] = {}


def scan(folder: Folder) -> Listing:
    """The markdown files."""
    return _listing(folder, _walk(folder))


def signature_of(listing: Listing) -> str:
    """Of a whole folder. Empty if one of its files has none."""
    import hashlib

    if not all(listing.values()):
        return ""
    return hashlib.blake2b(msgspec.msgpack.encode([READER, listing]), digest_size=16).hexdigest()


def signature_now(folder: Folder) -> str | None:
    """None if it has no files. While nothing changes, this costs one `stat` a file."""
    if (last := _remembered.get(folder)) and all(map(_is_unchanged, last[1])):
        return last[0]
    directories = _walk(folder)
    if not (listing := _listing(folder, directories)):
        return None
    signature = signature_of(listing)
    if _OPENS_DIRECTORIES:
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
        _remembered[folder] = signature, directories
    return signature


def _is_unchanged(directory: _Directory) -> bool:
    with suppress(OSError), _opened(directory.path) as place:
        assert isinstance(place, int)
        now = [_signature(os.stat(name, dir_fd=place)) for name in directory.names]
        return now == directory.signatures
    return False


def _listing(folder: Folder, directories: list[_Directory]) -> Listing:
    top = len(f"{folder.path}/")
    found = {
        directory.path[top:] + name: signature
        for directory in directories
        for name, signature in zip(directory.names[1:], directory.signatures[1:], strict=True)
    }
    if all(map(str.isprintable, found)):
        return found
    # Neither JSON nor the database can hold a name that is not Unicode.
    return {name: value for name, value in found.items() if not re.search("[\ud800-\udfff]", name)}


def _walk(folder: Folder) -> list[_Directory]:
    now, found = time.time_ns(), [_Directory(f"{folder.path}/", ["."], [None])]
    for directory in found:  # which grows
        with suppress(OSError), _opened(directory.path) as place, os.scandir(place) as entries:
            own = _settled(os.stat(place), now)
            for entry in entries:
                name = entry.name
                if name[0] == "." or name == "node_modules":
                    continue
                try:
                    if entry.is_dir(follow_symlinks=False):
                        found.append(_Directory(f"{directory.path}{name}/", ["."], [None]))
                    elif name.lower().endswith(files.MARKDOWN) or entry.is_dir():  # to be named
                        follow = not entry.is_symlink() or _may_follow(folder, directory, name)
                        stat = entry.stat(follow_symlinks=follow)
                        directory.signatures.append(_settled(stat, now))
                        directory.names.append(name)
                except OSError:  # a dangling link, or a file that has just gone
                    own = None
            directory.signatures[0] = own
    return found


def _may_follow(folder: Folder, directory: _Directory, name: str) -> bool:
    """It is part of a link's signature, since `git add` changes it and touches neither file."""
    with suppress(files.BadFile):
        return bool(files.resolve(folder.root, directory.path + name))
    return False


def _settled(stat: os.stat_result, now: int) -> Signature | None:
    last = stat.st_mtime_ns if os.name == "nt" else stat.st_ctime_ns
    settled = abs(now - last) > (_TICK_NS if last % 10**7 else _COARSE_TICK_NS)
    return _signature(stat) if settled else None


@contextmanager
def _opened(path: str) -> Iterator[str | int]:
    if not _OPENS_DIRECTORIES:
        yield path
        return
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_DIRECTORY", 0))
    try:
        yield descriptor
    finally:
        os.close(descriptor)
