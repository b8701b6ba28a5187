"""Periods in words, such as "last week" or "7d". They are read by this machine's calendar."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from byheart import times
from byheart.errors import InvalidInput
from byheart.search.query import Period
from byheart.times import DAY, HOUR

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_MONTH = rf"(?P<month>{_MONTHS.replace(' ', '|')}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|(?:a )?(?:couple of|few)|{_NUMBERS.replace(' ', '|')})"
_UNIT = r"(?P<unit>day|week|month|year)"
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_LENGTHS = {
    "m|mins?|minutes?": HOUR // 60,
    "h|hrs?|hours?": HOUR,
    "d|days?": DAY,
    "w|wks?|weeks?": _DAYS["week"] * DAY,
    "mos?|months?": _DAYS["month"] * DAY,
    "y|yrs?|years?": _DAYS["year"] * DAY,
}


def named_in(query: str, now: int) -> Period | None:
    """The period that the query names, such as "last week" or "in March 2025"."""
    text = query.lower()
    return _first(lambda pattern: re.search(rf"\b{pattern}\b", text), now)


def bound(value: str, name: str, now: int, *, end: bool = False) -> int:
    """Where a filter starts or ends: at a date, some time ago, or with a period in words."""
    try:
        return times.parse(value, name, end=end)
    except InvalidInput as error:
        text = re.sub(r"^(?:since |in )?(?:the )?", "", " ".join(value.lower().split()))
        if (length := _length(text)) is not None:
            return max(now - length, times.EARLIEST)
        for phrase in (text, f"on {text}", f"last {text}"):  # "9 april", "monday"
            if period := _first(partial(re.fullmatch, string=phrase), now):
                return period[end]
        fix = f'{error.fix} Words work too, as in 7d, yesterday or "last week".'
        raise error.reword(fix=fix) from None


def is_in_words(value: str) -> bool:
    with suppress(InvalidInput):
        times.parse(value, "")
        return False
    return True


def _length(text: str) -> int | None:
    if text == "now":
        return 0
    for unit, length in _LENGTHS.items():
        if found := re.fullmatch(rf"(?:-|last |past )?{_COUNT} ?(?:{unit})(?: ago)?", text):
            return _count(found["count"]) * length
    return None


def _first(match: Callable[[str], re.Match[str] | None], now: int) -> Period | None:
    """The forms work on the wall clock, where every day has 24 hours."""
    for pattern, read in _FORMS:
        if found := match(pattern):
            with suppress(ValueError):  # such as the 31st of February
                first, last = read(found.groupdict(), times.to_local(now))
                return times.from_local(first), times.from_local(last)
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
