"""Rate limits, kept in each process. To lose them at a restart only forgives."""

import math
import threading

from byheart import times
from byheart.web.failures import Refused

_MINUTE = 60 * times.SECOND


class RateLimit:
    """A minute's requests may come at once. After that they are spaced evenly. 0 is no limit."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._busy_until: dict[object, float] = {}
        self._swept = 0
        self._lock = threading.Lock()

    def charge(self, who: object) -> None:
        if not self._per_minute:
            return
        now = times.now()
        with self._lock:
            if now - self._swept > _MINUTE:
                self._busy_until = {w: t for w, t in self._busy_until.items() if t > now}
                self._swept = now
            until = max(self._busy_until.get(who, now), now) + _MINUTE // self._per_minute
            if until <= now + _MINUTE:
                self._busy_until[who] = until
                return
        seconds = math.ceil((until - now - _MINUTE) / times.SECOND)
        raise Refused(
            429,
            "rate_limited",
            f"More than {self._per_minute:,} requests a minute. Try again in {seconds} s.",
            {"Retry-After": str(seconds)},
        )
