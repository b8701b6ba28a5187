"""Memories whose text was edited on two machines. One text is in force until a person chooses."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from byheart.access import scopes
from byheart.errors import VersionConflict
from byheart.features.sync import documents, merging
from byheart.memory import machines, revise, views, writing
from byheart.memory.call import Call
from byheart.model import fields, ids
from byheart.model.arguments import Settle
from byheart.model.rows import Space, Stored
from byheart.quoting import label
from byheart.records import Memory, Revised
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.sync_state import SETTLED

_SHOWN = 10


class Conflict(Struct):
    memory: Memory
    version: int
    texts: list[str]
    """The one in force, and then its rivals."""


class Conflicts(Struct):
    total: int
    first: list[Conflict]


def listed(call: Call, spaces: Sequence[Space]) -> Conflicts:
    with call.read() as tx:
        seqs, viewer = _conflicted(tx, call, spaces), views.Viewer(tx, call, spaces)
        rows = memories.by_seq(tx, seqs[:_SHOWN]).values()
        first = [Conflict(viewer.brief(row), row.version, _texts(tx, row)) for row in rows]
    return Conflicts(len(seqs), first)


def versions(call: Call, spaces: Sequence[Space]) -> list[list[Stored]]:
    """Each such memory with each of its texts, the one in force last."""
    with call.read() as tx:
        rows = memories.by_seq(tx, _conflicted(tx, call, spaces)).values()
        return [[replace(row, text=text) for text in _texts(tx, row)[::-1]] for row in rows]


def _conflicted(tx: Transaction, call: Call, spaces: Sequence[Space]) -> list[int]:
    if not call.caller.owns_machine:
        return []
    return [seq for (seq,) in tx.all("conflicted_documents", spaces=[s.id for s in spaces])]


def settle(call: Call, args: Settle) -> Revised:
    with writing.writer(call) as writer:
        memory = scopes.require(writer.tx, call.caller, args.id)
        revise.require_version(memory, args.if_version)
        is_open = machines.is_conflicted(writer.tx, call.caller, memory)
        texts = _texts(writer.tx, memory) if is_open else []
        if len(texts) <= (args.keep or 0):
            raise VersionConflict(f"{label(memory.id)} is settled already.", "Load the page again.")
        for text in texts[1:] if args.keep is None else ():
            copy = replace(memory, id=ids.new(), text=text, version=1, foreign_id=None)
            copy.created_at = copy.updated_at = writer.now
            fields.validate(copy)
            writer.add(writing.New(copy))
        settled = writer.change(memory, SETTLED, text=texts[args.keep or 0])
    return Revised(settled.id, "revised", settled.version)


def _texts(tx: Transaction, memory: Stored) -> list[str]:
    bodies = [body for _, _, body in tx.all("documents_by_id", ids=[memory.id]) if body]
    return [memory.text, *(merging.read(documents.decode(bodies[0])).rivals if bodies else ())]
