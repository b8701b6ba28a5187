"""CSV, with a row for each memory."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from byheart import times
from byheart.formats import items, records
from byheart.formats.items import Item, Items
from byheart.model import ids

_COLUMNS = (
    *("id", "text", "title", "kind", "scope", "project", "state", "status", "at", "tags", "files"),
    *("pinned", "superseded_by", "created_at", "updated_at", "author", "source", "confidence"),
    *("importance", "session", "partition", "foreign_id", "key", "format", "concepts", "metadata"),
    *("ended_at", "expires_at", "checkouts"),
)
_OPTIONAL = ("id", "kind", "project", "tags", "files", "superseded_by")
_TIMES = ("at", "created_at", "updated_at", "ended_at", "expires_at")
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠]|(?:[\s$€£(.,]*\d[\d\s.,:/%e+()-]*(?:[ap]m)?|true|false"
    r"|(?:\d+[ -])?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\d ,-]*)\Z)",
    re.I,
)
_SERIAL_OF_1970 = 25_569  # a date cell that lost its format is a count of days
_SLASHED = re.compile(r"\s*(\d\d?)[/-](\d\d?)[/-](\d{4}|\d\d)\b(.*)")


def convert(found: Iterable[Item]) -> Items:
    # 01/02/2026 can be read only by the light of other rows, so such a row waits for one.
    waiting: list[Item] = []
    orders: set[str] = set()
    projects: dict[str, str] = {}
    for item in found:
        item.line = {"text": None} | records.renamed({n: _read(c) for n, c in item.line.items()})
        line = item.line
        if not ids.is_native(line.get("id", "")):  # in an export, "none" is what someone saved
            for name in [name for name in _OPTIONAL if items.is_blank(line.get(name))]:
                del line[name]
        yield from _project(item, projects)
        if ";" in line.get("tags", "") and not re.search(r"[,\[]", line["tags"]):
            line["tags"] = line["tags"].split(";")
        for name in line.keys() & {"confidence", "importance"}:
            line[name] = line[name].replace(",", ".")
        for name in _TIMES:
            if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", line.get(name, "")):
                days = float(line[name].replace(",", ".")) - _SERIAL_OF_1970
                line[name] = times.iso(round(days * 86_400) * times.SECOND)
        if dates := [date for name in _TIMES if (date := _SLASHED.match(line.get(name, "")))]:
            orders |= {r"\3-\2-\1\4" for date in dates if int(date[1]) > 12}
            orders |= {r"\3-\1-\2\4" for date in dates if int(date[2]) > 12}
        if dates or waiting:
            waiting.append(item)
        else:
            yield item
    for item in waiting:
        for name in _TIMES:
            if len(orders) == 1 and (date := _SLASHED.match(item.line.get(name, ""))):
                century = "" if len(date[3]) == 4 else "20" if date[3] < "69" else "19"
                item.line[name] = century + date.expand(min(orders))
        yield item


def _project(row: Item, names: dict[str, str]) -> Items:
    """An export's first row of each project says by which clones another store can know it."""
    name, cell = row.line.get("project"), row.line.get("checkouts", "")
    if not isinstance(checkouts := items.decoded(cell), list):
        return
    del row.line["checkouts"]
    # A row that was given another project by hand still has the clones of its old one.
    if name and cell not in names:
        names[cell] = name
        yield Item(row.place, {"type": "project", "name": name, "checkouts": checkouts})


def _read(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell) else cell


def write(lines: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    yield codecs.BOM_UTF8  # without it, Excel assumes a legacy code page
    yield _row(_COLUMNS)
    for line in items.memories_of(lines):
        yield _row(_cell(line.get(name)) for name in _COLUMNS)


def _cell(value: object) -> str:
    if value in (None, []):
        return ""
    if isinstance(value, list) and not re.search(r"[,;\[{]", "".join(map(str, value))):
        value = ", ".join(value)
    if isinstance(value, str):
        return f"'{value}" if _NOT_TEXT.match(value) else value
    return msgspec.json.encode(value).decode()


def _row(cells: Iterable[str]) -> bytes:
    # Quotes everywhere keep a cell whole where the spreadsheet also splits on `;` or tabs.
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerow(cells)
    return text.getvalue().encode()
