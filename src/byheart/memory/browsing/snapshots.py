"""Memories whole, as `revise` names their fields, and their versions."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from byheart.memory import anchors, projects, scopes
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.repo_scope import history
from byheart.records import Change
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import Stored
from byheart.team import rights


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
