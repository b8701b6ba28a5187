"""Which clones are one project.

A clone is known by a marker in its git folder, which moves with it and is not inherited by
another repository at the same path. Clones that share an origin are one project, until their
remotes show that they have become different repositories.
"""

import os
import re
from collections.abc import Sequence

from msgspec import Struct

from byheart.model.caller import Caller
from byheart.repo import checkout as checkouts
from byheart.repo import origins
from byheart.repo.checkout import Checkout
from byheart.store.base import Transaction


class Clone(Struct, frozen=True):
    """As the store last saw it."""

    marker: str
    project: str
    path: str
    origin: str

    def on_disk(self) -> Checkout | None:
        found = checkouts.at(self.path) or checkouts.bare(self.path)
        return found if found and self.marker in found.markers() else None

    def shares_origin(self, checkout: Checkout) -> bool:
        """Its remote may have changed since, or an alias in it may be understood by now."""
        if not (found := self.on_disk()):
            origin = origins.canonical(origins.unaliased(self.origin))
            return not checkout.all_origins().isdisjoint((self.origin, origin))
        if found.origin() == checkout.origin() != "":
            return True
        return not checkout.all_origins().isdisjoint(found.all_origins())


class Kin(Struct, frozen=True):
    """How a checkout stands to the clones that the store knows."""

    own: Clone | None
    related: list[str]
    """The other projects that are this same repository."""
    changed: bool = False
    """Whether its folder or its origin is not the recorded one."""
    leaving: list[Clone] = []
    """Itself and its like, if they must leave their project to clones of another repository."""
    strangers: list[Checkout] = []
    """The clones that must leave the project to it."""

    @property
    def project(self) -> str | None:
        if self.own and not self.leaving:
            return self.own.project
        return next(iter(self.related), None)

    @property
    def settled(self) -> bool:
        """Whether the store's records need no change."""
        return not (self.changed or self.leaving or set(self.related) - {self.project})


def kin(tx: Transaction, caller: Caller, checkout: Checkout) -> Kin:
    origin, markers, source = checkout.origin(), checkout.markers(), checkout.upstream()
    sources = [] if source is checkout else source.markers()
    asked = {"markers": markers + sources, "ending": f"/{origins.name(origin)}"}
    clones = [Clone(*row) for row in tx.all("related_checkouts", **caller.as_owner, **asked)]
    own = next((clone for clone in clones if clone.marker in markers), None)
    moved = own is not None and own.path != str(checkout.main)
    if own and moved and (original := own.on_disk()) and original.git != checkout.git:
        # A copied folder. With another origin, it has become a project of its own.
        sources += [own.marker] if own.origin == origin else []
        own = None
    related: list[str] = []
    for clone in clones:
        if clone.project in related or (own and clone.project == own.project):
            continue
        if clone.marker in sources or (origin and clone.shares_origin(checkout)):
            related.append(clone.project)
    if own is None:
        # An import can name a project before this machine has seen a clone of it.
        waiting = tx.all("project_without_checkouts", **caller.as_owner, name=checkout.name)
        return Kin(None, related or [id for (id,) in waiting])
    changed = moved or own.origin != origin
    siblings = [clone for clone in clones if clone.project == own.project and clone is not own]
    strangers = _strangers(checkout, origin, own, siblings)
    if strangers and _must_leave(tx, caller, checkout, own, strangers):
        alike = [clone for clone in siblings if clone.shares_origin(checkout)]
        return Kin(own, related, changed, leaving=[own, *alike])
    return Kin(own, related, changed, strangers=strangers if changed else [])


def _strangers(
    checkout: Checkout, origin: str, own: Clone, siblings: Sequence[Clone]
) -> list[Checkout]:
    """The clones of its project that are another repository by now.

    A fork, or a move to another host or owner, keeps the repository's name and so its project.
    """
    name = origins.name(origin)
    renamed = origins.name(own.origin) != name
    found = []
    for clone in siblings:
        if not (renamed or origins.name(clone.origin) != name) or not (other := clone.on_disk()):
            continue
        theirs = other.origin()
        # A local clone whose source has moved names a folder that is gone, which tells nothing.
        unclear = not (origin and theirs) and os.path.isabs(origin or theirs)
        if origin != theirs and not unclear and not clone.shares_origin(checkout):
            found.append(other)
    return found


def _must_leave(
    tx: Transaction, caller: Caller, checkout: Checkout, own: Clone, strangers: Sequence[Checkout]
) -> bool:
    """The clone that the project is named after keeps it. Else one whose remote changed leaves."""
    name = next(name for id, name in tx.all("projects", **caller.as_owner) if id == own.project)
    names = (name, re.sub(r"-\d+$", "", name))
    ours, theirs = checkout.name in names, any(other.name in names for other in strangers)
    return theirs if ours != theirs else own.origin != checkout.origin()


def move(tx: Transaction, caller: Caller, clones: Sequence[Clone], project: str) -> None:
    """Give these clones to another project, with the memory folders of their working trees."""
    for clone in clones:
        where = {"marker": clone.marker, "path": clone.path, "origin": clone.origin}
        tx.run("set_checkout", project=project, **where, **caller.as_owner)
        for space, former, root in tx.all("own_folders", **caller.as_owner):
            tree = checkouts.at(root) if former == clone.project else None
            if tree and clone.marker in tree.markers():
                tx.run("move_space", space=space, target=project)
