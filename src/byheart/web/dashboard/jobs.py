"""Keeps the results of work that can be too slow for a request."""

import threading
import time
from collections.abc import Callable, Hashable
from contextvars import copy_context
from typing import Generic, TypeVar

from byheart.errors import ByheartError

T = TypeVar("T")

_PATIENCE_SECONDS = 0.08
_QUICK_SECONDS = 2.0
_REST = 10
"""Slow work is not begun again until this many times its duration has passed."""
_KEPT = 500


class Job(Generic[T]):
    def __init__(self, stamp: Hashable, earlier: T | None) -> None:
        self.value = earlier
        """The earlier result, until this one is there."""
        self.error: str | None = None
        self._stamp, self._done = stamp, threading.Event()
        self._began = self._ended = time.monotonic()

    @property
    def running(self) -> bool:
        return not self._done.is_set()

    def start(self, work: Callable[[], T]) -> None:
        threading.Thread(target=copy_context().run, args=(self._run, work), daemon=True).start()
        self._done.wait(_PATIENCE_SECONDS)

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self.value = work()
        except (ByheartError, OSError) as error:
            self.error = str(error)
        finally:
            self._ended = time.monotonic()
            self._done.set()

    def is_due(self, stamp: Hashable, lifetime: float) -> bool:
        took, age = self._ended - self._began, time.monotonic() - self._ended
        rested = took < _QUICK_SECONDS or age > _REST * took
        return rested and (stamp != self._stamp or age > lifetime)


class Background(Generic[T]):
    def __init__(self, lifetime: float) -> None:
        """A result is out of date after `lifetime` seconds, or when its stamp changes."""
        self._lifetime, self._lock = lifetime, threading.Lock()
        self._jobs: dict[Hashable, Job[T]] = {}

    def get(
        self, key: Hashable, work: Callable[[], T], stamp: Hashable = None, *, again: bool = False
    ) -> Job[T]:
        """Waits a moment for new work, so that a small store never shows that it is running."""
        with self._lock:
            last = self._jobs.get(key)
            if last and (last.running or not (again or last.is_due(stamp, self._lifetime))):
                return last
            self._jobs.pop(key, None)
            job = self._jobs[key] = Job(stamp, last.value if last else None)
            if len(self._jobs) > _KEPT:
                del self._jobs[next(iter(self._jobs))]
        job.start(work)
        return job
