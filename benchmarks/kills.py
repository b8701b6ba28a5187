"""Kills writers in the middle of their saves, then looks for every save that was acknowledged.

`measure` runs this module as a process with a throw-away home. That one forks the writers, so a
new writer costs no imports.
"""

import itertools
import json
import os
import random
import select
import signal
import struct
import subprocess
import sys
import time
import traceback
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NoReturn

import byheart
from benchmarks.options import environment

_STALL_SECONDS = 120
_REFUSED = "refused"
_WARM_UP = ("The first save.", "The second save, which looks for similar ones.")


@dataclass(frozen=True)
class Outcome:
    kills: int
    holding: int  # kills of a writer that had the write lock a moment before
    acknowledged: int
    refused: int
    unacknowledged: int  # kept although the kill came before the reply
    lost: int


def measure(home: Path, scope: str, writers: int, kills: int) -> Outcome:
    env = environment(
        home,
        BYHEART_HOME=str(home / "store"),
        BYHEART_SEARCH="keyword",
        OPENBLAS_NUM_THREADS="1",  # a process with threads cannot be forked safely
        PYTHONPATH=str(Path(__file__).parent.parent),
    )
    subprocess.run(["git", "init", "-q", project := home / "project"], env=env, check=True)
    command = [sys.executable, "-m", "benchmarks.kills", scope, str(writers), str(kills)]
    return Outcome(**json.loads(subprocess.check_output(command, cwd=project, env=env)))


def missing(memory, saves: dict[str, str]) -> set[str]:
    """The ids among `saves` that do not give back their text."""

    def text_of(id: str) -> str | None:
        try:
            return memory.show(id).text
        except byheart.NotFound:
            return None

    return {id for id, text in saves.items() if text_of(id) != text}


def _write(scope: str, pipe: int, name: int) -> NoReturn:
    try:
        memory = byheart.open()
        for number in itertools.count():
            text = f"Writer {name} made its save number {number}."
            try:
                id = memory.remember(text, scope=scope).id
            except byheart.StoreError:
                id = _REFUSED
            os.write(pipe, f"{os.getpid()} {id} {text}\n".encode())  # short, so never split
    except Exception:  # noqa: BLE001 (a fork must never return into its parent's code)
        traceback.print_exc()
    finally:
        os._exit(1)


def _lock_holder() -> int | None:
    """The process that has SQLite's write lock, which is byte 120 of the log's index."""
    import fcntl

    # The fields of `struct flock` are in another order on macOS.
    if sys.platform == "darwin":
        layout, query, pid = "qqihh", (120, 1, 0, fcntl.F_WRLCK, 0), 2
    else:
        layout, query, pid = "hhqqi0q", (fcntl.F_WRLCK, 0, 120, 1, 0), 4
    try:
        with Path(os.environ["BYHEART_HOME"], "memory.db-shm").open("rb") as file:
            answer = fcntl.fcntl(file, fcntl.F_GETLK, struct.pack(layout, *query))
    except FileNotFoundError:
        return None
    return struct.unpack(layout, answer)[pid]


def _storm(scope: str, writers: int, kills: int) -> tuple[int, int, list[str]]:
    """Returns the kills, those of a writer with the lock, and every line that a writer sent."""
    reading, writing = os.pipe()
    names, alive, chance = itertools.count(), set(), random.Random(1)
    received, killed, holding = bytearray(), 0, 0

    def kill(pid: int) -> bool:
        alive.remove(pid)
        os.kill(pid, signal.SIGKILL)
        return os.WIFSIGNALED(os.waitpid(pid, 0)[1])

    try:
        while killed < kills:
            while len(alive) < writers:
                name = next(names)
                if not (pid := os.fork()):
                    os.close(reading)  # so that it ends if this process does
                    _write(scope, writing, name)
                alive.add(pid)
            if not select.select([reading], [], [], _STALL_SECONDS)[0]:
                sys.exit(f"No writer answered in {_STALL_SECONDS} s.")
            received += os.read(reading, 2**20)
            # Most writers only wait for the lock, so the kill is aimed at the one that has it.
            deadline = time.monotonic() + 1
            while (pid := _lock_holder()) not in alive and time.monotonic() < deadline:
                time.sleep(0.0002)
            if pid not in alive:
                pid = chance.choice(sorted(alive))
            time.sleep(chance.uniform(0, chance.choice((0.002, 0.01))))
            holding += _lock_holder() == pid
            if not kill(pid):
                sys.exit("A writer failed.")
            killed += 1
    finally:
        survived = [kill(pid) for pid in list(alive)]
        os.close(writing)
    if not all(survived):
        sys.exit("A writer failed.")
    with open(reading, "rb") as rest:
        return killed, holding, (received + rest.read()).decode().splitlines()


def _run(scope: str, writers: int, kills: int) -> Outcome:
    with byheart.open() as memory:  # loads what a save needs, and is closed before any fork
        for text in _WARM_UP:
            memory.remember(text, scope=scope)
    killed, holding, lines = _storm(scope, writers, kills)
    replies = [line.split(" ", 2)[1:] for line in lines]
    acknowledged = [(id, text) for id, text in replies if id != _REFUSED]
    saves = dict(acknowledged)
    with byheart.open() as memory:
        lost, kept = missing(memory, saves), memory.status().memories - len(_WARM_UP)
    if scope == "repo":  # the files alone must be enough, as in another clone
        with byheart.open(Path.home() / "another store") as memory:
            lost |= missing(memory, saves)
    return Outcome(
        kills=killed,
        holding=holding,
        acknowledged=len(acknowledged),
        refused=len(replies) - len(acknowledged),
        unacknowledged=kept - len(saves.keys() - lost),
        lost=len(acknowledged) - len(saves.keys() - lost),
    )


if __name__ == "__main__":
    print(json.dumps(asdict(_run(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))))
