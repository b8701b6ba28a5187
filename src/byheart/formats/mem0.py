"""A dump of mem0's `get_all`."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from byheart import times
from byheart.errors import InvalidInput
from byheart.formats import items
from byheart.formats.items import Item, Items, Skipped

_NAMES = {
    "id": "id",
    "memory": "text",
    "categories": "tags",
    "user_id": "partition",  # one dump can mix users
    "created_at": "created_at",
    "updated_at": "updated_at",
}
_DEFAULT_LIMITS = (20, 100)


def recognises(record: dict[str, Any]) -> bool:
    return "memory" in record


def convert(records: Iterable[Item]) -> Items:
    count, place = 0, ""
    for record in records:
        if "relationship" in record.line:
            yield _relation(record)
            continue
        item = items.translate(record, _NAMES, ("score", "embedding"))
        item.line["source"] = "mem0"
        with suppress(InvalidInput):
            expiry = record.line.get("expiration_date")
            if expiry and times.parse(str(expiry), "expiration_date", end=True) < times.now():
                item.line["state"] = "archived"
        count, place = count + 1, item.place
        yield item
    if count in _DEFAULT_LIMITS:
        reason = (
            f"mem0 stops at {count} memories unless asked for more, so later ones may be missing. "
            "If so, dump again with a higher `top_k` or `limit`."
        )
        yield Skipped(place, reason, harmless=True)


def _relation(record: Item) -> Item | Skipped:
    line = record.line
    source, target = line.get("source"), line.get("target") or line.get("destination")
    if not (source and target):
        return Skipped(record.place, "The relation lacks its source or its target.")
    text = f"{source} {str(line['relationship']).replace('_', ' ')} {target}"
    return items.memory(record.place, text, concepts=[source, target], source="mem0")
