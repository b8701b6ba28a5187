"""What ten times the large store costs, and what int8 vectors lose against exact ones."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np

from benchmarks import corpus, report, timing
from benchmarks.options import Options
from benchmarks.report import Target, number
from benchmarks.sections.scale import first_recall_ms
from benchmarks.systems.base import top_ten
from benchmarks.systems.baselines import default_model
from benchmarks.systems.product import new_home
from byheart.search.candidates import POOL
from byheart.search.models.embedder import to_int8, unit


def run(options: Options) -> Iterator[str]:
    queries = corpus.large(options).queries[: options.rounds]
    sizes = (options.size, 10 * options.size)
    costs: dict[str, tuple[str, dict[int, float]]] = {}
    with ExitStack() as stack:
        homes = {size: stack.enter_context(new_home(options)) for size in sizes}
        costs["Import, keywords only"] = (
            "s",
            {
                size: corpus.load_embedded(options, home, corpus.sized(options, size))
                for size, home in homes.items()
            },
        )
        costs["File"] = (
            "MB",
            {size: (home.store / "memory.db").stat().st_size / 1e6 for size, home in homes.items()},
        )
        costs["Spawn to first `fast` recall"] = (
            "ms",
            {
                size: min(first_recall_ms(home, "fast", queries[0]) for _ in range(3))
                for size, home in homes.items()
            },
        )
        servers = {
            size: stack.enter_context(home.serve_ready("fast")) for size, home in homes.items()
        }
        took = timing.medians_ms(
            {str(size): partial(top_ten, s) for size, s in servers.items()}, queries
        )
        costs["`fast` recall"] = "ms", {size: took[str(size)] for size in sizes}
        costs["Resident"] = "MB", {size: server.resident_mb() for size, server in servers.items()}
    yield report.table(
        ["Cost", *(f"{size:,}" for size in sizes), "Ratio"],
        (
            [
                name,
                *(number(by_size[size], unit_) for size in sizes),
                f"{by_size[sizes[1]] / by_size[sizes[0]]:.1f}",
            ]
            for name, (unit_, by_size) in costs.items()
        ),
    )
    yield report.targets(
        [
            Target(
                "The exact top 10 that the int8 scan hands to the ranking",
                _scan_recall(options, queries),
                "at least",
                0.99,
                unit="%",
            )
        ]
    )


def _scan_recall(options: Options, queries: list[str]) -> float:
    """The scan compares every vector, so rounding to int8 is all that can lose one."""
    stored, asked = (
        corpus.large_vectors(options),
        default_model(options).embed(queries, query=True),
    )
    exact = np.argpartition(-(unit(asked) @ unit(stored).T), 10)[:, :10]
    rounded = unit(to_int8(asked).astype(np.float32)) @ unit(to_int8(stored).astype(np.float32)).T
    found = np.argpartition(-rounded, POOL)[:, :POOL]
    return float(np.mean([np.isin(a, b).mean() for a, b in zip(exact, found, strict=True)]))
