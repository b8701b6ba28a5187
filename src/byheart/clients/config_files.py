"""Reads and edits other programs' config files, so that only byheart's own part changes."""

import re
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from byheart import files
from byheart.clients import jsonc
from byheart.errors import InvalidInput

_LEGACY = "surrogateescape"
"""Bytes of a legacy code page pass through unchanged."""

Table = dict[str, Any]


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise files.unreadable(path, error) from error


def decode(path: Path, data: bytes | None) -> str:
    try:
        return files.decode(data or b"", _LEGACY)
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{path} is not text.", "Save it as UTF-8.") from error


def encode(text: str, like: bytes | None) -> bytes:
    return files.encode(text, like or b"", _LEGACY)


def text_of(path: Path | None) -> str:
    """A missing file is empty."""
    return decode(path, read(path)) if path else ""


def parse(path: Path, text: str) -> Table:
    syntax, name = (tomllib, "TOML") if path.suffix == ".toml" else (jsonc, "JSON")
    try:
        value = syntax.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is not valid {name}: {error}.", "Correct it.") from error
    if not isinstance(value, dict):
        raise InvalidInput(f"{path} should hold a JSON object.", "Correct it.")
    return value


def load(path: Path | None) -> Table:
    """A config's values. A missing file has none."""
    return parse(path, text_of(path)) if path else {}


def rewrite(path: Path, text: str, value: Table) -> str:
    syntax, edit = (tomllib, rewrite_toml) if path.suffix == ".toml" else (jsonc, jsonc.rewrite)
    with suppress(ValueError):
        if syntax.loads(changed := edit(text, value)) == value:
            return changed
    raise InvalidInput(
        f"{path} is written in a form that byheart cannot edit safely.", "Edit it by hand."
    )


def rewrite_toml(text: str, value: Table) -> str:
    """The text, changed as little as possible so that it holds `value`."""
    if (old := tomllib.loads(text)) == value:
        return text
    # tomlkit takes the comment above a table for part of the table before, and would move or
    # delete it with that one. So whole tables are added and removed as lines.
    with suppress(ValueError):
        if tomllib.loads(changed := _by_lines(text, old, value)) == value:
            return changed
    document = tomlkit.parse(text)
    _update(document, old, value)
    changed = tomlkit.dumps(document)
    return re.sub(r"\r?\n", "\r\n", changed) if "\r\n" in text else changed


def _by_lines(text: str, old: Table, new: Table) -> str:
    kept: list[str] = []
    dropping = False
    for line in re.findall(r".*\n|.+", text):
        if line.lstrip().startswith("["):
            with suppress(ValueError):  # a line of a list or a string
                header = tomllib.loads(line)
                dropping = bool(_beyond(header, new)) and not _beyond(header, old)
                if dropping and kept and not kept[-1].strip():
                    kept.pop()
        if not dropping or line.lstrip()[:1] in ("", "#"):
            kept.append(line)
    text = "".join(kept)
    if added := _beyond(new, old):
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        newline = "\r\n" if "\r\n" in text else "\n"
        text += (gap + tomlkit.dumps(added)).replace("\n", newline)
    return text


def _beyond(table: Table, other: Table) -> Table:
    """The part of `table` whose keys `other` lacks."""
    found = {}
    for key, value in table.items():
        if key not in other:
            found[key] = value
        elif isinstance(value, dict) and isinstance(other[key], dict):
            found |= {key: inner} if (inner := _beyond(value, other[key])) else {}
    return found


def _update(table: MutableMapping[str, Any], old: Table, new: Table) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            if old[key] != value:
                _update(table[key], old[key], value)
        elif old.get(key) != value:
            table[key] = _inline(value) if isinstance(value, dict) else value


def _inline(value: Table) -> Any:
    """An inline table fits wherever its parent is, and however that one is written."""
    table = tomlkit.inline_table()
    table.update({k: _inline(v) if isinstance(v, dict) else v for k, v in value.items()})
    return table
