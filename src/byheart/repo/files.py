"""Reads and writes the files of a repository so that untouched bytes stay as they are."""

import codecs
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from byheart import text_files
from byheart.errors import InvalidInput, StoreError

_LARGEST = 16 * 2**20
_LOCK_SECONDS = 30.0


class Problem(Struct, frozen=True, order=True):
    """Something wrong in a file. The path is from the top of the repository."""

    path: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


class BadFile(InvalidInput):
    def __init__(self, path: str, line: int, message: str) -> None:
        self.problem = Problem(path, line, message)
        super().__init__(str(self.problem))


class Text(Struct, frozen=True):
    """A file's text with its own line endings, and how to turn it into bytes again."""

    text: str = ""
    encoding: str = "utf-8"
    bom: bool = False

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


def _real(root: Path, name: str) -> Path:
    if real := inside(root, root / name):
        return real
    raise BadFile(name, 1, "This link leads outside the repository. Replace it with a real file.")


def linked_folder(name: str) -> BadFile:
    message = "A linked folder is not used, as it may lead outside the repository. Use a real one."
    return BadFile(name, 1, message)


def read(root: Path, name: str) -> Text:
    """A file that does not exist is empty."""
    path = _real(root, name)
    try:
        if path.is_dir() and (root / name).is_symlink():
            raise linked_folder(name)
        if not path.is_file():
            return Text()
        if path.stat().st_size > _LARGEST:
            raise BadFile(name, 1, f"The file is over {_LARGEST >> 20} MB. Split it.")
        data = path.read_bytes()
    except OSError as error:
        raise BadFile(name, 1, f"Cannot read it: {error.strerror}.") from error
    encoding = text_files.encoding_of(data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadFile(name, line, "This is not UTF-8 text. Save the file as UTF-8.") from error
    return Text(text.removeprefix("\ufeff"), encoding, text.startswith("\ufeff"))


def write(root: Path, name: str, text: str, like: Text) -> None:
    """Replace the file at once and durably, in the encoding of `like`."""
    path = _real(root, name)
    temporary = path.with_name(f".byheart-{os.urandom(6).hex()}.tmp")
    with _changing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("xb") as file:
                file.write(("\ufeff" * like.bom + text).encode(like.encoding))
                file.flush()
                os.fsync(file.fileno())
            with suppress(FileNotFoundError):
                temporary.chmod(path.stat().st_mode)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def delete(root: Path, name: str) -> None:
    with _changing(path := _real(root, name)):
        path.unlink()
        (root / name).unlink(missing_ok=True)  # the link to it, if it was one


@contextmanager
def _changing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unwritable(path, error) from error
    # A rename is durable only once its folder is. Windows cannot open a folder.
    with suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _unwritable(path: Path, error: OSError) -> StoreError:
    return StoreError(
        f"Cannot write {path}: {error.strerror}. Check its permissions and the free disk space."
    )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One writer at a time in the folder, whatever its store. It leaves no file in the folder."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(folder, error) from error
    busy = StoreError(f"Another process has kept {folder} locked. Try again when it has ended.")
    if sys.platform == "win32":
        import tempfile

        from filelock import FileLock, Timeout

        name = f"byheart-{folder.stat().st_ino}.lock"
        try:
            with FileLock(Path(tempfile.gettempdir(), name), timeout=_LOCK_SECONDS):
                yield
        except Timeout as error:
            raise busy from error
    else:
        import fcntl

        handle, deadline = os.open(folder, os.O_RDONLY), time.monotonic() + _LOCK_SECONDS
        try:
            while True:
                try:
                    fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() > deadline:
                        raise busy from None
                    time.sleep(0.002)
                except OSError:  # some network disks have no locks; the store's own still holds
                    break
            yield
        finally:
            os.close(handle)
