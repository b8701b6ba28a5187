"""How long `byheart learn` takes until a history can be searched by keyword, and in what memory."""

import bisect
import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import count, cycle
from typing import Any, NamedTuple

from benchmarks import histories, report, timing
from benchmarks.client import ServerError
from benchmarks.options import Options, environment
from benchmarks.report import Target
from benchmarks.systems.product import Home, new_home

_COMMITS, _BYTES = 50_000, 10**9
_SMALLER = 4
_SUBJECTS, _TOOL_CALLS = 4, 6
_BARE = "`python -c pass`"


class _Cost(NamedTuple):
    size: float
    seconds: float
    cpu: float
    megabytes: float
    episodes: int


def run(options: Options) -> Iterator[str]:
    for name, fill, size in (("commits", _commits, _COMMITS), ("bytes", _conversations, _BYTES)):
        rows, targets, costs = [], [], []
        for part in (size // _SMALLER, size):
            with new_home(options) as home:
                report.progress(f"learning: {part:,} {name}")
                costs.append(cost := _learn(home, fill(options, home, part)))
                if part == size:
                    idle = _nothing_new(home)
                else:
                    kills, wrong = _killed(home, cost)
            rows.append([f"{part:,} {name}", f"{cost.episodes:,}"])
            rows[-1] += (f"{cost.seconds:.1f} s", f"{cost.cpu:.1f} s", f"{cost.megabytes:.0f} MB")
        small, large = (1e9 * each.cpu / each.size for each in costs)
        title = f"{size:,} {name}"
        targets += (
            Target(f"{title}: time", cost.seconds, "at most", 60, unit="s"),
            Target(f"{title}: peak memory", cost.megabytes, "at most", 400, unit="MB"),
            Target(f"{title}: CPU by size, against a quarter", large, "at most", small, 1.3, "ns"),
            Target(f"{title}: nothing new, against {_BARE}", idle[0], "at most", idle[1], 10, "ms"),
            Target(
                f"{name}: lost or repeated in {kills} kills", wrong, "at most", 0, unit="episodes"
            ),
        )
        yield report.table(["Read", "Episodes", "Time", "CPU, with git's", "Peak memory"], rows)
        yield report.targets(targets)


def _learn(home: Home, size: int) -> _Cost:
    started = time.perf_counter()
    with home.start("keyword", "learn") as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.perf_counter() - started
    reply = json.loads(home.run("keyword", "learn", "--json"))
    if process.returncode or reply.get("new") or not reply["episodes"]:
        raise ServerError(f"learn did not read it all: {reply}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return _Cost(size, seconds, usage.ru_utime + usage.ru_stime, megabytes, reply["episodes"])


def _killed(home: Home, whole: _Cost) -> tuple[int, int]:
    """Reads it all again, and is killed until it ends. How often, and the episodes that differ."""

    def stored() -> Counter[tuple[str, str]]:
        with closing(sqlite3.connect(home.store / "history/history.db")) as database:
            return Counter(database.execute("SELECT id, text FROM episodes"))

    expected, chance = stored(), random.Random(0)
    home.run("keyword", "learn", "--off")
    kills = 0
    while True:
        with home.start("keyword", "learn") as process:
            with suppress(subprocess.TimeoutExpired):
                process.wait(chance.uniform(0.1, 0.3) * whole.seconds * (1 + kills / 5))
                break
            process.kill()
            kills += 1
    found = stored()
    return kills, ((expected - found) + (found - expected)).total()


def _nothing_new(home: Home) -> tuple[float, float]:
    python = partial(subprocess.run, env=environment(home.path), check=True)
    launches: dict[str, Callable[[], float]] = {
        "learn": partial(timing.elapsed_ms, partial(home.run, "best"), "learn"),
        _BARE: partial(timing.elapsed_ms, python, [sys.executable, "-c", "pass"]),
    }
    ms = timing.launch_medians_ms(launches)
    return ms["learn"], ms[_BARE]


def _commits(options: Options, home: Home, wanted: int) -> int:
    """The history of git itself, up to where it has this many commits that are no merges.

    Its messages get longer over the years, so the size that is returned is their bytes.
    """
    clone = histories.clone_of(options, "git", "https://github.com/git/git")

    def listed(*arguments: str) -> list[str]:
        output = subprocess.check_output(["git", "-C", clone, "rev-list", *arguments])
        return output.decode(errors="replace").split()

    def size(commit: str) -> int:
        return int(listed("--count", "--no-merges", commit)[0])

    line = listed("--first-parent", "--reverse", "HEAD")
    head = line[bisect.bisect_left(line, wanted, key=size, hi=len(line) - 1)]
    histories.borrow_commits(home, clone, head)
    # Counted as they come, since a child's peak memory starts at this process's.
    command = ["git", "-C", clone, "log", "--no-merges", "--format=%B", head]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as log:
        return sum(map(len, log.stdout))


def _conversations(options: Options, home: Home, wanted: int) -> int:
    """The decoys' words, with tool calls between them. About 4% of the bytes are those words."""
    decoys, project = cycle(histories.load(options.data)[1]), home.path / "project"
    folder, written = histories.claude_folder(home.path, project), 0
    for number in count():
        turns = (turn for _ in range(_SUBJECTS) for turn in next(decoys))
        steps = (step for turn in turns for step in _with_tools(turn, project))
        rows = histories.claude_rows(project, f"c{number}", number / 10, steps)
        written += (folder / f"c{number}.jsonl").write_bytes(rows.encode())
        if written >= wanted:
            break
    return written


def _with_tools(turn: dict[str, str], project: object) -> Iterator[dict[str, Any]]:
    yield turn
    calls = [("Read", {"file_path": f"{project}/app.py"})] * (_TOOL_CALLS - 3)
    calls += [("Bash", {"command": "pytest"}), ("Edit", {"file_path": f"{project}/app.py"})]
    for number, (name, given) in enumerate([*calls, calls[-2]] if turn["role"] == "user" else ()):
        use = {"type": "tool_use", "id": str(number), "name": name, "input": given}
        output = "    result = compute(value, options)\n" * 55
        result = {"type": "tool_result", "tool_use_id": str(number), "content": output}
        if number == _TOOL_CALLS - 3:
            result |= {"is_error": True, "content": f"Exit code 1\n{output}KeyError: 'value'"}
        yield {"role": "assistant", "content": [use]}
        yield {"role": "user", "content": [result]}
