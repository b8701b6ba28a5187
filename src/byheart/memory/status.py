"""What the caller has here, and how search is running."""

from collections import Counter
from typing import Any

from byheart.memory import briefing, limits, projects, scopes, sessions, views
from byheart.memory.arguments import NoArguments
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.projects import Project
from byheart.memory.repo_scope import places, recovery
from byheart.records import Status
from byheart.repo import files, folders, git
from byheart.store import memories
from byheart.store.rows import ACTIVE
from byheart.team import rights
from byheart.version import VERSION

_LISTED = 30
_LOST = (
    "The recoverable memories lost their file before it was committed. `revise` with scope: repo "
    "writes one into this checkout, and `forget` with `erase` drops it."
)


def status(core: Core, caller: Caller, args: NoArguments) -> Status:
    project = projects.locate(core.store, caller, None)
    sessions.expire(core, caller)
    with core.store.read() as tx:
        spaces = scopes.visible(tx, caller, project)
        counts = memories.count(tx, spaces, ACTIVE)
        [(pending,)] = tx.all("count_pending", spaces=[space.id for space in spaces])
        names = list(projects.names(tx, caller).values())
        lost = recovery.lost(tx, caller, project) if project else []
        labels = scopes.labels(tx, caller, spaces)
        rooms = [seat.name for seat in rights.seats(tx, caller) if not seat.archived]
    waiting = briefing.waiting(core, caller)
    by_scope: Counter[str] = Counter()
    for space in spaces:
        by_scope[labels[space.id]] += counts.get(space.id, 0)
    mode, note = core.search.in_effect()
    left: dict[str, int] = {}

    def few(name: str, items: list[Any], most: int = _LISTED) -> list[Any]:
        listed = views.first_few(items, most, limits.REPLY // 8)
        left[name] = len(items) - len(listed)
        return listed

    problems = [views.problem(problem) for problem in project.problems] if project else []
    names.sort(key=lambda name: not project or name != project.name)
    reply = Status(
        memories=by_scope.total(),
        pending=pending,
        search=mode,
        project=project.name if project else None,
        store="team server" if caller.in_team else core.store.location,
        scopes=dict(few("scopes", (+by_scope).most_common())),
        projects=sorted(few("projects", names, limits.PAGE)),
        model=core.search.choice().name,
        clients=dict(few("clients", _clients(core, caller))),
        uncommitted=_uncommitted(project),
        problems=few("problems", problems),
        recoverable=few("recoverable memories", lost),
        member=caller.full_name if caller.in_team else None,
        rooms=few("rooms", rooms),
        proposals=few("proposals", waiting),
        version=VERSION,
    )
    reminder = briefing.reminder(waiting)
    reply.note = views.notes(note, _LOST if lost else None, reminder, views.left_out(left))
    return reply


def _uncommitted(project: Project | None) -> int:
    if not project or not project.folders:
        return 0
    return len(
        {
            name
            for folder in places.around(project)
            if isinstance(folder, folders.Folder)
            for name in git.uncommitted(folder.root, folder.name)
            if name.lower().endswith(files.MARKDOWN)
        }
    )


def _clients(core: Core, caller: Caller) -> list[tuple[str, dict[str, int]]]:
    """The busiest first."""
    names = {"recalls": "recall", "saves": "remember", "injected": "injected"}
    clients = [
        (client, {name: events.get(event, 0) for name, event in names.items()})
        for client, events in core.activity.by_client(caller).items()
    ]
    return sorted(clients, key=lambda client: -sum(client[1].values()))
