"""Archiving and erasing."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from byheart.errors import StoreError
from byheart.memory import ids, projects, scopes, views, writing
from byheart.memory.arguments import Forget
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.repo_scope import erasing
from byheart.memory.writing import Writer
from byheart.records import Forgotten
from byheart.search import indexing
from byheart.store import folders, memories
from byheart.store.rows import Stored
from byheart.team import audit, quota, rights

_ERASED = (
    "Erased from the store, its history, index and automatic backups. Copies may remain in "
    "exports and backups that you made, in git and other checkouts, and in conversations that "
    "recalled it."
)
_PROPOSED = "Those in `proposed` stay until their author or an admin agrees, on the dashboard."
_NOT_SCRUBBED = (
    " Traces are still in the database's files, because those were busy or the disk is full. "
    "The next erase or server start removes them."
)


def forget(core: Core, caller: Caller, args: Forget) -> Forgotten:
    projects.locate(core.store, caller, None)
    with writing.writer(core.store.write(), caller, args.reason) as writer:
        tx = writer.tx
        found = scopes.lookup(tx, caller, args.ids)
        targets = list({memory.seq: memory for memory in found.values()}.values())
        # An erase also reaches the text that the store keeps of entries on other branches.
        elsewhere = erasing.elsewhere(tx, caller, args.ids, found) if args.erase else []
        others = {memory.seq: memory for memory in targets if not writer.may_change(memory)}
        proposed = _propose(writer, list(others.values()), args.erase) if others else set()
        targets = [memory for memory in targets if memory.seq not in others]
        targets += erasing.in_other_projects(tx, caller, elsewhere, targets)
        remaining = apply(writer, targets, args.erase, elsewhere)
    done = found.keys() | {memory.id for memory in elsewhere}
    reply = Forgotten([], [], [id for id in args.ids if id not in done])
    for id in args.ids:
        if id in done:
            (
                reply.proposed if id in found and found[id].seq in proposed else reply.forgotten
            ).append(id)
    return finish(core, reply, args.erase, remaining)


def _propose(writer: Writer, targets: Sequence[Stored], erase: bool) -> set[int]:
    """Returns the `seq` of those that wait for a decision. One that is archived needs none."""
    from byheart.team import proposing

    if targets := [memory for memory in targets if erase or memory.state != "archived"]:
        proposing.propose(writer, targets, "erase" if erase else "forget", {})
    return {memory.seq for memory in targets}


def apply(
    writer: Writer, targets: Sequence[Stored], erase: bool, elsewhere: Sequence[Stored] = ()
) -> list[str]:
    """`elsewhere` are rows of scope `repo` to erase, whose files are left alone.

    Returns the files that still hold an erased memory.
    """
    if erase:
        if writer.caller.in_team:
            targets = _release(writer, targets)
        rows, remaining = erasing.take_out(writer, targets, elsewhere)
        _erase(writer, rows)
        return remaining
    for memory in targets:
        # Archiving one may have archived another: its private original.
        memory = memories.by_seq(writer.tx, [memory.seq])[memory.seq]
        writer.change(memory, "archived", state="archived")
    return []


def finish(core: Core, reply: Forgotten, erase: bool, remaining: Sequence[str]) -> Forgotten:
    if erase and (reply.forgotten or not reply.proposed):
        scrubbed = scrub(core)
        if reply.forgotten:
            reply.note = _ERASED + core.store.erase_leaves + ("" if scrubbed else _NOT_SCRUBBED)
    if remaining:
        files = msgspec.json.encode(remaining[:5]).decode()
        reply.note = views.notes(f"These files still hold the text: {files}.", reply.note)
    if reply.proposed:
        reply.note = views.notes(reply.note, _PROPOSED)
    return reply


def _release(writer: Writer, targets: Sequence[Stored]) -> list[Stored]:
    """A team server's part in an erase. Returns the targets, with their private originals."""
    from byheart.team import sharing

    tx, caller = writer.tx, writer.caller
    rows = {
        m.seq: m for target in targets for m in (target, *sharing.originals(tx, caller, target.id))
    }
    spaces = scopes.readable(tx, caller, (memory.space for memory in rows.values()))
    for memory in rows.values():
        space = spaces[memory.space]
        writer.require(memory, space)
        org, member = rights.author_of(memory, space) if space.shared else (space.org, space.owner)
        tx.run("delete_proposals_of_replacements", org=org, member=member, id=memory.id)
        if space.shared:
            audit.record(tx, caller, "memory.erased", memory.id)
    history = memories.history(tx, rows)
    quota.count(tx, ((m, spaces[m.space], history[m.seq]) for m in rows.values()), -1)
    return list(rows.values())


def _erase(writer: Writer, targets: Sequence[Stored]) -> None:
    if not targets:
        return
    tx = writer.tx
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
            if not scopes.readable(tx, writer.caller, [older.space]):  # an id can be imported twice
                continue
            older.superseded_by = heir
            memories.update(tx, older)
    seqs = [memory.seq for memory in targets]
    indexing.purge(tx, seqs + erasing.blanked(tx, writer.caller))
    tx.run("delete_memories", seqs=seqs)
    tx.run("set_meta", key="scrub", value=ids.new())


def scrub(core: Core) -> bool:
    """Finish any erase, this process's or one that was cut short. True when none is left."""
    with core.store.read() as tx:
        meta: dict[str, str] = dict(tx.all("all_meta"))
    if (due := meta.get("scrub")) is None:
        return True
    if not (erasing.sweep(core.store) and core.store.scrub()):
        return False
    with suppress(StoreError), core.store.write(optional=True) as tx:
        tx.run("delete_meta", key="scrub", value=due)
    return True
