"""Puts what someone else wrote into a sentence, so that it cannot pass for the sentence."""

import re

_LONGEST_LABEL = 200
_PLAIN = re.compile(r"[\w.:@#+/-]+")
_LONGEST_WORD = 64
# Persian and emoji need the joiners.
_KEPT = "\u200c\u200d"


def quoted(text: str, most: int | None = None) -> str:
    """As a JSON string on one line, with what is invisible spelled out."""
    if most is not None and len(text) > most:
        text = text[: most - 1] + "…"
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{visible(escaped)}"'


def label(value: str) -> str:
    """An id, a name or a path: as it is if it is one plain word, and else quoted."""
    plain = len(value) <= _LONGEST_LABEL and _PLAIN.fullmatch(value)
    if not value or (plain and max(map(len, value.split("/"))) <= _LONGEST_WORD):
        return value
    return quoted(value, _LONGEST_LABEL)


def visible(text: str) -> str:
    """On one line, and with no character that drives a terminal or hides from a reader."""
    if text.isprintable():
        return text
    import json

    return "".join(c if c.isprintable() or c in _KEPT else json.dumps(c)[1:-1] for c in text)


def body(text: str, frame: str) -> str:
    """A text in a list: as it is, unless a line of it matches `frame`, the list's own wording."""
    lines = text.replace("\r\n", "\n").replace("\t", " ").split("\n")
    harmless = all(visible(line) == line and not re.match(frame, line.lstrip()) for line in lines)
    return text if harmless else quoted(text)
