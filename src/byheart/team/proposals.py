"""Reading and deciding proposals.

In a room, the proposer and the author can be of two organisations, so the server does the work.
"""

from typing import Any

import msgspec
from msgspec import Struct

from byheart import times
from byheart.errors import NotAllowed, NotFound, VersionConflict
from byheart.memory import forget, limits, scopes, views, writing
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.writing import Writer
from byheart.records import Waiting
from byheart.search import passages
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import Space, Stored, StoredProposal
from byheart.team import audit, rights, server, standing
from byheart.team.arguments import ListProposals, WithdrawProposal
from byheart.team.proposing import LIFE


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


class Proposals(Struct):
    proposals: list[Proposal]
    omitted: int


class Withdrawn(Struct):
    withdrawn: str


def list_all(
    core: Core, caller: Caller, *, closed: bool = False, limit: int = 1000
) -> list[Proposal]:
    """Those that the caller made or may decide, newest first. `closed` adds all that is over."""
    if not caller.in_team:
        return []
    standing.require(core.store, caller)
    with server.reading(core) as tx:
        spaces = {space.id: space for space in scopes.shared(tx, caller)}
        kept = _kept(tx, caller, list(spaces.values()))
        rows = tx.all(
            "proposals_for",
            org=caller.org,
            member=caller.member,
            full_name=caller.full_name,
            spaces=list(spaces),
            team=[id for id, space in spaces.items() if space.scope == "team"],
            kept=list(kept),
            closed=int(closed),
            since=core.now() - LIFE,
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
        listed.append(_view(proposal, memory, space, labels[space.id], mine, core.now()))
    return listed


def waiting(core: Core, caller: Caller) -> list[Waiting]:
    return [
        Waiting(p.id, p.memory, p.action, p.proposer, p.may_decide) for p in list_all(core, caller)
    ]


def list_proposals(core: Core, caller: Caller, args: ListProposals) -> Proposals:
    standing.require_team(caller, "A proposal")
    found = list_all(core, caller, closed=args.closed)
    page = found[: limits.PAGE]
    for proposal in page:
        proposal.text, proposal.was = views.shortened(proposal.text), {}
        proposal.changes = {name: views.shortened(v) for name, v in proposal.changes.items()}
    count = views.fitting(page)
    return Proposals(page[:count], len(found) - count)


def withdraw_proposal(core: Core, caller: Caller, args: WithdrawProposal) -> Withdrawn:
    """It is deleted, with the text that it proposed."""
    standing.require_team(caller, "A proposal")
    with server.writing(core) as tx:
        proposal, _, _ = _find(tx, caller, args.id)
        if not _made_by(caller, proposal):
            raise NotAllowed("Only its proposer withdraws a proposal. Reject it on the dashboard.")
        if proposal.state == "merged":
            raise VersionConflict(f"{args.id} is merged already. Propose another change.")
        tx.run("delete_proposal", id=proposal.id)
        audit.record(tx, caller, "proposal.withdrawn", proposal.id)
    return Withdrawn(proposal.id)


def merge(core: Core, caller: Caller, id: str) -> None:
    _require_person(core, caller)
    with writing.writer(server.writing(core), caller, merging=True) as writer:
        proposal, memory, space = _decide(writer.tx, caller, id, "merged", writer.now)
        writer.reason = f"proposed by {_proposer(proposal, space)}: {proposal.reason}"
        fields = msgspec.json.decode(proposal.fields)
        if proposal.action == "revise":
            writer.change(memory, writing.action_of(memory, fields.get("state")), **fields)
        elif proposal.action == "replace":
            writer.supersede(memory, _replacement(writer, proposal, space, fields))
        else:
            forget.apply(writer, [memory], proposal.action == "erase")
    if proposal.action == "erase":
        forget.scrub(core)


def reject(core: Core, caller: Caller, id: str) -> None:
    _require_person(core, caller)
    with server.writing(core) as tx:
        _decide(tx, caller, id, "rejected", core.now())


def _require_person(core: Core, caller: Caller) -> None:
    standing.require(core.store, caller)
    if not caller.person:
        raise NotAllowed(
            "Only a person decides on a proposal. Sign in to the team server in a browser."
        )
    standing.require_writer(caller, "Deciding on a proposal")


def _decide(
    tx: Transaction, caller: Caller, id: str, verdict: str, now: int
) -> tuple[StoredProposal, Stored, Space]:
    proposal, memory, space = _find(tx, caller, id)
    if not _may_decide(tx, caller, memory, space):
        raise NotAllowed(f"{memory.author} decides on this, or an admin. Ask one of them.")
    rights.require_write(tx, caller, space)
    state, by = _state(proposal, memory, now), rights.signature(caller, space)
    if state != "waiting" or not tx.run("decide_proposal", id=id, state=verdict, by=by):
        raise VersionConflict(
            f"This proposal is no longer waiting ({state}), so nothing was changed. If the change "
            "is still wanted, have it proposed again."
        )
    audit.record(tx, caller, f"proposal.{verdict}", f"{proposal.id} {memory.id}")
    return proposal, memory, space


def _find(tx: Transaction, caller: Caller, id: str) -> tuple[StoredProposal, Stored, Space]:
    for row in tx.all("find_proposal", id=id) if id.isalnum() else ():
        proposal = StoredProposal(*row)
        memory = memories.by_seq(tx, [proposal.memory])[proposal.memory]
        space = scopes.readable(tx, caller, [memory.space]).get(memory.space)
        involved = space and (_made_by(caller, proposal) or _may_decide(tx, caller, memory, space))
        if space and space.shared and involved:
            return proposal, memory, space
    raise NotFound(f"There is no proposal {id[:50]!r}. `status` lists the waiting ones.")


def _made_by(caller: Caller, proposal: StoredProposal) -> bool:
    return (proposal.org, proposal.proposer) == (caller.org, caller.member)


def _may_decide(tx: Transaction, caller: Caller, memory: Stored, space: Space) -> bool:
    return rights.is_own(caller, memory, space) or bool(_kept(tx, caller, [space]))


def _kept(tx: Transaction, caller: Caller, spaces: list[Space]) -> set[int]:
    """Those that the caller looks after: the team's as an admin, and a room's as its owner."""
    owned = {seat.space for seat in rights.seats(tx, caller) if seat.role == "owner"}
    return {s.id for s in spaces if s.id in owned or (s.scope == "team" and caller.admin)}


def _replacement(
    writer: Writer, proposal: StoredProposal, space: Space, fields: dict[str, Any]
) -> Stored:
    """The proposer's new memory. One that replaces several is saved by the first merge."""
    tx, id = writer.tx, proposal.replacement or ""
    for saved in memories.select(tx, "memories_by_id", ids=[id]):
        if saved.id == id and rights.same_readers(scopes.space_of(tx, saved), space):
            return saved
    new = Stored(
        **fields,
        id=id,
        space=space.id,
        created_at=writer.now,
        updated_at=writer.now,
        author=_proposer(proposal, space),
        source=proposal.client,
    )
    writing.admit(new)
    writer.add([(new, passages.split(new), [writing.first_change(new, proposal.reason)])])
    return new


def _proposer(proposal: StoredProposal, space: Space) -> str:
    return rights.signature(Caller(org=proposal.org, member=proposal.proposer), space)


def _state(proposal: StoredProposal, memory: Stored, now: int) -> str:
    if proposal.state != "waiting":
        return proposal.state
    if proposal.version != memory.version:
        return "outdated"
    return "lapsed" if now >= proposal.created_at + LIFE else "waiting"


def _view(
    proposal: StoredProposal, memory: Stored, space: Space, scope: str, may_decide: bool, now: int
) -> Proposal:
    fields = msgspec.json.decode(proposal.fields)
    changes = {name: value for name, value in fields.items() if value != getattr(memory, name)}
    was = {name: getattr(memory, name) for name in changes}
    for values in (changes, was):
        values.pop("ended_at", None)
        if "at" in values:
            values["at"] = times.iso(values["at"])
    return Proposal(
        id=proposal.id,
        state=_state(proposal, memory, now),
        action=proposal.action,
        proposer=_proposer(proposal, space),
        reason=proposal.reason,
        created_at=times.iso(proposal.created_at),
        expires_at=times.iso(proposal.created_at + LIFE),
        memory=memory.id,
        version=proposal.version,
        scope=scope,
        author=memory.author,
        text=memory.text,
        changes=changes,
        was=was,
        may_decide=may_decide,
        decided_by=proposal.decided_by,
    )
