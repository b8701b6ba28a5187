"""One PostgreSQL for 50 organisations: its speed under load, and the quality of its answers.

The store has twice `--size` memories. It is built on SQLite and moved with `byheart restore`'s
code, so that both databases hold the same vectors.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import fmean, quantiles

from benchmarks import corpus, metrics, postgres, report, sets, team_load
from benchmarks.options import Options
from benchmarks.rankings import HITS
from benchmarks.report import Target, number, progress
from benchmarks.sets import Item, MissingData, Store
from benchmarks.systems.product import Home, new_home, pull_models
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.features import upkeep
from byheart.memory.core import Core
from byheart.model.arguments import Import
from byheart.model.caller import Caller
from byheart.settings import Settings
from byheart.team import keys, members

ORGANISATIONS, CLIENTS = 50, 32
_WARM_SECONDS, _LOAD_SECONDS, _BARE_SECONDS = 8, 20, 6
_METRICS = {f"share@{HITS}": metrics.share_at, f"MRR@{HITS}": metrics.mrr_at}


def run(options: Options) -> Iterator[str]:
    if not postgres.programs():
        raise MissingData(postgres.MISSING)
    pull_models(options)
    small = next(sets.coding_memory())
    locomo = {
        f"talk{n}": store
        for n, store in enumerate(islice(sets.locomo_turns(options.data), options.stores))
    }
    with (
        postgres.Cluster(shared_buffers="1GB", max_wal_size="4GB") as cluster,
        new_home(options) as home,
        closing(_core(home, None, "fast")) as sqlite,
        closing(_core(home, cluster.url(cluster.new_database()), "fast")) as alone,
        closing(_core(home, url := cluster.url("postgres"), "fast")) as crowded,
    ):
        file = home.store / "memory.db"
        _add_judged(home, sqlite, {"small": small})
        upkeep.restore(alone, file)
        _add_judged(home, sqlite, locomo)
        member_keys = _add_crowd(home, corpus.sized(options, 2 * options.size))
        progress("team: moving the store to PostgreSQL")
        upkeep.restore(crowded, file)
        cluster.execute("VACUUM")
        cluster.execute("CHECKPOINT")

        yield from _speed(options, url, member_keys)
        progress("team: asking the judged questions")
        rows = []
        for label, stores, other, loss in (
            ("A small organisation among the others, against alone", {"small": small}, alone, 0),
            ("LoCoMo turns on PostgreSQL, against SQLite less .01", locomo, sqlite, 0.01),
        ):
            ours, theirs = (_quality(options, core, stores) for core in (crowded, other))
            rows += (
                Target(f"{label}: {metric}", ours[metric], "at least", theirs[metric] - loss)
                for metric in _METRICS
            )
        yield report.targets(rows)


def _core(home: Home, url: str | None, mode: str) -> Core:
    return Core(Settings(home.store, home.options.cache / "models", mode, url, {}))


def _load(core: Core, org: str, items: Sequence[Item], scope: str, file: Path) -> None:
    members.add(core, org, "member")
    lines = ({"id": i.key, "text": i.text, "kind": i.kind, "at": i.at} for i in items)
    file.write_text(
        "\n".join(json.dumps({k: v for k, v in line.items() if v}) for line in lines), "utf-8"
    )
    Api(core, Caller(org=org, member="member")).run(
        operations.IMPORT, Import(path=file, scope=scope)
    )


def _add_judged(home: Home, core: Core, stores: dict[str, Store]) -> None:
    for org, store in stores.items():
        progress(f"team: importing {store.name}")
        _load(core, org, store.items, "user", home.path / "items.jsonl")
    upkeep.embed_backlog(core)


def _add_crowd(home: Home, items: list[Item]) -> list[str]:
    """A tenth of each organisation's memories are private. Returns a member's key for each."""
    progress(f"team: importing {len(items):,} memories into {ORGANISATIONS} organisations")
    made = []
    with closing(_core(home, None, "keyword")) as core:
        for n in range(ORGANISATIONS):
            own = items[n * len(items) // ORGANISATIONS : (n + 1) * len(items) // ORGANISATIONS]
            for part, scope in ((own[: len(own) // 10], "user"), (own[len(own) // 10 :], "team")):
                _load(core, f"org{n}", part, scope, home.path / "items.jsonl")
            made.append(keys.create(core, f"org{n}", "member"))
    corpus.load_embedded(home.options, home, [])
    return made


def _speed(options: Options, url: str, member_keys: list[str]) -> Iterator[str]:
    progress("team: under load")
    queries = corpus.large(options).queries
    bare = team_load.bare_rate(options, queries, _BARE_SECONDS)
    with team_load.team_server(options, url) as port:
        team_load.recalls(port, member_keys, queries, CLIENTS, _WARM_SECONDS)
        load = team_load.recalls(port, member_keys, queries, CLIENTS, _LOAD_SECONDS)
    count, cuts = len(load.latencies), quantiles(load.latencies, n=20)
    yield report.table(
        ["Memories", "Organisations", "Clients", "Recalls", "With hits", "Errors", "Median", "p95"],
        [
            [
                *(f"{n:,}" for n in (2 * options.size, ORGANISATIONS, CLIENTS, count)),
                number(load.with_hits / count, "%"),
                str(load.errors),
                *(number(cuts[n] * 1000, "ms") for n in (9, 18)),
            ]
        ],
    )
    label = "`fast` recalls, against a bare loop that embeds the queries on every core"
    yield report.targets([Target(label, count / load.seconds, "at least", bare, 0.25, "a second")])


def _quality(options: Options, core: Core, stores: dict[str, Store]) -> dict[str, float]:
    scores: dict[str, list[float]] = {metric: [] for metric in _METRICS}
    for org, store in stores.items():
        api = Api(core, Caller(org=org, member="member"))
        labels = {item.key: item.labels for item in store.items}
        for question in [q for q in store.questions if q.gold][:: options.every]:
            reply = api.run(operations.RECALL, {"query": question.query, "limit": HITS})
            ranking = [labels[memory.id] for memory in reply.memories]
            for metric, score in _METRICS.items():
                scores[metric].append(score(HITS, ranking, question.gold))
    return {metric: fmean(values) for metric, values in scores.items()}
