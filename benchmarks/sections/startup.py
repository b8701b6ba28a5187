"""What byheart costs a client before it does any work, and what a save adds to its parts."""

import json
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from benchmarks import corpus, report, systems, timing
from benchmarks.client import Client
from benchmarks.options import Options, environment
from benchmarks.report import Target
from benchmarks.sets import Item
from benchmarks.systems.peers import Peer
from benchmarks.systems.product import Byheart, embedded, new_home

BARE = "`python -c pass`"
SDK = "a one-tool server on the SDK"
_SDK_SERVER = Path(__file__).parent.parent / "one_tool_server.py"
_SAVE_ALLOWANCE_MS = 2


def run(options: Options) -> Iterator[str]:
    work = corpus.everyday(options)
    with ExitStack() as stack:
        home = stack.enter_context(new_home(options))
        home.copy_store(embedded(options, tuple(work.items)))
        env = environment(home.path)
        servers: dict[str, Callable[[], Client]] = {
            "byheart": partial(home.serve, "best"),
            SDK: partial(Client, [sys.executable, _SDK_SERVER], env, home.path),
        }
        for peer in systems.chosen(options):
            if isinstance(peer, Peer):
                servers[peer.name] = partial(peer.serve, stack.enter_context(options.home()))

        bare = partial(subprocess.run, env=env, check=True)
        ready = timing.launch_medians_ms(
            {BARE: partial(timing.elapsed_ms, bare, [sys.executable, "-c", "pass"])}
            | {name: partial(_ready_ms, start) for name, start in servers.items()}
        )
        tools = {name: _tool_list(start) for name, start in servers.items()}
        with home.serve("best") as server:
            # Real calls that need no model, so that the SDK and the store are counted.
            server.status()
            server.recall()
            resident = server.resident_mb()

    yield report.table(
        ["Program", "Spawn to `tools/list`, median", "Tools / characters"],
        (
            [
                name,
                report.number(ms, "ms"),
                "{} / {:,}".format(*tools[name]) if name in tools else "",
            ]
            for name, ms in ready.items()
        ),
    )
    ours, characters = ready["byheart"], tools["byheart"][1]
    yield report.targets(
        [
            Target(f"Spawn to `tools/list`, against {BARE}", ours, "at most", ready[BARE], 8, "ms"),
            Target(f"Spawn to `tools/list`, against {SDK}", ours, "at most", ready[SDK], 0.2, "ms"),
            *(_warm_save(options, work, mode) for mode in ("fast", "best")),
            Target("Resident before a model is needed", resident, "at most", 100, unit="MB"),
            Target("Default tool list", characters, "at most", 7000, unit="characters"),
        ]
    )


def _ready_ms(start: Callable[[], Client]) -> float:
    with start() as client:
        return client.ready_ms


def _tool_list(start: Callable[[], Client]) -> tuple[int, int]:
    with start() as client:
        compact = json.dumps(client.tools, separators=(",", ":"), ensure_ascii=False)
        return len(client.tools), len(compact)


def _warm_save(options: Options, work: corpus.Workload, mode: str) -> Target:
    with (
        Byheart(options, mode).open(work.items) as server,
        options.home() as folder,  # On the same disk as the store.
        closing(sqlite3.connect(folder / "commits.db", isolation_level=None)) as database,
    ):
        database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE texts (text)"
        )
        calls: dict[str, Callable[[tuple[str, Item]], object]] = {
            "commit": lambda pair: database.execute("INSERT INTO texts VALUES (?)", [pair[1].text]),
            "recall": lambda pair: server.recall(query=pair[0]),
            "save": lambda pair: server.save(pair[1]),
        }
        pairs = list(zip(work.queries, work.saves, strict=False))
        ms = timing.medians_ms(calls, pairs[: options.rounds])
    label = (
        f"Warm save in `{mode}`, against a durable commit ({ms['commit']:.1f} ms), "
        f"a recall ({ms['recall']:.1f} ms) and {_SAVE_ALLOWANCE_MS} ms"
    )
    allowed = ms["commit"] + ms["recall"] + _SAVE_ALLOWANCE_MS
    return Target(label, ms["save"], "at most", allowed, unit="ms")
