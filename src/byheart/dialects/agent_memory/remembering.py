"""The tools that save a memory or change one."""

from contextlib import suppress

from byheart.api import operations
from byheart.dialects import uuids
from byheart.dialects.agent_memory import arguments, labels, learning
from byheart.errors import NotAllowed, NotFound
from byheart.features import preferences
from byheart.mcp.catalogue import Json
from byheart.memory.core import Core
from byheart.memory.whole import finding, saving, ties
from byheart.memory.whole.finding import Stored
from byheart.model.caller import Caller
from byheart.quoting import label

_PENALTY = 0.15


def _save(core: Core, caller: Caller, given: Json) -> tuple[Stored, bool]:
    """The memory, and whether it is new. The same words with other labels are another memory."""
    saved = saving.save(core, caller, given)
    known = saved.memory
    if saved.reply.result != "known":
        return known, True
    if known.kind != given["kind"] or given["metadata"] != known.metadata:
        return saving.add(core, caller, given), True
    surest = max(known.confidence, given["confidence"])
    return saving.change(core, caller, known.id, lambda _: {"confidence": surest}), False


def _filled(**values: object) -> Json:
    return {name: value for name, value in values.items() if value}


def remember(core: Core, caller: Caller, args: arguments.Remember) -> str:
    place = _filled(**{name: getattr(args, name) for name in labels.NAMES})
    given = {
        "text": args.content,
        "kind": args.type,
        "confidence": args.confidence,
        "metadata": place | (args.metadata or {}),
    }
    if args.scope != "user" and (checkout := labels.project(core, caller, args.repo_path)):
        given |= {"scope": "project", "project": checkout}
    elif args.scope == "user" or args.repo_path:
        given["scope"] = "user"
    memory, _ = _save(core, caller, given)
    return (
        f"Remembered [{label(uuids.shown(memory))}] type={label(memory.kind)} scope={args.scope} "
        f"confidence={memory.confidence:g}\n"
        f"Learned {len(list(preferences.held_in(memory)))} preference(s)."
    )


def _require(core: Core, caller: Caller, id: str) -> Stored:
    try:
        return finding.get(core, caller, uuids.decode(id))
    except NotFound:
        raise NotFound("Memory not found") from None


def _target(core: Core, caller: Caller, args: arguments.Correction) -> Stored | None:
    if args.memory_id:
        return _require(core, caller, args.memory_id)
    if not args.original_content:
        return None

    def fits(held: finding.Held) -> bool:
        workspace = held.memory.metadata.get("workspace")
        repeated = held.memory.text == f"Correction: {args.correction_text}"
        return not repeated and (not args.workspace or workspace in (None, args.workspace))

    among = labels.among(core, caller, repo_path=args.repo_path, also=fits)
    hits = finding.rank(core, caller, args.original_content, among, 1, finding.STRONG)
    return hits[0].memory if hits else None


def correct(core: Core, caller: Caller, args: arguments.Correction) -> str:
    target = _target(core, caller, args)
    linked = target and uuids.shown(target)
    metadata = _filled(
        scope="user",
        workspace=args.workspace,
        repo_path=args.repo_path,
        context=args.context,
        linked_memory_id=linked,
    )
    given = {"kind": "correction", "scope": "user", "confidence": 0.9, "metadata": metadata}
    memory, new = _save(core, caller, given | {"text": f"Correction: {args.correction_text}"})
    if target and new:
        ends = {"source": memory.id, "target": target.id}
        operations.run(core, caller, "link", ends | {"type": ties.CORRECTS})
        with suppress(NotAllowed):  # a teammate's memory keeps its confidence
            _move(core, caller, target, -_PENALTY, f"corrected by {memory.id}")
    learned = len(list(preferences.held_in(memory))) + learning.is_avoided(memory, target)
    tie = f" linked to memory [{label(linked)}]" if linked else ""
    id = label(uuids.shown(memory))
    return f"Correction recorded [{id}]{tie}. Extracted {learned} preference(s)."


def _move(core: Core, caller: Caller, memory: Stored, delta: float, reason: str | None) -> Stored:
    def moved(now: Stored) -> Json:
        return {"confidence": round(min(max(now.confidence + delta, 0.0), 1.0), 6)}

    return saving.change(core, caller, memory.id, moved, reason)


def adjust(core: Core, caller: Caller, args: arguments.Adjust) -> str:
    memory = _move(core, caller, _require(core, caller, args.memory_id), args.delta, args.reason)
    return (
        f"Updated confidence for [{label(uuids.shown(memory))}] by {args.delta:g}. "
        f"New confidence: {memory.confidence:.2f}"
    )
