"""What a large memory folder adds to a recall, and how hooks fare while it is still unread."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import pairwise

from benchmarks import corpus, report, timing
from benchmarks.client import ServerError
from benchmarks.options import Options
from benchmarks.report import Target
from benchmarks.sets import Item
from benchmarks.systems.base import top_ten
from benchmarks.systems.product import Home, new_home, pull_models

_FILES = 2_000
_UNREAD = 20_000
_MOST_HOOKS = 200
_PIN = "Answers should be brief"
_BUDGET_MS = 15.0
_KINDS = ("fact", "decision", "insight", "error")
_MODES = ("keyword", "fast")


def run(options: Options) -> Iterator[str]:
    work = corpus.everyday(options)
    shared = work.saves[: min(_FILES, options.size)]
    private = work.items[: options.size]
    chosen = [mode for mode in _MODES if f"byheart-{mode}" in options.systems]
    medians = {
        mode: _measure(options, mode, private, shared, work.queries[: options.rounds])
        for mode in chosen or _MODES
    }
    files = f"{len(shared):,} files"
    yield report.table(
        [f"Median recall, beside {len(private):,} private memories", "No files", files],
        (
            [f"`{mode}`", *(report.number(ms, "ms") for ms in pair)]
            for mode, pair in medians.items()
        ),
    )
    yield report.targets(
        Target(
            f"What {files} add to a `{mode}` recall", full - empty, "at most", _BUDGET_MS, 1, "ms"
        )
        for mode, (empty, full) in medians.items()
    )
    yield from _unread(options)


def _unread(options: Options) -> Iterator[str]:
    """Start hooks alone read a fresh clone, and each must still send the user's pin."""
    files = min(_UNREAD, 10 * options.size)
    report.progress(f"folder: hooks on {files:,} unread files")
    counts, sent = [0], 0
    with new_home(options) as home:
        home.run("keyword", "remember", _PIN, "--pin", "--scope", "user")
        _write(home, [Item(f"n{n}", f"Service {n} listens on its own port") for n in range(files)])
        while counts[-1] < files and len(counts) <= _MOST_HOOKS:
            event = {"hook_event_name": "SessionStart", "session_id": str(len(counts))}
            reply = home.run(
                "keyword", "hook", "--client", "claude-code", given=json.dumps(event).encode()
            )
            sent += _PIN.encode() in reply
            # Any command would index the rest.
            with closing(sqlite3.connect(home.store / "memory.db")) as store:
                counts.append(store.execute("SELECT count(*) FROM entries").fetchone()[0])
    runs = len(counts) - 1
    gained = sum(after > before for before, after in pairwise(counts))
    yield f"{runs} start hooks indexed {counts[-1]:,} of {files:,} unread files."
    yield report.targets(
        [
            Target("Hooks that sent the user's pin, against all", sent, "at least", runs, 1, ""),
            Target("Hooks that indexed more files, against all", gained, "at least", runs, 1, ""),
        ]
    )


def _measure(
    options: Options, mode: str, private: list[Item], shared: list[Item], queries: list[str]
) -> tuple[float, float]:
    if mode != "keyword":
        pull_models(options)
    recalls = {}
    with ExitStack() as stack:
        for name, items in (("empty", []), ("full", shared)):
            report.progress(f"folder: loading {len(items):,} files for {mode}")
            home = stack.enter_context(new_home(options))
            _write(home, items)
            home.load(private, mode)  # An import also indexes and embeds the folder.
            server = stack.enter_context(home.serve_ready(mode))
            if server.status()["scopes"].get("repo", 0) != len(items):
                raise ServerError(f"byheart does not serve every file: {server.status()}")
            recalls[name] = partial(top_ten, server)
        medians = timing.medians_ms(recalls, queries)
    return medians["empty"], medians["full"]


def _write(home: Home, items: Sequence[Item]) -> None:
    for number, item in enumerate(items):
        folder = home.path / "project" / "docs" / "memory" / _KINDS[number % len(_KINDS)]
        folder.mkdir(parents=True, exist_ok=True)
        entry = f"<!-- id: {item.key} -->\n\n**Date:** 2026-01-01\n\n{item.text}\n"
        (folder / f"a-note-on-what-was-learned-{item.key}.md").write_text(entry, encoding="utf-8")
