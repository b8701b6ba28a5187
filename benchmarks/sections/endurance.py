"""Does a server that runs for long keep growing: with its calls, or only with its store?"""

import json
from collections.abc import Iterator

from benchmarks import corpus, report
from benchmarks.options import Options
from benchmarks.report import Target
from benchmarks.systems.product import Byheart, Server

_STAGES = 6
_CALLS_PER_ROUND = 25


def run(options: Options) -> Iterator[str]:
    work, calls = corpus.everyday(options), options.rounds * _CALLS_PER_ROUND
    for mode in ("keyword", "fast"):
        with Byheart(options, mode).open(work.items) as server:
            reading = [_read(server, work, n * calls, calls) for n in range(_STAGES)]
            saving = [_save(server, work, n * calls // 2, calls // 2) for n in range(_STAGES)]
        yield report.table(
            [f"Resident in `{mode}`, by stage", *(str(n + 1) for n in range(_STAGES))],
            (
                [label, *(report.number(mb, "MB") for mb in sizes)]
                for label, sizes in (
                    (f"{calls:,} calls a stage that add no memory", reading),
                    (f"Then {calls // 2:,} saves a stage", saving),
                )
            ),
        )
        half = _STAGES // 2
        label = f"`{mode}`: resident after {_STAGES * calls:,} calls, against {half * calls:,}"
        yield report.targets([Target(label, reading[-1], "at most", reading[half - 1], 1.02, "MB")])


def _read(server: Server, work: corpus.Workload, start: int, calls: int) -> float:
    """No query comes twice, so that a cache without a limit would show."""
    for number in range(start, start + calls, 5):
        query = f"{work.queries[number // 5 % len(work.queries)]} ticket{number}"
        server.recall(query=query)
        known = server.call("remember", text=work.items[number // 5 % len(work.items)].text)
        id = json.loads(known)["id"]
        server.call("show", id=id)
        server.call("rate", ids=[id], helpful=True)
        server.status()
    return server.resident_mb()


def _save(server: Server, work: corpus.Workload, start: int, calls: int) -> float:
    for number in range(start, start + calls):
        server.call("remember", text=f"{work.items[number % len(work.items)].text} (case{number})")
    return server.resident_mb()
