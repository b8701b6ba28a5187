"""Links and walks, with the whole memory at each end."""

from collections.abc import Callable, Collection, Iterable

from msgspec import Struct

from byheart.memory import projects
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.extra_arguments import Walk
from byheart.memory.graph import links, walk
from byheart.memory.graph.walk import Step
from byheart.store import memories
from byheart.store.rows import Stored, StoredLink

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
