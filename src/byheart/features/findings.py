"""Surveys a caller's memories for what needs a person. The result holds no text."""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing

from msgspec import Struct

from byheart import times
from byheart.access import projects
from byheart.errors import StoreError
from byheart.features import tidy
from byheart.features.survey import survey
from byheart.memory import anchors
from byheart.memory.core import Core
from byheart.model.caller import Caller
from byheart.model.rows import Space, Stored
from byheart.repo.code import Code
from byheart.search import conflicts

KINDS = ("conflicts", "repeats", "stale", "faded")
_KEPT = 500
_GROUP = 20
_IN_PROCESS = 2000
_REWORDED_FROM = 1.0
"""A cosine of about 0.9 with the default model."""
_one_at_a_time = threading.Lock()


class Findings(Struct):
    groups: dict[str, list[list[tuple[int, int]]]]
    """For each kind, the first groups: each memory's `seq`, and the digest of its text."""
    totals: dict[str, int]


class Checkouts:
    """Tells which of a memory's files have changed, in whichever project they are."""

    def __init__(self, core: Core, caller: Caller) -> None:
        self._core, self._caller = core, caller
        self._code: dict[str, Code | None] = {}

    def stale(self, space: Space, memory: Stored) -> list[str]:
        if not memory.anchors or not (home := anchors.home(space, memory.anchors)):
            return []
        if home not in self._code:
            with self._core.store.read() as tx:
                name = projects.names(tx, self._caller).get(home)
                project = projects.find(tx, self._caller, name)[0] if name else None
            self._code[home] = anchors.code_of(project)
        return anchors.inspect(code, memory)[1] if (code := self._code[home]) else []


def gather(core: Core, caller: Caller, spaces: Sequence[Space]) -> Findings:
    if sum(space.slots for space in spaces) <= _IN_PROCESS:
        return _survey(core, caller, spaces, times.now())
    # In a thread, a long survey would hold the interpreter's lock, and slow every request.
    command = [sys.executable, "-P", "-m", __name__]
    one_core = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    pipe = subprocess.PIPE
    with (
        _one_at_a_time,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, env=one_core) as process,
    ):
        atexit.register(process.kill)
        output, _ = process.communicate(pickle.dumps((core.settings, caller, spaces, times.now())))
        atexit.unregister(process.kill)
    if process.returncode:
        raise StoreError("The survey stopped before its end.", "The server's log has the cause.")
    return Findings(*pickle.loads(output))


def _survey(core: Core, caller: Caller, spaces: Sequence[Space], now: int) -> Findings:
    # A project's own rule may differ from the user's or the team's, so scopes are not compared.
    places = defaultdict(list)
    for space in spaces:
        places[space.scope, space.project, space.shared and space.place].append(space)
    by_id, checkouts = {space.id: space for space in spaces}, Checkouts(core, caller)
    found: dict[str, list[list[Stored]]] = {kind: [] for kind in KINDS}
    for place in places.values():
        surveyed = survey(core, place, _REWORDED_FROM)
        groups = tidy.findings(surveyed, now)
        groups["repeats"] += _reworded(surveyed.clusters)
        groups["stale"] = [[m] for m in surveyed.memories if checkouts.stale(by_id[m.space], m)]
        for kind in KINDS:
            found[kind] += groups[kind]
    return Findings(
        {
            kind: [[(m.seq, m.digest) for m in group[:_GROUP]] for group in found[kind][:_KEPT]]
            for kind in KINDS
        },
        {kind: len(found[kind]) for kind in KINDS},
    )


def _reworded(clusters: list[list[Stored]]) -> list[list[Stored]]:
    """Too unsure for `tidy` to merge. They come in pairs, so that a person reads both."""
    pairs = ([first, other] for first, *others in clusters for other in others)
    return [pair for pair in pairs if all(map(conflicts.is_comparable, pair))]


def _main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    settings, caller, spaces, now = pickle.load(sys.stdin.buffer)
    with closing(Core(settings, "never")) as core, caller.acting():
        found = _survey(core, caller, spaces, now)
    pickle.dump((found.groups, found.totals), sys.stdout.buffer)


if __name__ == "__main__":
    _main()
