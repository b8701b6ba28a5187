"""Does one process serve an application's ten-thousandth user as cheaply as its thousandth?"""

import multiprocessing
import os
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import psutil

import byheart
from benchmarks import report
from benchmarks.options import Options, environment
from benchmarks.report import Target

_STAGES = (1000, 5000, 10_000)
_TIMED = 500
_FIGURES = (("Resident", "MB", 1.5), ("CPU time of a save", "µs", 1.25), ("Of a recall", "µs", 1.5))


def run(options: Options) -> Iterator[str]:
    for mode in ("keyword", "fast"):
        # A new process, so that its memory is this work's alone.
        context = multiprocessing.get_context("spawn")
        with options.home() as home, ProcessPoolExecutor(1, context) as process:
            models = str(options.cache / "models")
            variables = environment(home, BYHEART_SEARCH=mode, BYHEART_MODELS=models)
            stages = process.submit(_serve, variables).result()
        figures = list(zip(_FIGURES, zip(*stages, strict=True), strict=True))
        yield report.table(
            [f"`{mode}`, by users", *(f"{users:,}" for users in _STAGES)],
            (
                [name, *(report.number(value, unit) for value in values)]
                for (name, unit, _), values in figures
            ),
        )
        label = f"at {_STAGES[-1]:,} users, against {_STAGES[0]:,}"
        yield report.targets(
            Target(f"`{mode}`: {name}, {label}", values[-1], "at most", values[0], factor, unit)
            for (name, unit, factor), values in figures
        )


def _serve(variables: dict[str, str]) -> list[tuple[float, float, float]]:
    """Every user saves the same sentence and recalls it. Returns `_FIGURES` for each stage."""
    os.environ.clear()
    os.environ.update(variables)
    stages, saves, recalls = [], [], []
    with byheart.open() as memory:
        memory.recall("which fetches the model")
        for number in range(1, _STAGES[-1] + 1):
            user, started = memory.for_user(f"user {number}"), time.process_time()
            id = user.remember("The user is vegetarian").id
            saved = time.process_time()
            found = [hit.id for hit in user.recall("is the user vegetarian?").memories]
            saves.append(saved - started)
            recalls.append(time.process_time() - saved)
            if found != [id]:
                raise RuntimeError(f"User {number} saved {id} and recalled {found}")
            if number in _STAGES:
                save, recall = (1e6 * statistics.median(s[-_TIMED:]) for s in (saves, recalls))
                stages.append((psutil.Process().memory_info().rss / 2**20, save, recall))
    return stages
