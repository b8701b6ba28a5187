"""A page of memories, and the values to filter them by."""

import copy
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from byheart import times
from byheart.access import projects, rights, scopes
from byheart.access.projects import Project
from byheart.api import operations
from byheart.errors import InvalidInput
from byheart.features import hook_context
from byheart.features.conversation import Conversation
from byheart.memory import anchors, reading, selection, views
from byheart.memory.core import Activity, Core
from byheart.model import parameters
from byheart.model.arguments import Recall
from byheart.model.caller import Caller
from byheart.model.rows import Space, Stored
from byheart.records import Change, Recalled
from byheart.repo_index import history
from byheart.store import memories
from byheart.store.base import Transaction

_SAMPLE = 500
_SUGGESTED = 50

_MEASURES = {
    "remember": "saves",
    "remember_many": "saves",
    "recall": "recalls",
    "injected": "injected",
}


class Labels(Struct):
    kinds: list[str]
    statuses: list[str]
    tags: list[str]


def uncounted(core: Core) -> Core:
    """A person's look is not a use: it is in no plot, and keeps nothing from fading."""
    twin = copy.copy(core)
    twin.search, twin.activity = core.search, Activity(core.store)
    return twin


def look(core: Core, caller: Caller, name: str, given: Mapping[str, Any]) -> Any:
    return operations.run(uncounted(core), caller, name, given)


def covered(
    tx: Transaction, caller: Caller, project: Project | None, scope: str | None = None
) -> list[Space]:
    """What an agent sees in the project that the caller names, or else in all of them."""
    if scope == "session":
        return [space for space in scopes.owned(tx, caller) if space.scope == scope]
    if scope in ("project", "team") and not caller.project:
        return [s for s in scopes.visible(tx, caller, project, "all") if s.scope == scope]
    return scopes.visible(tx, caller, project, scope or (None if caller.project else "all"))


def page(core: Core, caller: Caller, given: Mapping[str, Any], status: str | None) -> Recalled:
    """Recall, which can here also filter by status, and reach all projects and conversations."""
    args = parameters.parse(Recall, given)
    scopes.require_server(caller, args.scope)
    wider = args.scope == "session" or (args.scope in ("project", "team") and not caller.project)
    if not status and not wider:
        scope = args.scope or (None if caller.project else "all")
        reply: Recalled = look(core, caller, "recall", {**given, "scope": scope, "explain": True})
        return reply
    parameters.check_storable("status", status)
    where, after = replace(selection.to_filter(args), status=status or None), _place(args.cursor)
    project = projects.locate(core.store, caller, None)

    def within(tx: Transaction) -> list[Space]:
        return covered(tx, caller, project, args.scope)

    if args.query:
        found = reading.search(
            core, caller, project, None, args.query, where, args.limit, after,
            explain=True, within=within,
        )  # fmt: skip
        for row in found.rows:
            row.shown.explain = {"score": row.hit.score, **row.hit.parts}
        reply = Recalled([row.shown for row in found.rows], found.match, 0, note=found.note)
        if found.more and found.rows:
            reply.cursor = f"{found.position + len(found.rows)}_{found.rows[-1].stored.seq}"
        return reply
    with core.store.read() as tx:
        spaces = within(tx)
        rows = memories.newest(tx, spaces, where, args.limit + 1, after)
        viewer = views.Viewer(tx, caller, project, spaces)
    reply = Recalled([viewer.brief(row) for row in rows[: args.limit]], "strong", 0)
    if len(rows) > args.limit:
        reply.cursor = f"{rows[-2].at}_{rows[-2].seq}"
    return reply


def _place(cursor: str | None) -> tuple[int, int] | None:
    if cursor is None:
        return None
    if found := re.fullmatch(r"(-?[0-9]{1,18})_([0-9]{1,18})", cursor):
        return int(found[1]), int(found[2])
    raise InvalidInput("This page does not belong to these filters.", "Go back to the first page.")


def labels(core: Core, caller: Caller) -> Labels:
    """The commonest of the latest memories. Counting all would be slow in a large store."""
    with core.store.read() as tx:
        spaces = covered(tx, caller, projects.find(tx, caller, None)[0])
        rows = tx.all("recent_labels", spaces=[space.id for space in spaces], limit=_SAMPLE)
    counts = (
        Counter(kind for kind, _, _ in rows),
        Counter(status for _, status, _ in rows if status),
        Counter(tag for _, _, tags in rows for tag in msgspec.json.decode(tags)),
    )
    return Labels(*([name for name, _ in count.most_common(_SUGGESTED)] for count in counts))


def project_names(core: Core, caller: Caller) -> list[str]:
    with core.store.read() as tx:
        here = projects.find(tx, replace(caller, project=None), None)[0]
        return sorted({*projects.names(tx, caller).values(), *([here.name] if here else [])})


def is_empty(core: Core, caller: Caller) -> bool:
    with core.store.read() as tx:
        spaces = scopes.owned(tx, caller) + scopes.shared(tx, caller)
        return not tx.all("any_memory", spaces=[space.id for space in spaces])


def scope_names(core: Core, caller: Caller) -> list[str]:
    with core.store.read() as tx:
        rooms = [
            rights.ROOM + seat.name for seat in rights.memberships(tx, caller) if not seat.archived
        ]
    return ["project", "user", "session", "team" if caller.in_team else "repo", *rooms]


class Snapshot(Struct):
    id: str
    memory: Stored
    scope: str
    project: str | None
    """The name of the project that it, or its files, belong to."""
    own: bool

    @property
    def fields(self) -> dict[str, Any]:
        names = ("text", "title", "kind", "tags", "files", "status", "state")
        values = {name: getattr(self.memory, name) for name in names}
        return values | {"pin": self.memory.pinned, "scope": self.scope}

    def at_home(self, caller: Caller) -> Caller:
        """The caller, as if working where this memory belongs."""
        keeps_place = self.scope == "repo" or not self.project  # a checkout has its own entries
        return caller if keeps_place else replace(caller, project=self.project)


class Version(Struct):
    change: Change
    now: dict[str, Any]
    """What the fields in `change.was` became."""


def take(core: Core, caller: Caller, ids: Sequence[str]) -> dict[str, Snapshot]:
    projects.locate(core.store, caller, None)
    with core.store.read() as tx:
        found = scopes.lookup(tx, caller, ids)
        return {id: _snapshot(tx, caller, id, memory) for id, memory in found.items()}


def require(core: Core, caller: Caller, id: str) -> Snapshot:
    projects.locate(core.store, caller, None)
    with core.store.read() as tx:
        return _snapshot(tx, caller, id, scopes.require(tx, caller, id))


def _snapshot(tx: Transaction, caller: Caller, id: str, memory: Stored) -> Snapshot:
    space = scopes.space_of(tx, memory)
    home = anchors.home(space, memory.anchors)
    scope, project = (
        scopes.labels(tx, caller, [space])[space.id],
        projects.names(tx, caller).get(home or ""),
    )
    return Snapshot(id, memory, scope, project, rights.is_own(caller, memory, space))


def versions(core: Core, snapshot: Snapshot) -> list[Version]:
    """Newest first. Unlike the history that `show` gives, nothing is cut."""
    memory = snapshot.memory
    with core.store.read() as tx:
        if snapshot.scope == "repo":
            changes = history.of(tx, memory)
        else:
            changes = memories.history(tx, [memory.seq])[memory.seq]
    state, found = asdict(memory) | {"scope": snapshot.scope}, []
    for change in reversed(changes):
        found.append(Version(change, {name: state.get(name) for name in change.was}))
        state |= change.was
    return found


def replaced(core: Core, caller: Caller, snapshot: Snapshot) -> list[str]:
    """The ids of the memories that this one retired."""
    with core.store.read() as tx:
        rows = memories.select(tx, "memories_replaced_by", id=snapshot.memory.id)
        spaces = scopes.readable(tx, caller, (row.space for row in rows))
    return [row.id for row in rows if row.space in spaces]


def has_checkout(core: Core, caller: Caller, snapshot: Snapshot) -> bool:
    """Whether its anchors can be compared with files on this machine."""
    with core.store.read() as tx:
        project = projects.find(tx, caller, None)[0]
    return bool(project and project.checkout and project.name == snapshot.project)


class Usage(Struct):
    days: list[date]
    """Oldest first, in UTC."""
    amounts: dict[str, dict[str, list[int]]]
    """For each client, busiest first: its `saves`, `recalls` and `injected` characters a day."""


def daily(core: Core, caller: Caller, days: int) -> Usage:
    core.activity.by_client(caller)  # which writes the counts that wait
    first = times.now() // times.DAY - days + 1
    with core.store.read() as tx:
        rows = tx.all("activity_by_day", org=caller.org, owner=caller.member, first=first)
    amounts: dict[str, dict[str, list[int]]] = {}
    for day, client, event, amount in rows:
        if event in _MEASURES and day < first + days:
            own = amounts.setdefault(client, {name: [0] * days for name in _MEASURES.values()})
            own[_MEASURES[event]][day - first] += amount
    busiest = sorted(amounts.items(), key=lambda c: -sum(c[1]["saves"] + c[1]["recalls"]))
    dates = [times.to_datetime((first + n) * times.DAY).date() for n in range(days)]
    return Usage(dates, dict(busiest))


def briefing_now(core: Core, caller: Caller) -> str:
    """What a hook would inject if a conversation began now."""
    unrecorded = Conversation(core.settings.home, None, 0)
    return hook_context.at_start(uncounted(core), caller, unrecorded)
