"""Instants: microseconds since 1970 inside byheart, ISO 8601 in UTC outside."""

import re
import time
from datetime import UTC, datetime, timedelta

from byheart.errors import InvalidInput

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
EARLIEST = -62_135_596_800 * SECOND
LATEST = 253_402_300_800 * SECOND - 1

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DATE_ONLY = r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?|(\d{4})(\d\d)(\d\d)"


def now() -> int:
    # Whole milliseconds print shorter, and replies are paid for by the token.
    return time.time_ns() // 1_000_000 * 1000


def from_datetime(moment: datetime) -> int:
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return (moment - _EPOCH) // timedelta(microseconds=1)


def to_datetime(instant: int) -> datetime:
    return _EPOCH + timedelta(microseconds=instant)


def iso(instant: int) -> str:
    precision = (
        "microseconds" if instant % 1000 else "milliseconds" if instant % SECOND else "seconds"
    )
    return to_datetime(instant).isoformat(timespec=precision).replace("+00:00", "Z")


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
    text = value.strip().upper().removesuffix(" UTC")
    try:
        if date := re.fullmatch(_DATE_ONLY, text):
            instant = period(*(int(part) for part in date.groups() if part))[end]
        elif re.fullmatch(r"\d{9,10}(\.\d+)?", text):
            instant = round(float(text) * SECOND)
        elif re.fullmatch(r"\d{12,13}", text):
            instant = int(text) * 1000
        else:
            instant = from_datetime(datetime.fromisoformat(text.replace("/", "-")))
    except (ValueError, OverflowError):
        instant = LATEST + 1
    if not EARLIEST <= instant <= LATEST:
        raise InvalidInput(
            f"`{name}` is not a date that byheart can read: {value[:200]!r}. "
            "Write it as 2026-04-09 or 2026-04-09T22:30:00Z."
        )
    return instant
