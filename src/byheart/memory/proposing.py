"""Turns a change to another member's memory into a proposal, and lists those that wait."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from byheart import times
from byheart.access import audit, quota, rights, scopes
from byheart.errors import InvalidInput, NotAllowed
from byheart.memory.call import Call
from byheart.model import ids
from byheart.model.caller import Caller
from byheart.model.rows import Space, Stored, StoredProposal
from byheart.records import ClosedProposal, Remembered, Revised, Waiting
from byheart.store import memories
from byheart.store.base import Transaction

if TYPE_CHECKING:  # every start lists the proposals, and must not load what writes
    from byheart.memory.writing import Writer

LIFE = 30 * times.DAY
NOTE = (
    "Nothing has changed yet. Its author or an admin decides, on the team server's dashboard, and "
    "`status` then gives the outcome."
)
_MOST_WAITING = 1000
_CLOSED_KEPT = 1000


def revision(writer: "Writer", memory: Stored, values: dict[str, Any]) -> Revised:
    from byheart.model import fields

    rights.require_reason(memory, writer.reason)
    values = {name: value for name, value in values.items() if getattr(memory, name) != value}
    if not values:
        raise InvalidInput(f"{memory.id} is like that already.", "Give a change to propose.")
    fields.validate(replace(memory, **values))
    [id] = propose(writer, [memory], "revise", values)
    return Revised(memory.id, "proposed", memory.version, id, NOTE)


def replacement(
    writer: "Writer", outdated: Sequence[Stored], new: Stored, scope: str | None
) -> Remembered:
    """The new memory is saved only by a merge, beside the one that it replaces."""
    from byheart.model import fields

    tx, caller = writer.tx, writer.caller
    spaces = [scopes.space_of(tx, old) for old in outdated]
    for old, space in zip(outdated, spaces, strict=True):
        if rights.may_change(tx, caller, old, space) or not rights.same_readers(space, spaces[0]):
            raise InvalidInput(
                f"Not saved: replacing another member's memory is a proposal, and {old.id} cannot "
                "be part of the same one.",
                "Replace it in a call of its own.",
            )
    needed = scopes.labels(tx, caller, spaces)[spaces[0].id]
    if scope and not scopes.is_named(tx, caller, spaces[0], scope):
        raise NotAllowed(
            f"Not saved: {outdated[0].id} was saved by {outdated[0].author}, and a memory of the "
            f"scope {scope} cannot replace it.",
            f"Propose it with scope: {needed}, or leave `replaces` out.",
        )
    values = fields.values(new, fields.CARRIED) | ({"anchors": new.anchors} if new.anchors else {})
    made = propose(writer, outdated, "replace", values, new.id)
    return Remembered(outdated[0].id, "proposed", [], NOTE, made[0])


def propose(
    writer: "Writer",
    targets: Sequence[Stored],
    action: str,
    values: dict[str, Any],
    replacement: str | None = None,
) -> list[str]:
    """The id of a proposal for each target. One that is waiting already is not made twice."""
    tx, caller = writer.tx, writer.caller
    reason, encoded = rights.require_reason(targets[0], writer.reason), msgspec.json.encode(values)
    whose = {"org": caller.org, "member": caller.member, "since": writer.now - LIFE}
    tx.run("delete_old_proposals", kept=_CLOSED_KEPT, most=_MOST_WAITING, **whose)
    waiting = [StoredProposal(*row) for row in tx.all("waiting_proposals_by", **whose)]
    same = {
        other.memory: other.id
        for other in waiting
        if other.action == action
        and msgspec.json.decode(other.fields) | {"at": None} == values | {"at": None}
    }
    new = [memory for memory in targets if memory.seq not in same]
    if new and len(waiting) + len(new) > _MOST_WAITING:
        raise NotAllowed(
            f"No more than {_MOST_WAITING:,} of your proposals can wait at once.",
            "Have some reviewed, or take some back with `withdraw_proposal`.",
        )
    for memory in new:
        proposal = StoredProposal(
            id=ids.new(),
            org=caller.org,
            proposer=caller.member,
            client=caller.client,
            memory=memory.seq,
            version=memory.version,
            action=action,
            fields=encoded.decode(),
            reason=reason,
            state="waiting",
            created_at=writer.now,
            decided_by=None,
            replacement=replacement,
        )
        tx.run("add_proposal", **asdict(proposal))
        audit.record(tx, caller, "proposal.made", f"{proposal.id} {memory.id}")
        same[memory.seq] = proposal.id
    if new and values.keys() - {"state"}:  # to ask for an archive or an erase works when full
        quota.require_room(tx, caller, "proposals")
    return [same[memory.seq] for memory in targets]


class Proposal(Struct, kw_only=True):
    id: str
    state: str
    """waiting, merged, rejected, outdated or lapsed."""
    action: str
    """revise, replace, forget or erase."""
    proposer: str
    reason: str
    created_at: str
    expires_at: str
    memory: str
    version: int
    scope: str
    project: str | None = None
    author: str
    text: str
    """What the memory says now."""
    changes: dict[str, Any]
    """The proposed fields; for `replace`, those of the new memory."""
    was: dict[str, Any]
    """What the memory has now in those fields."""
    may_decide: bool
    """Whether the caller can merge or reject it, once signed in as a person."""
    decided_by: str | None


def list_all(call: Call, *, closed: bool = False, limit: int = 1000) -> list[Proposal]:
    """Those that the caller made or may decide, newest first. `closed` adds all that is over."""
    caller = call.caller
    if not caller.in_team:
        return []
    with rights.server_read(call.core.store) as tx:
        spaces = {space.id: space for space in scopes.shared(tx, caller)}
        kept = looked_after(tx, caller, list(spaces.values()))
        rows = tx.all(
            "proposals_for",
            org=caller.org,
            member=caller.member,
            full_name=caller.full_name,
            spaces=list(spaces),
            team=[id for id, space in spaces.items() if space.scope == "team"],
            kept=list(kept),
            closed=int(closed),
            since=call.now - LIFE,
            limit=limit,
        )
        found = [StoredProposal(*row) for row in rows]
        targets = memories.by_seq(tx, {proposal.memory for proposal in found})
        labels = scopes.labels(tx, caller, spaces.values())
    listed = []
    for proposal in found:
        memory = targets[proposal.memory]
        space = spaces[memory.space]
        mine = space.id in kept or rights.is_own(caller, memory, space)
        listed.append(_view(proposal, memory, space, labels[space.id], mine, call.now))
    return listed


def outcomes(call: Call) -> list[Proposal]:
    """What became of the caller's own recent proposals. One lapses halfway through this time."""
    caller, since = call.caller, call.now - 2 * LIFE
    return [
        proposal
        for proposal in list_all(call, closed=True)
        if proposal.state != "waiting"
        and proposal.proposer in (caller.member, caller.full_name)
        and times.parse(proposal.created_at, "created_at") > since
    ]


def erased(call: Call) -> int:
    """How many of the caller's recent proposals ended with the erasing of their memory."""
    if not call.caller.in_team:
        return 0
    whose = {"org": call.caller.org, "member": call.caller.member, "since": call.now - LIFE}
    with rights.server_read(call.core.store) as tx:
        return int(tx.all("proposals_of_erased_memories", id_length=len(ids.new()), **whose)[0][0])


def waiting(call: Call) -> list[Waiting]:
    return [Waiting(p.id, p.memory, p.action, p.proposer, p.may_decide) for p in list_all(call)]


def closed(call: Call) -> list[ClosedProposal]:
    return [ClosedProposal(p.id, p.memory, p.action, p.state, p.decided_by) for p in outcomes(call)]


def corrections(tx: Transaction, spaces: Iterable[Space], now: int) -> dict[int, str]:
    """By a memory's `seq`, the newest waiting proposal to change what it says, or to retire it."""
    shared = [space.id for space in spaces if space.shared]
    rows = tx.all("waiting_proposals_in", spaces=shared, since=now - LIFE) if shared else []
    return {
        seq: id
        for seq, id, action, values in rows
        if action != "revise" or msgspec.json.decode(values).keys() & {"text", "title", "state"}
    }


def state_of(proposal: StoredProposal, memory: Stored, now: int) -> str:
    if proposal.state != "waiting":
        return proposal.state
    if proposal.version != memory.version:
        return "outdated"
    return "lapsed" if now >= proposal.created_at + LIFE else "waiting"


def _view(
    proposal: StoredProposal, memory: Stored, space: Space, scope: str, may_decide: bool, now: int
) -> Proposal:
    values = msgspec.json.decode(proposal.fields)
    changes = {name: value for name, value in values.items() if value != getattr(memory, name)}
    was = {name: getattr(memory, name) for name in changes}
    for values in (changes, was):
        values.pop("ended_at", None)
        if values.pop("anchors", None) is not None and not values:
            values["files"] = memory.files  # it confirms them, and changes nothing else
        if "at" in values:
            values["at"] = times.iso(values["at"])
    return Proposal(
        id=proposal.id,
        state=state_of(proposal, memory, now),
        action=proposal.action,
        proposer=proposer_of(proposal, space),
        reason=proposal.reason,
        created_at=times.iso(proposal.created_at),
        expires_at=times.iso(proposal.created_at + LIFE),
        memory=memory.id,
        version=proposal.version,
        scope=scope,
        project=space.project or None,
        author=memory.author,
        text=memory.text,
        changes=changes,
        was=was,
        may_decide=may_decide,
        decided_by=proposal.decided_by,
    )


def proposer_of(proposal: StoredProposal, space: Space) -> str:
    return rights.signature(Caller(org=proposal.org, member=proposal.proposer), space)


def looked_after(tx: Transaction, caller: Caller, spaces: list[Space]) -> set[int]:
    """Those that the caller looks after: the team's as an admin, and a room's as its owner."""
    owned = {m.space for m in rights.memberships(tx, caller) if m.role == "owner"}
    return {s.id for s in spaces if s.id in owned or (s.scope == "team" and caller.admin)}


def reminder(proposals: list[Waiting]) -> str | None:
    if not (count := sum(proposal.may_decide for proposal in proposals)):
        return None
    return f"Proposed changes that wait for the user, on the team server's dashboard: {count}."
