"""Archiving and erasing, by id or by filter."""

from collections.abc import Sequence
from contextlib import suppress

from byheart.access import scopes
from byheart.errors import InvalidInput, StoreError
from byheart.memory import machines, proposing, reading, views, writing
from byheart.memory.call import Call
from byheart.memory.core import Core
from byheart.memory.writing import Writer
from byheart.model.arguments import Filters, Forget, ForgetMatching, Selection
from byheart.model.rows import EVERY_STATE, Stored
from byheart.quoting import quoted
from byheart.records import Forgotten
from byheart.repo_index import erase as erased_entries
from byheart.store import memories

_ERASED = (
    "Erased from the store, its history, index and automatic backups. Copies may remain in "
    "exports and backups that you made, in git and other checkouts, and in conversations that "
    "recalled it."
)
_PROPOSED = "A teammate's memory stays until its author or an admin agrees, on the dashboard."
_NOT_SCRUBBED = (
    " Traces are still in the database's files, because those were busy or the disk is full. "
    "The next erase or server start removes them."
)


def forget(call: Call, args: Forget) -> Forgotten:
    with writing.writer(call, args.reason) as writer:
        tx, caller = writer.tx, call.caller
        found = scopes.lookup(tx, caller, args.ids)
        rows = {memory.seq: memory for memory in found.values()}
        others = {seq: memory for seq, memory in rows.items() if not writer.may_change(memory)}
        # One that is archived needs no decision.
        proposed = [m for m in others.values() if args.erase or m.state != "archived"]
        if proposed:
            proposing.propose(writer, proposed, "erase" if args.erase else "forget", {})
        targets = [memory for seq, memory in rows.items() if seq not in others]
        # An erase also reaches the text that the store keeps of entries on other branches.
        elsewhere = erased_entries.elsewhere(tx, caller, args.ids, found) if args.erase else []
        targets += erased_entries.in_other_projects(tx, caller, elsewhere, targets)
        remaining = apply(writer, targets, args.erase, elsewhere)
    done = found.keys() | {memory.id for memory in elsewhere}
    waiting = [id for id in args.ids if found.get(id) in proposed]
    forgotten = [id for id in args.ids if id in done and id not in waiting]
    reply = Forgotten(forgotten, waiting, [id for id in args.ids if id not in done])
    return _finish(call, reply, args.erase, remaining)


def forget_matching(call: Call, args: ForgetMatching) -> Forgotten:
    """An erase also reaches retired memories.

    With `everything`, and no scope or project named, it covers all that the caller owns. Files
    that others share are changed only when the scope `repo` is named, and of a team's or a room's
    memories only the caller's own, when that scope is named.
    """
    filters = {name: getattr(args, name) for name in Filters.__struct_fields__}
    if not (narrowed := any(filters.values())) and not args.everything:
        raise InvalidInput("The filters are empty.", "Give one a value, or ask for all memories.")
    selection = Selection(**filters, own=True, files=args.scope == "repo")
    selection.states = list(EVERY_STATE) if args.erase else None
    if args.everything and not args.scope and not args.project:
        selection.breadth = "owned"
    selection.scope = args.scope or ("project" if args.project else None)
    spaces_in, where = reading.select(call, selection)
    with call.read() as tx:
        spaces = [
            space for space in spaces_in(tx) if not space.shared or scopes.is_shared(args.scope)
        ]
        fileless = set(
            erased_entries.fileless(tx, call.caller) if args.erase and not narrowed else ()
        )
        seqs = [*memories.matching(tx, spaces, where), *fileless]
    if seqs and args.confirm:
        args.confirm(len(seqs))
    if whole_user := args.erase and not narrowed and call.caller.is_end_user:
        call.core.activity.flush_for((call.caller.org, call.caller.member))
    with writing.writer(call, args.reason) as writer:
        found = memories.by_seq(writer.tx, seqs).values()
        reachable = scopes.readable(writer.tx, call.caller, (memory.space for memory in found))
        rows = [memory for memory in found if memory.space in reachable]
        targets = [memory for memory in rows if memory.seq not in fileless]
        remaining = apply(writer, targets, args.erase, [m for m in rows if m.seq in fileless])
        if whole_user:
            writer.erase_user()
        elif args.erase and not narrowed:
            writer.start_afresh()
    ids = list(dict.fromkeys(memory.id for memory in rows))
    return _finish(call, Forgotten(ids, [], []), args.erase, remaining)


def apply(
    writer: Writer, targets: Sequence[Stored], erase: bool, elsewhere: Sequence[Stored] = ()
) -> list[str]:
    """Returns the files that still hold an erased memory."""
    if erase:
        return writer.erase(targets, elsewhere)
    for memory in targets:
        # Archiving one may have archived another: its private original.
        writer.change(memories.by_seq(writer.tx, [memory.seq])[memory.seq], state="archived")
    return []


def _finish(call: Call, reply: Forgotten, erase: bool, remaining: Sequence[str]) -> Forgotten:
    core, erased = call.core, None
    if erase and (reply.forgotten or not reply.proposed):
        erased = _ERASED + core.store.erase_leaves + ("" if scrub(core) else _NOT_SCRUBBED)
    reply.note = views.notes(
        f"These files still hold the text: {', '.join(map(quoted, remaining[:5]))}."
        if remaining
        else None,
        erased if reply.forgotten else None,
        machines.erase_note(call) if erased and reply.forgotten else None,
        _PROPOSED if reply.proposed else None,
    )
    return reply


def scrub(core: Core) -> bool:
    """Finish any erase, this process's or one that was cut short. True when none is left."""
    episodes_done = not core.has_history() or core.history.scrub()
    return _scrub_memories(core) and episodes_done


def _scrub_memories(core: Core) -> bool:
    with core.store.read() as tx:
        meta: dict[str, str] = dict(tx.all("all_meta"))
    if (due := meta.get("scrub")) is None:
        return True
    if not (erased_entries.sweep(core.store) and core.store.scrub()):
        return False
    with suppress(StoreError), core.store.write(optional=True) as tx:
        tx.run("delete_meta", key="scrub", value=due)
    return True
