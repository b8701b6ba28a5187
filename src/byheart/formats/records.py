"""The records of a data file, whatever holds them: JSON, a table or a database dump."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from byheart.errors import InvalidInput
from byheart.files import check_size, encoding_of, unreadable
from byheart.formats.items import Item, Items, Skipped

Progress = Callable[[int, int], None]
"""Gets the bytes read and the size of the file."""

_DUMP = re.compile(r"[-\s]*PostgreSQL database dump|COPY ")
_NOT_TEXT = {
    b"PK\x03\x04": ("a workbook or a zip archive", "Save it as CSV, or unpack it"),
    b"\xd0\xcf\x11\xe0": ("an Office file", "Save it as CSV"),
    b"\x1f\x8b": ("compressed", "Unpack it"),
    b"PGDMP": ("a binary pg_dump", "Make it plain with `pg_restore -f dump.sql`"),
    b"%PDF": ("a PDF", "Save its text as markdown"),
    b"SQLite format 3": ("a database", "Leave --format out"),
}

# What people call a memory's fields, in _DUMPED and in JSON of their own.
_OTHER_NAMES = {
    "text": ("content", "memory", "body", "fact", "note", "notes", "statement", "description"),
    "title": ("subject", "name"),
    "kind": ("type", "category"),
    "tags": ("tag", "labels", "keywords"),
    "at": ("date", "time", "timestamp", "when"),
    "created_at": ("created",),
    "updated_at": ("updated", "modified"),
    "pinned": ("pin",),
    "files": ("file",),
}
_KNOWN_NAMES = {*_OTHER_NAMES, *sum(_OTHER_NAMES.values(), ()), "id", "scope", "state", "status"}

UNFINISHED = "The dump names a next page. Fetch and import the rest too."
# The keys under which replies and exports hold their records.
_LISTS = ("results", "memories", "items", "entities", "links", "relations", "memory_relations")
_NEXT_PAGE = ("next", "next_cursor", "nextCursor")
_NOT_AN_OBJECT = 'This is not a JSON object. Write it as {"text": "..."}.'
_DECODER = json.JSONDecoder()

_DELIMITERS = ",;\t|"
_LONGEST_CELL = 2**31 - 1

_DUMPED = ("memories", "memory_relations")
_COPY = re.compile(r'COPY (?:\S+\.)?"?(\w+)"? \((.*)\) FROM stdin;')
_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


def read(path: Path, progress: Progress, *, table: bool = False) -> tuple[bool, Items]:
    """Whether the file is a table, and its records."""
    lines = _lines(path, progress)
    head = list(islice(lines, 30))
    lines = chain(head, lines)
    start, suffix = "".join(head).lstrip("\ufeff \t\r\n"), path.suffix.lower()
    if not table:
        if suffix == ".sql" or _DUMP.match(start):
            return False, read_dump(path.name, lines)
        if suffix not in (".csv", ".tsv") and (
            suffix in (".json", ".jsonl", ".ndjson") or start[:1] in "{[" or not _header(head)
        ):
            return False, read_json(path.name, lines)
    return True, read_table(path.name, lines)


def is_data(head: list[str]) -> bool:
    """Whether a file that starts with these lines holds records, and not prose."""
    start = "\n".join(head).lstrip()
    return bool(start[:1] in "{[" or _DUMP.match(start) or _header(head[:30]))


def _lines(path: Path, progress: Progress) -> Iterator[str]:
    """Bytes that are not UTF-8 come as surrogates, so that only their record is lost."""
    try:
        size = check_size(path)
        with path.open("rb") as raw:
            start = raw.peek(16)
            for mark, (what, fix) in _NOT_TEXT.items():
                if start.startswith(mark):
                    raise InvalidInput(f"{path} is {what}.", f"{fix}, then import that.")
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


@lru_cache(maxsize=256)
def plain_name(name: str) -> str:
    """`Created At`, `createdAt` and `created-at` are all `created_at`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.strip().strip("\"'\ufeff"))
    return "_".join(words.replace("-", " ").lower().split())


def renamed(record: dict[str, Any]) -> dict[str, Any]:
    """The record under byheart's names. A field that has its proper name already stays."""
    line = {plain_name(name): value for name, value in record.items()}
    for name, others in _OTHER_NAMES.items():
        if name not in line and (other := next((n for n in others if n in line), None)):
            line[name] = line.pop(other)
    return line


def read_json(name: str, lines: Iterator[str]) -> Items:
    unfinished = None
    for item in _values(name, lines):
        if isinstance(item, Skipped):
            yield item
            continue
        place, value = item
        if isinstance(value, dict) and "text" in value:
            yield Item(place, value)
        elif isinstance(value, list) and all(isinstance(entry, dict) for entry in value[:1]):
            for number, entry in enumerate(value, 1):
                yield from _records(f"{place} item {number}", entry)
        else:
            yield from _records(place, value)
        for page in value[-1:] if isinstance(value, list) else [value]:
            if isinstance(page, dict) and "text" not in page and _lists(page):
                unfinished = place if any(map(page.get, _NEXT_PAGE)) else None
    if unfinished:
        yield Skipped(unfinished, UNFINISHED)


def _lists(value: dict[str, Any]) -> list[str]:
    if value.keys() & {"text", "content", "memory", "observations"}:
        return []
    return [key for key in _LISTS if isinstance(value.get(key), list)]


def _records(place: str, value: Any) -> Items:
    if not isinstance(value, dict):
        yield Skipped(place, _NOT_AN_OBJECT)
    elif keys := _lists(value):
        for key in keys:
            for number, entry in enumerate(value[key], 1):
                at = f"{place} {key} {number}"
                yield Item(at, entry) if isinstance(entry, dict) else Skipped(at, _NOT_AN_OBJECT)
    else:
        yield Item(place, value)


def _values(name: str, lines: Iterator[str]) -> Iterator[tuple[str, Any] | Skipped]:
    head = list(islice(lines, 50))
    first = next((line.strip() for line in head if line.strip()), "")
    whole_lines = any(line.startswith("{") and line.rstrip().endswith("}") for line in head)
    if first.endswith(("[", "{", ",")) or (first.startswith(("[", "{")) and not whole_lines):
        head += lines
        try:
            values = list(_spread("".join(head)))
        except (ValueError, RecursionError) as error:
            if not whole_lines or first.endswith("["):
                place = f"{name}:{getattr(error, 'lineno', 1)}"
                raise InvalidInput(f"{place}: {_cause(error)}", "Correct it there.") from error
        else:
            yield from ((f"{name}:{number}", value) for number, value in values)
            return
    yield from _line_by_line(name, chain(head, lines))


def _line_by_line(name: str, lines: Iterable[str]) -> Iterator[tuple[str, Any] | Skipped]:
    for number, line in enumerate(lines, 1):
        if not (line := line.strip().lstrip("\ufeff")):
            continue
        place = f"{name}:{number}"
        try:
            yield place, msgspec.json.decode(line)
        except (ValueError, RecursionError):
            try:
                yield from ((place, value) for _, value in _spread(line))
            except (ValueError, RecursionError) as error:
                yield Skipped(place, f"{_cause(error)} Write one object a line.")


def _spread(text: str) -> Iterator[tuple[int, Any]]:
    """The values that follow each other in a text, each with the line that it starts on."""
    text.encode()
    start = at = 0
    number = 1
    while at < len(text):
        if text[at] in " \t\r\n,\ufeff":
            at += 1
            continue
        number, start = number + text.count("\n", start, at), at
        value, at = _DECODER.raw_decode(text, at)
        yield number, value


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "The text is not UTF-8. Save the file as UTF-8."
    if isinstance(error, RecursionError):
        return "The JSON is nested deeper than 64 levels."
    if isinstance(error, json.JSONDecodeError):
        return f"This is not JSON ({error.msg} at column {error.colno})."
    return "This is not JSON that byheart can read (a number is too long)."


def _header(head: list[str]) -> tuple[int, str] | None:
    """The index of the header among a file's first lines, and its delimiter."""
    best, found = (0, False), None
    for index, line in enumerate(head):
        for delimiter in _DELIMITERS:
            names = {plain_name(cell) for cell in line.split(delimiter)}
            has_text = not names.isdisjoint(("text", *_OTHER_NAMES["text"], "from_memory_id"))
            # A header that lacks the text must win too, or a row with the kind `fact` would.
            if has_text or len(names & _KNOWN_NAMES) > 1:
                # A title above the header may be a column's name too, such as "Notes".
                score = (len(names & _KNOWN_NAMES) + (delimiter in line), "text" in names)
                if score > best:
                    best, found = score, (index, delimiter) if has_text else None
        if found and best[0] > 2:
            break
    return found


def read_table(name: str, lines: Iterator[str]) -> Items:
    """Each row that is not blank, by the names of its columns."""
    csv.field_size_limit(_LONGEST_CELL)
    head = list(islice(lines, 30))
    if not any(map(str.strip, head)):
        return
    if not (found := _header(head)):
        raise InvalidInput(
            f"{name} has no column named `text`.",
            "Add a header row that names it, and save the file as CSV.",
        )
    above, delimiter = found
    padded = f"{delimiter} " in head[above]
    rows = csv.reader(
        chain(head[above:], lines), delimiter=delimiter, skipinitialspace=padded, strict=True
    )
    names: list[str] = []
    while True:
        place = f"{name}:{above + rows.line_num + 1}"
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            yield Skipped(
                place,
                f"The quotes from here to line {above + rows.line_num} do not pair up ({error}). "
                "Put the cell in quotes, and double each quote inside it.",
            )
            continue
        if not names:
            names = _names(place, cells)
        elif cells == ["```"]:  # pasted from a chat
            continue
        elif any(map(str.strip, cells)) and list(map(plain_name, cells)) != names:
            yield _table_row(place, names, cells, delimiter)


def _names(place: str, cells: list[str]) -> list[str]:
    names = [plain_name(cell) for cell in cells]
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InvalidInput(f"{place}: Two columns are named `{twice[0]}`.", "Rename one.")
    return names


def _table_row(place: str, names: list[str], cells: list[str], delimiter: str) -> Item | Skipped:
    if any(map(str.strip, cells[len(names) :])):
        return Skipped(
            place,
            f"The row has {len(cells)} cells, and the header {len(names)}. Put quotes around "
            f"text that holds {delimiter!r}.",
        )
    if re.search("[\udc80-\udcff]", "".join(cells)):
        return Skipped(place, 'The row is not UTF-8. Save the file as "CSV UTF-8".')
    pairs = enumerate(zip(names, cells, strict=False), 1)
    return Item(place, {name or f"column_{n}": cell for n, (name, cell) in pairs if cell.strip()})


def read_dump(name: str, lines: Iterator[str]) -> Items:
    table, found = None, False
    names: list[str] = []
    for number, line in enumerate(lines, 1):
        line, place = line.rstrip("\r\n"), f"{name}:{number}"
        if table is None:
            if copy := _COPY.match(line):
                table, names = copy[1], [column.strip(' "') for column in copy[2].split(",")]
                found = found or table in _DUMPED
        elif line.rstrip() == "\\.":
            table = None
        elif table in _DUMPED and line:
            cells = line.split("\t")
            if len(cells) == len(names):
                yield Item(place, dict(zip(names, map(_dump_cell, cells), strict=True)))
            else:
                yield Skipped(place, "The row does not match its table's columns. Dump it again.")
    if not found:
        raise InvalidInput(
            f"{name} has no COPY rows of {' or '.join(_DUMPED)}.",
            "Run pg_dump again, without --inserts and --schema-only.",
        )
    if table is not None:
        yield Skipped(name, f"The dump ends in the middle of the table {table}. Dump it again.")


def _dump_cell(text: str) -> str | None:
    if text == "\\N":
        return None
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)


def postgres_array(text: str) -> list[str]:
    """The items of a Postgres array, such as `{a,"b c"}`."""
    found = re.findall(r'"((?:[^"\\]|\\.)*)"|([^,]+)', text[1:-1])
    return [re.sub(r"\\(.)", r"\1", quoted) or bare for quoted, bare in found if bare != "NULL"]
