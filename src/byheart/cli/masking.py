"""Keeps a secret that was given as an argument out of everything that the command prints."""

import json
import re
import sys
from typing import Any, TextIO

from byheart.model import secrets

_UNMISTAKABLE = 16
"""A value this long is known by its start, since a message may cut it short."""


def install(arguments: list[str]) -> None:
    line = " ".join(arguments)
    found = []
    for start, stop, mask in secrets.places(line):
        # A short password may be an ordinary word too, so it counts only between its neighbours.
        short = stop - start < _UNMISTAKABLE
        before, after = (line[:start][-1:], line[stop : stop + 1]) if short else ("", "")
        value = line[start:stop]
        for form in dict.fromkeys((value, repr(value)[1:-1], json.dumps(value)[1:-1])):
            found.append((before.strip(), form, after.strip(), mask))
    if found:
        sys.stdout, sys.stderr = _Masked(sys.stdout, found), _Masked(sys.stderr, found)


class _Masked:
    """Bytes written to `buffer` pass as they are: an export must never hold a mask."""

    def __init__(self, stream: TextIO, found: list[tuple[str, str, str, str]]) -> None:
        self._stream, self._found = stream, found

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        for before, value, after, mask in self._found:
            first, rest = value[:_UNMISTAKABLE], value[_UNMISTAKABLE:].lower()
            pattern = f"(?i)(?<={re.escape(before)}){re.escape(first)}(?={re.escape(after)})"
            head, *tails = re.split(pattern, text)
            text = mask.join([head, *(tail[_shared(tail, rest) :] for tail in tails)])
        return self._stream.write(text)


def _shared(text: str, lower: str) -> int:
    differing = (n for n, (a, b) in enumerate(zip(text, lower, strict=False)) if a.lower() != b)
    return next(differing, min(len(text), len(lower)))
