"""Times several things side by side, so that a busy moment of the machine hits them all."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")

LAUNCHES = 9
_TURN = 10
_PAUSE_SECONDS = 0.1


def medians_ms(calls: Mapping[str, Callable[[T], object]], inputs: Sequence[T]) -> dict[str, float]:
    """Gives every call every input, in turns of ten. One untimed turn warms them up."""
    if len(inputs) <= _TURN:
        raise ValueError(f"Timing needs more than {_TURN} inputs")
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for start in range(0, len(inputs), _TURN):
        for name, call in calls.items():
            # Model threads spin for a while after their work, at the next server's cost.
            time.sleep(_PAUSE_SECONDS)
            samples[name] += [elapsed_ms(call, value) for value in inputs[start : start + _TURN]]
    return {name: statistics.median(times[_TURN:]) for name, times in samples.items()}


def launch_medians_ms(launches: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    """Each launch reports its own time, to leave out its exit. The first fills the disk cache."""
    rounds = [{name: launch() for name, launch in launches.items()} for _ in range(LAUNCHES + 1)]
    return {name: statistics.median(times[name] for times in rounds[1:]) for name in launches}


def elapsed_ms(call: Callable[[T], object], value: T) -> float:
    started = time.perf_counter()
    call(value)
    return (time.perf_counter() - started) * 1000
