"""Moves a memory into a folder and out again."""

from msgspec.structs import replace

from byheart.errors import InvalidInput
from byheart.memory import ids, scopes, writing
from byheart.memory.caller import Caller
from byheart.memory.repo_scope import mapping, publishing, reading
from byheart.memory.writing import Writer
from byheart.search import passages
from byheart.store import folders, memories
from byheart.store.base import Transaction
from byheart.store.rows import Stored

_SHARED = tuple(name for name in mapping.FIELDS if name not in ("metadata", "superseded_by"))


def promote(writer: Writer, old: Stored, new: Stored) -> Stored:
    """Write its present state to a file. The original waits, for branches that lack that file."""
    if new.state != "active":
        raise InvalidInput(f"{old.id} is {new.state}. Add state: active to restore and share it.")
    tx, before = writer.tx, scopes.space_of(writer.tx, old)
    if before.scope == "session":
        before = replace(scopes.space_of(tx, new), scope="project")
    waiting = scopes.open_space(tx, writer.caller, before.scope, before.project, old.id)[0]
    fields = {name: getattr(new, name) for name in (*mapping.FIELDS, "ended_at")}
    fields["anchors"] = old.anchors | new.anchors
    original = writer.change(old, "shared", space=waiting.id, **fields)
    kept = (*_SHARED, *reading.RATINGS, "id", "version", "author")
    shared = Stored(space=new.space, **{name: getattr(original, name) for name in kept})
    return add_copy(writer, shared)


def withdraw(writer: Writer, old: Stored, new: Stored) -> Stored:
    """Make it private. Its entry is removed last, so that a failure loses nothing."""
    if original := original_of(writer.tx, writer.caller, old.id):
        fields = {name: getattr(new, name) for name in _SHARED}
        private = writer.change(original, "revised", space=new.space, **fields)
    else:
        private = add_copy(writer, replace(new, version=old.version + 1))
    publishing.remove(writer.tx, writer.files, old, last=True)
    publishing.release(writer.tx, old)
    return private


def keep_in_step(writer: Writer, entry: Stored, action: str) -> None:
    """What the user retires must not come back, as its original, on the next branch."""
    if entry.state == "superseded" and not folders.filed_as(writer.tx, entry).hidden_by:
        return  # such a branch lacks the replacement too
    if original := original_of(writer.tx, writer.caller, entry.id):
        fields = {name: getattr(entry, name) for name in ("state", "superseded_by", "ended_at")}
        writer.change(original, action, **fields)


def add_copy(writer: Writer, memory: Stored) -> Stored:
    """Save it anew in `memory.space`, with no history."""
    scope = scopes.space_of(writer.tx, memory).scope
    if scope != "repo" and not ids.is_native(memory.id):  # it was unique only in its folder
        memory.id, memory.foreign_id = ids.new(), memory.id
    memory.created_at = memory.updated_at = writer.now
    memory.author, memory.source = writer.caller.member, writer.caller.client
    memory.expires_at = writer.now + writing.SESSION_LIFE if scope == "session" else None
    writing.admit(memory)
    history = [writing.first_change(memory, writer.reason)]
    writer.add([(memory, passages.split(memory), history)])
    return memory


def original_of(tx: Transaction, caller: Caller, id: str) -> Stored | None:
    """The private memory that this entry was shared from."""
    rows = memories.select(tx, "memories_by_id", ids=[id])
    spaces = scopes.readable(tx, caller, (row.space for row in rows))
    return next((row for row in rows if (s := spaces.get(row.space)) and s.holds_original), None)
