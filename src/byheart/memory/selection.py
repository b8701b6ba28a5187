"""Turns the filter arguments into spaces and a condition on their memories."""

from byheart import times
from byheart.errors import InvalidInput
from byheart.memory import scopes
from byheart.memory.arguments import Selection
from byheart.memory.caller import Caller
from byheart.memory.projects import Project
from byheart.records import State
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import Filter, Space
from byheart.team import rights


def to_filter(args: Selection, states: tuple[State, ...] = ("active",)) -> Filter:
    """`states` are the ones that count unless the arguments name another."""
    where = Filter(
        states=(args.state,) if args.state else states,
        kind=args.kind,
        tags=tuple(args.tags or ()),
        since=times.parse(args.since, "since") if args.since else times.EARLIEST,
        until=times.parse(args.until, "until", end=True) if args.until else times.LATEST,
        as_of=times.parse(args.as_of, "as_of", end=True) if args.as_of else None,
    )
    if where.since > where.until:
        raise InvalidInput("`since` is later than `until`, so nothing can match. Swap them.")
    return where


def spaces(
    tx: Transaction, caller: Caller, project: Project | None, args: Selection
) -> list[Space]:
    """For an export or a bulk forget. There, naming a project means its own memories alone."""
    return scopes.visible(tx, caller, project, args.scope or ("project" if args.project else None))


def own(tx: Transaction, caller: Caller, spaces: list[Space], where: Filter) -> list[int]:
    """The `seq` of what passes the filter, but for the memories that other members shared."""
    seqs = memories.matching(tx, spaces, where)
    if not (shared := [space.id for space in spaces if space.shared]):
        return seqs
    rows = tx.all("authors_in", spaces=shared)
    names = {space.id: rights.signature(caller, space) for space in spaces}
    others = {seq for seq, space, author in rows if author != names[space]}
    return [seq for seq in seqs if seq not in others]
