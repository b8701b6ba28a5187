"""Editing a memory in place, going back to an earlier version, and merging repeats."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from byheart import times
from byheart.access import projects, scopes
from byheart.access.projects import Project
from byheart.errors import InvalidInput, VersionConflict
from byheart.memory import anchors, fading, machines, moving, proposing, views, writing
from byheart.memory.call import Call
from byheart.memory.writing import Writer
from byheart.model import fields
from byheart.model.arguments import Edit, Merge, Preserve, Revert, Revise
from byheart.model.caller import Caller
from byheart.model.rows import Stored
from byheart.quoting import label
from byheart.records import Forgotten, Revised
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.sync_state import SETTLED


class Preserved(Struct):
    id: str
    until: str | None
    """`forever`, a time, or nothing once released."""


def revise(call: Call, args: Revise) -> Revised:
    values, caller = asked_for(args), call.caller
    with call.read() as tx:
        memory = _target(tx, caller, args)
        home = _home(tx, caller, call.project, memory)
    values |= anchored(home, memory, args)
    note = anchors.missing(home, values.get("files", []))
    with writing.writer(call, args.reason) as writer:
        tx = writer.tx
        seen, memory = memory, _target(tx, caller, args)
        _check(tx, caller, memory, args)
        if args.files is None and memory.files != seen.files:  # another call has just set them
            values = asked_for(args)
        if args.superseded_by:
            successor = scopes.require(tx, caller, args.superseded_by)
            require_successor(memory, successor)
            values |= writer.retirement(memory, successor)
        space = scopes.space_of(tx, memory)
        lost = not scopes.lookup(tx, caller, [args.id])
        if lost or (args.scope and not scopes.is_named(tx, caller, space, args.scope)):
            project = home if caller.in_team and caller.project != "*" else call.project
            space = scopes.destination(
                tx, caller, project, scopes.choose(caller, project, args.scope)
            )[0]
        if space.id != memory.space and memory.anchors:
            values.setdefault("anchors", memory.anchors)
        if "anchors" in values:
            values["anchors"] = anchors.placed(tx, caller, home, space.scope, values["anchors"])
        if lost or space.id != memory.space:
            moved = (moving.recover if lost else moving.move)(writer, memory, space, values)
            return Revised(moved.id, "revised", moved.version, note=note)
        if isinstance(args, Edit) and args.keep_time and writer.may_change(memory):
            values["updated_at"] = memory.updated_at
        # Of two machines' texts, the one in force can be chosen too, though nothing then differs.
        keeps = args.text == memory.text and machines.is_conflicted(tx, caller, memory)
        reply = _change(writer, memory, SETTLED if keeps else None, values)
    reply.note = views.notes(reply.note, note)
    reply.id = args.id if args.id.endswith(f":{reply.id}") else reply.id
    return reply


def revert(call: Call, args: Revert) -> Revised:
    """What it says goes back. Where it lives and whether it is in force stay as they are."""
    with writing.writer(call, args.reason) as writer:
        memory = scopes.require(writer.tx, call.caller, args.id)
        history = memories.history(writer.tx, [memory.seq])[memory.seq]
        if not history or not history[0].version <= args.version <= memory.version:
            cause = f"{label(memory.id)} has no version {args.version}."
            raise InvalidInput(cause, "`show` lists the ones that it has.")
        wanted, values = (*fields.names(fields.CONTENT), "anchors"), dict[str, Any]()
        for change in reversed(history):
            if change.version > args.version:
                values |= {name: value for name, value in change.was.items() if name in wanted}
        if "files" in values and "anchors" not in values:  # format 1 did not keep them
            home = _home(writer.tx, call.caller, call.project, memory)
            text = values.get("text", memory.text)
            hashes = anchors.fingerprint_files(home, values["files"], text)[1]
            scope = scopes.space_of(writer.tx, memory).scope
            values["anchors"] = anchors.placed(writer.tx, call.caller, home, scope, hashes)
        return _change(writer, memory, "reverted", values)


def preserve(call: Call, args: Preserve) -> Preserved:
    until = times.parse(args.until, "until", end=True) if args.until else times.LATEST
    if until < call.now:
        raise InvalidInput("`until` is in the past.", "Give a later date, or leave it out.")
    with writing.writer(call) as writer:
        memory = scopes.require(writer.tx, call.caller, args.id)
        action, kept = ("released", None) if args.release else ("preserved", until)
        writer.change(memory, action, preserved_until=kept)
    return Preserved(memory.id, None if kept is None else fading.preservation(kept))


def merge(call: Call, args: Merge) -> Forgotten:
    with writing.writer(call, args.reason) as writer:
        keeper = scopes.require(writer.tx, call.caller, args.id)
        repeats = [scopes.require(writer.tx, call.caller, id) for id in args.ids]
        for repeat in repeats:
            require_successor(repeat, keeper)
        return merge_repeats(writer, keeper, repeats)


def merge_repeats(writer: Writer, keeper: Stored, repeats: Sequence[Stored]) -> Forgotten:
    """The keeper gains their labels, and they give way to it. Another's part is proposed."""
    reply, gained = Forgotten([], [], []), fields.merged(keeper, repeats)
    changes = [(repeat, writer.retirement(repeat, keeper)) for repeat in repeats]
    if any(getattr(keeper, name) != value for name, value in gained.items()):
        changes.insert(0, (keeper, gained))
    for memory, values in changes:
        if _change(writer, memory, None, values).result == "proposed":
            reply.proposed.append(memory.id)
        elif memory is not keeper:
            reply.forgotten.append(memory.id)
    return reply


def _change(writer: Writer, memory: Stored, action: str | None, values: dict[str, Any]) -> Revised:
    if not writer.may_change(memory):
        return proposing.revision(writer, memory, values)
    return Revised(memory.id, "revised", writer.change(memory, action, **values).version)


def asked_for(args: Revise) -> dict[str, Any]:
    """The fields that the arguments set."""
    if args.superseded_by and (args.state or args.scope):
        raise InvalidInput(
            "`superseded_by` retires a memory where it is.", "Omit `state` and `scope`."
        )
    given = asdict(args) | {"pinned": args.pin, "superseded_by": None}
    given |= {
        "title": args.title and args.title.strip(),
        "status": args.status and args.status.strip(),
    }
    values = {n: given[n] for n in fields.names(fields.VERSIONED) if given.get(n) is not None}
    fields.refuse_leaks(values)
    return values | ({"superseded_by": None, "ended_at": None} if args.state == "active" else {})


def require_version(memory: Stored, version: int | None) -> None:
    if version not in (None, memory.version):
        raise VersionConflict(
            f"{label(memory.id)} is at version {memory.version}, not {version}, so nothing was "
            "changed.",
            "Read it again with `show`, then repeat the change.",
        )


def require_successor(memory: Stored, successor: Stored) -> None:
    if (successor.seq, successor.id) == (memory.seq, memory.id) or successor.state != "active":
        raise InvalidInput("`superseded_by` must be another memory, and an active one.")


def _is_exact(args: Revise) -> bool:
    return isinstance(args, Edit) and args.exact


def _target(tx: Transaction, caller: Caller, args: Revise) -> Stored:
    """Naming a scope also reaches a save whose file is not in this checkout."""
    found = scopes.lookup(tx, caller, [args.id]).get(args.id)
    if args.scope and not found:
        found = scopes.saved_elsewhere(tx, caller, args.id)
    return found or scopes.require(tx, caller, args.id)


def _check(tx: Transaction, caller: Caller, memory: Stored, args: Revise) -> None:
    require_version(memory, args.if_version)
    head = memory if _is_exact(args) else scopes.current(tx, caller, memory)
    if memory.state == "superseded" and head.id != memory.id and not args.state:
        raise InvalidInput(
            f"{label(memory.id)} was replaced by {label(head.id)}.",
            "Revise that one, or add state: active to bring this one back.",
        )


def _home(tx: Transaction, caller: Caller, here: Project | None, memory: Stored) -> Project | None:
    """The project that the memory's files are in."""
    id = anchors.home(scopes.space_of(tx, memory), memory.anchors)
    if not id or (here and here.id == id):
        return here
    name = projects.names(tx, caller).get(id)
    return projects.find(tx, caller, name)[0] if name else here


def _confirms(memory: Stored, args: Revise) -> bool:
    """To give a new text, the files, or nothing at all is to vouch for it. To label it is not."""
    if args.state == "archived" or args.superseded_by or _is_exact(args):
        return False
    asked = asked_for(args)
    if "text" in asked and asked["text"] != memory.text:
        return True
    # A form sends every field, so only what would change it counts beside the text or files.
    changed = {name for name, value in asked.items() if getattr(memory, name) != value}
    if asked.keys() & {"text", "files"}:
        return not args.scope and not changed
    return not asked and not args.scope


def anchored(project: Project | None, memory: Stored, args: Revise) -> dict[str, Any]:
    """Its files and their fingerprints after the change. A file that is new to it gets one."""
    vouched, code = _confirms(memory, args), anchors.code_of(project)
    if isinstance(args, Edit) and args.anchors is not None and not code:
        files = memory.files if args.files is None else args.files
        return {"anchors": anchors.carried(files, args.anchors)}
    if not code or _is_exact(args) or not (vouched or args.files is not None):
        return {}
    names = anchors.present_names(code, memory)
    given = names if args.files is None else args.files
    files, hashes = anchors.fingerprint_files(project, given, args.text or memory.text)
    if not vouched:
        for old, name in zip(memory.files, names, strict=True):
            kept = {old, name}.intersection(files) if old in memory.anchors else ()
            hashes |= dict.fromkeys(kept, memory.anchors.get(old, ""))
    return {"files": files, "anchors": hashes}
