"""Turns a change to another member's memory into a proposal."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from byheart import times
from byheart.errors import InvalidInput, NotAllowed
from byheart.memory import ids, scopes, writing
from byheart.memory.writing import Writer
from byheart.records import Remembered, Revised
from byheart.store.rows import Stored, StoredProposal
from byheart.team import audit, quota, rights

LIFE = 30 * times.DAY
NOTE = "Nothing has changed yet. Its author or an admin decides, on the team server's dashboard."
_MOST_WAITING = 1000
_CLOSED_KEPT = 1000
_CARRIED = (
    *("text", "title", "kind", "status", "at", "tags", "files", "concepts", "pinned"),
    *("confidence", "importance", "metadata", "partition", "foreign_id", "key", "format"),
)


def revision(writer: Writer, memory: Stored, fields: dict[str, Any]) -> Revised:
    rights.require_reason(memory, writer.reason)
    fields = {name: value for name, value in fields.items() if getattr(memory, name) != value}
    if not fields:
        raise InvalidInput(f"{memory.id} is like that already. Give a change to propose.")
    writing.admit(replace(memory, **fields))
    [id] = propose(writer, [memory], "revise", fields)
    return Revised(memory.id, "proposed", memory.version, id, NOTE)


def replacement(
    writer: Writer, outdated: Sequence[Stored], new: Stored, scope: str | None
) -> Remembered:
    """The new memory is saved only by a merge, beside the one that it replaces."""
    tx, caller = writer.tx, writer.caller
    spaces = [scopes.space_of(tx, old) for old in outdated]
    for old, space in zip(outdated, spaces, strict=True):
        if rights.may_change(tx, caller, old, space) or not rights.same_readers(space, spaces[0]):
            raise InvalidInput(
                f"Not saved: replacing another member's memory is a proposal, and {old.id} cannot "
                "be part of the same one. Replace it in a call of its own."
            )
    needed = scopes.labels(tx, caller, spaces)[spaces[0].id]
    if scope and not scopes.is_named(tx, caller, spaces[0], scope):
        raise NotAllowed(
            f"Not saved: {outdated[0].id} was saved by {outdated[0].author}, and a memory of the "
            f"scope {scope} cannot replace it. Propose it with scope: {needed}, or leave "
            "`replaces` out."
        )
    fields = {name: getattr(new, name) for name in _CARRIED}
    made = propose(writer, outdated, "replace", fields, new.id)
    return Remembered(outdated[0].id, "proposed", [], NOTE, made[0])


def propose(
    writer: Writer,
    targets: Sequence[Stored],
    action: str,
    fields: dict[str, Any],
    replacement: str | None = None,
) -> list[str]:
    """The id of a proposal for each target. One that is waiting already is not made twice."""
    tx, caller = writer.tx, writer.caller
    reason, encoded = rights.require_reason(targets[0], writer.reason), msgspec.json.encode(fields)
    whose = {"org": caller.org, "member": caller.member, "since": writer.now - LIFE}
    tx.run("delete_old_proposals", kept=_CLOSED_KEPT, most=_MOST_WAITING, **whose)
    waiting = [StoredProposal(*row) for row in tx.all("waiting_proposals_by", **whose)]
    same = {
        other.memory: other.id
        for other in waiting
        if other.action == action
        and msgspec.json.decode(other.fields) | {"at": None} == fields | {"at": None}
    }
    new = [memory for memory in targets if memory.seq not in same]
    if new and len(waiting) + len(new) > _MOST_WAITING:
        raise NotAllowed(
            f"No more than {_MOST_WAITING:,} of your proposals can wait at once. Have some "
            "reviewed, or take some back with `withdraw_proposal`."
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
    if new and fields.keys() - {"state"}:  # to ask for an archive or an erase works when full
        quota.require_room(tx, caller, "proposals")
    return [same[memory.seq] for memory in targets]
