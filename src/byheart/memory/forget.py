"""Archiving and erasing."""

from collections.abc import Sequence
from contextlib import suppress

from byheart.errors import StoreError
from byheart.memory import ids, projects, scopes
from byheart.memory.arguments import Forget
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.repo_scope import erasing
from byheart.memory.writing import Writer
from byheart.records import Forgotten
from byheart.search import indexing
from byheart.store import folders, memories
from byheart.store.base import Transaction
from byheart.store.rows import Stored

_ERASED = (
    "Erased from the store, its history, index and automatic backups. Copies may remain in "
    "exports and backups that you made, in git and other checkouts, and in conversations that "
    "recalled it."
)
_NOT_SCRUBBED = (
    " Traces are still in the database's files, because those were busy or the disk is full. "
    "The next erase or server start removes them."
)


def forget(core: Core, caller: Caller, args: Forget) -> Forgotten:
    projects.locate(core.store, caller, None)
    with core.store.write() as tx:
        found = scopes.lookup(tx, caller, args.ids)
        targets = list({memory.seq: memory for memory in found.values()}.values())
        # An erase also reaches the text that the store keeps of entries on other branches.
        elsewhere = erasing.elsewhere(tx, caller, args.ids, found) if args.erase else []
        apply(Writer(tx, caller, core.now(), args.reason), targets, args.erase, elsewhere)
    done = found.keys() | {memory.id for memory in elsewhere}
    forgotten = [id for id in args.ids if id in done]
    return finish(
        core, Forgotten(forgotten, [], [id for id in args.ids if id not in done]), args.erase
    )


def apply(
    writer: Writer, targets: Sequence[Stored], erase: bool, elsewhere: Sequence[Stored] = ()
) -> None:
    """`elsewhere` are rows of scope `repo` to erase, whose files are left alone."""
    if erase:
        _erase(writer.tx, erasing.take_out(writer.tx, targets, elsewhere))
        return
    for memory in targets:
        # Archiving one may have archived another: its private original.
        memory = memories.by_seq(writer.tx, [memory.seq])[memory.seq]
        writer.change(memory, "archived", state="archived")


def finish(core: Core, reply: Forgotten, erase: bool) -> Forgotten:
    if erase:
        scrubbed = scrub(core)
        if reply.forgotten:
            reply.note = _ERASED if scrubbed else _ERASED + _NOT_SCRUBBED
    return reply


def _erase(tx: Transaction, targets: Sequence[Stored]) -> None:
    if not targets:
        return
    successors = {memory.id: memory.superseded_by for memory in targets}
    for memory in targets:
        indexing.drop(tx, memory)
        # What it replaced stays retired, and leads on to what replaced it in turn.
        heir = memory.superseded_by
        for _ in targets:
            if heir not in successors:
                break
            heir = successors[heir]
        for older in memories.select(tx, "memories_replaced_by", id=memory.id):
            if folders.filed(tx, [older.seq]):  # its file has the say
                continue
            older.superseded_by = heir
            memories.update(tx, older)
    seqs = [memory.seq for memory in targets]
    indexing.purge(tx, seqs)
    tx.run("delete_memories", seqs=seqs)
    tx.run("set_meta", key="scrub", value=ids.new())


def scrub(core: Core) -> bool:
    """Finish any erase, this process's or one that was cut short. True when none is left."""
    with core.store.read() as tx:
        meta: dict[str, str] = dict(tx.all("all_meta"))
    if (due := meta.get("scrub")) is None:
        return True
    if not core.store.scrub():
        return False
    with suppress(StoreError), core.store.write(optional=True) as tx:
        tx.run("delete_meta", key="scrub", value=due)
    return True
