"""A workspace export of Lore, CoreSpeed's engine, or pages of `memory__list`."""

from collections.abc import Iterable
from typing import Any

from byheart.formats import items
from byheart.formats.items import Item, Items

_NAMES = {
    "id": "id",
    "content": "text",
    "memory": "text",
    "ownerUserId": "author",
    "version": "version",
    "pinned": "pinned",
    "superseded_by": "superseded_by",
    "createdAt": "created_at",
    "created_at": "created_at",
    "updatedAt": "updated_at",
    "updated_at": "updated_at",
}


def recognises(record: dict[str, Any]) -> bool:
    scoped = record.get("scope") in ("private", "shared")
    return "ownerUserId" in record or (scoped and bool(record.keys() & {"content", "memory"}))


def convert(records: Iterable[Item]) -> Items:
    for record in records:
        get = record.line.get
        if "sourceMemoryId" in record.line:
            yield items.link(
                record.place,
                get("sourceMemoryId"),
                get("targetMemoryId"),
                get("kind"),
                weight=get("weight"),
                created_at=get("createdAt"),
                updated_at=get("updatedAt"),
            )
        else:
            item = items.translate(record, _NAMES)
            item.line["source"] = "corespeed"
            yield item
