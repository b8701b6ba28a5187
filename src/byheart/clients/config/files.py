"""Reading and replacing a file without changing its encoding, its mode or the link to it."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from byheart import files
from byheart.clients.config import jsonc, toml
from byheart.errors import InvalidInput

_MARK = "\ufeff"


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise files.unreadable(path, error) from error


def _codec(data: bytes) -> str:
    """One that leaves a byte order mark in the text."""
    name = files.encoding_of(data).removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return f"{name}-le" if data.startswith(b"\xff") else f"{name}-be"
    return name


def decode(path: Path, data: bytes | None) -> str:
    try:
        # Bytes of a legacy code page pass through unchanged.
        return (data or b"").decode(_codec(data or b""), "surrogateescape").removeprefix(_MARK)
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{path} is not text.", "Save it as UTF-8.") from error


def encode(text: str, like: bytes | None) -> bytes:
    codec = _codec(like or b"")
    mark = _MARK if like and like.startswith(_MARK.encode(codec)) else ""
    return (mark + text).encode(codec, "surrogateescape")


def parse(path: Path, text: str) -> dict[str, Any]:
    syntax, name = (toml, "TOML") if path.suffix == ".toml" else (jsonc, "JSON")
    try:
        value = syntax.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is not valid {name}: {error}.", "Correct it.") from error
    if not isinstance(value, dict):
        raise InvalidInput(f"{path} should hold a JSON object.", "Correct it.")
    return value


def load(path: Path) -> dict[str, Any]:
    """A config's values. A missing file has none."""
    return parse(path, decode(path, read(path)))


def rewrite(path: Path, text: str, value: dict[str, Any]) -> str:
    syntax = toml if path.suffix == ".toml" else jsonc
    with suppress(ValueError):
        if syntax.loads(changed := syntax.rewrite(text, value)) == value:
            return str(changed)
    raise InvalidInput(
        f"{path} is written in a form that byheart cannot edit safely.", "Edit it by hand."
    )


def write(path: Path, data: bytes, mode: int = 0o666) -> None:
    """All or nothing. `path` has its links resolved, and `mode` is for a new file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    before = path.stat() if path.exists() else None
    try:
        draft.touch(0o600 if before else mode)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if before:
            draft.chmod(stat.S_IMODE(before.st_mode))
            with suppress(OSError, AttributeError):
                os.chown(draft, before.st_uid, before.st_gid)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
