"""The shared folder. Each machine has a folder in it, and no file there is ever changed."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from byheart import files
from byheart.errors import StoreError

_PREFIX = "byheart-"
_SUFFIX = ".byh"
_OWNER = re.compile(_PREFIX + r"([0-9a-z]{10})\b")
"""A syncer may add to a name, as it does to that of a conflicted copy."""


def file_name(serial: int, token: str, part: int | str) -> str:
    return f"{serial}-{token}-{part}{_SUFFIX}"


def path_of(machine: str, name: str) -> str:
    return f"{_PREFIX}{machine}/{name}"


def owner(path: str) -> str:
    return path.removeprefix(_PREFIX)[:10]


def serial(path: str) -> int:
    number = path.partition("/")[2].partition("-")[0]
    return int(number) if number.isdecimal() else 0


def order(path: str) -> tuple[int, str]:
    """Pages by their number, so that memories arrive in the order in which they were saved."""
    part = path.rpartition("-")[2]
    return len(part), part


class Folder:
    def __init__(self, root: str) -> None:
        self.root = Path(root)

    def listing(self) -> dict[str, str]:
        """The signature of each file by its path. Hidden ones are drafts, ours or a syncer's."""
        found = {}
        for folder in self._folders():
            for entry in _entries(folder):
                if not entry.name.startswith((".", "~")):
                    with suppress(OSError):  # its machine has just replaced it
                        found[f"{folder.name}/{entry.name}"] = _signature(entry.stat())
        return found

    def read(self, path: str) -> bytes:
        return (self.root / path).read_bytes()

    def write(self, path: str, data: bytes) -> str:
        """Returns the file's signature."""
        target = self.root / path
        try:
            target.parent.mkdir(exist_ok=True)
            files.write_atomic(target, data)
            return _signature(target.stat())
        except OSError as error:
            raise self._unwritable(error) from error

    def remove(self, paths: Iterable[str], drafts_of: Collection[str]) -> None:
        """Delete these files, and the drafts that those machines left when they were killed."""
        folders = [folder for folder in self._folders() if owner(folder.name) in drafts_of]
        drafts = [draft for folder in folders for draft in folder.glob(f".*{_SUFFIX}.*.tmp")]
        try:
            for file in [self.root / path for path in paths] + drafts:
                file.unlink(missing_ok=True)
        except OSError as error:
            raise self._unwritable(error) from error
        for folder in folders:
            with suppress(OSError):  # unless it is empty
                folder.rmdir()

    def _folders(self) -> list[Path]:
        try:
            return [self.root / name for name in os.listdir(self.root) if _OWNER.match(name)]
        except OSError as error:
            raise StoreError(
                f"The sync folder {self.root} cannot be read ({error.strerror}), so nothing was "
                "synced.",
                "Connect its drive or make it again, or name another with `byheart sync DIR`.",
            ) from error

    def _unwritable(self, error: OSError) -> StoreError:
        return StoreError(
            f"Cannot write to the sync folder {self.root} ({error.strerror}).",
            "Check that it has free space and is writable. The changes wait on this machine.",
        )


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [entry for entry in entries if _SUFFIX in entry.name and entry.is_file()]
    return []


def _signature(stat: os.stat_result) -> str:
    return f"{stat.st_size}-{stat.st_mtime_ns}"
