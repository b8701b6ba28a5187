"""Following links from one memory, within bounds."""

from collections import deque
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import asdict

from byheart.access import scopes
from byheart.memory import links, views
from byheart.memory.call import Call
from byheart.model.arguments import Trace, Walk
from byheart.model.caller import Caller
from byheart.model.rows import Record, Stored, StoredLink
from byheart.records import Link, Memory
from byheart.store import memories
from byheart.store.base import Transaction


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


class Reached(Struct):
    memory: Record
    path: list[str]
    via: Link | None


class Traced(Struct):
    steps: list[Reached]


def walk(call: Call, args: Walk) -> Walked:
    with call.read() as tx:
        found, truncated = steps(tx, call.caller, args)
        viewer = views.Viewer.of(tx, call, (step.memory for step in found))
        nodes = [_node(step, viewer) for step in found]
    count = views.fitting(nodes)
    return Walked(nodes[:count], truncated or count < len(nodes))


def trace(call: Call, args: Trace) -> Traced:
    """Like `walk`, with each memory whole."""
    with call.read() as tx:
        found, _ = steps(tx, call.caller, args)
        viewer = views.Viewer.of(tx, call, (step.memory for step in found))
    return Traced(
        [
            Reached(viewer.record(s.memory), s.path, links.view(s.via) if s.via else None)
            for s in found
        ]
    )


def _node(step: Step, viewer: views.Viewer) -> Node:
    outgoing = sum(link.source == step.memory.seq for link in step.links)
    return Node(
        memory=viewer.brief(step.memory),
        depth=len(step.path) - 1,
        via=links.view(step.via) if step.via else None,
        links_in=len(step.links) - outgoing,
        links_out=outgoing,
    )


def steps(tx: Transaction, caller: Caller, args: Walk) -> tuple[list[Step], bool]:
    """Each memory reached, once, with the start first; and whether `limit` cut the walk short."""
    args = args if isinstance(args, Trace) else Trace(**asdict(args))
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
                if nearest.get(other, len(path) + 2) > len(path) + 1
                and link.type not in (args.skipped or ())
            }
            rows = memories.by_seq(tx, onward)
            # Weakest first here, as a stack wants them.
            following = [
                Step(rows[other], path, link)
                for other, link in onward.items()
                if _passes(rows[other], args)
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


def _passes(memory: Stored, args: Trace) -> bool:
    tags = {tag.casefold() for tag in memory.tags}
    return (
        memory.state == "active"
        and (args.partitions is None or memory.partition in args.partitions)
        and (not args.kinds or memory.kind in map(str.lower, args.kinds))
        and (not args.tags or not tags.isdisjoint(map(str.casefold, args.tags)))
    )
