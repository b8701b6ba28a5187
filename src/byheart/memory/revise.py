"""Editing a memory in place."""

from typing import Any

from byheart.errors import InvalidInput, VersionConflict
from byheart.memory import projects, scopes, writing
from byheart.memory.arguments import Revise
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.records import Revised
from byheart.store.rows import Stored

_AS_GIVEN = ("text", "kind", "tags", "files", "state", "confidence", "importance", "metadata")


def revise(core: Core, caller: Caller, args: Revise) -> Revised:
    fields = _fields(args)
    project = projects.locate(core.store, caller, None) if args.scope else None
    with core.store.write() as tx:
        memory = scopes.require(tx, caller, args.id)
        if args.if_version is not None and args.if_version != memory.version:
            raise VersionConflict(
                f"{memory.id} is at version {memory.version}, not {args.if_version}, so nothing "
                "was changed. Read it again with `show`, then repeat the change."
            )
        head = writing.current(tx, caller, memory)
        if memory.state == "superseded" and head.id != memory.id and not args.state:
            raise InvalidInput(
                f"{memory.id} was replaced by {head.id}. Revise that one, or add "
                "state: active to bring this one back."
            )
        if args.scope and args.scope != scopes.space_of(tx, memory).scope:
            scope = scopes.choose(caller, project, args.scope)
            fields["space"] = scopes.destination(tx, caller, project, scope)[0].id
        writer = writing.Writer(tx, caller, core.now(), args.reason)
        memory = writer.change(memory, _action(memory, args), **fields)
    return Revised(memory.id, "revised", memory.version)


def _fields(args: Revise) -> dict[str, Any]:
    given = {name: getattr(args, name) for name in _AS_GIVEN} | {
        "title": args.title and args.title.strip(),
        "status": args.status and args.status.strip(),
        "pinned": args.pin,
    }
    fields = {name: value for name, value in given.items() if value is not None}
    if args.state == "active":
        fields |= {"superseded_by": None, "ended_at": None}
    return fields


def _action(memory: Stored, args: Revise) -> str:
    if args.state in (None, memory.state):
        return "revised"
    return "restored" if args.state == "active" else "archived"
