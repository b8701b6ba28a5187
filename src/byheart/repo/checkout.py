"""Finds the git checkout around a folder. It reads git's files, since starting git is slow."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from byheart import files
from byheart.repo import origins
from byheart.repo.git import real_url

_MARKER_FILE = "byheart-id"
_PATH = r'(?m)^[ \t]*path[ \t]*=[ \t]*"?(.*[^"\s])'


class Checkout(Struct, frozen=True):
    root: Path
    """The top of this working tree."""
    git: Path
    """The git folder that all worktrees of the repository share."""
    remote: str
    """The URL of `origin` as git has it, or nothing."""

    @property
    def main(self) -> Path:
        """The folder of the clone, which is the same from each of its worktrees."""
        if self.git.name in (".git", ".bare"):
            return self.git.parent
        if tree := _setting(_read(f"{self.git}/config"), "core", "worktree"):  # a submodule
            return Path(os.path.realpath(self.git / tree))
        holder = at(self.git.parent)
        return holder.root if holder and holder.git == self.git else self.git

    @property
    def name(self) -> str:
        if (main := self.main) != self.git:
            return main.name
        return (origins.name(self.origin()) or main.name).removesuffix(".git")  # a bare clone

    def working_trees(self) -> list[str]:
        """The top of this one, then those of the clone's others."""
        links = (_read(str(link)).strip() for link in self.git.glob("worktrees/*/gitdir"))
        # A link may be relative to its own folder, which is two below the git folder.
        linked = (os.path.realpath(self.git / "worktrees/_" / link / "..") for link in links)
        return list(dict.fromkeys([str(self.root), str(self.main), *linked]))

    def shallow(self) -> list[str]:
        """The commits at which a shallow clone's history is cut off."""
        return _read(f"{self.git}/shallow").split()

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
            if not (source := at(folder.parent if folder.name == ".git" else folder)):
                break
            checkout = source
        return checkout

    def origin(self) -> str:
        """The same for every spelling of the remote, and free of credentials."""
        source = self.upstream()
        if folder := _local_path(source):
            return folder.as_posix()
        written = origins.of_remote(source.remote)
        # `insteadOf` may lead to a mirror that only this machine uses, so a real host stays.
        return written if "." in written.partition("/")[0] else source._rewritten() or written

    def all_origins(self) -> set[str]:
        """Its origin, and where git really fetches from."""
        return {self.origin(), self.upstream()._rewritten()} - {""}

    def _rewritten(self) -> str:
        """The origin after git's `insteadOf`, if its config has any."""
        if not self.remote or "insteadof" not in (configs := _configs(self.git)).lower():
            return ""
        return origins.of_remote(_real_url(self.root, self.remote, configs))

    def superproject(self) -> "Checkout | None":
        """The checkout that has this one as a submodule."""
        if self.root.parent == self.root or not (outer := find(self.root.parent)):
            return None
        paths = re.findall(_PATH, _read(f"{outer.root}/.gitmodules"))
        return outer if any(outer.root / path == self.root for path in paths) else None


def find(folder: Path) -> Checkout | None:
    place = os.path.realpath(folder)
    while not (found := at(place)) and (parent := os.path.dirname(place)) != place:
        place = parent
    return found


def at(root: str | Path) -> Checkout | None:
    """The checkout whose top is this folder.

    Every call comes through here, so paths stay strings: `Path` costs several times more.
    """
    folder = os.path.join(root, ".git")
    if os.path.isfile(folder):  # a linked worktree or a submodule
        folder = os.path.join(root, _read(folder).removeprefix("gitdir:").strip())
    return _with_git_folder(root, folder)


def bare(main: str) -> Checkout | None:
    """A clone that has only linked worktrees."""
    return _with_git_folder(main, main) or _with_git_folder(main, f"{main}/.bare")


def _with_git_folder(root: str | Path, folder: str | Path) -> Checkout | None:
    if not os.path.isfile(f"{folder}/HEAD"):
        return None
    shared = os.path.realpath(os.path.join(folder, _read(f"{folder}/commondir").strip()))
    remote = _setting(_read(f"{shared}/config"), 'remote "origin"', "url")
    return Checkout(Path(root), Path(shared), remote)


def _setting(config: str, section: str, key: str) -> str:
    lines = re.search(rf"^[ \t]*\[{section}\]((?s:.*?))(?=^[ \t]*\[|\Z)", config, re.M)
    value = lines and re.search(rf'^[ \t]*{key}\s*+=\s*+"?(.*[^"\s]|)', lines[1], re.M | re.I)
    return value[1].replace("\\\\", "\\") if value else ""


def _configs(folder: Path) -> str:
    """The text of all the config that git may read for this repository."""
    paths = (
        f"{folder}/config",
        os.environ.get("GIT_CONFIG_GLOBAL") or "~/.gitconfig",
        f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/git/config",
        os.environ.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig",
    )
    variables = [value for name, value in os.environ.items() if name.startswith("GIT_CONFIG_")]
    return "\n".join([*(_with_includes(os.path.expanduser(path)) for path in paths), *variables])


def _with_includes(config: str, depth: int = 3) -> str:
    text = _read(config)
    included = re.findall(_PATH, text) if depth and "[include" in text.lower() else []
    paths = (os.path.join(os.path.dirname(config), os.path.expanduser(path)) for path in included)
    return "\n".join([text, *(_with_includes(path, depth - 1) for path in paths)])


@lru_cache(maxsize=256)
def _real_url(root: Path, remote: str, configs: str) -> str:
    """Git is asked again only when its config has changed."""
    return real_url(root, remote)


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
