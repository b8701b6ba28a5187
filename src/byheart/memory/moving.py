"""Moves a memory to another scope. Where others are to read it, they get a copy with no past."""

from typing import Any

from msgspec.structs import replace

from byheart.access import rights, scopes
from byheart.errors import InvalidInput
from byheart.memory.writing import New, Writer
from byheart.model import fields, ids
from byheart.model.caller import Caller
from byheart.model.rows import ABSENT, Space, Stored
from byheart.quoting import label
from byheart.repo_index import erase
from byheart.repo_index import write as entries
from byheart.store import memories, sync_state
from byheart.store.base import Transaction


def move(writer: Writer, old: Stored, space: Space, values: dict[str, Any]) -> Stored:
    """`values` are the other fields that change with it."""
    home, new = scopes.space_of(writer.tx, old), replace(old, **values, space=space.id)
    rights.require_author(writer.caller, old, home)
    rights.require_write(writer.tx, writer.caller, home)
    if space.shared or space.scope == "repo":
        require_active(old.id, new.state)
        return (_share if space.shared else _publish)(writer, old, new, home)
    if home.scope == "repo":
        return _withdraw(writer, old, new)
    author = writer.caller.member if home.shared else old.author
    return writer.change(old, **values, space=space.id, author=author)


def require_active(id: str, state: str) -> None:
    if state != "active":
        raise InvalidInput(f"{label(id)} is {state}.", "Add state: active to restore and share it.")


def recover(writer: Writer, lost: Stored, space: Space, values: dict[str, Any]) -> Stored:
    """Save again what was saved to a file that is not in this checkout."""
    memory = replace(lost, state="active", superseded_by=None, ended_at=None, space=space.id)
    memory = _add_copy(writer, replace(memory, **values))
    for copy in memories.entry_copies(writer.tx, lost.space, [lost.id]):
        if copy.state == ABSENT or erase.is_stranded(writer.tx, copy):
            entries.release(writer.tx, copy)
    return memory


def _publish(writer: Writer, old: Stored, new: Stored, home: Space) -> Stored:
    """Write its present state to a file. The original waits, for branches that lack that file."""
    if home.scope == "session":
        home = replace(scopes.space_of(writer.tx, new), scope="project")
    waiting = scopes.open_space(writer.tx, writer.caller, home.scope, home.project, old.id)[0]
    values = fields.values(new, fields.FILED) | {"anchors": old.anchors | new.anchors}
    original = writer.change(old, "shared", space=waiting.id, ended_at=new.ended_at, **values)
    values = fields.values(original, fields.PUBLISHED | fields.RATING)
    return _add_copy(writer, Stored(id=old.id, space=new.space, version=original.version, **values))


def _withdraw(writer: Writer, old: Stored, new: Stored) -> Stored:
    """Its entry is removed last, so that a failure loses nothing."""
    if original := scopes.original_of(writer.tx, writer.caller, old.id):
        values = fields.values(new, fields.PUBLISHED)
        private = writer.change(original, "revised", space=new.space, **values)
    else:
        private = _add_copy(writer, replace(new, version=old.version + 1))
    entries.remove(writer.tx, writer.files, old, last=True)
    entries.release(writer.tx, old)
    return private


def _share(writer: Writer, old: Stored, new: Stored, home: Space) -> Stored:
    """The copy takes over the id. The original stays private, with the history."""
    if home.shared:
        home = scopes.open_space(writer.tx, writer.caller, "user", "", "")[0]
    retired = {"state": "superseded", "superseded_by": old.id, "ended_at": old.at}
    author = writer.caller.member
    writer.change(old, "shared", id=ids.new(), space=home.id, author=author, **retired)
    copy = Stored(id=old.id, space=new.space, **fields.values(new, fields.CARRIED))
    _keep_private_links(writer.tx, writer.caller, old, _add_copy(writer, copy))
    return copy


def _add_copy(writer: Writer, memory: Stored) -> Stored:
    """Save it anew in `memory.space`, with no history."""
    space = scopes.space_of(writer.tx, memory)
    # An entry's id may be unique only in its folder, or erased, if git has brought it back.
    erased = writer.caller.owns_machine and sync_state.erased_among(writer.tx, [memory.id])
    if space.scope != "repo" and (erased or not ids.is_native(memory.id)):
        memory.id, memory.foreign_id = ids.new(), memory.id
    memory.created_at = memory.updated_at = writer.now
    memory.author, memory.source = rights.signature(writer.caller, space), writer.caller.client
    fields.validate(memory)
    writer.add(New(memory), action="shared")
    return memory


def _keep_private_links(tx: Transaction, caller: Caller, old: Stored, copy: Stored) -> None:
    """A link to a private memory follows the copy, as no one else can see it there."""
    private = {space.id for space in scopes.owned(tx, caller)}
    for link in memories.links(tx, [old.seq]):
        if {link.source_space, link.target_space} <= private:
            end = "source" if link.source == old.seq else "target"
            moved = replace(link, **{end: copy.seq})
            tx.run("delete_links", source=link.source, target=link.target, type=link.type)
            names = ("source", "target", "type", "weight", "created_at", "updated_at")
            tx.run("set_link", **{name: getattr(moved, name) for name in names})
