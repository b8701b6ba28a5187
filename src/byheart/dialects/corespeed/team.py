"""The tools for proposals, and for who is calling."""

from contextlib import suppress

from byheart.api import operations
from byheart.dialects import uuids
from byheart.dialects.corespeed import arguments, shapes
from byheart.errors import InvalidInput, NotFound
from byheart.mcp.catalogue import Json
from byheart.memory.core import Core
from byheart.memory.proposing import Proposal
from byheart.model.arguments import ListProposals, NoArguments
from byheart.model.caller import Caller

_STATUSES = {"waiting": "pending", "lapsed": "expired"}


def proposals(core: Core, caller: Caller, args: ListProposals) -> Json:
    with suppress(InvalidInput):  # with no team server, there are none
        reply = operations.run(core, caller, "list_proposals", {"closed": args.closed})
        names = shapes.ids(core, caller, (proposal.memory for proposal in reply.proposals))
        listed = [_proposal(proposal, names[proposal.memory]) for proposal in reply.proposals]
        return {"proposals": listed, "omitted": reply.omitted}
    return {"proposals": [], "omitted": 0}


def withdraw(core: Core, caller: Caller, args: arguments.Proposal) -> Json:
    operations.run(core, caller, "withdraw_proposal", {"id": args.id})
    return {"status": "withdrawn", "proposal_id": args.id}


def approval(core: Core, caller: Caller, args: arguments.Approval) -> Json:
    """A proposal is the only write that waits for a person here."""
    for closed in (False, True):
        for proposal in proposals(core, caller, ListProposals(closed=closed))["proposals"]:
            if proposal["proposal_id"] == args.approval_id:
                return dict(proposal)
    raise NotFound("None of your latest proposals has this id. memory__list_proposals has them.")


def whoami(core: Core, caller: Caller, args: NoArguments) -> Json:
    status = operations.run(core, caller, "status", {})
    organization, _, user = (status.member or caller.full_name).partition("/")
    who = {"user": user, "organization": organization}
    return who | {"read_only": caller.read_only, "store": status.store}


def _proposal(proposal: Proposal, memory_id: str) -> Json:
    changes = {"memory" if name == "text" else name: v for name, v in proposal.changes.items()}
    if changes.get("superseded_by"):
        changes["superseded_by"] = uuids.encode(changes["superseded_by"])
    return {
        "proposal_id": proposal.id,
        "status": _STATUSES.get(proposal.state, proposal.state),
        "action": proposal.action,
        "memory_id": memory_id,
        "memory": proposal.text,
        "version": proposal.version,
        "changes": changes,
        "reason": proposal.reason,
        "proposer": proposal.proposer,
        "created_at": proposal.created_at,
        "expires_at": proposal.expires_at,
        "decided_by": proposal.decided_by,
    }
