"""Dates in other people's files, which often have words around them."""

import re
from contextlib import suppress

from byheart import times
from byheart.errors import InvalidInput

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    r"(?<![^\W_])(?:"
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[-+]\d\d:?\d\d)?"
    r"|\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    rf"|{_DAY}(?: of |[ -]){_MONTH},?[ -]\d{{4}}|{_MONTH} {_DAY},? \d{{4}}"
    rf"|(?P<month>{_MONTH})[ ,]{{1,3}}(?P<year>\d{{4}})"
    r")(?!\d)",
    re.I,
)


def first(text: str) -> str | None:
    """The first date in a text, as written. It may yet be ambiguous, or no day of the calendar."""
    if not (found := _DATE.search(text)):
        return None
    return f"1 {found['month']} {found['year']}" if found["month"] else found[0]


def parse(text: str, name: str) -> int:
    """The time that the text is, or else the first that it holds."""
    with suppress(InvalidInput):
        return times.parse(text, name)
    return times.parse(first(text) or text, name)
