"""JSON with comments and trailing commas. A rewrite keeps the text of whatever stays the same."""

import json
import re
from difflib import SequenceMatcher
from typing import Any

from msgspec import Struct

_TRIVIA = re.compile(r"(?:[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*+", re.S)
_SCALAR = json.JSONDecoder().raw_decode
_GONE = object()
_MOST_MATCHED = 200
"""Matching takes quadratic time, so the items of a longer list are paired by their place."""


class _Node(Struct):
    start: int
    end: int
    value: Any
    items: list["_Item"] = []


class _Item(Struct):
    key: str | None
    start: int
    node: _Node
    comma: int | None


def loads(text: str) -> Any:
    """Raises ValueError, with the line. A file with no value in it is an empty object."""
    return {} if _skip(text, 0) == len(text) else _document(text).value


def rewrite(text: str, value: Any) -> str:
    """The text, changed as little as possible so that it holds `value`."""
    if loads(text) == value:
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    if _skip(text, 0) == len(text):
        text += (newline if text and not text.endswith("\n") else "") + "{}" + newline
    root = _document(text)
    unit = (root.items and _indent_at(text, root.items[0].start)) or "  "
    changed = _Writer(text, newline, unit).node(root, value)
    return text[: root.start] + changed + text[root.end :]


def _document(text: str) -> _Node:
    root = _parse(text, _skip(text, 0))
    if (rest := _skip(text, root.end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, rest)
    return root


def _skip(text: str, position: int) -> int:
    found = _TRIVIA.match(text, position)
    return found.end() if found else position


def _parse(text: str, start: int) -> _Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        value, end = _SCALAR(text, start)
        return _Node(start, end, value)
    items: list[_Item] = []
    position = _skip(text, start + 1)
    while not text.startswith(closer, position):
        if items and items[-1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, position)
        key, begin = None, position
        if closer == "}":
            if not text.startswith('"', position):
                raise json.JSONDecodeError("Expecting a name in double quotes", text, position)
            key, position = _SCALAR(text, position)
            if not text.startswith(":", position := _skip(text, position)):
                raise json.JSONDecodeError("Expecting ':'", text, position)
            position = _skip(text, position + 1)
        node = _parse(text, position)
        position = _skip(text, node.end)
        comma = position if text.startswith(",", position) else None
        items.append(_Item(key, begin, node, comma))
        if comma is not None:
            position = _skip(text, comma + 1)
    if closer == "}":
        return _Node(start, position + 1, {item.key: item.node.value for item in items}, items)
    return _Node(start, position + 1, [item.node.value for item in items], items)


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _pair(node: _Node, value: Any) -> tuple[list[Any], list[tuple[str | None, Any]]]:
    """What becomes of each item, and the items to add after them."""
    if isinstance(value, dict):
        last = {item.key: item for item in node.items}  # of two with one name, the last counts
        fates = [
            value.get(item.key, _GONE)
            if last[item.key] is item or item.key not in value
            else item.node.value
            for item in node.items
        ]
        return fates, [(key, new) for key, new in value.items() if key not in last]
    if len(value) < len(node.items) <= _MOST_MATCHED:
        fates = [_GONE] * len(node.items)
        matcher = SequenceMatcher(None, [*map(repr, node.value)], [*map(repr, value)], False)
        for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            fates[old_start:old_end] = (value[new_start:new_end] + fates[old_start:old_end])[
                : old_end - old_start
            ]
        if [fate for fate in fates if fate is not _GONE] == value:
            return fates, []
    count = len(node.items)
    return (value + [_GONE] * count)[:count], [(None, new) for new in value[count:]]


class _Writer(Struct):
    text: str
    newline: str
    unit: str

    def node(self, node: _Node, value: Any) -> str:
        if node.value == value:
            return self.text[node.start : node.end]
        if isinstance(value, dict | list) and type(value) is type(node.value):
            return self._container(node, value)
        return self._dump(value, _indent_at(self.text, node.start))

    def _dump(self, value: Any, indent: str | None) -> str:
        if indent is None:
            return json.dumps(value, ensure_ascii=False)
        text = json.dumps(value, ensure_ascii=False, indent=self.unit)
        return text.replace("\n", self.newline + indent)

    def _container(self, node: _Node, value: Any) -> str:
        text = self.text
        fates, added = _pair(node, value)
        pieces: list[str] = []
        position, comments = node.start + 1, ""
        for item, fate in zip(node.items, fates, strict=True):
            lead = _join(comments, text[position : item.start])
            position = item.node.end if item.comma is None else item.comma + 1
            gap = text[item.node.end : position].removesuffix(",")
            comments = _join(lead, gap) if gap else lead
            if fate is not _GONE:
                name = text[item.start : item.node.start]
                pieces.append(lead + name + self.node(item.node, fate) + gap)
                comments = ""
        tail = _join(comments, text[position : node.end - 1])
        if added:
            tail = self._append(node, pieces, added, tail)
        if not pieces:
            tail = tail if tail.strip() else ""
        comma = "," if pieces and node.items and node.items[-1].comma is not None else ""
        return text[node.start] + ",".join(pieces) + comma + tail + text[node.end - 1]

    def _append(
        self, node: _Node, pieces: list[str], added: list[tuple[str | None, Any]], tail: str
    ) -> str:
        """Adds the pieces after any last comment, and returns what then precedes the bracket."""
        outer = _indent_at(self.text, node.start)
        indent: str | None = outer + self.unit
        if node.items and "\n" in self.text[node.start : node.items[-1].start]:
            indent = _indent_at(self.text, node.items[-1].start)
        elif node.items and not tail.strip():
            indent = None  # all on one line
        comments = tail.rstrip()
        for key, new in added:
            name = "" if key is None else f"{self._dump(key, None)}: "
            lead = " " if indent is None else comments + self.newline + indent
            pieces.append(lead + name + self._dump(new, indent))
            comments = ""
        space = tail[len(tail.rstrip()) :]
        return space if indent is None or "\n" in space else self.newline + outer


def _join(left: str, right: str) -> str:
    """The space on both sides of an item that goes: its comments stay, its line does not."""
    kept = left.rstrip()
    return kept + right if not kept or re.match(r"[ \t]*\r?\n", right) else left + right
