"""Which project a call is about.

A clone is known by a marker in its git folder, which moves with it and is not inherited by
another repository at the same path. Clones that share an origin are one project.
"""

import os
from contextlib import suppress

from msgspec import Struct

from byheart.errors import NotFound, StoreError
from byheart.memory import ids
from byheart.memory.caller import Caller
from byheart.repo import checkout as checkouts
from byheart.repo.checkout import Checkout
from byheart.store.base import Store, Transaction


class Project(Struct, frozen=True):
    id: str | None
    """None until something is saved in it."""
    name: str
    checkout: Checkout | None = None


def names(tx: Transaction, caller: Caller) -> dict[str, str]:
    """The caller's projects: names by id."""
    return dict(tx.all("projects", org=caller.org, owner=caller.member))


def locate(store: Store, caller: Caller, given: str | None) -> Project | None:
    """The project named by `given`, else the caller's own. None outside any repository."""
    given = given or caller.project
    with store.read() as tx:
        known = names(tx, caller)
        checkout = checkouts.find(caller.folder) if caller.folder else None
        if given:
            here = checkout and _recognise(tx, caller, checkout, known)[0]
            if here and here.name == given:
                return here
            if named := _by_name(tx, caller, known, given):
                return named
            checkout = _by_path(caller, known, given)
        if checkout is None:
            return None
        project, up_to_date = _recognise(tx, caller, checkout, known)
    if project.id and not up_to_date:
        with suppress(StoreError), store.write(optional=True) as tx:
            return register(tx, caller, project)
    return project


def _by_name(tx: Transaction, caller: Caller, known: dict[str, str], given: str) -> Project | None:
    matches = [id for id, name in known.items() if name.casefold() == given.casefold()]
    if not matches:
        return None
    checkout = None
    if caller.folder:
        for marker, project, path, _ in tx.all("checkouts", org=caller.org, owner=caller.member):
            if project == matches[0]:
                found = checkouts.find(caller.folder / path)
                if found and marker in found.markers():
                    checkout = found
    return Project(matches[0], known[matches[0]], checkout)


def _by_path(caller: Caller, known: dict[str, str], given: str) -> Checkout | None:
    if caller.folder:
        path = caller.folder / os.path.expanduser(given.removeprefix("file://"))
        if os.path.exists(path):
            return checkouts.find(path)
    listed = f"Known projects: {', '.join(list(known.values())[:30])}." if known else ""
    raise NotFound(
        f"The project {given!r} is neither a folder nor a known name. Give the path of a git "
        f"repository, or leave `project` out. {listed}".strip()
    )


def _recognise(
    tx: Transaction, caller: Caller, checkout: Checkout, known: dict[str, str]
) -> tuple[Project, bool]:
    """The checkout's project, and whether any record of the checkout is still right."""
    origin = checkout.origin()
    own, related = _matches(tx, caller, checkout, origin)
    if own is None and not related:
        return Project(None, checkout.main.name, checkout), True
    id = own[1] if own else related[0]
    current = own is None or own[2:] == (str(checkout.main), origin)
    return Project(id, known[id], checkout), current


def _matches(
    tx: Transaction, caller: Caller, checkout: Checkout, origin: str
) -> tuple[tuple[str, str, str, str] | None, list[str]]:
    """This clone's own record, and the projects of other clones of the same repository."""
    markers = checkout.markers()
    rows = tx.all(
        "matching_checkouts",
        org=caller.org,
        owner=caller.member,
        markers=markers + checkout.upstream().markers(),
        origin=origin,
    )
    own = next((row for row in rows if row[0] in markers), None)
    related = [row[1] for row in rows if row is not own]
    if own and own[2] != str(checkout.main) and caller.folder:
        original = checkouts.find(caller.folder / own[2])
        if original and original.git != checkout.git and own[0] in original.markers():
            # A copied folder. With another origin, it has become a project of its own.
            return None, related + [own[1]] * (own[3] == origin)
    return own, related


def register(tx: Transaction, caller: Caller, project: Project) -> Project:
    """Record the project's checkout, and the project itself if it is new."""
    if (checkout := project.checkout) is None:
        return project
    whose = {"org": caller.org, "owner": caller.member}
    origin = checkout.origin()
    own, related = _matches(tx, caller, checkout, origin)
    if own and own[2:] == (str(checkout.main), origin):
        return Project(own[1], project.name, checkout)
    source = checkout.upstream()
    if own is None and not related and source != checkout:
        related = [register(tx, caller, Project(None, source.main.name, source)).id or ""]
    id = own[1] if own else related[0] if related else add(tx, caller, ids.new(), project.name)
    for other in set(related) - {id}:  # a new remote has shown that two projects are one
        tx.run("move_checkouts", project=other, target=id, **whose)
        tx.run("move_spaces", project=other, target=id, **whose)
        tx.run("delete_project", project=other, **whose)
    marker = own[0] if own else _marker(tx, caller, checkout)
    tx.run(
        "set_checkout", marker=marker, project=id, path=str(checkout.main), origin=origin, **whose
    )
    return Project(id, names(tx, caller)[id], checkout)


def _marker(tx: Transaction, caller: Caller, checkout: Checkout) -> str:
    """Keeps a marker that another store wrote, unless this store has it for another folder."""
    written = checkout.markers()[0]
    taken = tx.all(
        "matching_checkouts", org=caller.org, owner=caller.member, markers=[written], origin=""
    )
    if taken or not ids.is_native(written):
        checkout.mark(ids.new())
    return checkout.markers()[0]


def add(tx: Transaction, caller: Caller, id: str, name: str) -> str:
    """Add a project, with a number after its name if that is taken."""
    taken = {name.casefold() for name in names(tx, caller).values()}
    unique, number = name, 1
    while unique.casefold() in taken:
        number += 1
        unique = f"{name}-{number}"
    tx.run("add_project", org=caller.org, owner=caller.member, id=id, name=unique)
    return id
