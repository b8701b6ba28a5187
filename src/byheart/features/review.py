"""The inbox: what the last survey found, less what has been settled, changed or erased since."""

from functools import partial

from msgspec import Struct

from byheart import times
from byheart.access import projects, scopes
from byheart.features import findings, inspect, tidy
from byheart.features.findings import Checkouts, Findings
from byheart.memory import fading, views
from byheart.memory.core import Core
from byheart.model.caller import Caller
from byheart.model.rows import Space, Stored
from byheart.records import Memory
from byheart.store import memories
from byheart.web.dashboard.editing import DISTINCT
from byheart.web.dashboard.jobs import Background

_SHOWN = 10
_BATCH = 50
_LIFETIME_SECONDS = 60.0


class Pile(Struct):
    kind: str
    total: int
    groups: list[list[Memory]]
    """The first few. In each, the oldest is first."""


class Inbox(Struct):
    piles: list[Pile]
    running: bool
    error: str | None


class Review:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._surveys = Background[Findings](_LIFETIME_SECONDS)

    def inbox(self, caller: Caller, *, again: bool = False) -> Inbox:
        core = self._core
        project = projects.locate(core.store, caller, None)
        with core.store.read() as tx:
            spaces = inspect.covered(tx, caller, project)
            if not project:  # also the rooms that are searched only when named
                spaces = list(dict.fromkeys(spaces + scopes.shared(tx, caller)))
            viewer = views.Viewer(tx, caller, project, spaces)
        job = self._surveys.get(
            (caller.org, caller.member, caller.project),
            partial(findings.gather, core, caller, spaces),
            tuple((space.id, space.changes) for space in spaces),
            again=again,
        )
        running, found = job.running, job.value
        sieve = _Sieve(core, caller, spaces, viewer)
        piles = [sieve.pile(kind, found) for kind in findings.KINDS] if found else []
        return Inbox([pile for pile in piles if pile.groups], running, job.error)


class _Sieve:
    def __init__(
        self, core: Core, caller: Caller, spaces: list[Space], viewer: views.Viewer
    ) -> None:
        self._core, self._viewer = core, viewer
        self._spaces, self._checkouts = {s.id: s for s in spaces}, Checkouts(core, caller)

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
        with self._core.store.read() as tx:
            rows, links = memories.by_seq(tx, seqs), memories.links(tx, seqs)
        apart = {frozenset((k.source, k.target)) for k in links if k.type == DISTINCT}
        return [
            [
                memory
                for seq, digest in group
                if (memory := rows.get(seq))
                and (memory.digest, memory.state) == (digest, "active")
                and memory.space in self._spaces
                and frozenset((seq, group[0][0])) not in apart
            ]
            for group in groups
        ]

    def _holds(self, kind: str, group: list[Stored]) -> bool:
        if kind == "stale":
            return any(map(self._stale, group))
        if kind == "faded":
            return any(fading.score(memory, times.now()) < tidy.FADED for memory in group)
        return len(group) > 1

    def _stale(self, memory: Stored) -> list[str]:
        return self._checkouts.stale(self._spaces[memory.space], memory)

    def _shown(self, memory: Stored) -> Memory:
        shown = self._viewer.brief(memory)
        shown.stale = self._stale(memory)
        return shown
