"""Tells the format of a file or a folder, and hands it to that format's reader."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from msgspec import Struct

from byheart.errors import InvalidInput
from byheart.files import decode, unreadable
from byheart.formats import (
    adr,
    agent_memory,
    ai_memory,
    basic_memory,
    claude_memory,
    discovery,
    instructions,
    jsonl,
    mcp_memory,
    notes,
    records,
    services,
    spreadsheet,
)
from byheart.formats.items import Item, Items, Skipped


class RecordFormat(Struct, frozen=True):
    """A format whose records come in JSON, in a table or in a database dump."""

    convert: Callable[[Iterable[Item]], Items]
    recognises: Callable[[dict[str, Any]], bool] = lambda record: False
    in_tables: bool = False
    """Whether the rows of a table are tried too. If no format knows them, they are `csv`."""


class PathFormat(Struct, frozen=True):
    """A format that reads a file or a folder by itself."""

    read: Callable[[Path], Items] | None
    """None for the entries of the scope `repo`, whose reader the caller gives."""
    recognises: Callable[[notes.Note], bool] = lambda note: False


# The first format that recognises a record or a markdown file wins.
_TABLE: dict[str, RecordFormat | PathFormat] = {
    "jsonl": RecordFormat(jsonl.convert, jsonl.recognises),
    "mcp-memory": RecordFormat(mcp_memory.convert, mcp_memory.recognises),
    "ai-memory": RecordFormat(ai_memory.convert, ai_memory.recognises, in_tables=True),
    "mnemoverse": RecordFormat(services.mnemoverse, services.is_mnemoverse),
    "corespeed": RecordFormat(services.corespeed, services.is_corespeed),
    "mcp-memory-service": RecordFormat(services.memory_service, services.is_memory_service),
    "mem0": RecordFormat(services.mem0, services.is_mem0),
    "csv": RecordFormat(spreadsheet.convert),
    "claude-memory": PathFormat(claude_memory.read, claude_memory.recognises),
    "adr": PathFormat(adr.read, adr.recognises),
    "basic-memory": PathFormat(basic_memory.read, basic_memory.recognises),
    "instructions": PathFormat(instructions.read),
    "agent-memory": PathFormat(agent_memory.read),
    "markdown": PathFormat(None),
    "memento": PathFormat(None),
}
FORMATS = sorted(_TABLE)
_OF_RECORDS = {name: f for name, f in _TABLE.items() if isinstance(f, RecordFormat)}
_OF_PATHS = {name: f for name, f in _TABLE.items() if isinstance(f, PathFormat)}
_ID_MARKER = re.compile(r"<!--\s*id\s*:", re.I)
_OF_A_PROJECT = (".git", ".adr-dir", ".cursor", ".claude", ".cursorrules", "CLAUDE.md", "AGENTS.md")
_SAMPLE = 50
_DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".sql")


def read(
    path: Path,
    format: str | None,
    progress: records.Progress,
    read_entries: Callable[[Path], Items],
) -> Iterator[tuple[str, Items]]:
    """The name of each format found at the path, with what it holds.

    `read_entries` reads the markdown of the scope `repo`, whose rules are the core's.
    """
    if format is not None and format not in FORMATS:
        raise InvalidInput(
            f"The format {format!r} is unknown.", f"Use one of: {', '.join(FORMATS)}."
        )
    try:
        path.stat()
        sources = _sources(path, format) if format else _detect(path)
    except OSError as error:
        raise unreadable(path, error) from error
    if not sources and not offer(path):
        raise InvalidInput(
            f"Found nothing to import in {path}.",
            "Name the file or the folder that holds the memories themselves.",
        )
    for source, name in sources:
        if name in _OF_PATHS:
            yield name, (_OF_PATHS[name].read or read_entries)(source)
    # The tables of one dump, or the pages of one reply, may each have a file.
    opened = (_open(source, name, progress) for source, name in sources if name not in _OF_PATHS)
    for name, group in groupby(opened, key=itemgetter(0)):
        yield name, _converted(_OF_RECORDS[name].convert, (found for _, found in group))


def offer(path: Path) -> str:
    """Names the other tools' memory in a project's folder. It is imported only when asked for."""
    folders = discovery.memory_banks(path) if path.is_dir() else []
    if not any(os.path.exists(path / mark) for mark in _OF_A_PROJECT):  # then it is read whole
        folders = [folder for folder in folders if folder.relative_to(path).parts[0][0] == "."]
    if not folders:
        return ""
    commands = " and ".join(f"`byheart import {shlex.quote(f.as_posix())}`" for f in folders)
    return f"Another tool's memory folder was left out. To add it, run {commands}."


def _sources(path: Path, format: str) -> list[discovery.Source]:
    if not path.is_dir() or format == "agent-memory":
        return [(path, format)]
    if format == "adr" and (folders := discovery.adr_folders(path)):
        return [(folder, format) for folder in folders]
    if format in _OF_PATHS:
        files = instructions.files(path) if format == "instructions" else notes.files(path)
        return [(path, format)] if files else []
    files = [file for file in sorted(path.iterdir()) if file.suffix.lower() in _DATA_SUFFIXES]
    return [(file, format) for file in files if not file.name.startswith(".")]


def _detect(path: Path) -> list[discovery.Source]:
    if not path.is_dir():
        return [(path, _format_of_file(path))]
    if (path / agent_memory.FILE).is_file():
        return [(path, "agent-memory")]
    if path.name in (".claude", ".cursor") or instructions.is_one(path / "any.md"):
        return _sources(path, "instructions")
    files = notes.files(path)
    format, votes = _format_of_notes(files)
    if any(os.path.exists(path / mark) for mark in _OF_A_PROJECT):
        found = discovery.in_repository(path)
        if (entries := path / "docs" / "memory").is_dir():
            found.append((entries, _format_of_notes(notes.files(entries))[0]))
        # Notes or records may be a repository of their own.
        mostly = votes * 2 > len(files[:_SAMPLE])
        if not mostly or (found and format != "basic-memory"):
            return found
    return [(path, format)] if files else _sources(path, "")


def _format_of_file(path: Path) -> str:
    """Nothing for a data file, since only its records can tell."""
    if instructions.is_one(path):
        return "instructions"
    if path.suffix.lower() in notes.SUFFIXES:
        return _format_of_notes([path])[0]
    if not path.is_file():  # a pipe can be read only once
        return ""
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(b"SQLite format 3"):
        return "agent-memory"
    text = decode(start, "ignore")
    prose = path.suffix.lower() == ".txt" and not records.is_data(text.splitlines())
    return "markdown" if prose or re.match(r"(# Memory\s+)?<!-- id:", text) else ""


def _format_of_notes(files: list[Path]) -> tuple[str, int]:
    """The commonest format among the first files, and how many of them have it."""
    votes: Counter[str] = Counter()
    for file in files[:_SAMPLE]:
        if isinstance(note := notes.read(file, file.name), Skipped):
            continue
        if _ID_MARKER.search(note.body):
            votes["markdown" if "\n**Kind:**" in note.body else "memento"] += 1
        else:
            votes.update(islice((n for n, f in _OF_PATHS.items() if f.recognises(note)), 1))
    if votes["adr"] * 3 < len(files[:_SAMPLE]):  # one record does not make a folder of them
        del votes["adr"]
    return votes.most_common(1)[0] if votes else ("markdown", 0)


def _open(path: Path, name: str, progress: records.Progress) -> tuple[str, Items]:
    is_table, found = records.read(path, progress, table=name == "csv")
    head = list(islice(found, 100))
    tried = {n: f for n, f in _OF_RECORDS.items() if f.in_tables or not is_table}
    lines = (item.line for item in head if isinstance(item, Item))
    names = (n for line in lines for n, f in tried.items() if f.recognises(line))
    return name or next(names, "csv" if is_table else "jsonl"), chain(head, found)


def _converted(convert: Callable[[Iterable[Item]], Items], files: Iterable[Items]) -> Items:
    """A format sees only the records that could be read. The others pass it by."""
    skipped: list[Skipped] = []

    def readable() -> Iterator[Item]:
        unfinished, count = [], 0
        for found in files:
            count += 1
            for item in found:
                if isinstance(item, Item):
                    yield item
                elif item.reason == records.UNFINISHED:
                    unfinished.append(item)
                else:
                    skipped.append(item)
        if len(unfinished) == count:  # no file holds the last page
            skipped.extend(unfinished[-1:])

    for item in convert(readable()):
        yield from skipped
        skipped.clear()
        yield item
    yield from skipped
