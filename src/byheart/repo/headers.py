"""The header lines of an entry, such as `**Status:** done`, as byheart and people write them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct

KEYS = (
    *("id", "status", "tags", "kind", "date", "files", "anchors", "pinned", "state"),
    *("superseded-by", "confidence", "importance", "metadata"),
)
"""The header lines that mean something to byheart, in the order that it writes them."""
EXPORT_KEYS = ("scope", "project", "session", "partition", "key")
"""What an export adds to them. A repository's file needs none of these."""
SEPARATORS = " \t\xa0·•|,;–—-/"
"""What stands between two fields on one line."""

_NAME = r"\*\*([A-Za-z][\w -]{0,39})(?::\*\*|\*\*:)"
NAME = re.compile(_NAME)
_NEXT_NAME = re.compile(rf"(?<=[ \t\xa0]){_NAME}")
# Such as "**Files:**" over a list.
_LEAD_IN = re.compile(rf"(?:(?=\*\*Files){_NAME}\s++|{_NAME}[ \t]*+(?:\r\n?|\n))[-*+] ")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_NEW_BLOCK = re.compile(r"\s*+(?:$|[-*+] |\d+[.)] |[#>|<]|```|~~~|---|===|\*\*[^*]*+(?<=:)\*\*)")
_UNFINISHED = re.compile(
    r"(?:[,;(&–—]| (?:a|an|the|and|or|but|by|of|in|on|to|for|with|from|see|until|after))$"
)
_FULL_LINE = 70

Span = tuple[int, int]


class Field(Struct, frozen=True):
    key: str
    value: str
    """Still escaped."""
    line: int
    span: Span
    """What to cut to remove it: its lines, or its part of a line that it shares."""
    value_span: Span
    alone: bool
    source: str


def read(text: str, start: int, stop: int, number: int) -> Iterator[tuple[list[Field], int]]:
    """The fields of each line that opens with a bold name, and where that line ends."""
    while (name := NAME.match(text, start, stop)) and not _LEAD_IN.match(text, start, stop):
        lines = _wrapped_lines(text, name, stop)
        end, following = lines[-1].end(1), lines[-1].end()
        names = [name]
        # JSON may quote any text, and has its line to itself.
        for other in _NEXT_NAME.finditer(text, name.end(), end) if _key(name) != "metadata" else ():
            if _key(other) in KEYS or _key(names[-1]) in KEYS:
                names.append(other)
        yield list(_fields(text, names, end, following, number)), following
        start, number = following, number + len(lines)


def wraps(line: str, value: str, following: str) -> bool:
    """Whether the value at the end of a line goes on in the following one."""
    line, value = line.rstrip(), value.strip()
    if not value or _NEW_BLOCK.match(following) or NAME.match(following):
        return False
    if following[0] in " \t" or _UNFINISHED.search(value[-20:]):
        return True
    if value.endswith((".", "!", "?")) or " " not in value:
        return False
    is_long = len(line) >= _FULL_LINE and len(value) >= _FULL_LINE / 2
    return is_long or value.count("(") > value.count(")") or following[0].islower()


def _key(name: re.Match[str]) -> str:
    return re.sub(r"[ _]", "-", name[1].strip().lower())


def _wrapped_lines(text: str, name: re.Match[str], stop: int) -> list[re.Match[str]]:
    found = _LINE.finditer(text, name.start(), stop)
    lines = [next(found)]
    for following in found:
        line = lines[-1]
        if names := list(NAME.finditer(text, *line.span(1))):
            name = names[-1]
        value = text[max(name.end(), line.start()) : line.end(1)]
        is_prose = _key(name) in ("status", "date") or _key(name) not in KEYS + EXPORT_KEYS
        if not (is_prose or value.endswith(",")) or not wraps(line[1], value, following[1]):
            break
        lines.append(following)
    return lines


def _fields(
    text: str, names: list[re.Match[str]], end: int, following: int, number: int
) -> Iterator[Field]:
    previous = None
    for name, after in pairwise([*names, None]):
        assert name
        written = text[name.end() : after.start() if after else end]
        written = written.rstrip(SEPARATORS + "\r\n") if after else written.rstrip()
        last = name.end() + len(written)
        span = (
            (previous, last) if previous else (name.start(), after.start() if after else following)
        )
        value = " ".join(part.strip() for part in re.split(r"[\r\n]+", written)).strip()
        source = text[name.start() : last]
        yield Field(_key(name), value, number, span, (name.end(), last), len(names) == 1, source)
        previous = last
