"""The files of a repository: read within its bounds, and edited together or not at all."""

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from msgspec import Struct

from byheart.errors import InvalidInput, StoreError
from byheart.files import decode, encode, move, sync_folder, write_draft
from byheart.quoting import label, visible
from byheart.repo import git

MARKDOWN = (".md", ".markdown")
_LARGEST = 16 * 2**20
_SCRATCH = ".byheart-tmp"
_LOCK_SECONDS = 30.0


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
        return encode(self.text, self.start)

    @property
    def newline(self) -> str:
        found = re.search(r"\r\n?|\n", self.text)
        return found[0] if found else "\n"

    def appended(self, more: str) -> str:
        """The text, one blank line, then `more` with the file's line endings."""
        newline, ends = self.newline, len(self.text) - len(self.text.rstrip("\r\n"))
        gap = newline * (2 - ends // len(newline)) if self.text else ""
        return self.text + gap + more.replace("\n", newline)

    def without(self, lines: str, gap: str | None = None) -> str:
        """Undoes `appended`. `gap` is the line ends that it put first, if that is known."""
        pattern = r"(?:\r\n?|\n)".join(map(re.escape, lines.splitlines()))
        if not (found := re.search(rf"(?<![^\r\n]){pattern}(\r\n?|\n|\Z)", self.text)):
            return self.text
        before, after = self.text[: found.start()], self.text[found.end() :]
        if after.strip():
            return before + after.lstrip("\r\n")
        if gap is None:
            gap = self.newline if before.endswith(self.newline * 2) else ""
        return before.removesuffix(gap)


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
        try:
            tracked = alike and git.is_tracked(root, real.relative_to(root).as_posix())
        except git.Refused as refusal:
            raise BadFile(name, 1, f"This link cannot be checked. {refusal}") from refusal
        if not tracked:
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
        return Text(decode(data), data[:4])
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadFile(name, line, "This is not UTF-8 text. Save the file as UTF-8.") from error


class _Edit(Struct):
    path: Path
    scratch: Path
    text: Text | None
    """None deletes the file."""
    last: bool = False
    applied: bool = False

    @property
    def new(self) -> Path:
        return self.scratch / f"{id(self)}.new"

    @property
    def old(self) -> Path:
        return self.scratch / f"{id(self)}.old"


class FileTransaction:
    """Collects edits, and writes them at `apply` or at the end of its block.

    If the block then fails, they are undone. So a database that commits between `apply` and the
    end agrees with the files either way.
    """

    def __init__(self) -> None:
        self._locks = ExitStack()
        self._folders: list[Path] = []
        self._edits: dict[Path, _Edit] = {}
        self._staged = False

    def __enter__(self) -> Self:
        return self

    def lock(self, folder: Path) -> None:
        """Keep other writers out of the folder until the end. Call it before reading to edit."""
        if folder not in self._folders:
            self._locks.enter_context(_locked(folder))
            self._folders.append(folder)
            self._locks.callback(_remove_scratch, folder / _SCRATCH)

    def read(self, root: Path, name: str) -> Text:
        edit = self._edits.get(root / name) or self._edits.get(resolve(root, name))
        return (edit.text or Text()) if edit else read(root, name)

    def write(self, root: Path, name: str, text: Text) -> None:
        self._note(root / name, resolve(root, name), text)

    def delete(self, root: Path, name: str) -> None:
        """Of a link, only the link goes."""
        self._note(root / name, root / name, None)

    def deletes(self, path: Path) -> bool:
        return path in self._edits and self._edits[path].text is None

    def postpone(self, root: Path, name: str) -> None:
        """Edit this file only at the end, when the text that it loses is safe in the database."""
        for path in (root / name, resolve(root, name)):
            if path in self._edits:
                self._edits[path].last = True

    def _note(self, named: Path, path: Path, text: Text | None) -> None:
        folder = next(folder for folder in self._folders if named.is_relative_to(folder))
        self._edits.setdefault(path, _Edit(path, folder / _SCRATCH, text)).text = text

    def apply(self) -> None:
        """All that needs space on the disk comes first, the way back included."""
        if not self._staged:
            self._staged = True
            for scratch in {edit.scratch for edit in self._edits.values()}:
                with _explained(scratch.parent):
                    _make_scratch(scratch)
            for edit in self._edits.values():
                with _explained(edit.path):
                    _stage(edit)
            self._put_in_place(last=False)

    def _put_in_place(self, *, last: bool) -> None:
        due = [edit for edit in self._edits.values() if edit.last == last]
        for edit in due:
            with _explained(edit.path):
                if edit.text is None:
                    edit.path.unlink(missing_ok=True)
                else:
                    move(edit.new, edit.path)
            edit.applied = True
        for folder in {edit.path.parent for edit in due}:
            sync_folder(folder)

    def _undo(self) -> None:
        stuck = []
        for edit in (edit for edit in self._edits.values() if edit.applied):
            try:
                if os.path.lexists(edit.old):
                    move(edit.old, edit.path)
                else:
                    edit.path.unlink(missing_ok=True)
            except OSError as error:
                stuck.append(f"{edit.path} ({error.strerror})")
            sync_folder(edit.path.parent)
        if stuck:
            raise StoreError(
                f"The change failed half-way, and stays in {', '.join(stuck[:3])}.",
                "Check the free disk space, then see with `git diff` what the file holds.",
            )

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        with self._locks:
            if kind:
                return self._undo()
            try:
                self.apply()
            except BaseException:
                self._undo()
                raise
            try:
                self._put_in_place(last=True)
            except StoreError as error:
                saved = "The memory is saved in its new scope, but its entry is still in the file."
                error.reword(before=saved, fix=f"{error.fix} Then remove the entry by hand.")
                raise


def sweep(folder: Path) -> None:
    """Remove the drafts that a killed writer left. They may hold text that was since erased."""
    if folder.is_dir():
        with FileTransaction() as transaction:
            transaction.lock(folder)
            for draft in folder.rglob(".byheart-*.tmp"):  # as format 1 named them
                with _explained(draft):
                    draft.unlink()


def _make_scratch(scratch: Path) -> None:
    """On the folder's own disk, so that a rename is atomic. Git takes nothing from it."""
    _remove_scratch(scratch)
    scratch.mkdir()
    (scratch / ".gitignore").write_bytes(b"*\n")


def _remove_scratch(scratch: Path) -> None:
    import shutil

    with suppress(OSError):
        if scratch.is_symlink() or scratch.is_file():
            scratch.unlink()
        for draft in scratch.glob("[!.]*"):  # before the file that hides them from git
            draft.unlink()
        shutil.rmtree(scratch)


def _stage(edit: _Edit) -> None:
    if edit.path.is_symlink():
        edit.old.symlink_to(os.readlink(edit.path))
    elif edit.path.exists() and not edit.last:
        write_draft(edit.old, edit.path.read_bytes(), edit.path)
    if edit.text is not None:
        edit.path.parent.mkdir(parents=True, exist_ok=True)
        write_draft(edit.new, edit.text.encode(), edit.path)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"Cannot write {label(str(path))}: {error.strerror}."
        raise StoreError(cause, "Check its permissions and the free disk space.") from error


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """One writer at a time in the folder, whatever its store. It leaves no file in the folder."""
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
    busy = StoreError(f"Another process has kept {folder} locked.", "Try again when it has ended.")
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
