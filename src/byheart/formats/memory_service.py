"""An export of mcp-memory-service, from its script or its dashboard."""

from collections.abc import Iterable
from typing import Any

from byheart.formats import items
from byheart.formats.items import Item, Items

_NAMES = {
    "content": "text",
    "content_hash": "id",
    "tags": "tags",
    "memory_type": "kind",
    "created_at": "created_at",
    "created_at_iso": "created_at",
    "updated_at": "updated_at",
    "updated_at_iso": "updated_at",
}
_DROPPED = ("embedding", "export_source", "exporter_version", "created_at_iso", "updated_at_iso")


def recognises(record: dict[str, Any]) -> bool:
    return "content" in record and bool(record.keys() & {"content_hash", "memory_type"})


def convert(records: Iterable[Item]) -> Items:
    for record in records:
        item = items.translate(record, _NAMES, _DROPPED)
        item.line["source"] = "mcp-memory-service"
        yield item
