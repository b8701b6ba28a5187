"""Memories and links in AI Memory's terms, and what its ids and filters mean here."""

import hashlib
from collections.abc import Sequence
from typing import Any

import msgspec

from byheart import times
from byheart.dialects import uuids
from byheart.errors import NotFound
from byheart.mcp.catalogue import Json
from byheart.memory import fading
from byheart.memory.core import Core
from byheart.memory.whole import finding
from byheart.memory.whole.finding import Among, Filter, Stored
from byheart.memory.whole.ties import Tie
from byheart.model.caller import Caller

DEFAULT = "default"
PARENT = "child_of"
"""The type of the link to a parent, when no other was given."""
KEEPING_TAGS = {"permanent", "important", "bookmark", "favorite", "pinned", "preserved"}

# Columns that have no field here. They live in `metadata`, as an import leaves them.
_COLUMNS = {
    "embedding_dimension": None,
    "similarity_threshold": 0.7,
    "parent_id": None,
    "relation_type": None,
    "cluster_id": None,
    "decay_rate": 0.01,
    "is_compressed": False,
}
_COMPUTED = ("content_hash", "state", "decay_score", "last_decay_update")


def partitions(context: str | None) -> Sequence[str]:
    return finding.COMMON if context in (None, "", DEFAULT) else (context or "",)


def among(context: str | None, kind: str | None = None, tags: list[str] | None = None) -> Among:
    where = Filter(kind=kind, tags=tuple(clean(tags)), any_tag=bool(tags))
    return Among(where=where, partitions=partitions(context))


def clean(tags: list[str] | None) -> list[str]:
    return list(dict.fromkeys(tag[:50].strip() for tag in tags or ()))


def reachable(memory: Stored, context: str | None) -> bool:
    """With no context named, an id reaches the caller's memory in any of them."""
    return memory.state == "active" and (not context or memory.partition in partitions(context))


def find(core: Core, caller: Caller, id: str, context: str | None) -> Stored | None:
    memory = next(iter(finding.get_many(core, caller, [uuids.decode(id)]).values()), None)
    return memory if memory and reachable(memory, context) else None


def require(core: Core, caller: Caller, id: str, context: str | None) -> Stored:
    if memory := find(core, caller, id, context):
        return memory
    raise NotFound(f"Memory not found: {id}.", "Use memory_search to find the right id.")


def content(memory: Stored) -> Any:
    if memory.format == "json":
        try:
            return msgspec.json.decode(memory.text)
        except ValueError:  # it was revised into plain text
            pass
    return {"title": memory.title, "text": memory.text} if memory.title else memory.text


def content_hash(memory: Stored) -> str:
    """An import keeps the original's, since its database reorders keys."""
    kept = memory.metadata.get("content_hash")
    return kept if isinstance(kept, str) else hashlib.sha256(memory.text.encode()).hexdigest()


def is_preserved(memory: Stored, now: int) -> bool:
    if memory.preserved_until is not None:
        return fading.is_preserved(memory, now)
    return memory.pinned or not KEEPING_TAGS.isdisjoint(map(str.lower, memory.tags))


def decay(memory: Stored, now: int) -> float:
    return round(max(fading.score(memory, now), 0.95 * is_preserved(memory, now)), 4)


def brief(memory: Stored) -> Json:
    return {
        "id": uuids.shown(memory),
        "content": content(memory),
        "type": memory.kind,
        "tags": memory.tags,
        "source": memory.source or "byheart",
        "confidence": memory.confidence,
        "created_at": times.iso(memory.created_at),
    }


def row(memory: Stored, now: int) -> Json:
    score = decay(memory, now)
    metadata = {k: v for k, v in memory.metadata.items() if k not in (*_COLUMNS, *_COMPUTED)}
    metadata.pop("preservedUntil", None)
    if memory.preserved_until not in (None, times.LATEST):
        metadata["preservedUntil"] = times.iso(memory.preserved_until or 0)
    return {
        **brief(memory),
        **{name: memory.metadata.get(name, default) for name, default in _COLUMNS.items()},
        "user_context": DEFAULT if memory.partition in finding.COMMON else memory.partition,
        "content_hash": content_hash(memory),
        "importance_score": memory.importance,
        "access_count": memory.access_count,
        "updated_at": times.iso(memory.updated_at),
        "accessed_at": times.iso(memory.accessed_at or memory.created_at),
        "deleted_at": None,
        "metadata": metadata,
        "state": fading.stage(score),
        "decay_score": score,
        "last_decay_update": times.iso(now),
    }


def is_relation(tie: Tie) -> bool:
    return tie.link.type != PARENT


def relation(tie: Tie) -> Json:
    return {
        "id": uuids.derive(tie.source.id, tie.target.id),
        "from_memory_id": uuids.shown(tie.source),
        "to_memory_id": uuids.shown(tie.target),
        "relation_type": tie.link.type,
        "strength": tie.link.weight,
        "created_at": times.iso(tie.link.created_at),
        "updated_at": times.iso(tie.link.updated_at),
    }
