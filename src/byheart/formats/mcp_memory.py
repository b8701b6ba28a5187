"""The official MCP memory server and its relatives: entities with observations, and relations."""

from collections.abc import Iterable
from typing import Any

from byheart.formats import items, records
from byheart.formats.items import Item, Items, Skipped

_SOURCE = "mcp-memory"
# What the relatives call the fields, with the official server's name first.
_TEXTS = ("text", "content", "observation", "value", "fact")
_CREATED = ("timestamp", "created_at", "created", "date", "time", "added_at")
_UPDATED = ("updated_at", "last_modified")


def recognises(record: dict[str, Any]) -> bool:
    keys = _fields(record).keys() & {"observations", "entity_type", "relation_type"}
    return bool(keys) or record.get("type") in ("entity", "relation")


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    inner = record.get("data")
    return {
        records.plain_name(name): value
        for name, value in (record | inner if isinstance(inner, dict) else record).items()
    }


def _take(fields: dict[str, Any], *names: str) -> Any:
    """Removes these fields, and returns the first that has a value."""
    return next(iter(items.filled({name: fields.pop(name, None) for name in names}).values()), None)


def _dates(fields: dict[str, Any]) -> dict[str, Any]:
    dates = {"created_at": _take(fields, *_CREATED), "updated_at": _take(fields, *_UPDATED)}
    return items.filled(dates)


def convert(found: Iterable[Item]) -> Items:
    entities: set[str] = set()
    relations = []
    for item in found:
        fields = _fields(item.line)
        name = _take(fields, "name", "entity_name")
        if fields.get("type") == "relation" or fields.keys() & {"from", "to", "relation_type"}:
            relations.append((item.place, fields))
        elif isinstance(name, str) and name.strip():
            if fields.get("type") == "observation":
                fields = {"observations": [fields]}
            yield from _entity(item.place, fields, name, first=name not in entities)
            entities.add(name)
        elif fields.get("type") != "_aim":  # the first line of mcp-knowledge-graph's files
            yield Skipped(item.place, "The entity has no `name`. Give it one.")
    for place, fields in relations:
        source, target = _take(fields, "from", "from_entity"), _take(fields, "to", "to_entity")
        if not (isinstance(source, str) and isinstance(target, str)):
            yield Skipped(place, "The relation lacks `from` or `to`. Name both its ends.")
            continue
        relation = str(fields.get("relation_type") or "relates_to")
        statement = items.statement(place, source, relation, target, _SOURCE)
        statement.line |= _dates(fields)
        yield statement
        if source != target and source in entities and target in entities:
            yield items.link(place, f"entity:{source}", f"entity:{target}", relation)


def _entity(place: str, entity: dict[str, Any], name: str, first: bool) -> Items:
    """The entity's first memory stands for it in links."""
    kind, dates = entity.get("entity_type"), _dates(entity)
    said = []
    for observation in items.listed(entity.get("observations")):
        fields = _fields(observation) if isinstance(observation, dict) else {"text": observation}
        text = _take(fields, *_TEXTS)
        if isinstance(text, str | int | float) and str(text).strip():
            said.append((f"{name}: {text}", fields))
        else:
            yield Skipped(place, "An observation is empty or is not text.")
    for index, (text, fields) in enumerate(said or [(f"{name} ({kind})" if kind else name, {})]):
        yield items.memory(
            place,
            text,
            id=f"entity:{name}" if first and index == 0 else None,
            tags=items.listed(kind) + items.listed(entity.get("tags")),
            concepts=[name],
            source=_SOURCE,
            **_dates(fields) or dates,
            metadata=fields,
        )
