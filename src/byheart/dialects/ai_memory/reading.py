"""The tools that search and list."""

from byheart.dialects.ai_memory import arguments, shapes
from byheart.mcp.catalogue import Json
from byheart.memory.core import Core
from byheart.memory.whole import finding, ties
from byheart.memory.whole.finding import Among, Held
from byheart.model.caller import Caller


def hits(
    core: Core, caller: Caller, query: str, among: Among, limit: int, threshold: float
) -> list[Held]:
    """For one or two words, a tag that holds one of them passes whatever the threshold."""
    words = query.casefold().split()
    if len(words) > 2:
        return finding.search(core, caller, query, among, limit, threshold)

    def passes(held: Held) -> bool:
        tagged = any(word in tag.casefold() for tag in held.memory.tags for word in words)
        return tagged or held.likeness >= threshold

    either = Among(where=among.where, partitions=among.partitions, admits=passes)
    return finding.search(core, caller, query, either, limit)


def search(core: Core, caller: Caller, args: arguments.Search) -> list[Json]:
    among = shapes.among(args.user_context, args.type, args.tags)
    found = []
    for held in hits(core, caller, args.query, among, args.limit, args.threshold):
        found.append(shapes.brief(held.memory) | {"similarity_score": round(held.likeness, 3)})
        if args.include_relations:
            around = filter(shapes.is_relation, ties.around(core, caller, [held.memory]))
            found[-1]["relations"] = [shapes.relation(tie) for tie in around]
    return found


def page(core: Core, caller: Caller, args: arguments.List) -> list[Json]:
    among = shapes.among(args.user_context, args.type, args.tags)
    rows = finding.newest(core, caller, among, args.limit, args.offset)
    return [shapes.brief(held.memory) for held in rows]
