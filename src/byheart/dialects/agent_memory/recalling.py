"""The tools that search and list."""

from itertools import islice

from byheart.dialects import uuids
from byheart.dialects.agent_memory import arguments, labels
from byheart.dialects.dialect import REPLY
from byheart.mcp.catalogue import Json
from byheart.memory import views
from byheart.memory.core import Core
from byheart.memory.whole import finding, ties
from byheart.memory.whole.finding import Among, Filter, Held
from byheart.model import limits
from byheart.model.caller import Caller
from byheart.quoting import body, label, visible

_HEADING = r"\d+\. \["
_LEAST = 0.05


def hits(
    core: Core, caller: Caller, query: str, among: Among, limit: int
) -> list[tuple[Held, float]]:
    """With their scores. A correction comes before what it corrects, even if it is no hit."""
    found = finding.rank(core, caller, query, among, 2 * limit + 10, with_team=True)
    scored = sorted(((h, h.likeness * h.memory.confidence) for h in found), key=lambda p: -p[1])
    corrections = ties.corrections(core, caller, [held.memory for held in found])
    ordered: dict[int, tuple[Held, float]] = {}
    for held, score in (pair for pair in scored if pair[1] > _LEAST):
        for above in corrections.get(held.memory.seq, ()):
            admitted = among.admits is None or among.admits(above)
            if admitted and among.where.kind in (None, above.memory.kind):
                ordered.setdefault(above.memory.seq, (above, score))
        ordered.setdefault(held.memory.seq, (held, score))
    chosen = list(ordered.values())[:limit]
    finding.count_as_recalled(core, caller, [held for held, _ in chosen])
    return chosen


def recall(core: Core, caller: Caller, args: arguments.Recall) -> str:
    among = labels.among(
        core,
        caller,
        where=Filter(kind=args.type),
        label=args.scope,
        repo_path=args.repo_path,
        also=lambda held: held.memory.confidence >= args.min_confidence,
    )
    blocks = [
        f"{n}. [{label(uuids.shown(held.memory))}] (score={score:.3f}, "
        f"type={label(held.memory.kind)}, scope={labels.scope(held)}, "
        f"confidence={held.memory.confidence:g}, access={held.memory.access_count})\n"
        f"{body(labels.content(held.memory), _HEADING)}"
        for n, (held, score) in enumerate(hits(core, caller, args.query, among, args.limit), 1)
    ]
    if (count := views.fitting(blocks, REPLY)) < len(blocks):
        blocks[count:] = [f"({len(blocks) - count} more were left out for size.)"]
    return "\n\n".join(blocks) or "No matching memories found."


def _last_used(core: Core, caller: Caller, among: Among, limit: int) -> list[Held]:
    return list(islice(finding.every(core, caller, among, by_use=True), limit))


def recent(core: Core, caller: Caller, args: arguments.Recent) -> str:
    among = labels.among(core, caller, label=args.scope, repo_path=args.repo_path)
    limit = args.limit if 0 <= args.limit <= limits.ITEMS else limits.ITEMS
    lines = [
        f"{n}. [{label(uuids.shown(held.memory))}] {label(held.memory.kind)} | "
        f"{opening(held.memory, 120)}"
        for n, held in enumerate(_last_used(core, caller, among, limit), 1)
    ]
    return "\n".join(lines) or "No recent memories."


def opening(memory: finding.Stored, length: int) -> str:
    """On one line, so that a memory cannot pass for the next."""
    return visible(" ".join(labels.content(memory)[:length].splitlines()))


def rows(core: Core, caller: Caller) -> list[Json]:
    found = [_row(held) for held in _last_used(core, caller, labels.among(core, caller), 50)]
    return found[: views.fitting(found, REPLY)]


def _row(held: Held) -> Json:
    memory = held.memory
    own = {name: value for name, value in memory.metadata.items() if name not in labels.NAMES}
    row = {
        "id": uuids.shown(memory),
        "content": labels.content(memory),
        "type": memory.kind,
        **{name: memory.metadata.get(name) for name in labels.NAMES},
        "scope": labels.scope(held),
        "created_at": memory.created_at // 1000,
        "updated_at": memory.updated_at // 1000,
        "access_count": memory.access_count,
        "last_accessed": (memory.accessed_at or memory.created_at) // 1000,
        "confidence": memory.confidence,
        "metadata": own or None,
    }
    return {name: value for name, value in row.items() if value is not None}
