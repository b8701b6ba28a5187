"""Saves and changes that go to the server, or that reach from one side to the other."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import asdict, replace

from byheart import times
from byheart.access import rights, scopes
from byheart.errors import ByheartError, InvalidInput, NotAllowed, NotFound
from byheart.features.opening import Current
from byheart.memory import anchors, moving, views, writing
from byheart.memory import remember as remembering
from byheart.memory import revise as revising
from byheart.memory.recall import Records
from byheart.model import fields
from byheart.model.arguments import ById, Edit, Forget, Rate, Remember, Revise, Save
from byheart.model.rows import Record, Stored
from byheart.quoting import label
from byheart.records import Forgotten, Rated, Remembered, Revised
from byheart.remote import anchoring
from byheart.remote.client import Both, TeamClient, Unreachable


def remember(both: Both[Any, Remembered], given: Remember) -> Remembered:
    server, args = both.server, remembering.as_save(given)
    scopes.check(args.scope)
    remembering.draft(both.call, args)
    theirs = server.foreign(args.replaces or [])
    ours = [id for id in args.replaces or [] if id not in theirs]
    outdated = _outdated(server, theirs) if theirs else []
    if other := next((memory for memory in outdated if not memory.own), None):
        _check_proposal(args, other, ours)
        return _send(server, replace(args, scope=args.scope or other.scope))
    if not server.saves_remotely(args.scope):
        return _save_here(both, args, ours, outdated)
    if args.pin is None and ours:
        with both.call.read() as tx:
            pinned = any(old.pinned for old in scopes.lookup(tx, both.call.caller, ours).values())
        args = replace(args, pin=pinned or None)
    try:
        reply = _send(server, replace(args, replaces=theirs or None))
    except Unreachable:
        if scopes.is_shared(args.scope) or theirs:
            raise
        kept = "Saved on this machine; `revise` with its scope moves it to the server."
        return _noted(both.here(args), f"{kept} {both.call.unreachable}")
    _retire(server, ours, reply.id, "superseded", args.reason)
    return reply


def revise(both: Both[Any, Revised], args: Revise) -> Revised:
    server, values = both.server, revising.asked_for(args)
    scopes.check(args.scope)
    theirs = server.foreign(filter(None, [args.id, args.superseded_by]))
    if args.superseded_by and len(theirs) == 1:
        return _supersede_across(both, args, args.superseded_by, theirs)
    if not args.scope or server.saves_remotely(args.scope) == bool(theirs):
        return _revise_there(both, args) if theirs else both.here(args)
    old = _get(server, args.id) if theirs else _own(server, args.id)
    revising.require_version(old, args.if_version)
    moving.require_active(args.id, args.state or old.state)
    carried = fields.values(replace(old, **values), fields.CARRIED)
    carried |= {"pin": carried.pop("pinned"), "at": times.iso(old.at)}
    blank = asdict(Stored())
    save = Save(**{n: v for n, v in carried.items() if v != blank.get(n)}, compare=False)
    save.scope, save.reason = args.scope, args.reason
    if old.files or args.files:
        save.anchors = _anchored(server, old, args).get("anchors", old.anchors)
    if theirs:
        id, place = _move_here(both, old, save), "this machine"
    else:  # the history and the links stay here, with the original
        id, place = _send(server, save).id, "the team server"
        _retire(server, [args.id], id, "shared", args.reason)
    return Revised(
        id, "revised", 1, note=f"{label(args.id)} has moved to {place}, where its id is {id}."
    )


def _anchored(server: TeamClient, old: Stored, args: Revise) -> dict[str, Any]:
    here = not isinstance(old, Record) or anchoring.is_here(server, old)
    return revising.anchored(server.call.project if here else None, old, args)


def _revise_there(both: Both[Any, Revised], args: Revise) -> Revised:
    server, project, values = both.server, both.call.project, dict[str, Any]()
    if project and (args.files or args.text or not revising.asked_for(args)):
        with suppress(ByheartError):  # the change itself says what is wrong
            found = server.connection.call("get", {"ids": [args.id]}, Records).memories
            values = _anchored(server, found[args.id], args) if args.id in found else {}
    if values.get("anchors"):
        reply = server.send("edit", Edit(**asdict(args) | values), Revised)
    else:
        files = args.files and anchors.paths_of(project, args.files)
        reply = both.there(replace(args, files=files))
    reply.note = views.notes(reply.note, anchors.missing(project, values.get("files", [])))
    return reply


def forget(both: Both[Forget, Forgotten], args: Forget) -> Forgotten:
    """The server goes first, so that nothing changes if it refuses."""
    if not (theirs := both.server.foreign(args.ids)):
        return both.here(args)
    there = both.there(replace(args, ids=theirs))
    rest = [id for id in args.ids if id not in (*there.forgotten, *there.proposed)]
    with both.call.read() as tx:
        erased = there.forgotten if args.erase else []
        rest += [m.id for id in erased for m in scopes.originals(tx, both.call.caller, id)]
    if not rest:
        return there
    here = both.here(replace(args, ids=rest))
    done, note = {*here.forgotten, *there.forgotten}, views.notes(there.note, here.note)
    return Forgotten([id for id in args.ids if id in done], there.proposed, here.missing, note)


def rate(both: Both[Rate, Rated], args: Rate) -> Rated:
    theirs = both.server.foreign(args.ids)
    rated = (both.there(replace(args, ids=theirs)).rated if theirs else []) + both.here(args).rated
    return Rated([id for id in args.ids if id in rated], [id for id in args.ids if id not in rated])


def _send(server: TeamClient, args: Save) -> Remembered:
    project = server.call.project
    files, hashes = anchors.fingerprint_files(project, args.files or [], args.text)
    hashes = hashes if args.anchors is None else anchors.carried(files, args.anchors)
    args = replace(args, files=args.files and files, anchors=hashes or None)
    try:
        reply = server.send("save", args, Remembered)
    except Unreachable as error:
        unsure = "Perhaps not saved; repeating it is safe."
        raise error.reword(before=unsure if error.unsure else "Not saved.") from None
    reply.note = views.notes(reply.note, anchors.missing(project, files))
    return reply


def _retire(
    server: TeamClient, ids: Sequence[str], successor: str, action: str, reason: str | None
) -> None:
    """Memories of this machine give way to one on the server."""
    if ids:
        with writing.writer(server.call, reason) as writer:
            for id in ids:
                if found := scopes.lookup(writer.tx, writer.caller, [id]).get(id):
                    old = scopes.current(writer.tx, writer.caller, found)
                    end = old.at if action == "shared" else writer.now
                    writer.change(
                        old, action, state="superseded", superseded_by=successor, ended_at=end
                    )


def _supersede_across(
    both: Both[Any, Revised], args: Revise, successor: str, theirs: list[str]
) -> Revised:
    server, unmarked = both.server, replace(args, superseded_by=None)
    if args.id in theirs:  # its readers must not learn of a successor that they cannot read
        revising.require_successor(Stored(), _own(server, successor))
        return both.there(replace(unmarked, state="archived"))
    if (head := _heads(server, [successor]).get(successor)) is None:
        raise NotFound(f"There is no memory {successor!r}.", "Use `recall` to find the right id.")
    revising.require_successor(
        Stored(), replace(head, state=head.state if head.id == successor else "superseded")
    )
    both.here(unmarked)
    _retire(server, [args.id], successor, "superseded", args.reason)
    return Revised(args.id, "revised", _own(server, args.id).version)


def _move_here(both: Both[Any, Revised], old: Stored, save: Save) -> str:
    """Saved here first, so that a fault in between leaves two copies and never none."""
    if isinstance(old, Record) and not old.own:
        raise NotAllowed(f"Only {label(old.author)} can move {old.id}.", "Leave `scope` out.")
    id = remembering.remember(both.call, save).id
    try:
        both.there(Revise(id=old.id, scope="user", state="archived", if_version=old.version))
    except ByheartError as error:
        raise error.reword(
            before=f"Copied here as {id}, but {old.id} is still on the server."
        ) from None
    return id


def _own(server: TeamClient, id: str) -> Stored:
    with server.call.read() as tx:
        return scopes.require(tx, server.call.caller, id)


def _get(server: TeamClient, id: str) -> Record:
    if found := server.send("get", ById(ids=[id]), Records).memories.get(id):
        return found
    raise NotFound(f"There is no memory {id!r}.", "Use `recall` to find the right id.")


def _heads(server: TeamClient, ids: list[str]) -> dict[str, Record]:
    found = server.send("current", ById(ids=ids), Current).memories
    return {id: server.record(memory) for id, memory in found.items()}


def _outdated(server: TeamClient, ids: list[str]) -> list[Record]:
    try:
        found = _heads(server, ids)
    except Unreachable as error:
        cause = f"Not saved: `replaces` names {ids[0]!r}, which is not on this machine."
        raise error.reword(before=cause) from None
    if missing := [id for id in ids if id not in found]:
        raise remembering.nothing_to_replace(missing)
    return list(found.values())


def _check_proposal(args: Remember, other: Record, ours: Sequence[str]) -> None:
    """The server would refuse these too, but by then it would have the text."""
    if args.scope and not scopes.is_shared(args.scope):
        raise NotAllowed(
            f"Not saved: {other.id} was saved by {label(other.author)}, and a memory of the "
            f"scope {args.scope} cannot replace it.",
            f"Propose it with scope: {label(other.scope)}, or leave `replaces` out.",
        )
    if ours:
        raise InvalidInput(
            f"Not saved: replacing {other.id} is a proposal, and {ours[0]} cannot be part of it.",
            "Replace that in a call of its own.",
        )
    rights.require_reason(other, args.reason)


def _save_here(
    both: Both[Any, Remembered], args: Save, ours: list[str], outdated: Sequence[Record]
) -> Remembered:
    pin = (any(old.pinned for old in outdated) or None) if args.pin is None else args.pin
    reply = both.here(replace(args, replaces=ours, pin=pin))
    if not (ids := [old.id for old in outdated]):
        return reply
    try:
        both.server.send("forget", Forget(ids=ids), Forgotten)
    except ByheartError as error:
        return _noted(reply, f"{', '.join(ids)} is still active: `forget` it later. {error}")
    return _noted(
        reply,
        f"{', '.join(ids)} is now archived on the team server, which does not have its "
        f"replacement. To share that too, revise it with scope: {label(outdated[0].scope)}.",
    )


def _noted(reply: Remembered, note: str) -> Remembered:
    reply.note = views.notes(note, reply.note)
    return reply
