"""Links and walks, with the whole memory at each end."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from msgspec import Struct

from byheart.memory import projects, scopes
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.extra_arguments import Walk
from byheart.memory.graph import links, walk
from byheart.memory.graph.walk import Step
from byheart.memory.whole.finding import Held
from byheart.store import memories
from byheart.store.rows import Stored, StoredLink

CORRECTS = "corrects"
"""The type of the link from a correction to what it corrects."""

_BATCH = 500


class Tie(Struct):
    source: Stored
    target: Stored
    link: StoredLink


def around(core: Core, caller: Caller, rows: Iterable[Stored]) -> list[Tie]:
    """The links from and to these memories whose ends are both active, strongest first."""
    seqs = [memory.seq for memory in rows]
    with core.store.read() as tx:
        found = dict.fromkeys(
            link
            for start in range(0, len(seqs), _BATCH)
            for link in links.around(tx, caller, seqs[start : start + _BATCH])
        )
        ends = memories.by_seq(tx, {end for link in found for end in (link.source, link.target)})
    ties = [Tie(ends[link.source], ends[link.target], link) for link in found]
    alive = [tie for tie in ties if tie.source.state == tie.target.state == "active"]
    return sorted(alive, key=lambda tie: -tie.link.weight)


def corrections(core: Core, caller: Caller, rows: Iterable[Stored]) -> dict[int, list[Held]]:
    """By the `seq` of each memory that has any, its corrections, newest first."""
    found = [tie for tie in around(core, caller, rows) if tie.link.type == CORRECTS]
    with core.store.read() as tx:
        spaces = scopes.readable(tx, caller, (tie.source.space for tie in found))
    by_target = defaultdict(list)
    for tie in sorted(found, key=lambda tie: (-tie.source.at, -tie.source.seq)):
        by_target[tie.target.seq].append(Held(tie.source, spaces[tie.source.space].scope, False))
    return by_target


def steps(
    core: Core,
    caller: Caller,
    args: Walk,
    admits: Callable[[Stored], bool],
    skipped: Collection[str] = (),
) -> list[Step]:
    projects.locate(core.store, caller, None)
    with core.store.read() as tx:
        return walk.steps(tx, caller, args, admits, skipped)[0]
