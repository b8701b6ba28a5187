"""Does memory stay true: unlinked updates, a year of use, and tidying a large store."""

import json
import random
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest import mock

import psutil
from msgspec.structs import replace

import byheart
from benchmarks import corpus, metrics, report, sets, timing
from benchmarks.client import ServerError
from benchmarks.options import Options
from benchmarks.report import Target
from benchmarks.sets import Item
from benchmarks.systems.product import Byheart, Server, new_home, pull_models
from byheart import settings, times
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.memory.core import Core
from byheart.model.caller import Caller

Pair = tuple[str, str, str]
"""The key of the older item, the newer text, and a question that both would answer."""

_NOISE = 0.2


def run(options: Options) -> Iterator[str]:
    pull_models(options)
    yield report.targets([*_updates(options), *_year(options), *_costs(options), *_crowd(options)])


def _coding(name: str) -> list[dict[str, Any]]:
    return sets.lines(sets.CODING_MEMORY, name)


def _updates(options: Options) -> Iterator[Target]:
    for name in sets.projects():
        yield from _project_updates(options, name)
    facts = _coding("facts")
    keys = {fact["id"]: sets.key(number) for number, fact in enumerate(facts)}
    items = [Item(keys[f["id"]], f["text"], f["kind"], f["at"]) for f in facts]
    unseen = _coding("unseen_pairs")
    updates = [(keys[u["outdates"]], u["text"], u["query"]) for u in unseen if "outdates" in u]
    alikes = [(keys[a["resembles"]], a["text"], a["text"]) for a in unseen if "resembles" in a]
    with Byheart(options, "best").open(items) as server:
        yield from _judged("coding-memory", [_observe(server, pair) for pair in updates])
        marked = fmean(_observe(server, pair)["marked"] for pair in alikes)
    yield Target(f"{len(alikes)} look-alikes: marked outdated", marked, "at most", 0.05, unit="%")

    suite = sets.read(options.data / "knowl", "retrieval-governance")
    texts = {f["id"]: f"{f['title']}. {f['content']}" for f in suite["fixtures"]}
    stale = {f["id"] for f in suite["fixtures"] if f.get("freshness") == "stale"}
    pairs: dict[str, Pair] = {}
    for case in suite["cases"]:
        for old in stale.intersection(case["mustNotReturn"]) - pairs.keys():
            pairs[old] = (sets.key(len(items)), texts[case["expectedItemIds"][0]], case["query"])
            items.append(Item(pairs[old][0], texts[old], None, "2025-01-01"))
    with Byheart(options, "best").open(items) as server:
        yield from _judged("knowl governance", [_observe(server, pair) for pair in pairs.values()])


def _project_updates(options: Options, name: str) -> Iterator[Target]:
    """The memories are saved one by one. Then each later text is saved, observed and archived."""
    memories, pairs = (sets.lines(sets.PROJECTS / name, file) for file in ("memories", "pairs"))
    seen: dict[str, list[dict[str, bool]]] = {"outdates": [], "resembles": []}
    with Byheart(options, "best").open([]) as server:
        saved = {m["id"]: json.loads(server.call("remember", text=m["text"])) for m in memories}
        for pair in pairs:
            [kind] = seen.keys() & pair.keys()
            observed = (saved[pair[kind]]["id"], pair["text"], pair["query"])
            seen[kind].append(_observe(server, observed, archive=True))
    yield from _judged(name, seen["outdates"])
    marked = fmean(one["marked"] for one in seen["resembles"])
    yield Target(f"{name}, true pairs: marked outdated", marked, "at most", 0.05, unit="%")
    told = fmean(bool(reply["similar"]) for reply in saved.values())
    yield Target(f"{name}, ordinary saves: with a `similar`", told, "at most", 0.25, unit="%")


def _observe(server: Server, pair: Pair, *, archive: bool = False) -> dict[str, bool]:
    old, text, query = pair
    saved = json.loads(server.call("remember", text=text))
    hits = server.recall(query=query, limit=10)["memories"]
    if archive:
        server.call("forget", ids=[saved["id"]])
    order = [hit["id"] for hit in hits if hit["id"] in (old, saved["id"])]
    return {
        "similar": any(other["id"] == old for other in saved["similar"]),
        "above": order[:1] == [saved["id"]],
        "marked": any(
            m["id"] == old and m.get("maybe_outdated_by") == saved["id"]
            for m in hits + saved["similar"]
        ),
    }


def _judged(name: str, seen: list[dict[str, bool]]) -> Iterator[Target]:
    for key, label in (
        ("similar", "the old one is in `similar`"),
        ("above", "the new one ranks above it"),
    ):
        share = fmean(one[key] for one in seen)
        yield Target(f"{name}, {len(seen)} updates: {label}", share, "at least", 0.85, unit="%")


@contextmanager
def _core(options: Options) -> Iterator[Core]:
    with options.home() as home:
        core = Core(
            replace(settings.load(home, "fast"), models=options.cache / "models", database=None)
        )
        yield core
        core.close()


def _year(options: Options, split: str = "test") -> Iterator[Target]:
    """In this process, since the clock is faked. A fifth of the ratings are wrong."""
    facts, updates = _coding("facts") + _coding("lookalikes"), _coding("updates")
    questions = [q for q in next(sets.coding_memory(split)).questions if q.gold]
    chance, clock = random.Random(0), mock.Mock()
    chance.shuffle(facts)
    ids: dict[str, str] = {}
    with _core(options) as core, mock.patch.object(times, "now", clock):

        def call(name: str, **arguments: Any) -> Any:
            return Api(core, Caller()).run(getattr(operations, name.upper()), arguments)

        def ranking(query: str, limit: int) -> list[tuple[str, frozenset[str]]]:
            labels = {id: frozenset([label]) for label, id in ids.items()}
            return [(m.id, labels[m.id]) for m in call("recall", query=query, limit=limit).memories]

        for day in range(365):
            clock.return_value = times.period(2026)[0] + day * times.DAY
            for fact in facts[day * 2 : day * 2 + 2]:
                ids[fact["id"]] = call("remember", text=fact["text"], kind=fact["kind"]).id
            if due := [u for u in updates if u["outdates"] in ids and u["id"] not in ids][
                : day % 3 == 0
            ]:
                ids[due[0]["id"]] = call(
                    "remember", text=due[0]["text"], replaces=ids[due[0]["outdates"]]
                ).id
            answerable = [q for q in questions if q.gold <= ids.keys()]
            for question in chance.choices(answerable, k=5) if answerable else ():
                for id, label in ranking(question.query, 3):
                    call(
                        "rate",
                        ids=id,
                        helpful=bool(label & question.gold) != (chance.random() < _NOISE),
                    )

        def quality() -> float:
            rankings = ([label for _, label in ranking(q.query, 10)] for q in questions)
            return fmean(
                metrics.mrr_at(10, r, q.gold) for r, q in zip(rankings, questions, strict=True)
            )

        learned = quality()
        with mock.patch("byheart.memory.fading.weigh"):
            plain = quality()
        kept = sum(_exists(call, id) for id in ids.values())
    yield Target("After a year: MRR@10, against ratings and fading off", learned, "at least", plain)
    yield Target(
        "After a year: memories that can be read", kept, "at least", len(ids), unit="memories"
    )


def _exists(call: Any, id: str) -> bool:
    try:
        return bool(call("show", id=id).text)
    except byheart.NotFound:
        return False


def _costs(options: Options) -> Iterator[Target]:
    work = corpus.everyday(options)
    with ExitStack() as stack:
        server = stack.enter_context(Byheart(options, "fast").open(work.items, "--tools", "all"))
        saves = iter(work.saves)
        took = timing.medians_ms(
            {
                "with": lambda _: server.call("remember", text=next(saves).text),
                "without": lambda _: server.call(
                    "remember_many", items=[{"text": next(saves).text}]
                ),
                "recall": lambda query: server.recall(query=query),
            },
            work.queries[: options.rounds],
        )
    allowed = took["without"] + took["recall"]
    yield Target(
        "A save with `similar`, against one without and a `fast` recall",
        took["with"],
        "at most",
        allowed,
        unit="ms",
    )

    with new_home(options) as home:
        corpus.load_embedded(options, home, corpus.large(options).items)
        started, peak = time.perf_counter(), 0
        with home.start("fast", "tidy", "--json") as process:
            while process.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, psutil.Process(process.pid).memory_info().rss)
                time.sleep(0.02)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, "byheart tidy")
        seconds = time.perf_counter() - started
    yield Target(f"`tidy` on {options.size:,}: time", seconds, "at most", 60, unit="s")
    yield Target(f"`tidy` on {options.size:,}: peak memory", peak / 1e6, "at most", 1000, unit="MB")


def _crowd(options: Options) -> Iterator[Target]:
    """In this process, so that no start-up hides the growth. The sizes take turns."""
    text = "The nightly build of the billing service takes {} seconds on the shared runner"
    for mode in ("keyword", "fast"):
        with ExitStack() as stack:
            cores = []
            for size in (1000, 10_000):
                home = stack.enter_context(new_home(options))
                home.load([Item(sets.key(n), text.format(n)) for n in range(size)], mode)
                core = Core(replace(settings.load(home.store, "keyword"), database=None))
                cores.append((stack.enter_context(closing(core)), home.path / "project"))
            rounds = [[_tidy_ms(*each) for each in cores] for _ in range(3)]
        small, large = map(min, zip(*rounds, strict=True))
        label = f"`tidy` in `{mode}` on 10,000 near-identical memories, against 1,000: CPU time"
        yield Target(label, large, "at most", small, 15, "ms")


def _tidy_ms(core: Core, folder: Path) -> float:
    started = time.thread_time()  # without the spinning of numpy's idle threads
    if not Api(core, Caller(folder=folder)).run(operations.TIDY).found["conflicts"]:
        raise ServerError("`tidy` found nothing among near-identical memories.")
    return (time.thread_time() - started) * 1000
