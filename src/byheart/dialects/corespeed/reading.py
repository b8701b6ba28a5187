"""The tools that search, list and get."""

from byheart.api import operations
from byheart.dialects.corespeed import arguments, shapes
from byheart.dialects.dialect import REPLY
from byheart.mcp.catalogue import Json
from byheart.memory.core import Core
from byheart.model import limits
from byheart.model.caller import Caller


def search(core: Core, caller: Caller, args: arguments.Search) -> Json:
    reply = operations.run(core, caller, "recall", {"query": args.query, "limit": args.limit})
    results = shapes.memories(core, caller, reply.memories)
    return {"results": results, "omitted": reply.omitted} | shapes.present({"note": reply.note})


def page(core: Core, caller: Caller, args: arguments.List) -> Json:
    given = {"limit": args.limit, "cursor": args.cursor, "state": args.state}
    reply = operations.run(core, caller, "recall", given)
    listed = {
        "memories": shapes.memories(core, caller, reply.memories),
        "next_cursor": reply.cursor,
    }
    return listed | shapes.present({"note": reply.note})


def get(core: Core, caller: Caller, args: arguments.Get) -> Json:
    shown = shapes.show(core, caller, args.id, args.offset)
    while shown.next_offset and len(shown.text) < REPLY - limits.REPLY:
        more = shapes.show(core, caller, args.id, shown.next_offset)
        shown.text, shown.next_offset = shown.text + more.text, more.next_offset
    shown.excerpt = bool(args.offset or shown.next_offset)
    shown.superseded_by = shown.current or shown.superseded_by
    history = [
        {"version": change.version, "action": change.action, "at": change.at}
        | shapes.present({"reason": change.reason, "memory_before": change.was.get("text")})
        for change in shown.history
    ]
    extras = {"next_offset": shown.next_offset, "history": history}
    return shapes.memories(core, caller, [shown])[0] | shapes.present(extras)
