"""What the caller has here, and how search is running."""

from collections import Counter
from typing import Any

from msgspec import Struct

from byheart.access import memory_folders, projects, rights, scopes
from byheart.access.projects import Project
from byheart.memory import machines, proposing, views
from byheart.memory.call import Call
from byheart.model import limits
from byheart.model.arguments import NoArguments, Stats
from byheart.model.rows import ACTIVE
from byheart.records import Status
from byheart.repo import files, folders, git
from byheart.repo_index import erase
from byheart.store import memories
from byheart.times import DAY
from byheart.version import VERSION

_LISTED = 30
_OUTCOMES = 10
_LOST = (
    "The recoverable memories lost their file before it was committed. `revise` with scope: repo "
    "writes one into this checkout, and `forget` with `erase` drops it."
)


def status(call: Call, args: NoArguments) -> Status:
    caller = call.caller
    project = call.project
    refusal = project and project.checkout and git.refusal(project.checkout.root)
    with call.read() as tx:
        spaces = call.visible(tx)
        counts = memories.count(tx, spaces, ACTIVE)
        [(pending,)] = tx.all("count_pending", spaces=[space.id for space in spaces])
        names = list(projects.names(tx, caller).values())
        lost = erase.lost(tx, caller, project) if project and not refusal else []
        labels = scopes.labels(tx, caller, spaces)
        rooms = [m.name for m in rights.memberships(tx, caller) if not m.archived]
    waiting = proposing.waiting(call)
    by_scope: Counter[str] = Counter()
    for space in spaces:
        by_scope[labels[space.id]] += counts.get(space.id, 0)
    mode, note = call.core.search.in_effect()
    index = call.core.search.index()
    if mode != "keyword" and (moving := index.moving()):
        note = views.notes(note, moving)
    left: dict[str, int] = {}

    def few(name: str, items: list[Any], most: int = _LISTED) -> list[Any]:
        listed = views.first_few(items, most, limits.REPLY // 8)
        left[name] = len(items) - len(listed)
        return listed

    problems = [str(problem) for problem in project.problems] if project else []
    if refusal:
        problems.insert(0, f"Renames, history and uncommitted files are unknown. {refusal}")
    names.sort(key=lambda name: not project or name != project.name)
    reply = Status(
        memories=by_scope.total(),
        pending=pending,
        search=mode,
        project=project.name if project else None,
        store="team server" if caller.in_team else call.core.store.location,
        scopes=dict(few("scopes", (+by_scope).most_common())),
        projects=sorted(few("projects", names, limits.PAGE)),
        model=index.model.name,
        clients=dict(few("clients", _clients(call))),
        uncommitted=0 if refusal else _uncommitted(project),
        problems=few("problems", problems),
        recoverable=few("recoverable memories", lost),
        member=caller.full_name if caller.in_team else None,
        rooms=few("rooms", rooms),
        proposals=few("proposals", waiting),
        closed_proposals=proposing.closed(call)[:_OUTCOMES],
        machines=few("machines", machines.listed(call)),
        version=VERSION,
    )
    reminder = proposing.reminder(waiting)
    notes = (note, _LOST if lost else None, reminder, machines.status_note(call))
    reply.note = views.notes(*notes, views.left_out(left))
    return reply


def _uncommitted(project: Project | None) -> int:
    if not project or not project.folders:
        return 0
    return len(
        {
            name
            for folder in memory_folders.around(project)
            if isinstance(folder, folders.Folder)
            for name in git.uncommitted(folder.root, folder.name)
            if name.lower().endswith(files.MARKDOWN)
        }
    )


def _clients(call: Call) -> list[tuple[str, dict[str, int]]]:
    """The busiest first."""
    names = {"recalls": "recall", "saves": "remember", "injected": "injected"}
    clients = [
        (client, {name: events.get(event, 0) for name, event in names.items()})
        for client, events in call.core.activity.by_client(call.caller).items()
    ]
    return sorted(clients, key=lambda client: -sum(client[1].values()))


def has_imported(call: Call, source: str) -> bool:
    """Whether the caller has a memory that an import brought from this source."""
    with call.read() as tx:
        spaces = [space.id for space in scopes.owned(tx, call.caller)]
        return bool(tx.all("any_imported_from", spaces=spaces, source=source))


class Counts(Struct, kw_only=True, omit_defaults=True):
    memories: int
    last_day: int
    states: dict[str, int]
    kinds: dict[str, int]
    tags: dict[str, int]
    links: dict[str, int]
    note: str | None = None


def stats(call: Call, args: Stats) -> Counts:
    with call.read() as tx:
        spaces = [space.id for space in call.visible(tx, args.scope)]
        left: dict[str, int] = {}

        def count(name: str, statement: str) -> dict[str, int]:
            rows = tx.all(statement, spaces=spaces, limit=2**62)
            listed = views.first_few(rows, limits.PAGE, limits.REPLY // 4)
            left[name] = len(rows) - len(listed)
            return dict(listed)

        states = count("states", "count_states")
        [(last_day,)] = tx.all("count_since", spaces=spaces, since=call.now - DAY)
        return Counts(
            memories=states.get("active", 0),
            last_day=last_day,
            states=states,
            kinds=count("kinds", "count_kinds"),
            tags=count("tags", "count_tags"),
            links=count("types of link", "count_link_types"),
            note=views.left_out(left),
        )
