"""Takes a decision record apart: its title, its fields wherever they stand, and its text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct

from byheart.formats import adr_status, items, notes
from byheart.repo import headers, markup

_OTHER_NAMES = {
    "status": ("state", "decision status", "current status", "adr status"),
    "date": ("created", "decided", "decision date", "date decided", "decided on"),
}
_NAMES = {name: name for name in ("tags", "deciders", "decision-makers", "consulted", "informed")}
_NAMES |= {name: name for name in ("author", "authors", "reviewers", "tickets")}
_NAMES |= {other: name for name, others in _OTHER_NAMES.items() for other in (name, *others)}
_RELATION = re.compile(
    rf"(?:{adr_status.SUPERSEDED}|{adr_status.ENDED})[ -]by|super[sc]edes|reverts"
)

_HEADING = re.compile(r"(#{1,6}) ++(.*[^\s#]|)")
_MARKS = r"(?:[*_`]|</?(?:b|strong)>)*+"
_FIELD = re.compile(rf"[^\w<#]*+{_MARKS}([A-Za-z][A-Za-z -]{{0,39}}+){_MARKS} ?[:：]{_MARKS}(.*)")
# As in "## Status - Rejected" and "**Status** Rejected".
_WITHOUT_COLON = re.compile(
    r"(?i)^(?:(status|date) [-–—] |(?:[-*+] )?\*\*(status|date)\*\* ++(?:[-–—] )?)(?=[^\s:])"
)
_NEXT_FIELD = re.compile(r"(?<=\s)(?=\*\*[A-Z][\w -]{0,39}(?::\*\*|\*\*:)|(?:Status|Date):)")
_VERDICT = re.compile(
    rf"[^\w#|`]*+{adr_status.SUBJECT}?"
    rf"(?:{adr_status.ADOPTED}|{adr_status.SUPERSEDED}|{adr_status.ENDED}|proposed)"
    r"[*_ ]*+(?:$|[^\w :/]|\d|by\b|on (?:\d|\w+ \d))",
    re.I,
)
# Added at the end of a record, whose status was then left as it was.
_AFTERWORD = re.compile(
    r"[^\w-]{0,9}(?:(?i:update|note|warning)[\W\d]{1,24})?"
    r"(?:R(?:everted|eversed)|REVERTED|Superseded|SUPERSEDED"
    rf"|(?=This)(?i:{adr_status.SUBJECT})(?:reverted|superseded))\** (?i:by)\b[*:]{{0,3}} [^\s:]"
)
_LONGEST_VALUE = 2000
_OPTIONS = re.compile(r"considered (options|alternatives)|pros and cons", re.I)


class Parts(Struct):
    title: str
    fields: dict[str, str]
    text: str
    options: str
    afterword: str
    """Lines of the text that say that it was reverted or superseded."""


def split(body: str) -> Parts:
    reader = _Reader()
    for line, in_code in _untabled(_uncommented(body)):
        reader.take(line, in_code)
    fields = {name: "\n".join(lines).strip() for name, lines in reader.fields.items()}
    names = ("text", "options", "afterword")
    text, options, afterword = ("\n".join(reader.parts[name]).strip() for name in names)
    text = re.sub(r"\A(?:-{3,}\s*+)+", "", text)
    return Parts(reader.title, items.filled(fields), text, options, afterword)


def _name(written: str) -> str | None:
    """The field that these words name. One such as "Superseded by" is part of the status."""
    words = written.strip(" *_:").lower()
    return "relation" if _RELATION.fullmatch(words) else _NAMES.get(words)


def _with_colon(line: str) -> str:
    return _WITHOUT_COLON.sub(r"\1\2: ", line)


class _Reader:
    def __init__(self) -> None:
        self.title = ""
        self.fields: dict[str, list[str]] = defaultdict(list)
        self.parts: dict[str, list[str]] = defaultdict(list)
        self._part = "text"
        self._section: str | None = None
        """The field whose heading was the last."""
        self._in_header = True
        self._wrapping: tuple[str, str] | None = None
        """The field with which the last line ended, and that line."""

    def take(self, line: str, in_code: bool) -> None:
        wrapping, self._wrapping = self._wrapping, None
        if in_code:
            self.parts[self._part].append(line)
        elif heading := _HEADING.match(line):
            self._heading(line, len(heading[1]), heading[2])
        elif (self._in_header or self._section) and self._fields(line):
            pass
        elif wrapping and _goes_on(wrapping[1], self.fields[wrapping[0]][-1], line):
            self.fields[wrapping[0]][-1] += " " + line.strip()
            self._wrapping = wrapping[0], line
        elif self._section and line.strip() and self._is_value(self._section, line, wrapping):
            self._in_section(self._section, line)
        elif self._in_header and _VERDICT.match(line) and len(line) < 300:
            self._add("status", line, line)
            if len(adr_status.LINK.sub("", line).split()) > 8:  # it gives a reason too
                self.parts[self._part].append(line)
                self._wrapping = None
        elif self._in_header and line.startswith("**") and (name := _name(line)):
            self._section = name
        else:
            if self._part == "text" and _AFTERWORD.match(line):
                self.parts["afterword"].append(line)
            self.parts[self._part].append(line)

    def _heading(self, line: str, level: int, words: str) -> None:
        self._section = None
        title, words = words.strip("* "), _with_colon(re.sub(r"^[\W\d]+", "", words))
        if level == 1 and not self.title and not _name(words):
            self.title = title
        elif (name := _name(words)) in ("status", "date") and (level < 3 or self._in_header):
            self._section = name
        elif name == "relation" and level < 3:
            self._section = "status"
            self.fields["status"].append(words + " ")
        elif _name(words.partition(":")[0]) in ("status", "date") and level < 3 + self._in_header:
            self._in_header = self._fields(words)
        else:
            if level < 3:
                self._part = "options" if _OPTIONS.match(words) else "text"
            self._in_header = words.lower() in ("metadata", "meta")
            self.parts[self._part] += [line] * (not self._in_header)

    def _fields(self, line: str) -> bool:
        """Whether the line holds a field that is known. Its others stay in the text."""
        parts = [part.rstrip(headers.SEPARATORS) for part in _NEXT_FIELD.split(_with_colon(line))]
        found = [(part, _FIELD.match(part)) for part in parts if not markup.is_scrap(part)]
        if not any(field and _name(field[1]) for _, field in found):
            return False
        for part, field in found:
            if not field or not (name := _name(field[1])):
                self.parts[self._part].append(part)
                self._wrapping = None
            elif name == "relation" and not items.is_blank(field[2]):
                self._add("status", f"{field[1].replace('-', ' ')} {field[2].strip()}", line)
            elif name in ("status", "date") and not field[2].strip():
                self._section = name
            elif not items.is_blank(field[2]):
                self._add(name, field[2], line)
        return True

    def _is_value(self, name: str, line: str, wrapping: object) -> bool:
        """After a section's first paragraph, prose is text. A later verdict or link is not."""
        lines = self.fields[name]
        if wrapping or not lines or lines[-1].endswith(" ") or _VERDICT.match(line):
            return True
        return len(adr_status.LINK.sub("", line).split()) <= 6 and any(adr_status.references(line))

    def _in_section(self, name: str, line: str) -> None:
        lines = self.fields[name]
        if lines and lines[-1].endswith(" "):  # after the heading "Superseded by"
            lines[-1] = "" if items.is_blank(line) else lines[-1] + line.strip(" -*")
        else:
            self._add(name, line, line)

    def _add(self, name: str, value: str, line: str) -> None:
        self.fields[name].append(value.strip())
        self._wrapping = name, line


def _goes_on(line: str, value: str, following: str) -> bool:
    return (
        len(value) < _LONGEST_VALUE
        and not _FIELD.match(following)
        and headers.wraps(line, value, following)
    )


def _uncommented(body: str) -> str:
    """Records keep their template's advice in comments."""
    runs = groupby(notes.lines(body), key=lambda found: found[1])
    parts = (("\n".join(line for line, _ in lines), in_code) for in_code, lines in runs)
    return "\n".join(part if in_code else markup.uncommented(part) for part, in_code in parts)


def _untabled(body: str) -> Iterator[tuple[str, bool]]:
    """The lines, with the first table as `Name: value` lines if it is one of fields."""
    is_first = True
    runs = groupby(notes.lines(body), key=lambda found: "|" in found[0] and not found[1])
    for is_table, run in runs:
        lines = list(run)
        rows = [_cells(line) for line, _ in lines] if is_table and is_first else []
        if len(rows) > 1 and not "".join(rows[1]).strip("-: "):
            is_first = False
            lines = [(line, False) for line in _as_fields(rows)] or lines
        yield from lines


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", line.strip().removeprefix("|"))]


def _as_fields(rows: list[list[str]]) -> list[str]:
    head, _, *body = rows
    pairs = [(row[0], " ".join(row[1:]).strip()) for row in (head, *body)]
    if len(body) == 1 and sum(bool(_name(cell)) for cell in head) > 1:
        pairs = list(zip(head, body[0], strict=False))
    elif not _name(head[0]):
        del pairs[0]  # "Field | Value"
    if not any(_name(name) in ("status", "date") for name, _ in pairs):
        return []
    return [f"{name.strip('*_: ')}: {value}" for name, value in pairs if not items.is_blank(value)]
