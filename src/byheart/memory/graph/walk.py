"""Following links from one memory, within bounds."""

from collections import deque
from collections.abc import Callable, Collection, Iterator

from msgspec import Struct

from byheart.memory import projects, scopes, views
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.extra_arguments import Walk
from byheart.memory.graph import links
from byheart.records import Link, Memory
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import Stored, StoredLink


class Step(Struct):
    memory: Stored
    path: list[str]
    via: StoredLink | None
    links: list[StoredLink] = []


class Node(Struct, kw_only=True, omit_defaults=True):
    memory: Memory
    depth: int
    via: Link | None = None
    links_in: int
    links_out: int


class Walked(Struct):
    nodes: list[Node]
    truncated: bool


def walk(core: Core, caller: Caller, args: Walk) -> Walked:
    project = projects.locate(core.store, caller, None)
    with core.store.read() as tx:
        found, truncated = steps(tx, caller, args)
        spaces = scopes.readable(tx, caller, (step.memory.space for step in found))
        viewer = views.Viewer(tx, caller, project, spaces.values())
        nodes = [_node(step, viewer) for step in found]
    count = views.fitting(nodes)
    return Walked(nodes[:count], truncated or count < len(nodes))


def _node(step: Step, viewer: views.Viewer) -> Node:
    outgoing = sum(link.source == step.memory.seq for link in step.links)
    return Node(
        memory=viewer.brief(step.memory),
        depth=len(step.path) - 1,
        via=links.view(step.via) if step.via else None,
        links_in=len(step.links) - outgoing,
        links_out=outgoing,
    )


def steps(
    tx: Transaction,
    caller: Caller,
    args: Walk,
    admits: Callable[[Stored], bool] = lambda _: True,
    skipped: Collection[str] = (),
) -> tuple[list[Step], bool]:
    """Each memory reached, once, with the start first; and whether `limit` cut the walk short.

    Links of a `skipped` type are not followed.
    """
    found: dict[int, Step] = {}
    nearest: dict[int, int] = {}
    waiting = deque([Step(scopes.require(tx, caller, args.id), [], None)])
    while waiting:
        step = waiting.popleft()
        seq, path = step.memory.seq, [*step.path, step.memory.id]
        # Depth first, a memory can be met again by a shorter way, which leaves room to go on.
        if nearest.get(seq, len(path) + 1) <= len(path):
            continue
        nearest[seq] = len(path)
        if seq not in found:
            if len(found) == args.limit:
                return list(found.values()), True
            found[seq] = Step(step.memory, path, step.via, links.around(tx, caller, [seq]))
        if len(path) <= args.depth:
            onward = {
                other: link
                for other, link in reversed(list(_onward(found[seq], args)))
                if nearest.get(other, len(path) + 2) > len(path) + 1 and link.type not in skipped
            }
            rows = memories.by_seq(tx, onward)
            # Weakest first here, as a stack wants them.
            following = [
                Step(rows[other], path, link)
                for other, link in onward.items()
                if _passes(rows[other], args) and admits(rows[other])
            ]
            if args.order == "depth":
                waiting.extendleft(following)
            else:
                waiting.extend(reversed(following))
    return list(found.values()), False


def _onward(step: Step, args: Walk) -> Iterator[tuple[int, StoredLink]]:
    types = {name.lower() for name in args.types or ()}
    for link in step.links:
        outward = link.source == step.memory.seq
        wanted = args.direction in ("both", "out" if outward else "in")
        if wanted and link.weight >= args.min_weight and (not types or link.type in types):
            yield link.target if outward else link.source, link


def _passes(memory: Stored, args: Walk) -> bool:
    tags = {tag.casefold() for tag in memory.tags}
    return (
        memory.state == "active"
        and (not args.kinds or memory.kind in map(str.lower, args.kinds))
        and (not args.tags or not tags.isdisjoint(map(str.casefold, args.tags)))
    )
