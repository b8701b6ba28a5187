"""Export: everything that the caller owns, or what some filters select."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from byheart import times
from byheart.interchange.items import FORMAT_VERSION
from byheart.memory import projects, scopes, selection, sessions
from byheart.memory.arguments import Selection
from byheart.memory.caller import Caller
from byheart.memory.core import Core, Progress, no_progress
from byheart.memory.transfer import lines
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import EVERY_STATE

_BATCH = 1000


def export(
    core: Core, caller: Caller, args: Selection, progress: Progress = no_progress
) -> Iterator[dict[str, Any]]:
    """The lines of an export, all from one view of the store.

    What other members shared is in it only when the scope `team` or a room is named.
    """
    where = selection.to_filter(args, EVERY_STATE)
    narrowed = args.project or args.scope not in (None, "all")
    project = projects.locate(core.store, caller, args.project)
    with ExitStack() as stack:
        with caller.acting():  # not around a `yield`, after which another thread may go on
            sessions.expire(core, caller)
            tx = stack.enter_context(core.store.read())
        if not narrowed:
            chosen = scopes.owned(tx, caller) + scopes.shared(tx, caller)
        elif args.scope == "team" and not args.project:
            scopes.require_server(caller, args.scope)
            chosen = [space for space in scopes.shared(tx, caller) if space.scope == "team"]
        else:
            chosen = selection.spaces(tx, caller, project, args)
        labels = scopes.labels(tx, caller, chosen)
        spaces = {space.id: space for space in chosen}
        if scopes.is_shared(args.scope):
            seqs = sorted(memories.matching(tx, chosen, where))
        else:
            seqs = sorted(selection.own(tx, caller, chosen, where))
        yield {"type": "byheart", "version": FORMAT_VERSION}
        yield from _projects(
            tx, caller, {spaces[id].project for id in memories.count(tx, chosen, where)}
        )
        for start in range(0, len(seqs), _BATCH):
            batch = seqs[start : start + _BATCH]
            history = memories.history(tx, batch)
            for memory in memories.by_seq(tx, batch).values():
                line = lines.to_line(memory, spaces[memory.space], history[memory.seq])
                yield line | {"scope": labels[memory.space]}
            progress("Exporting", start + len(batch), len(seqs))
        yield from _links(tx, seqs)


def _projects(tx: Transaction, caller: Caller, ids: set[str]) -> Iterator[dict[str, Any]]:
    rows = tx.all("checkouts", org=caller.org, owner=caller.member)
    for id, name in projects.names(tx, caller).items():
        if id in ids:
            checkouts = [
                {"marker": marker, "path": path, "origin": origin}
                for marker, project, path, origin in rows
                if project == id
            ]
            yield {"type": "project", "id": id, "name": name, "checkouts": checkouts}


def _links(tx: Transaction, seqs: list[int]) -> Iterator[dict[str, Any]]:
    exported = set(seqs)
    for link in memories.links(tx, seqs):
        if link.source in exported and link.target in exported:
            yield {
                "type": "link",
                "source": link.source_id,
                "target": link.target_id,
                "relation": link.type,
                "weight": link.weight,
                "created_at": times.iso(link.created_at),
                "updated_at": times.iso(link.updated_at),
            }
