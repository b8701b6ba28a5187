"""The SQLite database of Agent Memory MCP."""

import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

from byheart.errors import InvalidInput
from byheart.formats import items
from byheart.formats.items import Item, Items, Skipped
from byheart.repo import checkout
from byheart.store.sqlite import database

FILE = "memories.db"
_TABLES = ("memories", "preferences", "corrections", "tool_outcomes", "entities", "relations")
_COMMON = {name: name for name in ("id", "confidence", "created_at", "updated_at")}
_MEMORY = _COMMON | {
    "content": "text",
    "type": "kind",
    "access_count": "access_count",
    "last_accessed": "accessed_at",
}
_PREFERENCE = _COMMON | {"key": "key", "value": "text"}
_OUTCOME = {"tool_name": "tool", "tokens_used": "tokens", "outcome_summary": "summary"}

_Tables = dict[str, list[Item]]


def read(path: Path) -> Items:
    tables = _load(path / FILE if path.is_dir() else path)
    for item in (*_memories(tables), *_preferences(tables), *_outcomes(tables)):
        if isinstance(item, Item) and "text" in item.line:
            item.line["source"] = "agent-memory"
        yield item


def _load(path: Path) -> _Tables:
    tables: _Tables = defaultdict(list)
    try:
        with closing(database.open_read_only(path)) as connection:
            if database.is_ours(connection):
                raise InvalidInput(
                    f"{path} is a byheart store.", "Bring it back with `byheart restore`."
                )
            connection.row_factory = sqlite3.Row
            connection.execute("BEGIN")
            present = {row[0] for row in connection.execute("SELECT name FROM sqlite_master")}
            if not {"memories", "preferences"} <= present:
                raise InvalidInput(
                    f"{path} is a database, but not that of Agent Memory MCP.",
                    "Export its memories as JSON or CSV, then import that.",
                )
            for table in present.intersection(_TABLES):
                for number, row in enumerate(connection.execute(f"SELECT * FROM {table}"), 1):
                    tables[table].append(Item(f"{path.name} {table} {number}", dict(row)))
    except sqlite3.Error as error:
        raise InvalidInput(
            f"Cannot read {path} ({error}).", "Check the path, or import an intact copy."
        ) from error
    return tables


def _memories(tables: _Tables) -> Items:
    concepts, relations = _graph(tables)
    corrections = {
        (f"Correction: {row.line.get('correction_text')}", row.line.get("memory_id")): row
        for row in tables["corrections"]
    }
    ids = {row.line.get("id") for row in tables["memories"]}
    for row in tables["memories"]:
        item = items.translate(row, _MEMORY)
        id, metadata = row.line.get("id"), item.line["metadata"]
        item.line |= _home(row.line) | {"concepts": concepts[id][:256]}
        corrected = metadata.get("linked_memory_id")
        # A correction is kept twice: as a memory, and as a record with its context.
        record = corrections.pop((item.line["text"], corrected and str(corrected)), None)
        context = record and record.line.get("context")
        metadata |= items.filled({"context": context, "relations": relations[id]})
        yield item
        yield from _correction_link(row.place, id, corrected, ids)
    for (text, corrected), row in corrections.items():
        dropped = ("correction_text", "applied")
        yield items.translate(row, _COMMON, dropped, text=text, kind="correction", scope="user")
        yield from _correction_link(row.place, row.line.get("id"), corrected, ids)


def _graph(tables: _Tables) -> tuple[dict[Any, list[str]], dict[Any, list[list[str]]]]:
    """For each memory, the entities that it names and the relations that it states."""
    concepts, relations = defaultdict(list), defaultdict(list)
    names = {row.line.get("id"): str(row.line.get("name")) for row in tables["entities"]}
    for row in tables["entities"]:
        for id in items.listed(items.decoded(row.line.get("memory_ids"))):
            concepts[str(id)].append(names[row.line.get("id")])
    for row in tables["relations"]:
        get = row.line.get
        if get("source_id") in names and get("target_id") in names:
            relation = [names[get("source_id")], str(get("relation")), names[get("target_id")]]
            relations[get("memory_id")].append(relation)
    return concepts, relations


def _home(row: dict[str, Any]) -> dict[str, str]:
    """Its scopes are only labels, and nothing expires. So `session` does not become ours."""
    path = row.get("repo_path")
    if row.get("scope") != "user" and not path:
        return {}
    if row.get("scope") != "user" and Path(str(path)).is_dir() and checkout.find(Path(str(path))):
        return {"scope": "project", "project": str(path)}
    return {"scope": "user"}


def _correction_link(place: str, source: object, target: object, ids: set[Any]) -> Items:
    if target and str(target) in ids:
        yield items.link(place, source, target, "corrects")
    elif target:
        yield Skipped(place, "It links a memory that its source deleted.", harmless=True)


def _preferences(tables: _Tables) -> Items:
    for row in tables["preferences"]:
        row.line["source_memory_ids"] = items.decoded(row.line.get("source_memory_ids"))
        yield items.translate(row, _PREFERENCE, kind="preference", scope="user")


def _outcomes(tables: _Tables) -> Items:
    for row in tables["tool_outcomes"]:
        row.line = {_OUTCOME.get(name, name): value for name, value in row.line.items()}
        row.line["success"] = bool(row.line.get("success"))
        names = _COMMON | {"task_summary": "text"}
        yield items.translate(row, names, kind="outcome", scope="outcome")
