"""The review inbox: a survey of what needs a person, less what has been settled since."""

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
from byheart.features.hooks import briefing
from byheart.features.survey import survey
from byheart.memory import anchors, fading, views
from byheart.memory.call import Call
from byheart.memory.core import Core
from byheart.model.caller import Caller
from byheart.model.rows import Space, Stored
from byheart.records import Memory
from byheart.repo.code import Code
from byheart.search import updates
from byheart.store import memories

KINDS = ("conflicts", "repeats", "stale", "faded")
_SHOWN = 10
_BATCH = 50
_KEPT = 500
_GROUP = 20
_IN_PROCESS = 2000
_REWORDED_FROM = 1.0
"""A cosine of about 0.85 with the default model."""
_one_at_a_time = threading.Lock()


class Findings(Struct):
    """What a survey found. It holds no text, so it may be kept after an erase."""

    groups: dict[str, list[list[tuple[int, int]]]]
    """For each kind, the first groups: each memory's `seq`, and the digest of its text."""
    totals: dict[str, int]


class Pile(Struct):
    kind: str
    total: int
    groups: list[list[Memory]]
    """The first few. In each, the oldest is first."""


class _Checkouts:
    """Tells which of a memory's files have changed, in whichever project they are."""

    def __init__(self, core: Core, caller: Caller, spaces: Sequence[Space]) -> None:
        self._core, self._caller, self.spaces = core, caller, {s.id: s for s in spaces}
        self._code: dict[str, Code | None] = {}

    def stale(self, memory: Stored) -> bool:
        code = self.code_of(memory)
        return bool(code and anchors.is_stale(code, memory))

    def code_of(self, memory: Stored) -> Code | None:
        space = self.spaces[memory.space]
        if not memory.anchors or not (home := anchors.home(space, memory.anchors)):
            return None
        if home not in self._code:
            with self._core.store.read() as tx:
                name = projects.names(tx, self._caller).get(home)
                project = projects.find(tx, self._caller, name)[0] if name else None
            self._code[home] = anchors.code_of(project)
        return self._code[home]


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
    checkouts = _Checkouts(core, caller, spaces)
    found: dict[str, list[list[Stored]]] = {kind: [] for kind in KINDS}
    for place in places.values():
        surveyed = survey(core, place, _REWORDED_FROM)
        groups = tidy.findings(surveyed, now)
        groups["repeats"] += _reworded(surveyed.clusters)
        groups["stale"] = [[m] for m in surveyed.memories if checkouts.stale(m)]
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
    return [pair for pair in pairs if all(map(updates.is_comparable, pair))]


def piles(call: Call, spaces: Sequence[Space], found: Findings) -> list[Pile]:
    """The rules that the briefing has no room for, and the findings that still hold."""
    sieve = _Sieve(call, spaces)
    overflow = briefing.overflow(call)
    rules = Pile("rules", overflow.total, [[memory] for memory in overflow.first])
    return [pile for pile in (rules, *(sieve.pile(kind, found) for kind in KINDS)) if pile.groups]


class _Sieve:
    def __init__(self, call: Call, spaces: Sequence[Space]) -> None:
        self._call, self._checkouts = call, _Checkouts(call.core, call.caller, spaces)
        with call.read() as tx:
            self._viewer = views.Viewer(tx, call, spaces)

    def pile(self, kind: str, found: Findings) -> Pile:
        pile, groups = Pile(kind, found.totals[kind], []), found.groups[kind]
        for start in range(0, len(groups), _BATCH):
            for group in self._present(groups[start : start + _BATCH]):
                if not self._holds(kind, group):
                    pile.total -= 1
                elif len(pile.groups) < _SHOWN:
                    pile.groups.append([self._shown(memory) for memory in group])
            if len(pile.groups) == _SHOWN:
                break
        return pile

    def _present(self, groups: list[list[tuple[int, int]]]) -> list[list[Stored]]:
        """Each group's memories that are in force, say the same, and were not told apart."""
        seqs = {seq for group in groups for seq, _ in group}
        with self._call.read() as tx:
            rows, apart = memories.by_seq(tx, seqs), memories.linked(tx, seqs, updates.DISTINCT)
        return [
            [
                memory
                for seq, digest in group
                if (memory := rows.get(seq))
                and (memory.digest, memory.state) == (digest, "active")
                and memory.space in self._checkouts.spaces
                and frozenset((seq, group[0][0])) not in apart
            ]
            for group in groups
        ]

    def _holds(self, kind: str, group: list[Stored]) -> bool:
        if kind == "stale":
            return any(map(self._checkouts.stale, group))
        if kind == "faded":
            return any(fading.score(memory, self._call.now) < tidy.FADED for memory in group)
        return len(group) > 1

    def _shown(self, memory: Stored) -> Memory:
        shown = self._viewer.brief(memory)
        if not shown.stale and (code := self._checkouts.code_of(memory)):
            anchors.mark(code, memory, shown)
        return shown


def _main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    settings, caller, spaces, now = pickle.load(sys.stdin.buffer)
    with closing(Core(settings, "never")) as core, caller.acting():
        found = _survey(core, caller, spaces, now)
    pickle.dump((found.groups, found.totals), sys.stdout.buffer)


if __name__ == "__main__":
    _main()
