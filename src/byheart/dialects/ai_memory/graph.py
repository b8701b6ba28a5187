"""The tools that make and follow relations."""

from collections import Counter

from byheart import times
from byheart.api import operations
from byheart.dialects import uuids
from byheart.dialects.ai_memory import arguments, reading, shapes
from byheart.dialects.dialect import BadArgument
from byheart.features.walk import Step
from byheart.mcp.catalogue import Json
from byheart.memory.core import Core
from byheart.memory.whole import ties
from byheart.memory.whole.finding import Stored
from byheart.memory.whole.ties import Tie
from byheart.model.arguments import Walk
from byheart.model.caller import Caller


def _between(core: Core, caller: Caller, source: Stored, target: Stored) -> list[Tie]:
    around = filter(shapes.is_relation, ties.around(core, caller, [source]))
    return [tie for tie in around if (tie.source.seq, tie.target.seq) == (source.seq, target.seq)]


def _unlink(core: Core, caller: Caller, tie: Tie) -> None:
    ends = {"source": tie.source.id, "target": tie.target.id}
    operations.run(core, caller, "unlink", ends | {"type": tie.link.type})


def relate(core: Core, caller: Caller, args: arguments.Relate) -> Json:
    source = shapes.require(core, caller, args.from_memory_id, args.user_context)
    target = shapes.require(core, caller, args.to_memory_id, args.user_context)
    given = {"source": source.id, "target": target.id, "type": args.relation_type}
    operations.run(core, caller, "link", given | {"weight": args.strength})
    made: Json = {}
    for tie in _between(core, caller, source, target):
        if tie.link.type == args.relation_type:
            made = shapes.relation(tie)
        else:  # a pair has one relation
            _unlink(core, caller, tie)
    return made


def unrelate(core: Core, caller: Caller, args: arguments.Unrelate) -> Json:
    source = shapes.find(core, caller, args.from_memory_id, args.user_context)
    target = shapes.find(core, caller, args.to_memory_id, args.user_context)
    found = _between(core, caller, source, target) if source and target else []
    for tie in found:
        _unlink(core, caller, tie)
    return {"success": bool(found)}


def _relations(core: Core, caller: Caller, memory: Stored | None) -> list[Tie]:
    return list(filter(shapes.is_relation, ties.around(core, caller, [memory] if memory else [])))


def relations(core: Core, caller: Caller, args: arguments.One) -> list[Json]:
    memory = shapes.find(core, caller, args.memory_id, args.user_context)
    return [shapes.relation(tie) for tie in _relations(core, caller, memory)]


def analysis(core: Core, caller: Caller, args: arguments.Analysis) -> Json:
    memory = shapes.require(core, caller, args.memory_id, args.user_context)
    found = _relations(core, caller, memory)
    outgoing = sum(tie.source.seq == memory.seq for tie in found)
    return {
        "inDegree": len(found) - outgoing,
        "outDegree": outgoing,
        "totalConnections": len(found),
        "relationTypes": dict(Counter(tie.link.type for tie in found)),
    }


def traverse(core: Core, caller: Caller, args: arguments.Traverse) -> list[Json]:
    return _from_id(core, caller, args.start_memory_id, args)


def search(core: Core, caller: Caller, args: arguments.GraphSearch) -> list[Json]:
    if args.start_memory_id:
        return _from_id(core, caller, args.start_memory_id, args)
    if not args.query:
        raise BadArgument("`query` is missing. Give it, or `start_memory_id`.")
    among = shapes.among(args.user_context, args.type, args.tags)
    hits = reading.hits(core, caller, args.query, among, args.limit, args.threshold)
    args.tags = None  # here they choose the hits, not what those lead to
    nodes = [node for held in hits for node in _walk(core, caller, held.memory, args, args.depth)]
    nearest: dict[str, Json] = {}
    for node in sorted(nodes, key=lambda node: node["depth"]):
        nearest.setdefault(node["memory"]["id"], node)
    return list(nearest.values())[: args.max_nodes]


def _from_id(core: Core, caller: Caller, id: str, args: arguments.Walking) -> list[Json]:
    start = shapes.find(core, caller, id, args.user_context or shapes.DEFAULT)
    return _walk(core, caller, start, args, args.max_depth) if start else []


def _walk(
    core: Core, caller: Caller, start: Stored, args: arguments.Walking, depth: int
) -> list[Json]:
    tags = {tag.casefold() for tag in shapes.clean(args.tags)}

    def admits(memory: Stored) -> bool:
        return (
            shapes.reachable(memory, args.user_context or shapes.DEFAULT)
            and (not args.memory_types or memory.kind in args.memory_types)
            and (not tags or not tags.isdisjoint(map(str.casefold, memory.tags)))
        )

    if not admits(start):
        return []
    types = args.relation_types
    if types and args.include_parent_links:
        types = [*types, shapes.PARENT]
    walk = Walk(
        id=start.id,
        order="depth" if args.algorithm == "dfs" else "breadth",
        depth=depth,
        limit=args.max_nodes,
        types=types,
    )
    skipped = () if args.include_parent_links else (shapes.PARENT,)
    steps = ties.steps(core, caller, walk, admits, skipped)
    shown, now = {step.memory.id: uuids.shown(step.memory) for step in steps}, times.now()
    return [
        {
            "memory": shapes.row(step.memory, now),
            "depth": len(step.path) - 1,
            "path": [shown[id] for id in step.path],
        }
        | _reached_by(step)
        for step in steps
    ]


def _reached_by(step: Step) -> Json:
    if step.via is None:
        return {}
    downward = step.via.type == shapes.PARENT and step.via.source == step.memory.seq
    return {"relationFromParent": "parent_of" if downward else step.via.type}
