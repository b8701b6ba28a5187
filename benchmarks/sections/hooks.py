"""What the hooks cost a conversation, and whether the prompt hook speaks when it should."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count, cycle
from statistics import fmean

from benchmarks import corpus, report, sets, timing
from benchmarks.client import ServerError
from benchmarks.options import Options, environment
from benchmarks.report import Target
from benchmarks.sets import Item
from benchmarks.systems.product import Home, embedded, new_home

SIZE = 10_000
BARE = "`python -c pass`"
COLD = "a cold process that embeds one sentence"
_EMBED = """
import os, sys
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
from pathlib import Path
from byheart.search.models.spec import DEFAULT
from byheart.search.models.cache import ModelCache
ModelCache(Path(sys.argv[1]), "never").embedder(DEFAULT, may_wait=False).query(sys.argv[2])
os._exit(0)
"""
_KINDS = (*["fact"] * 7, "preference", "decision", "task")
_SESSIONS = count()


def run(options: Options) -> Iterator[str]:
    yield from _timings(options)
    yield from _quality(options)


def _hook(home: Home, event: str, prompt: str = "") -> str:
    """One call, as the first of a new conversation."""
    fields = {"hook_event_name": event, "session_id": str(next(_SESSIONS)), "prompt": prompt}
    output = subprocess.run(
        [sys.executable, "-m", "byheart", "hook", "--client", "claude-code"],
        input=json.dumps(fields).encode(),
        env=environment(home.path, BYHEART_MODELS=str(home.options.cache / "models")),
        cwd=home.path / "project",
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    # A hook that fails is silent and may be quick, and must not be counted as either.
    if (log := home.store / "logs" / "hooks.log").exists():
        raise ServerError(f"The hook failed: {log.read_text(encoding='utf-8')}")
    return json.loads(output)["hookSpecificOutput"]["additionalContext"] if output else ""


def _timings(options: Options) -> Iterator[str]:
    work = corpus.large(replace(options, size=min(options.size, SIZE)))
    items = [replace(item, kind=kind) for item, kind in zip(work.items, cycle(_KINDS))]
    prompt = work.queries[0]
    with new_home(options) as home:
        home.copy_store(embedded(options, tuple(items)))
        if not _hook(home, "SessionStart"):
            raise ServerError("The start hook gave no briefing.")
        python = partial(subprocess.run, env=environment(home.path), check=True)
        embed = [sys.executable, "-c", _EMBED, str(options.cache / "models"), prompt]
        launches: dict[str, Callable[[], float]] = {
            BARE: partial(timing.elapsed_ms, python, [sys.executable, "-c", "pass"]),
            COLD: partial(timing.elapsed_ms, python, embed),
            "start": partial(timing.elapsed_ms, partial(_hook, home), "SessionStart"),
            "prompt": partial(timing.elapsed_ms, partial(_hook, home, "UserPromptSubmit"), prompt),
        }
        ms = timing.launch_medians_ms(launches)
    yield f"From spawn to exit, with {len(items):,} memories. Three in ten suit the briefing."
    yield report.targets(
        [
            Target(f"Start hook, against {BARE}", ms["start"], "at most", ms[BARE], 8, "ms"),
            Target(f"Prompt hook, against {COLD}", ms["prompt"], "at most", ms[COLD], 1.3, "ms"),
        ]
    )


def _quality(options: Options) -> Iterator[str]:
    store = next(sets.coding_memory("test"))
    by_key: dict[str, Item] = {item.key: item for item in store.items}
    right: dict[str, list[bool]] = defaultdict(list)
    brought: list[bool] = []
    with new_home(options) as home:
        home.copy_store(embedded(options, tuple(store.items)))
        for question in store.questions[:: options.every]:
            text = _hook(home, "UserPromptSubmit", question.query)
            sent = {
                label for id in re.findall(r"(?m)^- \[(\w+)", text) for label in by_key[id].labels
            }
            right[question.type].append(bool(sent & question.gold) if question.gold else not text)
            brought += right[question.type][-1:] if question.gold else []
    yield (
        "The prompt hook on coding-memory. It is right when it brings a needed memory, or when "
        "there is none and it stays silent. `near_topic` prompts ask about the project, for "
        "something that the store lacks, and are not in the target."
    )
    yield report.table(
        ["Type of prompt", "Prompts", "Right"],
        ([kind, str(len(rows)), f"{fmean(rows):.1%}"] for kind, rows in sorted(right.items())),
    )
    silent = right["chatter"] + right["off_topic"]
    yield report.targets(
        Target(name, fmean(rows), "at least", wanted, unit="%")
        for name, rows, wanted in (
            ("Brings a needed memory", brought, 0.75),
            ("Silent on chatter and other topics", silent, 0.95),
        )
        if rows
    )
