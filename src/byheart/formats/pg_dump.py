"""The rows of some tables in a plain `pg_dump`."""

import re
from collections.abc import Collection, Iterator

from byheart.errors import InvalidInput
from byheart.formats.items import Item, Items, Skipped

_COPY = re.compile(r'COPY (?:\S+\.)?"?(\w+)"? \((.*)\) FROM stdin;')
_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


def read(name: str, lines: Iterator[str], tables: Collection[str]) -> Items:
    table, found = None, False
    names: list[str] = []
    for number, line in enumerate(lines, 1):
        line, place = line.rstrip("\r\n"), f"{name}:{number}"
        if table is None:
            if copy := _COPY.match(line):
                table, names = copy[1], [column.strip(' "') for column in copy[2].split(",")]
                found = found or table in tables
        elif line.rstrip() == "\\.":
            table = None
        elif table in tables and line:
            cells = line.split("\t")
            if len(cells) == len(names):
                yield Item(place, dict(zip(names, map(_cell, cells), strict=True)))
            else:
                yield Skipped(place, "The row does not match its table's columns. Dump it again.")
    if not found:
        raise InvalidInput(
            f"{name} has no COPY rows of {' or '.join(tables)}.",
            "Run pg_dump again, without --inserts and --schema-only.",
        )
    if table is not None:
        yield Skipped(name, f"The dump ends in the middle of the table {table}. Dump it again.")


def _cell(text: str) -> str | None:
    if text == "\\N":
        return None
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)


def array(text: str) -> list[str]:
    """The items of a Postgres array, such as `{a,"b c"}`."""
    found = re.findall(r'"((?:[^"\\]|\\.)*)"|([^,]+)', text[1:-1])
    return [re.sub(r"\\(.)", r"\1", quoted) or bare for quoted, bare in found if bare != "NULL"]
