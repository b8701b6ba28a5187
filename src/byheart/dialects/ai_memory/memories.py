"""Memories and links in AI Memory's terms, and what its ids, filters and walks mean here."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

import msgspec
from msgspec.structs import replace

from byheart import times
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.dialects import records, uuids
from byheart.dialects.ai_memory import arguments
from byheart.errors import NotFound
from byheart.mcp.catalogue import Json
from byheart.memory import fading
from byheart.model.arguments import Find, Trace
from byheart.model.rows import STRONG, LinkedPair, Record

DEFAULT = "default"
CLUSTER = "cluster_id"
MERGED = "merged"
PARENT = "child_of"
"""The type of the link to a parent, when no other was given."""

_KEEPING_TAGS = {"permanent", "important", "bookmark", "favorite", "pinned", "preserved"}
# Columns that have no field here. They live in `metadata`, as an import leaves them.
_COLUMNS = {
    "embedding_dimension": None,
    "similarity_threshold": 0.7,
    "parent_id": None,
    "relation_type": None,
    CLUSTER: None,
    "decay_rate": 0.01,
    "is_compressed": False,
}
# How the original's guide describes each type, and what else its prescribed queries say.
_TYPE_WORDS = {
    "preference": "preference setting personal",
    "conversation": "conversation discussion dialog",
    "decision": "decision",
    "insight": "insight",
    "error": "error problem",
    "task": "task todo",
}
_GENERAL_WORDS = (
    "user name detail information greeting recent previous current all any my the about for of with"
)
_COMPUTED = ("content_hash", "state", "decay_score", "last_decay_update", "preservedUntil")


def partitions(context: str | None) -> list[str]:
    return [context] if context and context != DEFAULT else records.COMMON


def clean(tags: list[str] | None) -> list[str]:
    return list(dict.fromkeys(tag[:50].strip() for tag in tags or ()))


def selection(
    context: str | None, kind: str | None = None, tags: list[str] | None = None, **others: Any
) -> Find:
    return Find(partitions=partitions(context), kind=kind, tags=clean(tags), any_tag=True, **others)


def every(api: Api, context: str | None = None) -> list[Record]:
    return list(records.every(api, selection(context)))


def newest(api: Api, selection: Find, limit: int, offset: int = 0) -> list[Record]:
    return list(islice(records.every(api, selection), offset, offset + limit))


def search(api: Api, query: str, args: arguments.Search | arguments.GraphSearch) -> list[Record]:
    """For one or two words, a tag that holds one of them passes whatever the threshold."""
    wanted = selection(args.user_context, args.type, args.tags, query=query, limit=args.limit)
    words = query.casefold().split()

    def passes(memory: Record) -> bool:
        tagged = any(word in tag.casefold() for tag in memory.tags for word in words)
        return tagged or memory.likeness >= args.threshold

    if len(words) > 2:
        found = records.search(api, wanted, least=args.threshold)
    else:
        found = records.search(api, wanted, passes)
    found += _of_named_types(api, wanted, args.threshold)
    best: dict[str, Record] = {}
    for memory in sorted(found, key=lambda memory: -memory.likeness):
        best.setdefault(memory.id, memory)
    return records.used(api, list(best.values())[: args.limit])


def _of_named_types(api: Api, wanted: Find, least: float) -> list[Record]:
    """The guide asks for "recent conversation previous discussion", which no content resembles.

    The newest memories of a type that the query names match as far as it says nothing else.
    """
    words = _stems(wanted.query or "")
    named = {kind for kind, names in _TYPE_WORDS.items() if set(_stems(names)) & set(words)}
    general = _stems(" ".join([_GENERAL_WORDS, *_TYPE_WORDS.values()]))
    likeness = STRONG * (sum(word in general for word in words) / max(len(words), 1))
    if not named or likeness < least:
        return []
    found: list[Record] = []
    for kind in (kind for kind in (*named, MERGED) if wanted.kind in (None, kind)):
        listed = records.every(api, replace(wanted, query=None, kind=kind))
        found += islice((m for m in listed if not named.isdisjoint(types(m))), wanted.limit)
    return [replace(m, likeness=likeness) for m in sorted(found, key=lambda memory: -memory.at)]


def _stems(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"\w+", text.casefold())]


def types(memory: Record) -> list[str]:
    """For a merged memory, those of its parts."""
    parts = memory.metadata.get("merged_types") if memory.kind == MERGED else None
    return list(map(str, parts)) if isinstance(parts, list) else [memory.kind]


def clusters(found: Iterable[Record]) -> Counter[str]:
    """How many memories each cluster has, or had before it was merged."""
    sizes: Counter[str] = Counter()
    for memory in found:
        if cluster := memory.metadata.get(CLUSTER):
            parts = memory.metadata.get("merged_from")
            sizes[str(cluster)] += len(parts) if isinstance(parts, list) else 1
    return sizes


def find(api: Api, ids: Iterable[str], context: str | None) -> list[Record]:
    """With no context named, an id reaches the caller's memory in any of them."""
    return [
        memory
        for memory in records.get(api, map(uuids.decode, ids)).values()
        if memory.state == "active" and (not context or memory.partition in partitions(context))
    ]


def require(api: Api, id: str, context: str | None) -> Record:
    if found := find(api, [id], context):
        return found[0]
    raise NotFound(f"Memory not found: {id}.", "Use memory_search to find the right id.")


def relations(api: Api, found: Iterable[Record]) -> list[LinkedPair]:
    return [pair for pair in records.links(api, found) if pair.type != PARENT]


def outgoing(api: Api, found: list[Record]) -> list[LinkedPair]:
    ids = {memory.id for memory in found}
    return [pair for pair in relations(api, found) if pair.source.id in ids]


def walk(api: Api, starts: list[Record], args: arguments.Walking, depth: int) -> list[Json]:
    """The nodes that each start leads to. The filters hold for the start too."""
    types, tags, nodes = args.relation_types, clean(args.tags), []
    for start in starts:
        tagged = {tag.casefold() for tag in tags} & {tag.casefold() for tag in start.tags}
        if (tags and not tagged) or (args.memory_types and start.kind not in args.memory_types):
            continue
        trace = Trace(
            id=start.id,
            order="depth" if args.algorithm == "dfs" else "breadth",
            depth=depth,
            limit=args.max_nodes,
            types=[*types, PARENT] if types else None,
            skipped=None if args.include_parent_links else [PARENT],
            kinds=args.memory_types,
            tags=tags,
            partitions=partitions(args.user_context),
        )
        steps = api.run(operations.TRACE, trace).steps
        shown = {step.path[-1]: uuids.shown(step.memory) for step in steps}
        for step in steps:
            path = [shown[id] for id in step.path]
            nodes.append({"memory": row(step.memory), "depth": len(path) - 1, "path": path})
            if step.via:
                downward = (step.via.type, step.via.source) == (PARENT, step.path[-1])
                nodes[-1]["relationFromParent"] = "parent_of" if downward else step.via.type
    return nodes


def content(memory: Record) -> Any:
    if memory.format == "json":
        with suppress(ValueError):  # it was revised into plain text
            return msgspec.json.decode(memory.text)
    return {"title": memory.title, "text": memory.text} if memory.title else memory.text


def content_hash(memory: Record) -> str:
    """An import keeps the original's, since its database reorders keys."""
    kept = memory.metadata.get("content_hash")
    return kept if isinstance(kept, str) else hashlib.sha256(memory.text.encode()).hexdigest()


def is_preserved(memory: Record, now: int) -> bool:
    if memory.preserved_until is not None:
        return fading.is_preserved(memory, now)
    return memory.pinned or not _KEEPING_TAGS.isdisjoint(map(str.lower, memory.tags))


def decay(memory: Record, now: int) -> float:
    return round(max(fading.score(memory, now), 0.95 * is_preserved(memory, now)), 4)


def brief(memory: Record) -> Json:
    return {
        "id": uuids.shown(memory),
        "content": content(memory),
        "type": memory.kind,
        "tags": memory.tags,
        "source": memory.source or "byheart",
        "confidence": memory.confidence,
        "created_at": times.iso(memory.created_at),
    }


def row(memory: Record) -> Json:
    score = decay(memory, now := times.now())
    metadata = {k: v for k, v in memory.metadata.items() if k not in (*_COLUMNS, *_COMPUTED)}
    if memory.preserved_until not in (None, times.LATEST):
        metadata["preservedUntil"] = times.iso(memory.preserved_until or 0)
    return {
        **brief(memory),
        **{name: memory.metadata.get(name, default) for name, default in _COLUMNS.items()},
        "user_context": DEFAULT if memory.partition in records.COMMON else memory.partition,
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


def relation(pair: LinkedPair) -> Json:
    return {
        "id": uuids.derive(pair.source.id, pair.target.id),
        "from_memory_id": uuids.shown(pair.source),
        "to_memory_id": uuids.shown(pair.target),
        "relation_type": pair.type,
        "strength": pair.weight,
        "created_at": times.iso(pair.created_at),
        "updated_at": times.iso(pair.updated_at),
    }
