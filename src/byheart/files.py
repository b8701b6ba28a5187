"""Reads text as editors and Windows save it, and writes a file whole or not at all."""

import os
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from byheart.errors import InvalidInput

_LARGEST_IMPORT = 2 * 1024**3
_RETRY_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)


def encoding_of(start: bytes) -> str:
    """UTF-8, -16 or -32, by a file's first four bytes."""
    if start[:4].isascii() and 0 not in start[:4]:
        return "utf-8"  # as git's files are, which every start reads
    import json

    return json.detect_encoding(start)


def decode(data: bytes, errors: str = "strict") -> str:
    """The text, without its byte order mark."""
    return data.decode(encoding_of(data), errors)


def encode(text: str, like: bytes, errors: str = "strict") -> bytes:
    """In the encoding of a file that starts with `like`, and with its mark if it has one."""
    encoding: str = encoding_of(like)
    if encoding in ("utf-16", "utf-32"):  # these would write this machine's byte order
        text, encoding = f"\ufeff{text}", encoding + ("-le" if like[0] == 0xFF else "-be")
    return text.encode(encoding, errors)


def read_text(path: Path) -> str:
    """The file's text, with `\\n` line endings."""
    check_size(path)
    try:
        text = decode(data := path.read_bytes())
    except OSError as error:
        raise unreadable(path, error) from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInput(
            f"{path}:{line} is not UTF-8 text.", "Save the file as UTF-8."
        ) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def check_size(path: Path) -> int:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise unreadable(path, error) from error
    if size > _LARGEST_IMPORT:
        raise InvalidInput(f"{path} is over the limit of 2 GB for an import file.", "Split it.")
    return size


def unreadable(path: Path, error: OSError) -> InvalidInput:
    return InvalidInput(
        f"Cannot read {path}: {error.strerror}.", "Check the path and its permissions."
    )


def write_atomic(
    path: Path, data: bytes | Iterable[bytes], mode: int = 0o666, *, keep_mode: bool = True
) -> None:
    """`mode` is for a new file, or without `keep_mode` for any. A link at `path` is replaced."""
    draft = path.with_name(f".{path.name[:40]}.{os.urandom(4).hex()}.tmp")
    try:
        write_draft(draft, data, path if keep_mode else None, mode)
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def move(source: str | Path, target: str | Path) -> None:
    """Over any file that is there. Windows refuses while a reader or a scanner has either open."""
    for seconds in _RETRY_SECONDS:
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(seconds)
    return os.replace(source, target)


def keep_private(path: Path, content: object) -> None:
    """Save it as JSON, all or nothing, and never readable by others. None deletes the file."""
    import msgspec

    try:
        if content is None:
            path.unlink(missing_ok=True)
            return
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        data = msgspec.json.format(msgspec.json.encode(content)) + b"\n"
        write_atomic(path, data, 0o600, keep_mode=False)
    except OSError as error:
        raise InvalidInput(
            f"{path} cannot be changed ({error.strerror}).", "Make its folder writable."
        ) from error


def write_draft(
    draft: Path, data: bytes | Iterable[bytes], like: Path | None, mode: int = 0o666
) -> None:
    """Create a file and flush it to the disk. If `like` exists, it gives the mode and the owner."""
    before = like.stat() if like and like.exists() else None
    draft.touch(0o600 if before else mode, exist_ok=False)
    with draft.open("wb") as file:
        file.writelines([data] if isinstance(data, bytes) else data)
        file.flush()
        os.fsync(file.fileno())
    if before:
        draft.chmod(stat.S_IMODE(before.st_mode))
        with suppress(OSError, AttributeError):  # Windows has no owners
            os.chown(draft, before.st_uid, before.st_gid)


def sync_folder(folder: Path) -> None:
    """A rename is durable only once its folder is. Windows cannot open a folder."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
