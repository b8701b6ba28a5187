"""What the caller has here, and how search is running."""

from collections import Counter

from byheart.memory import briefing, projects, scopes, sessions, views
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
    return Status(
        memories=by_scope.total(),
        pending=pending,
        search=mode,
        project=project.name if project else None,
        store="team server" if caller.in_team else core.store.location,
        scopes=dict(+by_scope),
        projects=names,
        model=core.search.choice().name,
        clients=_clients(core, caller),
        uncommitted=_uncommitted(project),
        problems=[views.problem(problem) for problem in project.problems[:_LISTED]]
        if project
        else [],
        recoverable=lost[:_LISTED],
        member=caller.full_name if caller.in_team else None,
        rooms=rooms[:_LISTED],
        proposals=waiting[:_LISTED],
        version=VERSION,
        note=views.notes(note, _LOST if lost else None, briefing.reminder(waiting)),
    )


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


def _clients(core: Core, caller: Caller) -> dict[str, dict[str, int]]:
    names = {"recalls": "recall", "saves": "remember", "injected": "injected"}
    return {
        client: {name: events.get(event, 0) for name, event in names.items()}
        for client, events in core.activity.by_client(caller).items()
    }
