"""Whether every pattern and parser costs in proportion to its input, however hostile."""

import gc
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from benchmarks import parsers, patterns, report
from benchmarks.options import Options
from benchmarks.patterns import Hostile

Read = Callable[[str], object]

_ALLOWED = 15
_SCREENED = 3_000
_SIZE = 10_000
_FINALISTS = 3
_PATIENCE_SECONDS = 10
# Less than this for 100,000 characters is the clock's noise, and harms nobody.
_NEGLIGIBLE_MS = 0.2


@dataclass(frozen=True)
class Growth:
    name: str
    hostile: Hostile
    small_ms: float
    large_ms: float

    @property
    def ratio(self) -> float:
        return self.large_ms / max(self.small_ms, _NEGLIGIBLE_MS / 10)


def run(options: Options) -> Iterator[str]:
    found = [of_pattern(use) for use in patterns.uses(parsers.PACKAGE)]
    yield _table("patterns", found, 10)
    with options.home() as folder:
        found = [worst(name, read, texts) for name, read, texts in parsers.every(folder)]
    yield _table("parsers", found, len(found))


def of_pattern(use: patterns.Use) -> Growth:
    return worst(use.place, getattr(use.pattern, use.method), patterns.hostile(use.pattern))


def worst(name: str, read: Read, texts: Sequence[Hostile]) -> Growth:
    """Every text is tried short. Those that cost most are then measured at n and at 10n."""
    costs = {}
    for text in texts:
        costs[text] = _cpu_ms(read, text.text(_SCREENED))
        if costs[text] > 300:
            break
    suspects = sorted(costs, key=costs.__getitem__)[-4 * _FINALISTS :]
    suspects.sort(key=lambda text: -_cpu_ms(read, text.text(_SCREENED)))
    found = []
    for text in suspects[:_FINALISTS]:
        found.append(_growth(name, read, text))
        if found[-1].ratio > _ALLOWED:
            break
    return max(found, key=lambda growth: growth.ratio)


def _growth(name: str, read: Read, hostile: Hostile) -> Growth:
    """The least of several runs, since a busy machine only ever adds.

    The short text is read ten times a run, so that both runs are as open to disturbance.
    """
    small, large = [], []
    for _ in range(7):
        small.append(_cpu_ms(read, hostile.text(_SIZE), times=10))
        large.append(_cpu_ms(read, hostile.text(10 * _SIZE)))
        growth = Growth(name, hostile, min(small), min(large))
        if growth.ratio < 12 or (growth.ratio > 40 and growth.large_ms > 500):
            break
    return growth


class _Impatient(BaseException):
    pass


def _give_up(*_: object) -> None:
    raise _Impatient


def _cpu_ms(read: Read, text: str, times: int = 1) -> float:
    """Infinite, if it takes too long to wait for. As in `timeit`, garbage is collected later."""
    gc.disable()
    signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, _PATIENCE_SECONDS)
    started = time.thread_time()
    try:
        for _ in range(times):
            read(text)
        return (time.thread_time() - started) * 1000 / times
    except _Impatient:
        return float("inf") if len(text) > 2 * _SIZE else _PATIENCE_SECONDS * 1000 / times
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        gc.enable()


def _table(what: str, found: list[Growth], shown: int) -> str:
    found.sort(key=lambda growth: -growth.ratio)
    failed = sum(growth.ratio > _ALLOWED for growth in found)
    rows = (
        [
            growth.name,
            f"`{growth.hostile.repeated[:40]!a}`".replace("|", "\\|"),
            f"{growth.small_ms:,.2f} ms",
            f"{growth.large_ms:,.2f} ms",
            f"{growth.ratio:.1f}",
            "met" if growth.ratio <= _ALLOWED else "**not met**",
        ]
        for growth in found[: max(shown, failed)]
    )
    sizes = f"{_SIZE:,} characters", f"{10 * _SIZE:,}"
    header = ["Steepest first", "Repeated", *sizes, "Ratio", f"At most {_ALLOWED}"]
    summary = f"{len(found) - failed} of {len(found)} {what} meet the target, in CPU time."
    return f"{summary}\n\n{report.table(header, rows)}"
