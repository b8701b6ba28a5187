"""The dumps of memory services, whose records need little but other names for their fields."""

from collections.abc import Iterable
from contextlib import suppress

from byheart import times
from byheart.errors import InvalidInput
from byheart.formats import items
from byheart.formats.items import Item, Items, Skipped

_DATES = {"created_at": "created_at", "updated_at": "updated_at"}
_MEM0 = _DATES | {
    "id": "id",
    "memory": "text",
    "categories": "tags",
    "user_id": "partition",  # one dump can mix users
}
_MEM0_DEFAULT_LIMITS = (20, 100)
_MNEMOVERSE = _DATES | {
    "atom_id": "id",
    "memory_id": "id",
    "content": "text",
    "domain": "partition",
    "concepts": "concepts",
    "valence": "valence",
    "importance": "importance",
    "author": "source",  # an agent's name, never a person's
}
_CORESPEED = _DATES | {
    "id": "id",
    "content": "text",
    "memory": "text",
    "ownerUserId": "author",
    "version": "version",
    "pinned": "pinned",
    "superseded_by": "superseded_by",
    "createdAt": "created_at",
    "updatedAt": "updated_at",
}
_ISO_DATES = {"created_at_iso": "created_at", "updated_at_iso": "updated_at"}
_MEMORY_SERVICE = {"content": "text", "content_hash": "id", "tags": "tags", "memory_type": "kind"}


def is_mem0(record: dict[str, object]) -> bool:
    return "memory" in record


def mem0(records: Iterable[Item]) -> Items:
    """A dump of `get_all`."""
    count, place = 0, ""
    for record in records:
        if "relationship" in record.line:
            yield _mem0_relation(record)
            continue
        item = items.translate(record, _MEM0, ("score", "embedding"), source="mem0")
        with suppress(InvalidInput):
            expiry = record.line.get("expiration_date")
            if expiry and times.parse(str(expiry), "expiration_date", end=True) < times.now():
                item.line["state"] = "archived"
        count, place = count + 1, item.place
        yield item
    if count in _MEM0_DEFAULT_LIMITS:
        reason = (
            f"mem0 stops at {count} memories unless asked for more, so later ones may be missing. "
            "If so, dump again with a higher `top_k` or `limit`."
        )
        yield Skipped(place, reason, harmless=True)


def _mem0_relation(record: Item) -> Item | Skipped:
    line = record.line
    source, target = line.get("source"), line.get("target") or line.get("destination")
    if not (source and target):
        return Skipped(record.place, "The relation lacks its source or its target.")
    return items.statement(record.place, source, str(line["relationship"]), target, "mem0")


def is_mnemoverse(record: dict[str, object]) -> bool:
    return "content" in record and bool(record.keys() & {"atom_id", "memory_id"})


def mnemoverse(records: Iterable[Item]) -> Items:
    """Pages of `/memory/recent`, or of the tool `memory_list_recent`."""
    for record in records:
        item = items.translate(record, _MNEMOVERSE, ("relevance", "similarity"))
        provenance = record.line.get("provenance")
        agent = provenance.get("agent_name") if isinstance(provenance, dict) else None
        item.line.setdefault("source", agent or "mnemoverse")
        yield item


def is_corespeed(record: dict[str, object]) -> bool:
    scoped = record.get("scope") in ("private", "shared")
    return "ownerUserId" in record or (scoped and bool(record.keys() & {"content", "memory"}))


def corespeed(records: Iterable[Item]) -> Items:
    """A workspace export of Lore, CoreSpeed's engine, or pages of `memory__list`."""
    for record in records:
        get = record.line.get
        if "sourceMemoryId" in record.line:
            ends = (get("sourceMemoryId"), get("targetMemoryId"), get("kind"))
            dates = {"created_at": get("createdAt"), "updated_at": get("updatedAt")}
            yield items.link(record.place, *ends, weight=get("weight"), **dates)
        else:
            yield items.translate(record, _CORESPEED, source="corespeed")


def is_memory_service(record: dict[str, object]) -> bool:
    return "content" in record and bool(record.keys() & {"content_hash", "memory_type"})


def memory_service(records: Iterable[Item]) -> Items:
    """An export of mcp-memory-service, from its script or its dashboard."""
    names = _MEMORY_SERVICE | _DATES | _ISO_DATES
    dropped = ("embedding", "export_source", "exporter_version", *_ISO_DATES)
    for record in records:
        yield items.translate(record, names, dropped, source="mcp-memory-service")
