"""How long a client waits for a hook."""

import json
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count, cycle
from pathlib import Path

from benchmarks import corpus, report, timing
from benchmarks.client import ServerError
from benchmarks.options import Options, environment
from benchmarks.report import Target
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
_START, _PROMPT = "Start", "Prompt"
_FILE, _COMMAND = "A file, with nothing to say", "A command, with nothing to say"


def run(options: Options) -> Iterator[str]:
    work = corpus.large(replace(options, size=min(options.size, SIZE)))
    items = [replace(item, kind=kind) for item, kind in zip(work.items, cycle(_KINDS))]
    with new_home(options) as home:
        home.copy_store(embedded(options, tuple(items)))
        (home.path / "project" / "main.py").write_text("print(1)\n", encoding="utf-8")
        python = partial(subprocess.run, env=environment(home.path), check=True)
        embed = [sys.executable, "-c", _EMBED, str(options.cache / "models"), work.queries[0]]
        launches = _hooks(home, cycle(work.queries))
        launches[BARE] = partial(timing.elapsed_ms, python, [sys.executable, "-c", "pass"])
        cold = {COLD: partial(timing.elapsed_ms, python, embed)}
        alone = timing.launch_medians_ms(launches | cold)
        with home.serve_ready("best"):
            served = timing.launch_medians_ms(launches)
    yield (
        f"From spawn to exit, with {len(items):,} memories. Three in ten suit the briefing, which "
        "each conversation already holds. Each launch has another prompt."
    )
    yield report.table(
        ["Hook", "With a server", "Alone"],
        (
            [
                name,
                *(f"{ms[name]:.0f} ms, {ms[name] / ms[BARE]:.1f} times" for ms in (served, alone)),
            ]
            for name in launches
        ),
    )
    yield report.targets(
        Target(f"{name}, {how}, against {base}", ms[name], "at most", ms[base], most, "ms")
        for name, how, ms, base, most in (
            (_PROMPT, "with a server", served, BARE, 6),
            (_FILE, "with a server", served, BARE, 3),
            (_COMMAND, "with a server", served, BARE, 3),
            (_START, "alone", alone, BARE, 8),
            (_PROMPT, "alone", alone, COLD, 1.3),
        )
    )


def _hooks(home: Home, prompts: Iterator[str]) -> dict[str, Callable[[], float]]:
    """One conversation's events, in their order."""
    session = ""

    def start() -> float:
        nonlocal session
        session = str(next(_SESSIONS))
        return timed("SessionStart", speaks=True)

    def timed(name: str, speaks: bool | None = None, **fields: object) -> float:
        event = {"hook_event_name": name, "session_id": session, **fields}
        return timing.elapsed_ms(partial(_hook, home, speaks), event)

    tool = partial(timed, "PostToolUse", speaks=False)
    return {
        _START: start,
        _PROMPT: lambda: timed("UserPromptSubmit", prompt=next(prompts)),
        _FILE: partial(tool, tool_name="Read", tool_input={"file_path": "main.py"}),
        _COMMAND: partial(tool, tool_name="Bash", tool_input={"command": "npm run storefront"}),
    }


def _hook(home: Home, speaks: bool | None, event: dict[str, object]) -> None:
    output = subprocess.run(
        [Path(sysconfig.get_path("scripts"), "byheart"), "hook", "--client", "claude-code"],
        input=json.dumps(event).encode(),
        env=environment(home.path, BYHEART_MODELS=str(home.options.cache / "models")),
        cwd=home.path / "project",
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    # A hook that fails is silent and may be quick, and must not be counted as either.
    if (log := home.store / "logs" / "hooks.log").exists():
        raise ServerError(f"The hook failed: {log.read_text(encoding='utf-8')}")
    if speaks not in (None, bool(output)):
        raise ServerError(f"The hook answered {event} with {output!r}.")
