"""Reading and deciding proposals.

In a room, the proposer and the author can be of two organisations, so the server does the work.
"""

from typing import Any

import msgspec
from msgspec import Struct

from byheart.access import audit, rights, scopes
from byheart.errors import NotAllowed, NotFound, VersionConflict
from byheart.memory import forget, views, writing
from byheart.memory.call import Call
from byheart.memory.proposing import Proposal, list_all, looked_after, proposer_of, state_of
from byheart.memory.writing import Writer
from byheart.model import fields, limits
from byheart.model.arguments import Decide, ListProposals, WithdrawProposal
from byheart.model.caller import Caller
from byheart.model.rows import Space, Stored, StoredProposal
from byheart.store import memories
from byheart.store.base import Transaction


class Proposals(Struct):
    proposals: list[Proposal]
    omitted: int


class Withdrawn(Struct):
    withdrawn: str


def list_proposals(call: Call, args: ListProposals) -> Proposals:
    found = list_all(call, closed=args.closed)
    page = found[: limits.PAGE]
    for proposal in page:
        proposal.text, proposal.was = views.shortened(proposal.text), {}
        proposal.changes = {name: views.shortened(v) for name, v in proposal.changes.items()}
    count = views.fitting(page)
    return Proposals(page[:count], len(found) - count)


def withdraw_proposal(call: Call, args: WithdrawProposal) -> Withdrawn:
    """It is deleted, with the text that it proposed."""
    with rights.server_write(call.core.store) as tx:
        proposal, _, _ = _find(tx, call.caller, args.id)
        if not _made_by(call.caller, proposal):
            raise NotAllowed(
                "Only its proposer withdraws a proposal.", "Reject it on the dashboard."
            )
        if proposal.state == "merged":
            raise VersionConflict(f"{args.id} is merged already.", "Propose another change.")
        tx.run("delete_proposal", id=proposal.id)
        audit.record(tx, call.caller, "proposal.withdrawn", proposal.id)
    return Withdrawn(proposal.id)


def decide(call: Call, args: Decide) -> None:
    caller, database = call.caller, rights.server_write(call.core.store)
    if not caller.person:
        raise NotAllowed(
            "Only a person decides on a proposal.", "Sign in to the team server in a browser."
        )
    with writing.writer(call, None, database) as writer:
        verdict = "merged" if args.merge else "rejected"
        proposal, memory, space = _decide(writer.tx, caller, args.id, verdict, writer.now)
        if not args.merge:
            return
        writer.approved = True
        writer.reason = f"proposed by {proposer_of(proposal, space)}: {proposal.reason}"
        values = msgspec.json.decode(proposal.fields)
        if proposal.action == "revise":
            writer.change(memory, **values)
        elif proposal.action == "replace":
            writer.supersede(memory, _replacement(writer, proposal, memory, values))
        else:
            forget.apply(writer, [memory], proposal.action == "erase")
    if proposal.action == "erase":
        forget.scrub(call.core)


def _decide(
    tx: Transaction, caller: Caller, id: str, verdict: str, now: int
) -> tuple[StoredProposal, Stored, Space]:
    proposal, memory, space = _find(tx, caller, id)
    if not _may_decide(tx, caller, memory, space):
        raise NotAllowed(f"{memory.author} decides on this, or an admin.", "Ask one of them.")
    rights.require_write(tx, caller, space)
    state, by = state_of(proposal, memory, now), rights.signature(caller, space)
    if state != "waiting" or not tx.run("decide_proposal", id=id, state=verdict, by=by):
        raise VersionConflict(
            f"This proposal is no longer waiting ({state}), so nothing was changed.",
            "If the change is still wanted, have it proposed again.",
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
    raise NotFound(f"There is no proposal {id[:50]!r}.", "`status` lists the waiting ones.")


def _made_by(caller: Caller, proposal: StoredProposal) -> bool:
    return (proposal.org, proposal.proposer) == (caller.org, caller.member)


def _may_decide(tx: Transaction, caller: Caller, memory: Stored, space: Space) -> bool:
    return rights.is_own(caller, memory, space) or bool(looked_after(tx, caller, [space]))


def _replacement(
    writer: Writer, proposal: StoredProposal, old: Stored, values: dict[str, Any]
) -> Stored:
    """The proposer's new memory. One that replaces several is saved by the first merge."""
    tx, id, space = writer.tx, proposal.replacement or "", scopes.space_of(writer.tx, old)
    for saved in memories.select(tx, "memories_by_id", ids=[id]):
        if saved.id == id and rights.same_readers(scopes.space_of(tx, saved), space):
            return saved
    new = Stored(**values, id=id, space=space.id, created_at=writer.now, updated_at=writer.now)
    new.author, new.source = proposer_of(proposal, space), proposal.client
    history = [writing.first_change(new, proposal.reason)]
    if old.pinned and new.pinned:  # a pin opens its author's conversations, so it stays theirs
        new.author = old.author
    fields.validate(new)
    writer.add(writing.New(new, None, history))
    return new
