"""Whether every pattern and parser costs in proportion to its input, however hostile."""

import gc
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from benchmarks import parsers, patterns, report
from benchmarks.options import Options
from benchmarks.patterns import Hostile

Read = Callable[[str], object]

_ALLOWED = 15
_SCREENED = 3_000
_PATTERN_SIZE = 10_000
_PARSER_SIZE = 4_000
_FINALISTS = 3
_PATIENCE_SECONDS = 10
# Less than this for the long text is the clock's noise, and harms nobody.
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
    yield _table("patterns", found, _PATTERN_SIZE, 10)
    with options.home() as folder:
        found = [of_parser(*parser) for parser in parsers.every(folder)]
    yield _table("parsers", found, _PARSER_SIZE, len(found))


def of_pattern(use: patterns.Use) -> Growth:
    def read(text: str) -> None:
        found = getattr(use.pattern, use.method)(text)
        if use.method == "finditer":
            deque(found, maxlen=0)  # a list of them would time the system's fresh pages

    return _steepest(
        use.place, read, _costliest(read, patterns.hostile(use.pattern)), _PATTERN_SIZE
    )


def of_parser(name: str, read: Read, listed: list[Hostile], derived: list[Hostile]) -> Growth:
    """All listed texts are measured: when short, a quadratic cost can hide under a linear one."""
    return _steepest(name, read, listed + _costliest(read, derived), _PARSER_SIZE)


def _costliest(read: Read, texts: Sequence[Hostile]) -> list[Hostile]:
    costs = {}
    for text in texts:
        costs[text] = _cpu_ms(read, text.text(_SCREENED))
        if costs[text] > 300:
            break
    suspects = sorted(costs, key=costs.__getitem__)[-4 * _FINALISTS :]
    suspects.sort(key=lambda text: -_cpu_ms(read, text.text(_SCREENED)))
    return suspects[:_FINALISTS]


def _steepest(name: str, read: Read, texts: list[Hostile], size: int) -> Growth:
    found = []
    for text in texts:
        found.append(_growth(name, read, text, size))
        if found[-1].ratio > _ALLOWED:
            break
    return max(found, key=lambda growth: growth.ratio)


def _growth(name: str, read: Read, hostile: Hostile, size: int) -> Growth:
    """The least of several runs, since a busy machine only ever adds.

    The short text is read ten times a run, so that both runs are as open to disturbance.
    """
    small, large = [], []
    for _ in range(7):
        small.append(_cpu_ms(read, hostile.text(size), times=10))
        large.append(_cpu_ms(read, hostile.text(10 * size)))
        growth = Growth(name, hostile, min(small), min(large))
        if growth.ratio < 13 or (growth.ratio > 40 and growth.large_ms > 500):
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
        return float("inf") if times == 1 else _PATIENCE_SECONDS * 1000 / times
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        gc.enable()


def _table(what: str, found: list[Growth], size: int, shown: int) -> str:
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
    sizes = f"{size:,} characters", f"{10 * size:,}"
    header = ["Steepest first", "Repeated", *sizes, "Ratio", f"At most {_ALLOWED}"]
    summary = f"{len(found) - failed} of {len(found)} {what} meet the target, in CPU time."
    return f"{summary}\n\n{report.table(header, rows)}"
