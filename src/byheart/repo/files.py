"""Reads the files of a repository, and notes what is needed to write the same bytes again."""

import os
import re
from pathlib import Path

from msgspec import Struct

from byheart import files
from byheart.errors import InvalidInput, StoreError
from byheart.quoting import label, visible
from byheart.repo import git

MARKDOWN = (".md", ".markdown")
_LARGEST = 16 * 2**20


class Problem(Struct, frozen=True, order=True):
    """Something wrong in a file. The path is from the top of the repository."""

    path: str
    line: int
    message: str

    def __str__(self) -> str:
        """On one line. The file's name is someone else's text."""
        return f"{label(self.path)}:{self.line}: {visible(self.message)}"


class BadFile(InvalidInput):
    def __init__(self, path: str, line: int, message: str) -> None:
        self.problem = Problem(path, line, message)
        super().__init__(str(self.problem))


class Text(Struct, frozen=True):
    """A file's text with its own line endings, and how to turn it into bytes again."""

    text: str = ""
    start: bytes = b""
    """The first bytes that the file had, which show its encoding."""

    def encode(self) -> bytes:
        return files.encode(self.text, self.start)

    @property
    def newline(self) -> str:
        found = re.search(r"\r\n?|\n", self.text)
        return found[0] if found else "\n"

    @property
    def gap(self) -> str:
        """What leaves one blank line before text that is appended."""
        ends = len(self.text) - len(self.text.rstrip("\r\n"))
        return self.newline * (2 - ends // len(self.newline)) if self.text else ""


def inside(root: Path, path: Path) -> Path | None:
    """Where the path really leads, unless that is outside the working tree."""
    real = Path(os.path.realpath(path))
    try:
        return None if ".git" in map(str.lower, real.relative_to(root).parts) else real
    except ValueError:
        return None


def resolve(root: Path, name: str) -> Path:
    """The file itself, if a link to it may be followed.

    A clone's link could lead to what the user keeps out of git, such as `.env`.
    """
    path = root / name
    if not (real := inside(root, path)):
        message = "This link leads outside the repository. Replace it with a real file."
        raise BadFile(name, 1, message)
    if path.is_symlink():
        if real.is_dir():
            raise linked_folder(name)
        alike = real.suffix.lower() in (MARKDOWN if path.suffix != ".toml" else (".toml",))
        if not (alike and git.is_tracked(root, real.relative_to(root).as_posix())):
            message = "A link is followed only to markdown that git tracks. Use a real file."
            raise BadFile(name, 1, message)
    return real


def linked_folder(name: str) -> BadFile:
    message = "A linked folder is not used, as it may lead outside the repository. Use a real one."
    return BadFile(name, 1, message)


def read(root: Path, name: str) -> Text:
    """A file that does not exist is empty."""
    try:
        path = resolve(root, name)
        if not path.is_file():
            return Text()
        if path.stat().st_size > _LARGEST:
            raise BadFile(name, 1, f"The file is over {_LARGEST >> 20} MB. Split it.")
        data = path.read_bytes()
    except OSError as error:
        raise BadFile(name, 1, f"Cannot read it: {error.strerror}.") from error
    try:
        return Text(files.decode(data), data[:4])
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadFile(name, line, "This is not UTF-8 text. Save the file as UTF-8.") from error


def unwritable(path: Path, error: OSError) -> StoreError:
    return StoreError(
        f"Cannot write {label(str(path))}: {error.strerror}.",
        "Check its permissions and the free disk space.",
    )
