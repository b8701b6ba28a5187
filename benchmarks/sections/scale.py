"""How the costs grow from 1,000 memories to 100,000, all in one project."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

from benchmarks import corpus, report, systems, timing
from benchmarks.client import ServerError
from benchmarks.corpus import SMALL
from benchmarks.options import Options
from benchmarks.report import Target, number
from benchmarks.sets import Item
from benchmarks.systems.base import top_ten
from benchmarks.systems.product import Home, new_home, pull_models

PEER = "mempalace"
_MODES = ("fast", "best")
# "Linear" leaves room for noise and for deeper B-trees: a memory may cost this much more.
_LINEAR = 1.25
_RECALLS_BEFORE_WEIGHING = 50


def run(options: Options) -> Iterator[str]:
    work = corpus.large(options)
    large, middle = options.size, options.size // 10
    sizes = sorted({SMALL, middle, large})
    queries = work.queries[: options.rounds]
    rate = {size: _import_rate(options, work.items[:size]) for size in sizes}

    pull_models(options)
    with ExitStack() as stack:
        homes = {size: stack.enter_context(new_home(options)) for size in sizes}
        for size, home in homes.items():
            corpus.load_embedded(options, home, work.items[:size])
        recall = _fast_recall(options, homes, work.items[:SMALL], queries)
        first = timing.launch_medians_ms(
            {
                f"{mode} {size}": partial(first_recall_ms, home, mode, queries[0])
                for mode in _MODES
                for size, home in homes.items()
            }
        )
        resident = {size: _resident_mb(home, queries) for size, home in homes.items()}

    yield report.table(
        [
            "Memories",
            "Import, keywords only",
            "`fast` recall, median",
            *(f"Spawn to first recall, `{mode}`" for mode in _MODES),
            "Resident, both models",
        ],
        (
            [
                f"{size:,}",
                number(rate[size], "a second"),
                number(recall[str(size)], "ms"),
                *(number(first[f"{mode} {size}"], "ms") for mode in _MODES),
                number(resident[size], "MB"),
            ]
            for size in sizes
        ),
    )

    at_large, against_small = f"at {large:,}", f"at {large:,}, against {SMALL:,}"
    fast = recall[str(large)]
    rows = [
        Target(f"Import {at_large}", rate[large], "at least", 5000, unit="a second"),
        Target(
            f"Import time for a memory {at_large}, against {middle:,}",
            1e6 / rate[large],
            "at most",
            1e6 / rate[middle],
            _LINEAR,
            "µs",
        ),
        Target(f"`fast` recall {against_small}", fast, "at most", recall[str(SMALL)], 4, "ms"),
    ]
    if PEER in recall:
        label = f"`fast` recall {at_large}, against {PEER} at {SMALL:,}"
        rows.append(Target(label, fast, "at most", recall[PEER], unit="ms"))
    for mode in _MODES:
        label = f"First `{mode}` recall of a new process {against_small}"
        rows.append(
            Target(label, first[f"{mode} {large}"], "at most", first[f"{mode} {SMALL}"], 1.5, "ms")
        )
    for size, allowed in ((SMALL, 250), (large, 450)):
        label = f"Resident with both models at {size:,}"
        rows.append(Target(label, resident[size], "at most", allowed, unit="MB"))
    yield report.targets(rows)


def _import_rate(options: Options, items: list[Item]) -> float:
    """Memories a second, over the whole command, which must leave them searchable."""
    report.progress(f"scale: importing {len(items):,}")
    with new_home(options) as home:
        seconds = home.load(items, "keyword")
        with home.serve_ready("keyword") as server:
            if items[-1].key not in top_ten(server, items[-1].text):
                raise ServerError("The last memory of an import cannot be found by its own text.")
            return float(server.status()["memories"] / seconds)


def _fast_recall(
    options: Options, homes: dict[int, Home], small: list[Item], queries: list[str]
) -> dict[str, float]:
    with ExitStack() as stack:
        calls: dict[str, Callable[[str], object]] = {
            str(size): partial(top_ten, stack.enter_context(home.serve_ready("fast")))
            for size, home in homes.items()
        }
        for system in systems.chosen(options):
            if system.name == PEER:
                report.progress(f"scale: loading {PEER}")
                calls[PEER] = partial(top_ten, stack.enter_context(system.open(small)))
        return timing.medians_ms(calls, queries)


def first_recall_ms(home: Home, mode: str, query: str) -> float:
    with home.serve(mode) as server:
        reply = server.recall(query=query)
        elapsed = time.perf_counter() - server.spawned
    # A reply that fell back to keywords while the model loads would be quick, and says so.
    if reply.get("note"):
        report.progress(f"scale: a first recall said: {reply['note']}")
    return elapsed * 1000


def _resident_mb(home: Home, queries: list[str]) -> float:
    """After enough recalls for the reranker to have loaded and the buffers to have grown."""
    with home.serve_ready("best") as server:
        for query in queries[:_RECALLS_BEFORE_WEIGHING]:
            server.recall(query=query)
        return server.resident_mb()
