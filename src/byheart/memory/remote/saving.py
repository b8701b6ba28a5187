"""Saves that go to the server, or that replace a memory on the other side."""

from collections.abc import Sequence

from msgspec.structs import asdict, replace

from byheart.errors import ByheartError, InvalidInput, NotAllowed
from byheart.memory import anchors, scopes, views, writing
from byheart.memory import remember as local
from byheart.memory.arguments import Remember
from byheart.memory.remote import rows
from byheart.memory.remote.connection import Unreachable
from byheart.memory.remote.serving import Current
from byheart.memory.remote.team import Team
from byheart.quoting import label
from byheart.records import Forgotten, Memory, Remembered
from byheart.team import rights


def remember(team: Team, args: Remember) -> Remembered:
    scopes.check(args.scope)
    writing.admit(local.draft(team.core, team.caller, args), reason=args.reason)
    theirs = team.foreign(args.replaces or [])
    ours = [id for id in args.replaces or [] if id not in theirs]
    outdated = _outdated(team, theirs) if theirs else []
    if other := next((memory for memory in outdated if not team.wrote(memory.author)), None):
        _check_proposal(args, other, ours)
        return send(team, replace(args, scope=args.scope or other.scope))
    if not team.keeps(args.scope):
        return _save_here(team, args, ours, outdated)
    if args.pin is None and ours:
        with team.core.store.read() as tx:
            pinned = any(old.pinned for old in scopes.lookup(tx, team.caller, ours).values())
        args = replace(args, pin=pinned or None)
    try:
        reply = send(team, replace(args, replaces=theirs))
    except Unreachable:
        if scopes.is_shared(args.scope) or theirs:
            raise
        reply = local.remember(team.core, team.caller, args)
        kept = "Saved on this machine; `revise` with its scope moves it to the server."
        return noted(reply, f"{kept} {team.down}")
    retire(team, ours, reply.id, "superseded", args.reason)
    return reply


def send(team: Team, args: Remember) -> Remembered:
    files = anchors.tie(team.project, args.files or [])[0]
    try:
        return team.call("remember", asdict(args) | {"files": files}, Remembered)
    except Unreachable as error:
        outcome = "Perhaps not saved; repeating it is safe" if error.unsure else "Not saved"
        raise Unreachable(f"{outcome}. {error}") from error


def retire(team: Team, ids: Sequence[str], successor: str, action: str, reason: str | None) -> None:
    """Memories of this machine give way to one on the server."""
    if not ids:
        return
    with writing.writer(team.core.store.write(), team.caller, reason) as writer:
        tx = writer.tx
        for id in ids:
            if found := scopes.lookup(tx, team.caller, [id]).get(id):
                old = writing.current(tx, team.caller, found)
                ended_at = old.at if action == "shared" else writer.now
                writer.change(
                    old, action, state="superseded", superseded_by=successor, ended_at=ended_at
                )


def noted(reply: Remembered, note: str) -> Remembered:
    reply.note = views.notes(note, reply.note)
    return reply


def _outdated(team: Team, ids: list[str]) -> list[Memory]:
    try:
        found = team.call("current", {"ids": ids}, Current).memories
    except Unreachable as error:
        raise Unreachable(
            f"Not saved: `replaces` names {ids[0]!r}, which is not on this machine. {error}"
        ) from error
    if missing := [id for id in ids if id not in found]:
        raise local.nothing_to_replace(missing)
    return list(found.values())


def _check_proposal(args: Remember, other: Memory, ours: Sequence[str]) -> None:
    """The server would refuse these too, but by then it would have the text."""
    if args.scope and not scopes.is_shared(args.scope):
        raise NotAllowed(
            f"Not saved: {other.id} was saved by {label(other.author or '')}, and a memory of "
            f"the scope {args.scope} cannot replace it. Propose it with scope: "
            f"{label(other.scope)}, or leave `replaces` out."
        )
    if ours:
        raise InvalidInput(
            f"Not saved: replacing {other.id} is a proposal, and {ours[0]} cannot be part of it. "
            "Replace that in a call of its own."
        )
    rights.require_reason(rows.stored(other), args.reason)


def _save_here(
    team: Team, args: Remember, ours: list[str], outdated: Sequence[Memory]
) -> Remembered:
    pin = (any(old.pinned for old in outdated) or None) if args.pin is None else args.pin
    reply = local.remember(team.core, team.caller, replace(args, replaces=ours, pin=pin))
    if not (ids := [old.id for old in outdated]):
        return reply
    try:
        team.call("forget", {"ids": ids}, Forgotten)
    except ByheartError as error:
        return noted(reply, f"{', '.join(ids)} is still active: `forget` it later. {error}")
    return noted(
        reply,
        f"{', '.join(ids)} is now archived on the team server, which does not have its "
        f"replacement. To share that too, revise it with scope: {label(outdated[0].scope)}.",
    )
