"""The code that anchors point at: what it holds now, and where it has moved."""

import hashlib
import os
import posixpath
from functools import cache, cached_property, partial
from pathlib import Path

from byheart.repo import files, git, symbols

_FOLDER = "folder"
_LARGEST = 16 * 2**20
_MOST_RENAMES = 10
_MOST_COMPARED = 300


class Code:
    """One look at a working tree. It remembers what it reads, so make one for each call."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._fingerprints: dict[str, str | None] = {}
        self._last_change = cache(partial(git.last_change, root))
        self._renames = cache(partial(git.renames, root))

    def exists(self, path: str) -> bool:
        return os.path.exists(os.path.join(self.root, path))

    def split(self, anchor: str) -> tuple[str, str]:
        """Its path, and its `#symbol` or nothing. A path may hold a `#` too, as in `C#/a.cs`."""
        mark = anchor.find("#", anchor.rfind("/") + 1)
        return (anchor, "") if mark <= 0 or self.exists(anchor) else (anchor[:mark], anchor[mark:])

    def normalise(self, anchor: str, start: Path | None = None) -> str:
        """As a path from the top of the tree. What lies outside it stays as it was given."""
        path, symbol = self.split(anchor.replace("\\", "/"))
        if "://" in path:
            return anchor
        if start and not self.exists(path) and os.path.exists(start / path):
            path = str(start / path)
        if os.path.isabs(path) or ".." in path.split("/"):
            whole = self.root / path
            if not (real := files.inside(self.root, whole)):
                return anchor
            path = real.relative_to(self.root).as_posix()
        return posixpath.normpath(path) + symbol

    def fingerprint(self, anchor: str) -> str | None:
        """A short hash of what the anchor points at. None if that is not in the tree."""
        if anchor not in self._fingerprints:
            try:
                self._fingerprints[anchor] = self._hash(*self.split(anchor))
            except OSError:
                self._fingerprints[anchor] = None
        return self._fingerprints[anchor]

    def _hash(self, path: str, symbol: str) -> str | None:
        real = files.inside(self.root, self.root / path)
        if not real or not real.is_file():
            return _FOLDER if real and real.is_dir() else None
        with real.open("rb") as file:
            data = file.read(_LARGEST)
            rest = os.fstat(file.fileno()).st_size - len(data)
        data = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        # A symbol that cannot be found stands for its whole file.
        if symbol and (
            found := symbols.definition(path, data.decode(errors="replace"), symbol[1:])
        ):
            data, rest = found.encode(), 0
        return hashlib.blake2b(b"%d:%b" % (rest, data.rstrip(b"\n")), digest_size=6).hexdigest()

    def follow(self, anchor: str, fingerprint: str | None) -> str:
        """The anchor under its file's present name."""
        path, symbol = self.split(anchor)
        if not fingerprint or fingerprint == _FOLDER or self.exists(path):
            return anchor
        for _ in range(_MOST_RENAMES):
            if not (renamed := self._staged.get(path) or self._removal(path).get(path)):
                break
            if self.exists(path := renamed):
                return path + symbol
        # Git knows nothing of a plain move, or of a name that was never committed.
        others = self._new_files if self._last_change(path) else self._new_files + self._tracked
        name, suffix = posixpath.basename(path), posixpath.splitext(path)[1]
        alike = [other for other in others if other.endswith(suffix)]
        alike.sort(key=lambda other: posixpath.basename(other) != name)
        moved = (other + symbol for other in alike[:_MOST_COMPARED])
        return next((other for other in moved if self.fingerprint(other) == fingerprint), anchor)

    def _removal(self, path: str) -> dict[str, str]:
        """The renames of the commit that removed the file."""
        commit = self._last_change(path)
        return self._renames(commit) if commit else {}

    @cached_property
    def _staged(self) -> dict[str, str]:
        return git.renames(self.root)

    @cached_property
    def _new_files(self) -> list[str]:
        return git.untracked(self.root) + git.added(self.root)

    @cached_property
    def _tracked(self) -> list[str]:
        return git.tracked(self.root)
