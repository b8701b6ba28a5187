"""Getting, searching and listing whole memories."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from byheart import times
from byheart.memory import projects, retrieval, scopes, selection, sessions
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.projects import Project
from byheart.search.hits import Hit
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import ACTIVE, EVERY_STATE, Filter, Space, Stored
from byheart.team import rights

__all__ = ["EVERY_STATE", "Filter", "Stored"]

COMMON = ("", "default", "general")
"""The partitions of memories whose saver named none: ours, AI Memory's and Mnemoverse's."""

STRONG = 0.7
"""The least likeness of a hit that is very likely to answer the query."""

_POOL = 200
_BATCH = 1000


class Held(Struct):
    """A memory, and where it is."""

    memory: Stored
    scope: str
    elsewhere: bool
    """In another project than the one asked about."""
    likeness: float = 0.0
    """To the query, from 0 to 1."""


class Among(Struct, frozen=True, kw_only=True):
    """Which memories count. The default is what recall covers here."""

    where: Filter = ACTIVE
    partitions: Sequence[str] | None = None
    scope: str | None = None
    project: str | None = None
    rooms: bool = True
    """Whether the rooms that are attached here count."""
    admits: Callable[[Held], bool] | None = None
    """For what a filter cannot say. A search applies it to its best 200 hits."""

    def spaces(self, tx: Transaction, caller: Caller, project: Project | None) -> list[Space]:
        visible = scopes.visible(tx, caller, project, self.scope)
        return [space for space in visible if self.rooms or space.scope != "room"]

    def filters(self, tx: Transaction, spaces: Sequence[Space]) -> list[Filter]:
        """One for each partition, or a single one if those are all that the spaces have."""
        if self.partitions is None:
            return [self.where]
        used = {name for (name,) in tx.all("partitions_in", spaces=[s.id for s in spaces])}
        if used.issubset(self.partitions):
            return [self.where]
        return [replace(self.where, partition=name) for name in self.partitions if name in used]


EVERYTHING = Among()


def get(core: Core, caller: Caller, id: str) -> Stored:
    """In any state, with its count of uses up to date."""
    _prepare(core, caller, None)
    with core.store.read() as tx:
        return scopes.require(tx, caller, id)


def get_many(
    core: Core, caller: Caller, ids: Sequence[str], *, with_team: bool = True
) -> dict[str, Stored]:
    _prepare(core, caller, None)
    with core.store.read() as tx:
        found = scopes.lookup(tx, caller, ids)
    if with_team and core.logged_in(caller):
        from byheart.memory.remote import finding, team

        if server := team.find(core, caller):
            found |= finding.get(server, [id for id in ids if id not in found])
    return found


def one(core: Core, caller: Caller, id: str) -> Held | None:
    """In any state."""
    project = _prepare(core, caller, None)
    with core.store.read() as tx:
        if not (memory := scopes.lookup(tx, caller, [id]).get(id)):
            return None
        return _held(memory, scopes.readable(tx, caller, [memory.space]), project)


def search(
    core: Core, caller: Caller, query: str, among: Among, limit: int, least: float = 0.0
) -> list[Held]:
    """The best hits of at least this likeness, in recall's order. They count as used."""
    found = rank(core, caller, query, among, limit, least, with_team=True)
    count_as_recalled(core, caller, found)
    return found


def count_as_recalled(core: Core, caller: Caller, found: Sequence[Held]) -> None:
    core.activity.used(held.memory.seq for held in found if held.memory.seq > 0)
    core.activity.count(caller, "recall")


def rank(
    core: Core,
    caller: Caller,
    query: str,
    among: Among,
    limit: int,
    least: float = 0.0,
    *,
    with_team: bool = False,
) -> list[Held]:
    """Like `search`, but nothing counts as used. Only `with_team` is a team server asked too."""
    project = _prepare(core, caller, among.project)
    with core.store.read() as tx:
        spaces = {space.id: space for space in among.spaces(tx, caller, project)}
        filters = among.filters(tx, list(spaces.values()))
    wanted = max(_POOL if among.admits else 20, 2 * limit)
    within = partial(among.spaces, caller=caller, project=project)
    pages = [
        retrieval.search(core, caller, project, None, query, where, wanted, within=within).rows
        for where in filters
    ]
    rows = [row for page in pages for row in page if row.stored.space in spaces]
    if len(pages) > 1:
        rows.sort(key=lambda row: -row.hit.score)
    hits = [_held(row.stored, spaces, project, _likeness(row.hit)) for row in rows]
    if with_team and core.logged_in(caller):
        hits = _with_team(core, caller, query, among, wanted, hits)
    found = list(islice((h for h in filter(among.admits, hits) if h.likeness >= least), limit))
    # The order knows more than likeness does, and callers expect scores to fall with it.
    for n in reversed(range(len(found) - 1)):
        found[n].likeness = max(found[n].likeness, found[n + 1].likeness)
    return found


def _with_team(
    core: Core, caller: Caller, query: str, among: Among, limit: int, ours: list[Held]
) -> list[Held]:
    """The server's memories count as having no partition."""
    from byheart.memory.remote import finding, team

    server = team.find(core, caller, among.project)
    common = among.partitions is None or "" in among.partitions
    if not (server and server.has(among.scope) and common and "active" in among.where.states):
        return ours
    stored = [held.memory for held in ours]
    return [
        ours[row] if isinstance(row, int) else Held(row[0], row[1], False, _likeness(row[2]))
        for row in finding.search(server, query, among.scope, among.where, limit, stored)
        if isinstance(row, int) or among.rooms or not row[1].startswith(rights.ROOM)
    ]


def _likeness(hit: Hit) -> float:
    """On the scale that callers' thresholds assume: a clear match has `STRONG` or more."""
    evidence = max(hit.meaning + 0.35 * hit.keywords, 0.8 * hit.keywords, 0)
    if hit.strong:
        return STRONG + (1 - STRONG) * min(max(evidence - 0.45, 0) / 0.8, 1)
    return (STRONG - 0.01) * min(evidence / 0.5, 1)


def newest(core: Core, caller: Caller, among: Among, limit: int, offset: int = 0) -> list[Held]:
    return list(islice(every(core, caller, among), offset, offset + limit))


def every(
    core: Core,
    caller: Caller,
    among: Among = EVERYTHING,
    *,
    by_use: bool = False,
    after: tuple[int, int] | None = None,
) -> Iterator[Held]:
    """Newest first, or with `by_use` the last used first. Rows are read as they are asked for.

    Those dated in the future come last. `after` is the `at` and `seq` of a row to go on from.
    """
    horizon = times.horizon()
    project = _prepare(core, caller, among.project)
    with core.store.read() as tx:
        listed = among.spaces(tx, caller, project)
        seqs = _passing(tx, listed, among)
        statement = "seqs_by_use" if by_use else "seqs_by_time"
        order = tx.all(statement, spaces=[s.id for s in listed], horizon=horizon)
    if after:
        last = (after[0] <= horizon, *after)
        order = [(seq, at) for seq, at in order if (at <= horizon, at, seq) < last]
    waiting, size = (seq for seq, _ in order if seq in seqs), 50
    spaces = {space.id: space for space in listed}
    while batch := list(islice(waiting, size)):
        with core.store.read() as tx:
            rows = memories.by_seq(tx, batch)
        still = (rows[seq] for seq in batch if seq in rows and rows[seq].space in spaces)
        yield from filter(among.admits, (_held(memory, spaces, project) for memory in still))
        size = _BATCH


def own(core: Core, caller: Caller, among: Among) -> list[int]:
    """The `seq` of those that the caller saved, for `bulk.forget_all`. Files are left out."""
    project = _prepare(core, caller, among.project)
    with core.store.read() as tx:
        spaces = [space for space in among.spaces(tx, caller, project) if space.scope != "repo"]
        filters = among.filters(tx, spaces)
        return [seq for where in filters for seq in selection.own(tx, caller, spaces, where)]


def partitions(core: Core, caller: Caller, among: Among) -> list[str]:
    """Those that the spaces have a memory in, of any state."""
    project = _prepare(core, caller, among.project)
    with core.store.read() as tx:
        spaces = [space.id for space in among.spaces(tx, caller, project)]
        return [name for (name,) in tx.all("partitions_in", spaces=spaces)]


def has_imported(core: Core, caller: Caller, source: str) -> bool:
    with core.store.read() as tx:
        spaces = [space.id for space in scopes.owned(tx, caller)]
        return bool(tx.all("any_imported_from", spaces=spaces, source=source))


def _passing(tx: Transaction, spaces: Sequence[Space], among: Among) -> set[int]:
    return {seq for f in among.filters(tx, spaces) for seq in memories.matching(tx, spaces, f)}


def _prepare(core: Core, caller: Caller, project: str | None) -> Project | None:
    core.activity.by_client(caller)  # which writes the caller's waiting uses, and no one else's
    sessions.expire(core, caller)
    return projects.locate(core.store, caller, project)


def _held(
    memory: Stored, spaces: dict[int, Space], project: Project | None, likeness: float = 0.0
) -> Held:
    space = spaces[memory.space]
    elsewhere = space.scope != "repo" and space.project not in ("", project and project.id)
    return Held(memory, space.scope, elsewhere, likeness)
