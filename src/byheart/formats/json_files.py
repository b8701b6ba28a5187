"""The objects of a JSON file, whether it holds one a line, a list, or pages of a reply."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import msgspec

from byheart.errors import InvalidInput
from byheart.formats.items import Item, Items, Skipped

UNFINISHED = "The dump names a next page. Fetch and import the rest too."

# The keys under which replies and exports hold their records.
_LISTS = ("results", "memories", "items", "entities", "links", "relations", "memory_relations")
_NEXT_PAGE = ("next", "next_cursor", "nextCursor")
_NOT_AN_OBJECT = 'This is not a JSON object. Write it as {"text": "..."}.'
_DECODER = json.JSONDecoder()


def read(name: str, lines: Iterator[str]) -> Items:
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
                raise InvalidInput(f"{place}: {_cause(error)} Correct it there.") from error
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
