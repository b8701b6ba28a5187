"""Moves a memory to the team or to a room."""

from msgspec.structs import replace

from byheart.errors import InvalidInput
from byheart.memory import ids, scopes, writing
from byheart.memory.caller import Caller
from byheart.memory.writing import Writer
from byheart.search import passages
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import Stored
from byheart.team import audit, rights

_SHARED = (
    *("id", "space", "text", "title", "kind", "status", "at", "tags", "files", "concepts"),
    *("pinned", "confidence", "importance", "metadata", "partition", "key", "format"),
)


def share(writer: Writer, old: Stored, new: Stored) -> Stored:
    """A copy without a past takes over the id. The original stays private, with the history."""
    if new.state != "active":
        raise InvalidInput(f"{old.id} is {new.state}. Add state: active to restore and share it.")
    tx, caller = writer.tx, writer.caller
    home = scopes.space_of(tx, old)
    if home.shared:
        home = scopes.open_space(tx, caller, "user", "", "")[0]
    retired = {"state": "superseded", "superseded_by": old.id, "ended_at": old.at}
    writer.change(old, "shared", id=ids.new(), space=home.id, **retired)
    copy = Stored(
        **{name: getattr(new, name) for name in _SHARED},
        created_at=writer.now,
        updated_at=writer.now,
        author=rights.signature(caller, scopes.space_of(tx, new)),
        source=caller.client,
    )
    writing.admit(copy)
    writer.add([(copy, passages.split(copy), [writing.first_change(copy, writer.reason)])])
    _keep_private_links(tx, caller, old, copy)
    audit.record(tx, caller, "memory.shared", copy.id)
    return copy


def _keep_private_links(tx: Transaction, caller: Caller, old: Stored, copy: Stored) -> None:
    """A link to a private memory follows the copy, as no one else can see it there."""
    private = {space.id for space in scopes.owned(tx, caller)}
    for link in memories.links(tx, [old.seq]):
        if {link.source_space, link.target_space} <= private:
            end = "source" if link.source == old.seq else "target"
            moved = replace(link, **{end: copy.seq})
            tx.run("remove_link", source=link.source, target=link.target, type=link.type)
            names = ("source", "target", "type", "weight", "created_at", "updated_at")
            tx.run("set_link", **{name: getattr(moved, name) for name in names})


def originals(tx: Transaction, caller: Caller, id: str) -> list[Stored]:
    """What sharing this memory left behind in the caller's private spaces."""
    older = memories.select(tx, "memories_replaced_by", id=id)
    spaces = scopes.readable(tx, caller, (memory.space for memory in older))
    older = [m for m in older if m.space in spaces and not spaces[m.space].shared]
    history = memories.history(tx, (memory.seq for memory in older))
    return [m for m in older if any(change.action == "shared" for change in history[m.seq])]
