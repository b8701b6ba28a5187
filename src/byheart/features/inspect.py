"""What a person looks at beside the memories themselves: labels, versions and usage."""

from collections import Counter
from datetime import date
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from byheart import times
from byheart.access import memory_folders, projects, rights, scopes
from byheart.memory import anchors, reading
from byheart.memory.call import Call
from byheart.model.arguments import Selection
from byheart.model.rows import ABSENT, Space
from byheart.records import Change
from byheart.repo_index import history
from byheart.store import memories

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


class Details(Struct):
    versions: list[tuple[Change, dict[str, Any]]]
    """Newest first and uncut, each with what the fields in its `was` became."""
    replaced: list[str]
    """The ids of the memories that this one retired."""
    has_checkout: bool
    """Whether its anchors can be compared with files on this machine."""


class Usage(Struct):
    days: list[date]
    """Oldest first."""
    amounts: dict[str, dict[str, list[int]]]
    """For each client, busiest first: its `saves`, `recalls` and `injected` characters a day."""


def spaces(call: Call, selection: Selection) -> list[Space]:
    spaces_in, _ = reading.select(call, selection)
    with call.read() as tx:
        return spaces_in(tx)


def labels(call: Call, selection: Selection) -> Labels:
    """The commonest of the latest memories. Counting all would be slow in a large store."""
    ids = [space.id for space in spaces(call, selection)]
    with call.read() as tx:
        rows = tx.all("recent_labels", spaces=ids, limit=_SAMPLE)
    counts = (
        Counter(kind for kind, _, _ in rows),
        Counter(status for _, status, _ in rows if status),
        Counter(tag for _, _, tags in rows for tag in msgspec.json.decode(tags)),
    )
    return Labels(*([name for name, _ in count.most_common(_SUGGESTED)] for count in counts))


def project_names(call: Call) -> list[str]:
    with call.read() as tx:
        here = projects.find(tx, replace(call.caller, project=None), None)[0]
        return sorted({*projects.names(tx, call.caller).values(), *([here.name] if here else [])})


def scope_names(call: Call) -> list[str]:
    with call.read() as tx:
        joined = rights.memberships(tx, call.caller)
    rooms = [rights.ROOM + room.name for room in joined if not room.archived]
    return ["project", "user", "session", "team" if call.caller.in_team else "repo", *rooms]


def read_only_scopes(call: Call) -> list[str]:
    """The rooms in which the caller is a reader."""
    with call.read() as tx:
        return [
            rights.ROOM + m.name for m in rights.memberships(tx, call.caller) if m.role == "read"
        ]


def needs_proposal(call: Call, id: str) -> bool:
    """Whether a change to this memory would be a proposal. Raises if it would be refused."""
    with call.read() as tx:
        memory = scopes.require(tx, call.caller, id)
        return not rights.may_change(tx, call.caller, memory, scopes.space_of(tx, memory))


def is_empty(call: Call) -> bool:
    ids = [space.id for space in spaces(call, Selection(breadth="owned"))]
    with call.read() as tx:
        return not tx.all("any_memory", spaces=ids)


def folder_of(call: Call, id: str) -> str | None:
    """The path of the memory folder with this entry, unless that folder applies here already."""
    project, (prefix, _, bare) = call.project, id.rpartition(":")
    root = project and project.checkout and project.checkout.root
    with call.read() as tx:
        found = scopes.lookup(tx, call.caller, [id]).get(id)
        rows = scopes.with_id(tx, call.caller, [found.id if found else bare])
        for memory, space in sorted(rows, key=lambda row: memory_folders.depth(row[1])):
            if space.scope != "repo" or memory.state == ABSENT:
                continue
            folder = memory_folders.folder_of(tx, space.id)
            deeper = not found and folder.root == root and prefix in ("", folder.name)
            if deeper or (found and found.seq == memory.seq):
                return None if project and space.id in project.folders else str(folder.path)
    return None


def details(call: Call, id: str) -> Details:
    with call.read() as tx:
        memory = scopes.require(tx, call.caller, id)
        space = scopes.space_of(tx, memory)
        if space.scope == "repo":
            changes = history.of(tx, memory)
        else:
            changes = memories.history(tx, [memory.seq])[memory.seq]
        older = memories.select(tx, "memories_replaced_by", id=memory.id)
        readable = scopes.readable(tx, call.caller, (row.space for row in older))
        state = asdict(memory) | {"scope": scopes.labels(tx, call.caller, [space])[space.id]}
    versions = []
    for change in reversed(changes):
        change.was.pop("anchors", None)  # digests of files, which tell a person nothing
        versions.append((change, {name: state.get(name) for name in change.was}))
        state |= change.was
    project, home = call.project, anchors.home(space, memory.anchors)
    has_checkout = bool(project and project.checkout and project.id == home)
    return Details(versions, [row.id for row in older if row.space in readable], has_checkout)


def daily(call: Call, days: int) -> Usage:
    caller, first = call.caller, times.to_local(call.now) // times.DAY - days + 1
    call.core.activity.by_client(caller)  # which writes the counts that wait
    with call.read() as tx:
        rows = tx.all("activity_by_day", org=caller.org, owner=caller.member, first=first)
    amounts: dict[str, dict[str, list[int]]] = {}
    for day, client, event, amount in rows:
        if event in _MEASURES and day < first + days:
            own = amounts.setdefault(client, {name: [0] * days for name in _MEASURES.values()})
            own[_MEASURES[event]][day - first] += amount
    busiest = sorted(amounts.items(), key=lambda c: -sum(c[1]["saves"] + c[1]["recalls"]))
    dates = [times.to_datetime((first + n) * times.DAY).date() for n in range(days)]
    return Usage(dates, dict(busiest))
