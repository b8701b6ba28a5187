"""How long each page of the dashboard takes to serve, on a large store."""

import json
import re
import shutil
import statistics
import subprocess
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlencode

import httpx2
import psutil

from benchmarks import corpus, report, timing
from benchmarks.options import Options, environment
from benchmarks.report import Target
from benchmarks.systems.product import Home, new_home, pull_models

_BUDGET_MS = 200.0
_ROUNDS = 15


def run(options: Options) -> Iterator[str]:
    pull_models(options)
    queries = corpus.large(options).queries[: min(options.rounds, _ROUNDS) + 1]
    with new_home(options) as home:
        corpus.load_embedded(options, home, corpus.sized(options, options.size))
        with _dashboard(home) as (client, process):
            pages = _pages(home, client, queries)
            report.progress("dashboard: each page")
            times = {name: _measure(client, process, paths) for name, paths in pages.items()}
            report.progress("dashboard: the survey for Review")
            started, reviews = time.perf_counter(), ["/review"] * len(queries)
            times["Review, on opening it"] = _measure(client, process, reviews)
            while "data-poll" in client.get("/review").text:
                time.sleep(0.5)
            survey = time.perf_counter() - started
            times["Review, after its survey"] = _measure(client, process, reviews)
    yield report.table(
        [f"At {options.size:,} memories", "Median", "Slowest", "Server's CPU, mean"],
        ([name, *(report.number(ms, "ms") for ms in row)] for name, row in times.items()),
    )
    yield f"Review's survey ended after {report.number(survey, 's')}, in the background."
    slowest = max(times, key=lambda name: times[name][0])
    label = f"Median of the slowest page ({slowest})"
    yield report.targets([Target(label, times[slowest][0], "at most", _BUDGET_MS, unit="ms")])


@contextmanager
def _dashboard(home: Home) -> Iterator[tuple[httpx2.Client, psutil.Process]]:
    models = str(home.options.cache / "models")
    program = str(shutil.which("byheart", path=sysconfig.get_path("scripts")))
    with subprocess.Popen(
        [program, "ui", "--no-browser"],
        cwd=home.path / "project",
        env=environment(home.path, BYHEART_HOME=str(home.store), BYHEART_MODELS=models),
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            assert process.stdout
            base, _, opening = process.stdout.readline().strip().rpartition("/")
            with httpx2.Client(base_url=base, timeout=120, trust_env=False) as client:
                client.get(opening)
                yield client, psutil.Process(process.pid)
        finally:
            process.terminate()


def _pages(home: Home, client: httpx2.Client, queries: list[str]) -> dict[str, list[str]]:
    """For each page, an address a round."""
    newest = json.loads(home.run("keyword", "recall", "--limit", str(len(queries)), "--json"))
    ids, rounds = [memory["id"] for memory in newest["memories"]], len(queries)
    [cursor] = re.findall(r'href="(/\?cursor=[^"]+)"', client.get("/").text)
    searches = [urlencode({"q": query}) for query in queries]
    return {
        "Memories": ["/"] * rounds,
        "Memories, next page": [cursor] * rounds,
        "Memories, search": [f"/?{search}" for search in searches],
        "Memories, search in a kind": [f"/?kind=fact&{search}" for search in searches],
        "Memories, a tag that none has": ["/?tag=none"] * rounds,
        "Memories, a status that none has": ["/?status=none"] * rounds,
        "One memory": [f"/memory?id={id}" for id in ids],
        "Edit": [f"/memory/edit?id={id}" for id in ids],
        "Graph": ["/graph"] * rounds,
        "Graph, around a memory": [f"/graph?id={id}" for id in ids],
        "Graph, around an entity": ["/graph?entity=Python"] * rounds,
        "Graph, search": [f"/graph?{search}" for search in searches],
        "Activity": ["/activity"] * rounds,
        "Import and export": ["/transfer"] * rounds,
    }


def _measure(
    client: httpx2.Client, process: psutil.Process, paths: list[str]
) -> tuple[float, float, float]:
    """The first request is not timed: it loads templates and models."""

    def get(path: str) -> None:
        client.get(path).raise_for_status()

    get(paths[0])
    before = sum(process.cpu_times()[:2])
    times = [timing.elapsed_ms(get, path) for path in paths[1:]]
    cpu = (sum(process.cpu_times()[:2]) - before) * 1000 / len(times)
    return statistics.median(times), max(times), cpu
