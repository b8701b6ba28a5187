"""Editing a memory in place."""

from typing import Any

from byheart.errors import InvalidInput, VersionConflict
from byheart.memory import anchors, projects, scopes, writing
from byheart.memory.arguments import Revise
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.projects import Project
from byheart.memory.repo_scope import recovery
from byheart.records import Revised
from byheart.store.base import Transaction
from byheart.store.rows import Stored
from byheart.team import rights

_AS_GIVEN = ("text", "kind", "tags", "files", "state", "confidence", "importance", "metadata")


def revise(core: Core, caller: Caller, args: Revise) -> Revised:
    fields = _fields(args)
    project = projects.locate(core.store, caller, None)
    with core.store.read() as tx:
        memory = _target(tx, caller, args)
        home = _home(tx, caller, project, memory)
    if args.state != "archived" and not args.superseded_by:
        fields |= _confirmed(home, memory, args.files)
    with writing.writer(core.store.write(), caller, args.reason) as writer:
        tx = writer.tx
        seen, memory = memory, _target(tx, caller, args)
        _check(tx, caller, memory, args)
        if args.files is None and memory.files != seen.files:  # another call has just set them
            fields = _fields(args)
        if args.superseded_by:
            fields |= _retired(tx, caller, memory, args.superseded_by)
        space = scopes.space_of(tx, memory)
        scope, recovering = space.scope, not scopes.lookup(tx, caller, [args.id])
        moving = args.scope and not scopes.is_named(tx, caller, space, args.scope)
        if not moving and not writer.may_change(memory):
            from byheart.team import proposing

            return proposing.revision(writer, memory, fields)
        if recovering or moving:
            rights.require_author(caller, memory, space)
            project = home if caller.in_team and caller.project != "*" else project
            scope = scopes.choose(caller, project, args.scope)
            fields["space"] = scopes.destination(tx, caller, project, scope)[0].id
        if "anchors" in fields:
            fields["anchors"] = anchors.placed(tx, caller, home, scope, fields["anchors"])
        if recovering:
            revised = recovery.recover(writer, memory, fields)
        else:
            revised = writer.change(
                memory, writing.action_of(memory, fields.get("state")), **fields
            )
    long_id = revised.seq == memory.seq and args.id.endswith(f":{revised.id}")
    return Revised(args.id if long_id else revised.id, "revised", revised.version)


def _target(tx: Transaction, caller: Caller, args: Revise) -> Stored:
    """Naming a scope also reaches a save whose file is not in this checkout."""
    found = scopes.lookup(tx, caller, [args.id]).get(args.id)
    if args.scope and not found:
        found = recovery.find(tx, caller, args.id)
    return found or recovery.require(tx, caller, args.id)


def _check(tx: Transaction, caller: Caller, memory: Stored, args: Revise) -> None:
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


def _retired(tx: Transaction, caller: Caller, memory: Stored, id: str) -> dict[str, Any]:
    successor = scopes.require(tx, caller, id)
    if successor.seq == memory.seq or successor.state != "active":
        raise InvalidInput("`superseded_by` must be another memory, and an active one.")
    return writing.retirement(tx, memory, successor)


def _home(tx: Transaction, caller: Caller, here: Project | None, memory: Stored) -> Project | None:
    """The project that the memory's files are in."""
    id = anchors.home(scopes.space_of(tx, memory), memory.anchors)
    if not id or (here and here.id == id):
        return here
    name = projects.names(tx, caller).get(id)
    return projects.find(tx, caller, name)[0] if name else here


def _confirmed(project: Project | None, memory: Stored, files: list[str] | None) -> dict[str, Any]:
    """Whoever revises a memory vouches for it against the code as it is now."""
    if not (code := anchors.code_of(project)):
        return {}
    files, held = anchors.tie(project, anchors.inspect(code, memory)[0] if files is None else files)
    return {"files": files, "anchors": held}


def _fields(args: Revise) -> dict[str, Any]:
    if args.superseded_by and (args.state or args.scope):
        raise InvalidInput(
            "`superseded_by` retires a memory where it is. Omit `state` and `scope`."
        )
    given = {name: getattr(args, name) for name in _AS_GIVEN} | {
        "title": args.title and args.title.strip(),
        "status": args.status and args.status.strip(),
        "pinned": args.pin,
    }
    fields = {name: value for name, value in given.items() if value is not None}
    if args.state == "active":
        fields |= {"superseded_by": None, "ended_at": None}
    return fields
