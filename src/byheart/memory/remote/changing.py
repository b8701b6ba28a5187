"""Revising, forgetting and rating, on whichever side has the memory."""

from typing import Any

from msgspec.structs import asdict, replace

from byheart import times
from byheart.errors import ByheartError, InvalidInput, NotAllowed, VersionConflict
from byheart.memory import anchors, scopes, secrets, views
from byheart.memory import forget as forgetting
from byheart.memory import rate as rating
from byheart.memory import remember as remembering
from byheart.memory import revise as revising
from byheart.memory.arguments import Forget, Rate, Remember, Revise
from byheart.memory.remote import rows, saving
from byheart.memory.remote.team import Team
from byheart.memory.repo_scope import recovery
from byheart.quoting import label
from byheart.records import Forgotten, Rated, Revised, Shown
from byheart.store.rows import Stored
from byheart.team import sharing

_CARRIED = ("text", "title", "kind", "tags", "files", "confidence", "importance", "metadata")


def revise(team: Team, args: Revise) -> Revised:
    scopes.check(args.scope)
    if not team.foreign([args.id]):
        if args.scope and team.keeps(args.scope):
            return _move_there(team, args)
        return revising.revise(team.core, team.caller, args)
    if args.scope and not team.keeps(args.scope):
        return _move_here(team, args)
    files = args.files and anchors.tie(team.project, args.files)[0]
    return team.call("revise", asdict(replace(args, files=files)), Revised)


def _move_there(team: Team, args: Revise) -> Revised:
    """The history and the links stay here, with the original."""
    with team.core.store.read() as tx:
        old = recovery.require(tx, team.caller, args.id)
    reply = saving.send(team, _as_new(old, args))
    version = 1
    if status := old.status if args.status is None else args.status:
        version = team.call("revise", {"id": reply.id, "status": status}, Revised).version
    saving.retire(team, [args.id], reply.id, "shared", args.reason)
    return Revised(reply.id, "revised", version, note=_moved(args, reply.id, "the team server"))


def _move_here(team: Team, args: Revise) -> Revised:
    """Saved here first, so that a fault in between leaves two copies and never none."""
    shown = whole(team, args.id)
    if not team.wrote(shown.author):
        raise NotAllowed(f"Only {label(shown.author or '')} can move {args.id}. Leave `scope` out.")
    id = remembering.remember(team.core, team.caller, _as_new(rows.stored(shown), args)).id
    status = shown.status if args.status is None else args.status
    reply = revising.revise(team.core, team.caller, Revise(id=id, status=status))
    withdrawn = {"id": args.id, "scope": "user", "state": "archived", "if_version": shown.version}
    try:
        team.call("revise", withdrawn, Revised)
    except ByheartError as error:
        error.args = (f"Copied here as {id}, but {args.id} is still on the server. {error}",)
        raise
    reply.note = _moved(args, id, "this machine")
    return reply


def whole(team: Team, id: str) -> Shown:
    shown = page = team.call("show", {"id": id}, Shown)
    while page.next_offset:
        page = team.call("show", {"id": id, "offset": page.next_offset}, Shown)
        shown.text += page.text
    return shown


def _as_new(old: Stored, args: Revise) -> Remember:
    if args.if_version not in (None, old.version):
        raise VersionConflict(
            f"{args.id} is at version {old.version}, not {args.if_version}, so nothing was "
            "changed. Read it again with `show`, then repeat the change."
        )
    if (state := args.state or old.state) != "active":
        raise InvalidInput(f"{args.id} is {state}. Add state: active to restore and move it.")
    fields: dict[str, Any] = {
        name: getattr(old if getattr(args, name) is None else args, name) for name in _CARRIED
    }
    secrets.refuse({"status": args.status})
    pin = old.pinned if args.pin is None else args.pin
    return Remember(**fields, pin=pin, scope=args.scope, at=times.iso(old.at), reason=args.reason)


def _moved(args: Revise, id: str, place: str) -> str:
    return f"{args.id} has moved to {place}, where its id is {id}."


def forget(team: Team, args: Forget) -> Forgotten:
    """The server goes first, so that nothing changes if it refuses."""
    if not (theirs := team.foreign(args.ids)):
        return forgetting.forget(team.core, team.caller, args)
    there = team.call("forget", asdict(replace(args, ids=theirs)), Forgotten)
    rest = [id for id in args.ids if id not in (*there.forgotten, *there.proposed)]
    with team.core.store.read() as tx:
        erased = there.forgotten if args.erase else []
        originals = [m.id for id in erased for m in sharing.originals(tx, team.caller, id)]
    if not rest + originals:
        return there
    here = forgetting.forget(team.core, team.caller, replace(args, ids=rest + originals))
    done = {*here.forgotten, *there.forgotten}
    note = views.notes(there.note, here.note)
    return Forgotten([i for i in args.ids if i in done], there.proposed, here.missing, note)


def rate(team: Team, args: Rate) -> Rated:
    theirs = team.foreign(args.ids)
    rated = team.call("rate", asdict(replace(args, ids=theirs)), Rated).rated if theirs else []
    rated += rating.rate(team.core, team.caller, args).rated
    return Rated([i for i in args.ids if i in rated], [i for i in args.ids if i not in rated])
