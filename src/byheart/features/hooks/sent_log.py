"""What hooks have sent, for `byheart why`: ids and reasons for two weeks, and no text.

It is a file for each day, and no table, since a hook cannot wait for the store's lock.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from byheart import times
from byheart.access.projects import Project

_KEPT = 14 * times.DAY


class Entry(Struct):
    at: int
    client: str
    event: str
    subagent: bool
    project: list[str]
    reasons: list[tuple[str, str]]
    """Each id, with why it was sent."""


def keys_of(project: Project | None) -> list[str]:
    """A project has an id only from its first save, and its folder can move, so both count."""
    if project is None:
        return [""]
    return [str(key) for key in (project.id, project.checkout and project.checkout.main) if key]


def write(home: Path, entry: Entry) -> None:
    with suppress(OSError):  # a read-only home is no reason to keep quiet
        (home / "sent").mkdir(mode=0o700, exist_ok=True)
        with _file_of(home, entry.at).open("ab") as file:
            file.write(b"\n" + msgspec.json.encode(entry))  # so that a cut line spoils no other
        _kept_files(home)


def newest_first(home: Path) -> Iterator[Entry]:
    for path in reversed(_kept_files(home)):
        for line in reversed(path.read_bytes().splitlines()):
            with suppress(ValueError):
                if (entry := msgspec.json.decode(line, type=Entry)).at > times.now() - _KEPT:
                    yield entry


def _file_of(home: Path, instant: int) -> Path:
    return home / "sent" / f"{times.iso(instant)[:10]}.jsonl"


def _kept_files(home: Path) -> list[Path]:
    """It deletes the others."""
    paths, oldest = sorted(home.glob("sent/*.jsonl")), _file_of(home, times.now() - _KEPT)
    for path in (path for path in paths if path < oldest):
        with suppress(OSError):
            path.unlink()
    return [path for path in paths if path >= oldest]
