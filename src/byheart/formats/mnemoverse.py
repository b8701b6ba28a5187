"""Pages of Mnemoverse's `/memory/recent`, or of its tool `memory_list_recent`."""

from collections.abc import Iterable
from typing import Any

from byheart.formats import items
from byheart.formats.items import Item, Items

_NAMES = {
    "atom_id": "id",
    "memory_id": "id",
    "content": "text",
    "domain": "partition",
    "concepts": "concepts",
    "valence": "valence",
    "importance": "importance",
    "created_at": "created_at",
    "updated_at": "updated_at",
    "author": "source",  # an agent's name, never a person's
}


def recognises(record: dict[str, Any]) -> bool:
    return "content" in record and bool(record.keys() & {"atom_id", "memory_id"})


def convert(records: Iterable[Item]) -> Items:
    for record in records:
        item = items.translate(record, _NAMES, ("relevance", "similarity"))
        provenance = record.line.get("provenance")
        agent = provenance.get("agent_name") if isinstance(provenance, dict) else None
        item.line.setdefault("source", agent or "mnemoverse")
        yield item
