"""Which project a call is about."""

import os
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from byheart.access import clones
from byheart.errors import NotFound
from byheart.model import ids, parameters
from byheart.model.caller import Caller
from byheart.quoting import label
from byheart.repo import checkout as checkouts
from byheart.repo import origins
from byheart.repo.checkout import Checkout
from byheart.repo.files import Problem
from byheart.store.base import Transaction

_LONGEST_NAME = 500


class Project(Struct, frozen=True):
    id: str | None
    """None until something is saved in it."""
    name: str
    checkout: Checkout | None = None
    start: Path | None = None
    """Where in the checkout the caller works."""
    folders: tuple[int, ...] = ()
    """The spaces of the memory folders that apply there, nearest first."""
    problems: tuple[Problem, ...] = ()
    """What in those folders could not be read."""
    unread: bool = False
    """Whether they have changes that the index lacks."""
    parent: "Project | None" = None
    """The project that has this one as a submodule. Its memories apply here too."""

    def with_parents(self) -> list["Project"]:
        return [self, *(self.parent.with_parents() if self.parent else ())]


def names(tx: Transaction, caller: Caller) -> dict[str, str]:
    """The caller's projects: names by id."""
    if not caller.owns_machine:
        rows = tx.all("project_names", **caller.as_owner)
        return {name: name for (name,) in rows}
    return dict(tx.all("projects", **caller.as_owner))


def named(given: str | None) -> Project | None:
    """Away from its checkout a project is a name, the same for every spelling of an origin."""
    parameters.check_storable("project", given)
    name = origins.as_written(given or "") or (given or "").strip().lower()
    parameters.check_size("project", name, None, _LONGEST_NAME)
    name = origins.canonical(name.rstrip("/").removesuffix(".git"))
    if name in ("", "*"):
        return None
    from byheart.model import secrets

    secrets.refuse({"project": given if name == (given or "").strip().lower() else name})
    return Project(name, name)


def find(tx: Transaction, caller: Caller, given: str | None) -> tuple[Project | None, bool]:
    """The project named by `given`, else the caller's own, and if its checkout's record is right.

    It is None outside any repository.
    """
    if not caller.owns_machine:
        return named(given or caller.project), True
    given, known, start = given or caller.project, names(tx, caller), caller.folder
    checkout = checkouts.find(start) if start else None
    here, up_to_date = _recognise(tx, caller, checkout, known) if checkout else (None, True)
    if given and not (here and here.name == given):
        listed = _by_name(tx, caller, known, given)
        if listed and not (here and here.id == listed.id):
            return _with_parent(tx, caller, listed, known), True
        if not listed:
            start = _by_path(caller, known, given)
            checkout = checkouts.find(start)
            here, up_to_date = _recognise(tx, caller, checkout, known) if checkout else (None, True)
    if here is None:
        return None, True
    here = replace(here, start=Path(os.path.realpath(start or ".")))
    return _with_parent(tx, caller, here, known), up_to_date


def _with_parent(
    tx: Transaction, caller: Caller, project: Project, known: dict[str, str]
) -> Project:
    if not project.checkout or not (outer := project.checkout.superproject()):
        return project
    parent = replace(_recognise(tx, caller, outer, known)[0], start=project.checkout.root.parent)
    return replace(project, parent=_with_parent(tx, caller, parent, known))


def refreshed(tx: Transaction, caller: Caller, project: Project) -> Project:
    """With the id and name that its checkout has by now."""
    if project.checkout is None:
        return project
    found = _recognise(tx, caller, project.checkout, names(tx, caller))[0]
    return replace(project, id=found.id, name=found.name)


def _by_name(tx: Transaction, caller: Caller, known: dict[str, str], given: str) -> Project | None:
    matches = [id for id, name in known.items() if name.casefold() == given.casefold()]
    if not matches:
        return None
    checkout = None
    if caller.folder:
        for marker, project, path, _ in tx.all("checkouts", **caller.as_owner):
            if project == matches[0]:
                found = checkouts.find(caller.folder / path)
                if found and marker in found.markers():
                    checkout = found
    return Project(matches[0], known[matches[0]], checkout)


def _by_path(caller: Caller, known: dict[str, str], given: str) -> Path:
    if caller.folder:
        path = caller.folder / os.path.expanduser(given.removeprefix("file://"))
        if os.path.exists(path):
            return path
    listed = f"Known projects: {', '.join(map(label, list(known.values())[:30]))}." if known else ""
    raise NotFound(
        f"The project {given!r} is neither a folder nor a known name. Give the path of a git "
        f"repository, or leave `project` out. {listed}".strip()
    )


def _recognise(
    tx: Transaction, caller: Caller, checkout: Checkout, known: dict[str, str]
) -> tuple[Project, bool]:
    """The checkout's project, and whether any record of the checkout is still right."""
    kin = clones.kin(tx, caller, checkout)
    if kin.project is None:
        return Project(None, checkout.name, checkout), kin.settled
    return Project(kin.project, known[kin.project], checkout), kin.settled


def register(tx: Transaction, caller: Caller, project: Project) -> Project:
    """Record the project's checkout, and the project itself if it is new."""
    if (checkout := project.checkout) is None:
        return project
    whose, kin = caller.as_owner, clones.kin(tx, caller, checkout)
    if kin.own and kin.settled:
        return replace(project, id=kin.own.project)
    id, source = kin.project, checkout.upstream()
    if id is None and kin.own is None and source != checkout:
        id = register(tx, caller, Project(None, project.name, source)).id
    id = id or add(tx, caller, ids.new(), checkout.name if kin.own else project.name)
    for other in set(kin.related) - {id}:  # an origin has shown that two projects are one
        join(tx, caller, other, id)
    clones.move(tx, caller, kin.leaving, id)
    marker = kin.own.marker if kin.own else _marker(tx, caller, checkout)
    where = {"path": str(checkout.main), "origin": checkout.origin()}
    tx.run("set_checkout", marker=marker, project=id, **where, **whose)
    if names(tx, caller)[id].startswith(".bare"):  # as earlier releases named a bare clone
        tx.run("rename_project", id=id, name=_unused(tx, caller, checkout.name), **whose)
    for stranger in kin.strangers:
        register(tx, caller, Project(None, stranger.name, stranger))
    return replace(project, id=id, name=names(tx, caller)[id])


def join(tx: Transaction, caller: Caller, project: str, target: str) -> None:
    """The target gets the project's clones and memories."""
    tx.run("move_checkouts", project=project, target=target, **caller.as_owner)
    tx.run("move_spaces", project=project, target=target, **caller.as_owner)
    tx.run("delete_project", project=project, **caller.as_owner)


def _marker(tx: Transaction, caller: Caller, checkout: Checkout) -> str:
    """Keeps a marker that another store wrote, unless this store has it for another folder."""
    written = checkout.markers()[0]
    taken = tx.all("matching_checkouts", **caller.as_owner, markers=[written], origin="")
    if taken or not ids.is_native(written):
        checkout.mark(ids.new())
    return checkout.markers()[0]


def add(tx: Transaction, caller: Caller, id: str, name: str) -> str:
    """Add a project, with a number after its name if that is taken."""
    tx.run("add_project", **caller.as_owner, id=id, name=_unused(tx, caller, name))
    return id


def _unused(tx: Transaction, caller: Caller, name: str) -> str:
    return numbered(name, {name.casefold() for name in names(tx, caller).values()})


def numbered(name: str, taken: set[str]) -> str:
    """The name, or the first with a number after it that is not among the case-folded ones."""
    unique, number = name, 1
    while unique.casefold() in taken:
        number += 1
        unique = f"{name}-{number}"
    return unique
