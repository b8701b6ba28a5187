"""Native replies in CoreSpeed's terms."""

from collections.abc import Iterable, Sequence

from byheart.access import scopes
from byheart.api import operations
from byheart.dialects import uuids
from byheart.mcp.catalogue import Json
from byheart.memory.core import Core
from byheart.memory.whole import finding
from byheart.model.caller import Caller
from byheart.records import Memory, Shown


def show(core: Core, caller: Caller, id: str, offset: int = 0) -> Shown:
    shown: Shown = operations.run(core, caller, "show", {"id": uuids.decode(id), "offset": offset})
    return shown


def ids(core: Core, caller: Caller, native: Iterable[str | None]) -> dict[str, str]:
    """The UUID for each id. An imported memory keeps the one that it came with."""
    wanted = list(filter(None, native))
    held = finding.get_many(core, caller, wanted, with_team=False)
    imported = {id: uuids.shown(memory) for id, memory in held.items() if memory.foreign_id}
    return {id: imported.get(id) or uuids.encode(id) for id in wanted}


def scope(native: str) -> str:
    return "shared" if native == "repo" or scopes.is_shared(native) else "private"


def memories(core: Core, caller: Caller, found: Sequence[Memory]) -> list[Json]:
    mentioned = (id for m in found for id in (m.id, m.superseded_by, m.maybe_outdated_by))
    names = ids(core, caller, mentioned)
    return [_memory(memory, names) for memory in found]


def _memory(memory: Memory, names: dict[str, str]) -> Json:
    created_at = memory.created_at or memory.at
    extras = {
        "title": memory.title,
        "excerpt": memory.excerpt,
        "archived": memory.state != "active",
        "superseded_by": names.get(memory.superseded_by or ""),
        "maybe_outdated_by": names.get(memory.maybe_outdated_by or ""),
        "author": scope(memory.scope) == "shared" and memory.author,
        "metadata": memory.metadata,
    }
    return {
        "id": names[memory.id],
        "memory": memory.text,
        "scope": scope(memory.scope),
        "pinned": memory.pinned,
        "version": memory.version,
        "created_at": created_at,
        "updated_at": memory.updated_at or created_at,
    } | present(extras)


def present(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}
