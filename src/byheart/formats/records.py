"""The records of a data file, whatever holds them: JSON, a table or a database dump."""

import io
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

from byheart.errors import InvalidInput
from byheart.files import check_size, encoding_of, unreadable
from byheart.formats import json_files, pg_dump, tables
from byheart.formats.items import Items

Progress = Callable[[int, int], None]
"""Gets the bytes read and the size of the file."""

_DUMP = re.compile(r"[-\s]*PostgreSQL database dump|COPY ")
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive. Save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Office file. Save it as CSV",
    b"\x1f\x8b": "compressed. Unpack it",
    b"PGDMP": "a binary pg_dump. Make it plain with `pg_restore -f dump.sql`",
    b"%PDF": "a PDF. Save its text as markdown",
    b"SQLite format 3": "a database. Leave --format out",
}


def read(path: Path, progress: Progress, *, table: bool = False) -> tuple[str, Items]:
    """What holds the records (`json`, `table` or `dump`), and the records."""
    lines = _lines(path, progress)
    head = list(islice(lines, 30))
    lines = chain(head, lines)
    start, suffix = "".join(head).lstrip("\ufeff \t\r\n"), path.suffix.lower()
    if not table:
        if suffix == ".sql" or _DUMP.match(start):
            return "dump", pg_dump.read(path.name, lines, ("memories", "memory_relations"))
        if suffix not in (".csv", ".tsv") and (
            suffix in (".json", ".jsonl", ".ndjson") or start[:1] in "{[" or not tables.header(head)
        ):
            return "json", json_files.read(path.name, lines)
    return "table", tables.read(path.name, lines)


def is_data(head: list[str]) -> bool:
    """Whether a file that starts with these lines holds records, and not prose."""
    start = "\n".join(head).lstrip()
    return bool(start[:1] in "{[" or _DUMP.match(start) or tables.header(head[:30]))


def _lines(path: Path, progress: Progress) -> Iterator[str]:
    """Bytes that are not UTF-8 come as surrogates, so that only their record is lost."""
    try:
        size = check_size(path)
        with path.open("rb") as raw:
            start = raw.peek(16)
            for mark, advice in _NOT_TEXT.items():
                if start.startswith(mark):
                    raise InvalidInput(f"{path} is {advice}, then import that.")
            encoding = encoding_of(start)
            with io.TextIOWrapper(raw, encoding, errors="surrogateescape", newline="") as lines:
                for number, line in enumerate(lines, 1):
                    yield line
                    if number % 500 == 0 and size:
                        progress(raw.tell(), size)
        progress(size, size)
    except OSError as error:
        raise unreadable(path, error) from error
    except UnicodeError as error:
        raise InvalidInput(f"{path} is not valid {encoding} text.", "Save it as UTF-8.") from error
