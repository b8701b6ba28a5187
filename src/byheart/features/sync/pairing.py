"""Which of this store's projects a project of another machine is.

What is known of other machines is kept as rows of `checkouts` with no path. So a clone that is
made later finds its project by the origin, and the rows follow when two projects become one.
"""

from collections import defaultdict
from collections.abc import Iterable

from byheart.access import projects
from byheart.access.clones import Clone
from byheart.errors import InvalidInput, NotFound
from byheart.features.sync.documents import Project
from byheart.memory.call import Call
from byheart.model.caller import Caller
from byheart.quoting import label
from byheart.repo import origins
from byheart.store.base import Transaction

_ID, _ORIGIN = "sync:", "sync-origin:"


class Directory:
    """Translates the project ids in documents."""

    def __init__(self, tx: Transaction, caller: Caller) -> None:
        self._tx, self._caller = tx, caller
        self._local = _by_shared_id(_clones(tx, caller))

    def local(self, id: str) -> str:
        return self._local.get(id, id)

    def share(self, id: str | None) -> None:
        """A document is about to name this project of ours."""
        if id and id not in self._local and id in projects.names(self._tx, self._caller):
            _add_row(self._tx, self._caller, _ID + id, id)
            self._local[id] = id


def shared(tx: Transaction, caller: Caller) -> list[Project]:
    """The projects that documents name. Other machines hear of no others."""
    by_project, names = defaultdict(list), projects.names(tx, caller)
    for clone in _clones(tx, caller):
        by_project[clone.project].append(clone)
    found = []
    for id, clones in sorted(by_project.items()):
        if ids := list(_by_shared_id(clones)):
            own = _own_origins(clones)
            known = own or {clone.origin for clone in clones if clone.origin}
            found.append(Project(ids, names.get(id, id), sorted(known), bool(own)))
    return found


def meet(tx: Transaction, caller: Caller, theirs: Iterable[Project], *, latest: bool) -> None:
    """Only the `latest` word on a known project counts: its origin may have changed since."""
    clones = _clones(tx, caller)
    known = _by_shared_id(clones)
    for project in theirs:
        if latest or not all(id in known for id in project.ids):
            _meet(tx, caller, project, clones)
            clones = _clones(tx, caller)


def _meet(tx: Transaction, caller: Caller, project: Project, clones: list[Clone]) -> None:
    known, names = _by_shared_id(clones), projects.names(tx, caller)
    same = {known.get(id, id) for id in project.ids} & names.keys()
    wanted = {origins.canonical(origin) for origin in project.origins}
    trusted = project.cloned or not same
    if trusted:
        same |= {clone.project for clone in clones if clone.origin in wanted}
    if same:
        id = _unite(tx, caller, same)
    else:
        id = projects.add(tx, caller, project.ids[0], project.name)
    for other in project.ids:
        if other not in known:
            _add_row(tx, caller, _ID + other, id)
    own = [clone for clone in clones if clone.project in same]
    if trusted:
        heard = [clone.marker for clone in own if clone.marker.startswith(_ORIGIN)]
        tx.run("delete_checkouts", markers=heard, **caller.as_owner)
        for origin in () if _own_origins(own) else wanted:
            _add_row(tx, caller, _ORIGIN + origin, id, origin)


def pair(call: Call, name: str) -> str:
    """Make the caller's project one with the named one. Returns the name that both now have."""
    caller, here = call.caller, call.project
    if here is None:
        raise InvalidInput(
            "There is no git repository here to pair.", "Run it in the project's folder."
        )
    with call.core.store.write() as tx:
        names = projects.names(tx, caller)
        other = next((id for id in names if names[id].casefold() == name.casefold()), None)
        if other is None or other == here.id:
            others = ", ".join(label(names[id]) for id in names if id != here.id) or "none yet"
            raise NotFound(
                f"There is no other project {name!r}.",
                f"Give the name under which it arrived here. Other projects: {others}.",
            )
        both = {other, projects.register(tx, caller, here).id or other}
        for id in both:
            Directory(tx, caller).share(id)
        id = _unite(tx, caller, both)
        return projects.names(tx, caller)[id]


def _unite(tx: Transaction, caller: Caller, ids: set[str]) -> str:
    """The shortest name stays, which is the one with no number after it."""
    names = projects.names(tx, caller)
    kept, *others = sorted(ids, key=lambda id: (len(names[id]), names[id]))
    for other in others:
        tx.run("add_project_to_arrivals", project=other, **caller.as_owner)
        projects.join(tx, caller, other, kept)
    return kept


def _clones(tx: Transaction, caller: Caller) -> list[Clone]:
    return [Clone(*row) for row in tx.all("checkouts", **caller.as_owner)]


def _by_shared_id(clones: Iterable[Clone]) -> dict[str, str]:
    return {c.marker.removeprefix(_ID): c.project for c in clones if c.marker.startswith(_ID)}


def _own_origins(clones: Iterable[Clone]) -> set[str]:
    return {clone.origin for clone in clones if clone.path and clone.origin}


def _add_row(tx: Transaction, caller: Caller, marker: str, project: str, origin: str = "") -> None:
    where = {"path": "", "origin": origin}
    tx.run("set_checkout", marker=marker, project=project, **where, **caller.as_owner)
