"""Finds the period that a query names, such as "last week" or "in March 2025"."""

import re
from collections.abc import Callable
from contextlib import suppress

from byheart import times
from byheart.times import DAY

Period = tuple[int, int]

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_MONTH = rf"(?P<month>{_MONTHS.replace(' ', '|')}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|(?:a )?(?:couple of|few)|{_NUMBERS.replace(' ', '|')})"
_UNIT = r"(?P<unit>day|week|month|year)"
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}


def period_in(query: str, now: int) -> Period | None:
    text = query.lower()
    for pattern, read in _FORMS:
        if found := re.search(rf"\b{pattern}\b", text):
            with suppress(ValueError):  # such as the 31st of February
                return read(found.groupdict(), now)
    return None


def _calendar(parts: dict[str, str], now: int) -> Period:
    day = int(parts["day"]) if parts.get("day") else None
    month = None
    if name := parts.get("month"):
        short = [month[:3] for month in _MONTHS.split()]
        month = int(name) if name.isdigit() else short.index(name[:3]) + 1
    if parts.get("year"):
        return times.period(int(parts["year"]), month, day)
    year = times.to_datetime(now).year
    latest = times.period(year, month, day)
    return latest if latest[0] <= now else times.period(year - 1, month, day)


def _count(word: str) -> int:
    if word.isdigit():
        return int(word)
    if word in _NUMBERS.split():
        return _NUMBERS.split().index(word) + 1
    return 3 if "few" in word else 2 if "couple" in word else 1


def _unit_back(unit: str, count: int, now: int) -> Period:
    """The calendar day, week, month or year that lies `count` before the present one."""
    today = times.to_datetime(now)
    midnight = now - now % DAY
    if unit == "year":
        return times.period(today.year - count)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
        return times.period(year, month + 1)
    start = midnight - (count if unit == "day" else today.weekday() + 7 * count) * DAY
    return start, start + _DAYS[unit] * DAY - 1


def _weekday(parts: dict[str, str], now: int) -> Period:
    back = (times.to_datetime(now).weekday() - _WEEKDAYS.split().index(parts["weekday"])) % 7
    return _unit_back("day", back or 7, now)


_FORMS: tuple[tuple[str, Callable[[dict[str, str], int], Period]], ...] = (
    (rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?", _calendar),
    (rf"{_DAY} (?:of )?{_MONTH},? ?{_YEAR}", _calendar),
    (rf"{_MONTH} {_DAY}, ?{_YEAR}", _calendar),
    (rf"{_MONTH} {_DAY} {_YEAR}", _calendar),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    (rf"on (?:the )?{_DAY} (?:of )?{_MONTH}", _calendar),
    (rf"on {_MONTH} {_DAY}", _calendar),
    (rf"(?:in|during|last|early|late|of) {_MONTH}", _calendar),
    (rf"(?:in|during|of) {_YEAR}", _calendar),
    (rf"{_COUNT} {_UNIT}s? ago", lambda p, now: _unit_back(p["unit"], _count(p["count"]), now)),
    (
        rf"(?:last|past) {_COUNT} {_UNIT}s",
        lambda p, now: (now - _count(p["count"]) * _DAYS[p["unit"]] * DAY, now),
    ),
    (rf"past {_UNIT}", lambda p, now: (now - _DAYS[p["unit"]] * DAY, now)),
    (r"last (?P<unit>week|month|year)", lambda p, now: _unit_back(p["unit"], 1, now)),
    (r"this (?P<unit>week|month|year)", lambda p, now: _unit_back(p["unit"], 0, now)),
    (rf"last (?P<weekday>{_WEEKDAYS.replace(' ', '|')})", _weekday),
    (r"(?:yesterday|last night)", lambda _, now: _unit_back("day", 1, now)),
    (r"(?:today|this morning)", lambda _, now: _unit_back("day", 0, now)),
)
