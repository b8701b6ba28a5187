"""The official MCP memory server: entities with observations, and relations between them."""

from collections.abc import Iterable
from typing import Any

from byheart.formats import items
from byheart.formats.items import Item, Items, Skipped

_SOURCE = "mcp-memory"


def recognises(record: dict[str, Any]) -> bool:
    keys = record.keys() & {"observations", "entityType", "relationType"}
    return bool(keys) or record.get("type") in ("entity", "relation")


def convert(records: Iterable[Item]) -> Items:
    entities: set[str] = set()
    relations = []
    for item in records:
        name = item.line.get("name")
        if item.line.get("type") == "relation" or item.line.keys() & {"from", "to"}:
            relations.append(item)
        elif isinstance(name, str) and name.strip():
            yield from _entity(item, name, first=name not in entities)
            entities.add(name)
        else:
            yield Skipped(item.place, "The entity has no `name`. Give it one.")
    for item in relations:
        source, target = item.line.get("from"), item.line.get("to")
        if not (source and target and isinstance(source, str) and isinstance(target, str)):
            yield Skipped(item.place, "The relation lacks `from` or `to`. Name both its ends.")
            continue
        relation = str(item.line.get("relationType") or "relates_to")
        yield items.statement(item.place, source, relation, target, _SOURCE)
        if source != target and source in entities and target in entities:
            yield items.link(item.place, f"entity:{source}", f"entity:{target}", relation)


def _entity(item: Item, name: str, first: bool) -> Items:
    """The entity's first memory stands for it in links."""
    kind = item.line.get("entityType")
    texts = []
    for observation in items.listed(item.line.get("observations")):
        if isinstance(observation, str | int | float) and str(observation).strip():
            texts.append(f"{name}: {observation}")
        else:
            yield Skipped(item.place, "An observation is empty or is not text.")
    for index, text in enumerate(texts or [f"{name} ({kind})" if kind else name]):
        yield items.memory(
            item.place,
            text,
            id=f"entity:{name}" if first and index == 0 else None,
            tags=items.listed(kind),
            concepts=[name],
            source=_SOURCE,
        )
