"""What every reader makes of a client's records, and the reading of JSON Lines that most share."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from byheart import settings, times

Kind = Literal["prompt", "answer", "tool", "worked", "failed", "edit", "plan", "unknown"]


class Transcript(Struct):
    """One conversation, where its client keeps it."""

    path: str
    id: str
    signature: str
    """Changes when the conversation does."""
    modified: int


class Step(Struct, gc=False):
    kind: Kind
    text: str = ""
    """What was said, the command, the edited file, or the open items of a plan, one a line."""
    output: str = ""
    """Of a command that failed."""
    id: str = ""
    at: int = 0
    position: int = 0
    """Where to start reading to get this step again. It rises through a transcript."""


class Reader(Protocol):
    def find(self, roots: Sequence[str]) -> Iterable[Transcript]:
        """Those that may have been held in one of these folders, or below it."""

    def folder(self, transcript: Transcript) -> str:
        """Where it was held. Empty if it does not say yet."""

    def read(self, transcript: Transcript, position: int) -> Iterator[Step]: ...


class Todo(Struct):
    """An item of a plan. Each client has its own name for the text."""

    content: str = ""
    description: str = ""
    step: str = ""
    status: str = ""


def plan(todos: Iterable[Todo]) -> Step:
    left = (todo for todo in todos if todo.status in ("pending", "in_progress"))
    return Step("plan", "\n".join(todo.content or todo.description or todo.step for todo in left))


def instant(moment: datetime | None) -> int:
    return times.from_datetime(moment) if moment else 0


def client_folder(variable: str, default: str) -> Path:
    return settings.expand(os.environ.get(variable) or f"~/{default}")


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as found:
        return list(found)
    return []


def files_in(folder: str | Path) -> Iterator[Transcript]:
    """The folder's JSON Lines files, each with its name for an id."""
    for entry in entries(folder):
        if entry.name.endswith(".jsonl"):
            with suppress(OSError):
                stat = entry.stat()
                signature = f"{stat.st_size}-{stat.st_mtime_ns}"
                id = entry.name.removesuffix(".jsonl")
                yield Transcript(entry.path, id, signature, stat.st_mtime_ns // 1000)


def lines(path: str, position: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with where it starts."""
    with open(path, "rb", buffering=1 << 18) as file:
        file.seek(position)
        for line in file:
            if not line.isspace():
                yield position, line.removeprefix(b"\xef\xbb\xbf")
            position += len(line)


def read_lines(path: str, start: int, convert: Callable[[bytes], list[Step]]) -> Iterator[Step]:
    """`convert` raises ValueError for a line that it does not know."""
    for position, line in lines(path, start):
        try:
            steps = convert(line)
        except (ValueError, RecursionError):
            # A last line without its end is still being written.
            steps = [Step("unknown")] if line.endswith(b"\n") else []
        for step in steps:
            step.position = position
            yield step
