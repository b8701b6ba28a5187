"""Finds the git checkout around a folder. It reads git's files, since starting git is slow."""

import os
import re
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from byheart import files

_MARKER_FILE = "byheart-id"


class Checkout(Struct, frozen=True):
    root: Path
    """The top of this working tree."""
    git: Path
    """The git folder that all worktrees of the repository share."""
    remote: str
    """The URL of `origin` as git has it, or nothing."""

    @property
    def main(self) -> Path:
        return self.git.parent if self.git.name == ".git" else self.git

    def markers(self) -> list[str]:
        """What identifies this clone wherever it moves, best first."""
        written = _read(f"{self.git}/{_MARKER_FILE}").strip()
        # A sandbox may keep `.git` read-only. A file that git writes only once stands in then.
        with suppress(OSError):
            stat = os.stat(f"{self.git}/description")
            return [*filter(None, [written]), f"{stat.st_ino}-{stat.st_mtime_ns}"]
        return [written or str(self.git)]

    def mark(self, marker: str) -> None:
        with suppress(OSError):
            files.write_atomic(self.git / _MARKER_FILE, f"{marker}\n".encode())

    def upstream(self) -> "Checkout":
        """The clone that this one was made from on the same disk, or itself."""
        checkout = self
        for _ in range(5):
            if not (folder := _local_path(checkout)):
                break
            if not (source := _at(folder.parent if folder.name == ".git" else folder)):
                break
            checkout = source
        return checkout

    def origin(self) -> str:
        """The same for every spelling of the remote, and free of credentials."""
        source = self.upstream()
        if folder := _local_path(source):
            return folder.as_posix()
        return normalise_origin(source.remote)


def find(folder: Path) -> Checkout | None:
    place = os.path.realpath(folder)
    while not (found := _at(place)) and (parent := os.path.dirname(place)) != place:
        place = parent
    return found


def normalise_origin(url: str) -> str:
    address = re.fullmatch(
        r"(?s)(?:[\w+]+://(?:.*@)?([^/:@]+)(?::\d*)?/|(?:[^/]*@)?([^/:@]+):)([^?#]*).*", url.strip()
    )
    if not address:
        return ""
    path = address[3].strip("/").lower().removesuffix(".git")
    return f"{(address[1] or address[2]).lower()}/{path}"


def _at(root: str | Path) -> Checkout | None:
    """Every call comes through here, so paths stay strings: `Path` costs several times more."""
    git = os.path.join(root, ".git")
    if os.path.isfile(git):  # a linked worktree or a submodule
        git = os.path.join(root, _read(git).removeprefix("gitdir:").strip())
    if not os.path.isfile(f"{git}/HEAD"):
        return None
    git = os.path.realpath(os.path.join(git, _read(f"{git}/commondir").strip()))
    section = re.search(
        r'^[ \t]*\[remote "origin"\]((?s:.*?))(?=^[ \t]*\[|\Z)', _read(f"{git}/config"), re.M
    )
    url = section and re.search(r'^[ \t]*url\s*+=\s*+"?(.*[^"\s]|)', section[1], re.M | re.I)
    return Checkout(Path(root), Path(git), url[1].replace("\\\\", "\\") if url else "")


def _local_path(checkout: Checkout) -> Path | None:
    remote = checkout.remote.removeprefix("file://")
    if not remote or (":" in remote.split("/")[0] and not re.match(r"[A-Za-z]:[\\/]", remote)):
        return None
    return Path(os.path.realpath(checkout.main / remote))


def _read(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return files.decode(file.readall(), "replace").replace("\r\n", "\n")
    except (OSError, ValueError):
        return ""
