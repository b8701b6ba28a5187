"""Native replies in CoreSpeed's terms."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from byheart.access import scopes
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.dialects import records, uuids
from byheart.mcp.catalogue import Json
from byheart.model import limits
from byheart.records import Link, Memory, Shown

if TYPE_CHECKING:
    from byheart.memory.proposing import Proposal

_STATUSES = {"waiting": "pending", "lapsed": "expired"}


def show(api: Api, id: str, offset: int = 0) -> Shown:
    return api.run(operations.SHOW, {"id": uuids.decode(id), "offset": offset})


def scope(native: str) -> str:
    return "shared" if native == "repo" or scopes.is_shared(native) else "private"


def memories(api: Api, found: Sequence[Memory]) -> list[Json]:
    mentioned = (id for m in found for id in (m.id, m.superseded_by, m.maybe_outdated_by))
    names = records.uuids_of(api, mentioned)
    return [_memory(memory, names) for memory in found]


def _memory(memory: Memory, names: dict[str, str]) -> Json:
    created_at = memory.created_at or memory.at
    extras = {
        "title": memory.title,
        "excerpt": memory.excerpt,
        "archived": memory.state != "active",
        "superseded_by": names.get(memory.superseded_by or ""),
        "maybe_outdated_by": names.get(memory.maybe_outdated_by or ""),
        "author": scope(memory.scope) == "shared" and memory.author,
        "metadata": memory.metadata,
    }
    return {
        "id": names[memory.id],
        "memory": memory.text,
        "scope": scope(memory.scope),
        "pinned": memory.pinned,
        "version": memory.version,
        "created_at": created_at,
        "updated_at": memory.updated_at or created_at,
    } | present(extras)


def present(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}


def done(api: Api, id: str, status: str) -> Json:
    shown = show(api, id)
    if len(shown.text) > limits.WHOLE_TEXT:
        shown.text, shown.excerpt = shown.text[: limits.WHOLE_TEXT], True
    return {"status": status} | memories(api, [shown])[0]


def proposed(api: Api, id: str, proposal: str | None, note: str | None) -> Json:
    shown = records.uuids_of(api, [id])[id]
    return {"status": "proposed", "id": shown, "proposal_id": proposal, "note": note}


def links(api: Api, found: Sequence[Link]) -> list[Json]:
    names = records.uuids_of(api, {end for one in found for end in (one.source, one.target)})
    return [
        {
            "source_id": names[one.source],
            "target_id": names[one.target],
            "kind": one.type,
            "weight": one.weight,
        }
        for one in found
    ]


def proposal(proposal: "Proposal", memory_id: str) -> Json:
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
