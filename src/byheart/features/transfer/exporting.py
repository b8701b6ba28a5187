"""Export: everything that the caller owns, or what some filters select."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

from msgspec.structs import asdict, replace

from byheart import times
from byheart.access import projects, scopes
from byheart.formats import items, jsonl, lines, spreadsheet
from byheart.formats.items import FORMAT_VERSION
from byheart.memory import reading, recall
from byheart.memory.call import Call
from byheart.model import limits
from byheart.model.arguments import Filters, Find, Selection
from byheart.model.caller import Caller
from byheart.model.rows import EVERY_STATE, Filter
from byheart.repo import escapes, headers
from byheart.repo_index import mapping
from byheart.store import memories
from byheart.store.base import Transaction

_BATCH = 1000


def export(call: Call, args: Filters) -> Iterator[dict[str, Any]]:
    """The lines of an export, all from one view of the store.

    A `Find` exports what its list holds. Plain filters cover every state and all that the caller
    owns, and what other members shared only when the scope `team` or a room is named.
    """
    selection = args if isinstance(args, Selection) else _widened(args)
    spaces_in, where = reading.select(call, selection)
    hits = None
    if isinstance(selection, Find) and selection.query:
        page = reading.find(call, replace(selection, limit=limits.RECORDS, cursor=None))
        ranked = {result.stored.seq for result in page.results}
        hits = list(ranked.union(recall.anchored_at_paths(call, selection, page)))
    return _lines(call, spaces_in, where, hits)


def _widened(args: Filters) -> Selection:
    selection = Selection(**asdict(args), states=list(EVERY_STATE))
    selection.own = not scopes.is_shared(args.scope)
    if args.project:  # then it means that project's own memories alone
        selection.scope = args.scope or "project"
    elif args.scope in (None, "all", "team"):
        selection.breadth = "owned"
    return selection


def _lines(
    call: Call, spaces_in: reading.Spaces, where: Filter, hits: list[int] | None
) -> Iterator[dict[str, Any]]:
    with ExitStack() as stack:
        with call.caller.acting():  # not around a `yield`, after which another thread may go on
            tx = stack.enter_context(call.read())
        chosen = spaces_in(tx)
        labels = scopes.labels(tx, call.caller, chosen)
        spaces = {space.id: space for space in chosen}
        seqs = sorted(memories.matching(tx, chosen, where) if hits is None else hits)
        yield {"type": "byheart", "version": FORMAT_VERSION}
        used = {spaces[id].project for id in memories.count(tx, chosen, where)}
        yield from _projects(tx, call.caller, used)
        for start in range(0, len(seqs), _BATCH):
            batch = seqs[start : start + _BATCH]
            history = memories.history(tx, batch)
            for memory in memories.by_seq(tx, batch).values():
                line = lines.to_line(memory, spaces[memory.space], history[memory.seq])
                yield line | {"scope": labels[memory.space]}
            call.progress("Exporting", start + len(batch), len(seqs))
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


def _write_markdown(exported: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    yield b"# Memory\n"
    for line in items.memories_of(exported):
        memory = lines.to_stored(lines.parse_memory(line), "", 0)
        more = {key: escapes.value(line.get(key) or "") for key in headers.EXPORT_KEYS}
        header = items.filled(mapping.content(memory).fields | more)
        title = f"\n## {escapes.line(memory.title)}" if memory.title else ""
        fields = "".join(f"**{key.capitalize()}:** {value}\n" for key, value in header.items())
        body = escapes.body(memory.text)
        yield f"\n<!-- id: {memory.id} -->{title}\n\n{fields}\n{body}\n".encode()


WRITERS = {"jsonl": jsonl.write, "csv": spreadsheet.write, "markdown": _write_markdown}
"""Each turns the lines of an export into the bytes of a file."""
