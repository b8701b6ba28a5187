"""The tools that save, change and delete."""

from typing import Any

import msgspec

from byheart import times
from byheart.api import operations
from byheart.dialects import dialect, uuids
from byheart.dialects.ai_memory import arguments, shapes
from byheart.dialects.dialect import BadArgument
from byheart.errors import ByheartError, InvalidInput
from byheart.mcp.catalogue import Json
from byheart.memory.core import Core
from byheart.memory.whole import finding, saving, tending
from byheart.memory.whole.finding import Stored
from byheart.model import limits, secrets
from byheart.model.caller import Caller


def store(core: Core, caller: Caller, args: arguments.Store) -> Json:
    content: Any = args.content
    if content is None:
        raise BadArgument("`content` is missing. Give what to remember, as JSON.")
    wanted = _relate_to(args.relate_to)
    context = args.user_context or shapes.DEFAULT
    parent = shapes.require(core, caller, args.parent_id, context) if args.parent_id else None
    plain = isinstance(content, str)
    if not plain:
        secrets.refuse({"content": content})  # some show only as a key with its value
    family = (
        {"parent_id": uuids.shown(parent), "relation_type": args.relation_type} if parent else {}
    )
    given = {
        "text": content if plain else msgspec.json.encode(content).decode(),
        "kind": args.type,
        "tags": shapes.clean(args.tags),
        "confidence": args.confidence,
        "importance": args.importance_score,
        "metadata": family,
        "scope": "user",  # the original has one store for all projects
    }
    form = "text" if plain else "json"
    saved = saving.save(core, caller, given, partition=context, source=args.source, format=form)
    memory = saved.memory
    if saved.reply.result == "known":
        core.activity.used([memory.seq])
        memory = finding.get(core, caller, memory.id)
    if parent and parent.id != memory.id:
        _link(core, caller, memory, parent, args.relation_type or shapes.PARENT, 1.0)
    failed = []
    for other in wanted:
        try:
            target = shapes.require(core, caller, other.memory_id, context)
            _link(core, caller, memory, target, other.relation_type, other.strength)
        except ByheartError as error:
            failed.append({"memory_id": other.memory_id, "error": str(error)})
    return shapes.row(memory, times.now()) | ({"failed_relations": failed} if failed else {})


def _relate_to(given: Any) -> list[arguments.RelateTo]:
    """The source takes objects, and the documentation plain ids."""
    if isinstance(given, str):
        try:
            given = msgspec.json.decode(given)
        except ValueError:
            given = [part for part in given.split(",") if part.strip()]
    listed = given if isinstance(given, list) else [given] if given else []
    if len(listed) > limits.ITEMS:
        raise BadArgument(f"`relate_to` may hold {limits.ITEMS} items. Use memory_relate for more.")
    items = (item if isinstance(item, dict) else {"memory_id": item} for item in listed)
    return [dialect.read(arguments.RelateTo, item) for item in items]


def _link(
    core: Core, caller: Caller, source: Stored, target: Stored, type: str, weight: float
) -> None:
    given = {"source": source.id, "target": target.id, "type": type, "weight": weight}
    operations.run(core, caller, "link", given)


def batch(core: Core, caller: Caller, args: arguments.Batch) -> Json:
    stored, failed = [], []
    for item in args.memories:
        given = item | ({"user_context": args.user_context} if args.user_context else {})
        try:
            one = dialect.read(arguments.Store, given, raw=("content", "relate_to"))
            stored.append(store(core, caller, one))
        except ByheartError as error:
            failed.append({"memory": _without_secrets(item), "error": secrets.redact(str(error))})
    details = {"success": stored, "failed": failed}
    return {"stored": len(stored), "failed": len(failed), "details": details}


def _without_secrets(item: Json) -> Json | str:
    try:
        secrets.refuse({"memory": item})
    except InvalidInput:
        return "[holds a secret]"
    return item


def update(core: Core, caller: Caller, args: arguments.Update) -> Json:
    if "content" in args.updates:
        raise BadArgument("`updates` cannot change content. Store the new, and delete the old.")
    updates = dialect.read(arguments.Updates, args.updates)
    memory = shapes.require(core, caller, args.id, args.user_context)
    given = {
        "tags": None if updates.tags is None else shapes.clean(updates.tags),
        "confidence": updates.confidence,
        "importance": updates.importance_score,
        "kind": updates.type,
        "source": updates.source,
    }
    fields = {name: value for name, value in given.items() if value is not None}
    if args.preserve_timestamps:
        memory = tending.change_in_place(core, caller, memory.id, **fields)
    else:
        memory = saving.change(core, caller, memory.id, lambda _: fields)
    return shapes.row(memory, times.now())


def delete(core: Core, caller: Caller, args: arguments.Delete) -> Json:
    if args.id:
        found = [m] if (m := shapes.find(core, caller, args.id, args.user_context)) else []
    elif args.content_hash:
        found = _by_hash(core, caller, args.content_hash, args.user_context)
    else:
        raise BadArgument("`id` is missing. Give it, or `content_hash`.")
    deleted, remark = _archive(core, caller, found)
    message = (
        "Memory deleted successfully" if deleted else "Not deleted" if found else "Memory not found"
    )
    return {"success": deleted > 0, "message": message + remark}


def _by_hash(core: Core, caller: Caller, hash: str, context: str | None) -> list[Stored]:
    """The same content may be in several contexts, and only one of them is meant."""
    rows = (held.memory for held in finding.every(core, caller))
    found = [memory for memory in rows if shapes.content_hash(memory) == hash]
    meant = [memory for memory in found if memory.partition in shapes.partitions(context)]
    if meant or context:
        return meant
    if len({memory.partition for memory in found}) > 1:
        raise BadArgument("`content_hash` fits several contexts. Give `id` or `user_context`.")
    return found


def delete_many(core: Core, caller: Caller, args: arguments.BatchDelete) -> Json:
    found = finding.get_many(core, caller, [uuids.decode(id) for id in args.ids]).values()
    rows = [memory for memory in found if shapes.reachable(memory, args.user_context)]
    deleted, remark = _archive(core, caller, rows)
    message = f"Deleted {deleted} memories{remark}"
    return {"success": deleted > 0, "deleted": deleted, "message": message}


def _archive(core: Core, caller: Caller, rows: list[Stored]) -> tuple[int, str]:
    """How many went, and a remark on any that are teammates'."""
    if not rows:
        return 0, ""
    given = {"ids": [memory.id for memory in rows], "reason": "deleted with AI Memory's tools"}
    reply = operations.run(core, caller, "forget", given)
    remark = f"; deleting {len(reply.proposed)} of a teammate's was proposed instead"
    return len(reply.forgotten), remark if reply.proposed else ""


def preserve(core: Core, caller: Caller, args: arguments.Preserve) -> Json:
    memory = shapes.require(core, caller, args.memory_id, args.user_context)
    until = operations.run(core, caller, "preserve", {"id": memory.id, "until": args.until}).until
    saving.change(
        core, caller, memory.id, lambda now: {"tags": list(dict.fromkeys([*now.tags, "preserved"]))}
    )
    shown = "indefinite" if until == "forever" else until
    return {"success": True, "memory_id": uuids.shown(memory), "preserved_until": shown}
