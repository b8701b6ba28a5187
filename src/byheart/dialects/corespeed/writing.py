"""The tools that save, change and delete."""

from msgspec.structs import replace

from byheart.api import operations
from byheart.dialects import uuids
from byheart.dialects.corespeed import arguments, shapes
from byheart.errors import InvalidInput
from byheart.mcp.catalogue import Json
from byheart.memory import forget
from byheart.memory.core import Core
from byheart.memory.whole import finding
from byheart.model import limits
from byheart.model.caller import Caller

# CoreSpeed has no projects, so both reach all of them.
_SCOPES = {"private": "user", "shared": "team"}
_EVERYWHERE = "*"


def remember(core: Core, caller: Caller, args: arguments.Remember) -> Json:
    given = {
        "text": args.memory,
        "scope": _SCOPES[args.scope],
        "project": _EVERYWHERE if args.scope == "shared" else None,
        "pin": args.pinned,
        "replaces": [uuids.decode(id) for id in args.supersedes or ()],
        "reason": args.reason,
        "metadata": args.metadata,
    }
    reply = operations.run(core, caller, "remember", given, retry_key=args.idempotency_key)
    if reply.result == "proposed":
        return _proposed(core, caller, reply.id, reply.proposal, reply.note)
    saved = _done(core, caller, reply.id, reply.result)
    if reply.similar:
        saved["similar"] = shapes.memories(core, caller, reply.similar)
        saved["note"] = "If this outdates one in `similar`, archive that with `superseded_by`."
    return saved


def update(core: Core, caller: Caller, args: arguments.Update) -> Json:
    if (args.memory, args.scope, args.pinned, args.metadata) == (None, None, None, None):
        raise InvalidInput("Nothing to change.", "Give `memory`, `scope`, `pinned` or `metadata`.")
    given = {
        "text": args.memory,
        "pin": args.pinned,
        "metadata": args.metadata,
        "if_version": args.version,
    }
    if args.scope and args.scope != shapes.scope(shapes.show(core, caller, args.id).scope):
        given["scope"] = _SCOPES[args.scope]
        caller = replace(caller, project=_EVERYWHERE) if caller.in_team else caller
    return _revise(core, caller, args, given, "updated")


def archive(core: Core, caller: Caller, args: arguments.Archive) -> Json:
    successor = args.superseded_by and uuids.decode(args.superseded_by)
    given = {"superseded_by": successor} if successor else {"state": "archived"}
    return _revise(core, caller, args, given, "archived")


def restore(core: Core, caller: Caller, args: arguments.Restore) -> Json:
    return _revise(core, caller, args, {"state": "active"}, "restored")


def delete(core: Core, caller: Caller, args: arguments.Delete) -> Json:
    id = shapes.show(core, caller, args.id).id
    given = {"ids": [uuids.decode(args.id)], "erase": args.purge, "reason": args.reason}
    reply = operations.run(core, caller, "forget", given)
    if reply.proposed:
        waiting = operations.run(core, caller, "list_proposals", {}).proposals
        action = "erase" if args.purge else "forget"
        made = next((p.id for p in waiting if (p.memory, p.action) == (id, action)), None)
        return _proposed(core, caller, id, made, "Nothing has changed yet. Its author decides.")
    note = reply.note or "memory__restore_memory brings it back, and `purge` erases it for good."
    return {"status": "deleted", "id": args.id, "deleted": True, "note": note}


def clear(core: Core, caller: Caller, args: arguments.Clear) -> Json:
    if not args.confirm:
        raise InvalidInput("Nothing was deleted.", "Once the user agrees, give `confirm: true`.")
    own = finding.own(core, caller, finding.Among(rooms=False))
    reply = forget.forget_all(core, caller, own, False, "cleared with CoreSpeed's tools")
    note = "memory__list with state: archived shows them, and each can be restored."
    return {"status": "cleared", "deleted": len(reply.forgotten), "note": note}


def _revise(
    core: Core, caller: Caller, args: arguments.Update | arguments.Restore, given: Json, status: str
) -> Json:
    given = given | {"id": uuids.decode(args.id), "reason": args.reason}
    reply = operations.run(core, caller, "revise", given)
    if reply.result == "proposed":
        return _proposed(core, caller, reply.id, reply.proposal, reply.note)
    return _done(core, caller, reply.id, status)


def _done(core: Core, caller: Caller, id: str, status: str) -> Json:
    shown = shapes.show(core, caller, id)
    if len(shown.text) > limits.WHOLE_TEXT:
        shown.text, shown.excerpt = shown.text[: limits.WHOLE_TEXT], True
    return {"status": status} | shapes.memories(core, caller, [shown])[0]


def _proposed(core: Core, caller: Caller, id: str, proposal: str | None, note: str | None) -> Json:
    shown = shapes.ids(core, caller, [id])[id]
    return {"status": "proposed", "id": shown, "proposal_id": proposal, "note": note}
