"""The threads that requests run in. No one waits for a thread that another organisation holds.

A request that waits for a lock keeps its thread, so each member and each organisation has a share.
Starlette's own threads are left to the pages that sign people in.
"""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

from byheart.model.caller import Caller

_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")

_FOR_MEMBER, _FOR_ORGANISATION, _FOR_CHECKS = 8, 40, 16
_limiters = RunVar[WeakValueDictionary[tuple[str, ...], CapacityLimiter]]("byheart_limiters")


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
