"""Each caller's share of the server: its threads, and its requests a minute.

A request that waits for a lock keeps its thread, so each member and each organisation has a share.
Starlette's own threads are left to the pages that sign people in. Rates are kept in each process:
to lose them at a restart only forgives.
"""

import math
import threading
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

from byheart import times
from byheart.model.caller import Caller
from byheart.web.failures import Refused

_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")

_FOR_MEMBER, _FOR_ORGANISATION, _FOR_CHECKS = 8, 40, 16
_limiters = RunVar[WeakValueDictionary[tuple[str, ...], CapacityLimiter]]("byheart_limiters")

_MINUTE = 60 * times.SECOND


async def run_for(
    caller: Caller, work: Callable[[*_Arguments], _Result], *arguments: *_Arguments
) -> _Result:
    async with _limiter(_FOR_MEMBER, caller.org, caller.member):
        limiter = _limiter(_FOR_ORGANISATION, caller.org)
        return await to_thread.run_sync(work, *arguments, limiter=limiter)


async def run_check(work: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
    """For a short read that every request depends on, such as of who is calling."""
    return await to_thread.run_sync(work, *arguments, limiter=_limiter(_FOR_CHECKS))


def _limiter(threads: int, *whose: str) -> CapacityLimiter:
    """It lasts while a request holds it or waits for it."""
    if (limiters := _limiters.get(None)) is None:
        _limiters.set(limiters := WeakValueDictionary())
    return limiters.setdefault(whose, CapacityLimiter(threads))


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
