"""The graph of concepts. Two are linked if a memory has both, so the graph is always current."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

import msgspec
from msgspec import Struct

from byheart.access import projects
from byheart.memory.core import Core
from byheart.memory.whole import saving
from byheart.memory.whole.finding import Among
from byheart.model.caller import Caller
from byheart.model.rows import Stored
from byheart.store import memories

MOST = 256
"""Of one memory."""


class Row(Struct, gc=False):
    """What the graph and the counts need of a memory."""

    seq: int
    concepts: list[str]
    partition: str
    kind: str
    valence: float
    importance: float
    updated_at: int


class Edge(Struct):
    source: str
    target: str
    weight: float
    """Of the memories that have either concept, the share that has both."""
    valence: float
    count: int
    updated_at: int


def of(memory: Stored) -> list[str]:
    """Tags count, as other tools save no concepts."""
    return list(dict.fromkeys(memory.concepts + memory.tags))


def rows(core: Core, caller: Caller, among: Among) -> list[Row]:
    project = projects.locate(core.store, caller, among.project)
    with core.store.read() as tx:
        spaces = among.spaces(tx, caller, project)
        found = [
            row
            for where in among.filters(tx, spaces)
            for row in tx.all("concept_rows", **memories.conditions_of(spaces, where))
        ]
    decode = msgspec.json.decode
    return [Row(seq, decode(named) + decode(tags), *rest) for seq, named, tags, *rest in found]


def extend(core: Core, caller: Caller, memory: Stored, names: Sequence[str]) -> int:
    """Give a memory more concepts, as far as they fit. Returns how many pairs that adds to it."""

    def fields(now: Stored) -> dict[str, list[str]]:
        held = {name.casefold() for name in of(now)}
        new = {name.casefold(): name for name in names if name.casefold() not in held}
        return {"concepts": [*now.concepts, *new.values()][:MOST]}

    changed = saving.change(core, caller, memory.id, fields, "it helped with these concepts")
    before, after = len(of(memory)), len(of(changed))
    return max(after * (after - 1) - before * (before - 1), 0) // 2


class Graph:
    """Case is ignored. A concept is shown as the oldest memory spells it."""

    def __init__(self, found: Iterable[Row]) -> None:
        self._names: dict[str, str] = {}
        self._holders: dict[str, list[Row]] = defaultdict(list)
        self._keys: dict[int, set[str]] = {}
        for row in sorted(found, key=lambda row: row.seq):
            self._keys[row.seq] = {name.casefold() for name in row.concepts}
            for name in row.concepts:
                self._names.setdefault(name.casefold(), name)
            for key in self._keys[row.seq]:
                self._holders[key].append(row)

    def count_edges(self) -> int:
        around = (
            set().union(*(self._keys[r.seq] for r in held)) for held in self._holders.values()
        )
        return sum(len(keys) - 1 for keys in around) // 2

    def around(
        self, seeds: Iterable[str], depth: int, least: float, limit: int
    ) -> tuple[list[Edge], bool]:
        """The strongest edges within `depth` steps, and whether there are more than `limit`."""
        edges: list[Edge] = []
        done: set[str] = set()
        frontier = {seed.casefold() for seed in seeds} & self._names.keys()
        for _ in range(depth):
            step: list[Edge] = []
            for key in sorted(frontier):
                done.add(key)
                step += (edge for edge in self._edges(key, done) if edge.weight >= least)
            edges += sorted(step, key=_strength)
            if len(edges) > limit:  # the nearer ones stay, so that each edge leads back to a seed
                break
            frontier = {edge.target.casefold() for edge in step} - done
        return sorted(edges[:limit], key=_strength), len(edges) > limit

    def _edges(self, key: str, skipped: set[str]) -> Iterable[Edge]:
        together = defaultdict(list)
        for row in self._holders[key]:
            for other in self._keys[row.seq] - skipped:
                together[other].append(row)
        for other, both in together.items():
            either = len(self._holders[key]) + len(self._holders[other]) - len(both)
            yield Edge(
                self._names[key],
                self._names[other],
                len(both) / either,
                fmean(row.valence for row in both),
                len(both),
                max(row.updated_at for row in both),
            )


def _strength(edge: Edge) -> tuple[float, int, str, str]:
    return -edge.weight, -edge.count, edge.source, edge.target
