"""The tables `memories` and `memory_relations` of MCP AI Memory, dumped as SQL, CSV or JSON."""

from collections.abc import Iterable
from typing import Any

import msgspec

from byheart.formats import items, records
from byheart.formats.items import Item, Items, Skipped

_SAME = ("id", "tags", "source", "confidence", "access_count")
_NAMES = {name: name for name in (*_SAME, "created_at", "updated_at", "accessed_at")}
_NAMES |= {"user_context": "partition", "type": "kind", "importance_score": "importance"}
_DROPPED = ("content", "embedding", "embedding_dimension")
_NUMBERS = ("similarity_threshold", "decay_rate", "decay_score")


def recognises(record: dict[str, Any]) -> bool:
    return bool(record.keys() & {"user_context", "importance_score", "from_memory_id"})


def convert(found: Iterable[Item]) -> Items:
    deleted = set()
    links = []
    for record in found:
        get = record.line.get
        if "from_memory_id" in record.line:
            ends = (get("from_memory_id"), get("to_memory_id"), get("relation_type"))
            dates = {name: get(name) for name in ("created_at", "updated_at")}
            links.append(items.link(record.place, *ends, weight=get("strength"), **dates))
        elif get("deleted_at"):
            deleted.add(str(get("id")))
            yield Skipped(record.place, "It was deleted in its source.", harmless=True)
        else:
            yield _memory(record)
            if get("parent_id"):
                relation = get("relation_type") or "child_of"
                links.append(items.link(record.place, get("id"), get("parent_id"), relation))
    for link in links:
        if deleted & {str(link.line.get("source")), str(link.line.get("target"))}:
            yield Skipped(link.place, "It links a deleted memory.", harmless=True)
        else:
            yield link


def _memory(record: Item) -> Item:
    item = items.translate(record, _NAMES, _DROPPED)
    line, metadata = item.line, item.line["metadata"]
    # In SQL and CSV every column is text, and jsonb is JSON inside that text.
    content = record.line.get("content")
    if not any(isinstance(value, int | float | list | dict) for value in record.line.values()):
        content = items.decoded(content)
        metadata |= {name: items.decoded(metadata[name]) for name in _NUMBERS if name in metadata}
        if "is_compressed" in metadata:
            metadata["is_compressed"] = metadata["is_compressed"].lower() in ("t", "true")
    if content is None or isinstance(content, str):
        line["text"] = content
    else:
        line |= {"text": msgspec.json.encode(content).decode(), "format": "json"}
    if isinstance(tags := line.get("tags"), str) and tags.startswith("{"):
        line["tags"] = records.postgres_array(tags)
    line["preserved_until"] = metadata.get("preservedUntil")
    return item
