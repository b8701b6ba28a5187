"""Instants: microseconds since 1970 inside, ISO 8601 in UTC for programs, and local for people."""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from byheart.errors import InvalidInput

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
EARLIEST = -62_135_596_800 * SECOND
LATEST = 253_402_300_800 * SECOND - 1

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DATE_ONLY = r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?|(\d{4})(\d\d)(\d\d)"
_DATE_AND_TIME = (
    r"(.{1,99}?)(?:(?:,? ++(?:AT )?|T)(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?)\s*+"
    r"(?:([AP])\.?M\.?)? *+(Z|[-+]\d\d(?::?\d\d)?)?)?"
)
_WEEKDAY_OR_ORDINAL = r"^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|(?<=\d)(ST|ND|RD|TH)\b( OF\b)?"
_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"


def now() -> int:
    # Whole milliseconds print shorter, and replies are paid for by the token.
    return time.time_ns() // 1_000_000 * 1000


def horizon() -> int:
    """A date after this is in the future. The day between allows for clocks and time zones."""
    return now() + DAY


def recency(instant: int) -> int:
    """For putting the newest first. Anyone can write a date, so one in the future goes last."""
    return instant if instant <= horizon() else EARLIEST


def from_datetime(moment: datetime) -> int:
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return (moment - _EPOCH) // timedelta.resolution


def to_datetime(instant: int) -> datetime:
    return _EPOCH + timedelta(microseconds=instant)


@lru_cache(maxsize=64)  # an import writes the same few times over and over
def iso(instant: int) -> str:
    precision = (
        "microseconds" if instant % 1000 else "milliseconds" if instant % SECOND else "seconds"
    )
    return to_datetime(instant).isoformat(timespec=precision).replace("+00:00", "Z")


def offset(instant: int) -> int:
    """How far this machine's clock is ahead of UTC at that instant."""
    try:
        return time.localtime(instant // SECOND).tm_gmtoff * SECOND
    except (OSError, OverflowError):  # Windows knows no zone before 1970
        return 0


def to_local(instant: int) -> int:
    """What the wall clock shows, as if that were UTC."""
    return min(max(instant + offset(instant), EARLIEST), LATEST)


def from_local(wall: int) -> int:
    return wall - offset(wall - offset(wall))


def day(moment: int | str) -> str:
    """The local date, for a person or an agent to read. A date with no time stays as written."""
    instant = parse(moment, "at") if isinstance(moment, str) else moment
    return iso(to_local(instant) if instant % DAY else instant)[:10]


def local_iso(moment: str) -> str:
    """The same instant, written with this machine's offset. A date with no time stays as it is."""
    instant = parse(moment, "at")
    minutes = offset(instant) // (60 * SECOND)
    if not (minutes and instant % DAY and EARLIEST + DAY < instant < LATEST - DAY):
        return moment
    zone = f"{'+' if minutes > 0 else '-'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
    return iso(instant + minutes * 60 * SECOND).replace("Z", zone)


def minute(moment: int | str) -> str:
    """The local date and time, as in 2026-04-09 18:30."""
    instant = parse(moment, "at") if isinstance(moment, str) else moment
    return iso(to_local(instant))[:16].replace("T", " ")


def period(year: int, month: int | None = None, day: int | None = None) -> tuple[int, int]:
    """The first and the last instant of a year, a month or a day."""
    first = datetime(year, 1 if month is None else month, 1 if day is None else day, tzinfo=UTC)
    if day is not None:
        return from_datetime(first), from_datetime(first) + DAY - 1
    last_month = month or 12
    following = datetime(year + last_month // 12, last_month % 12 + 1, 1, tzinfo=UTC)
    return from_datetime(first), from_datetime(following) - 1


def parse(value: str, name: str, *, end: bool = False) -> int:
    """Read a time. A date alone means its first instant, or with `end` its last."""
    text = value.strip().upper().removesuffix(" UTC").removesuffix(" GMT")
    try:
        if text[10:11] == "T":  # nearly every time, in an import of thousands
            instant = _parse_written(text, name, end)
        elif date := re.fullmatch(_DATE_ONLY, text):
            instant = period(*(int(part) for part in date.groups() if part))[end]
        elif re.fullmatch(r"\d{9,10}(\.\d+)?", text):
            instant = round(float(text) * SECOND)
        elif re.fullmatch(r"\d{12,13}", text):
            instant = int(text) * 1000
        else:
            instant = _parse_written(text, name, end)
    except (ValueError, OverflowError):
        instant = LATEST + 1
    if not EARLIEST <= instant <= LATEST:
        raise InvalidInput(
            f"`{name}` is not a date that byheart can read: {value[:200]!r}.",
            "Write it as 2026-04-09 or 2026-04-09T22:30:00Z.",
        )
    return instant


def _parse_written(text: str, name: str, end: bool) -> int:
    """ISO 8601, or a date as people and spreadsheets write it."""
    with suppress(ValueError):
        return from_datetime(datetime.fromisoformat(text))
    from dateutil import parser

    # Left to itself, dateutil fills in a missing part, guesses a century and ignores a zone's name.
    if len(text) >= 100 or not (written := re.fullmatch(_DATE_AND_TIME, text)):
        raise ValueError(text)
    date, clock, half, zone = written.groups("")
    date = re.sub(_WEEKDAY_OR_ORDINAL, "", date)
    parts = [_part(part) for part in re.findall(r"\d+|[A-Z]+", date)]
    [year] = [part for part in parts if part.isdigit() and len(part) == 4]
    if len(parts) != 3 or (parts[1] == year and "".join(parts).isdigit()):
        raise ValueError(text)
    orders = [True, False]
    if parts[0] == year or not "".join(parts).isdigit():
        orders = [False]
    elif "." in date:  # where dots are the custom, so is the day first
        orders = [True]
    plain = f"{'/'.join(parts)} {clock} {half and half + 'M'} {zone}"
    moment, *others = (parser.parse(plain, dayfirst=order) for order in orders)
    if others and others[0] != moment:
        raise InvalidInput(
            f"`{name}` is {date!r}, where the day or the month could be first.",
            f"Write it as {moment.date()} or {others[0].date()}.",
        )
    return from_datetime(moment) + (DAY - 1 if end and not clock else 0)


def _part(part: str) -> str:
    """In a form that dateutil knows. Three letters or more of a month's name stand for it."""
    if part.isdigit():
        return part if len(part) == 4 else str(int(part))
    [month] = [month for month in _MONTHS.split() if month.startswith(part) and len(part) > 2]
    return month


class Deadline:
    """The time that a series of attempts may take."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def left(self) -> float:
        return self._end - time.monotonic()

    def pause(self, seconds: float) -> bool:
        """Waits before another attempt. False, at once, if no time would be left for one."""
        if seconds >= self.left():
            return False
        time.sleep(seconds)
        return True
