"""Decides which project and space each imported memory goes to."""

from msgspec import Struct

from byheart.access import memory_folders, projects, scopes
from byheart.errors import NotFound
from byheart.formats import lines
from byheart.memory.call import Call
from byheart.model import ids, secrets
from byheart.store.base import Transaction


class Address(Struct, frozen=True):
    scope: str
    project: str = ""
    place: str = ""
    filed: bool = False
    """Whether the memory may be in the project's files already."""


class Placer:
    def __init__(self, call: Call, scope: str | None, project: str | None, dry_run: bool) -> None:
        self._call, self._caller, self._here, self._dry_run = (
            call,
            call.caller,
            call.project,
            dry_run,
        )
        self._scope = scope and scopes.choose(call.caller, self._here, scope)
        # A scope or a project that the user asks for wins over the file's.
        self._all_here = bool(scope or project)
        self._projects: dict[str | None, str] = {}

    def declare(self, line: lines.ProjectLine) -> None:
        """Match an exported project with one of this store's, or add it."""
        checkouts = [lines.parse(lines.CheckoutEntry, entry) for entry in line.checkouts]
        secrets.refuse({"name": line.name, "id": line.id, "checkouts": line.checkouts})
        if self._all_here:
            return
        caller, store = self._caller, self._call.core.store
        if not caller.owns_machine:
            origins = (entry.origin for entry in checkouts if not entry.origin.startswith("/"))
            named = projects.named(next(filter(None, origins), line.name))
            self._projects[line.id] = named.name if named else ""
            return
        whose = {"org": caller.org, "owner": caller.member}
        with store.read() if self._dry_run else store.write() as tx:
            matches = [
                row
                for entry in checkouts
                for row in tx.all(
                    "matching_checkouts", markers=[entry.marker], origin=entry.origin, **whose
                )
            ]
            id = self._projects[line.id] = matches[0][1] if matches else line.id
            if self._dry_run:
                return
            if id not in projects.names(tx, caller):
                projects.add(tx, caller, id, line.name)
            for entry in checkouts:
                if all(entry.marker != row[0] for row in matches):
                    tx.run(
                        "set_checkout",
                        marker=entry.marker,
                        project=id,
                        path=entry.path,
                        origin=entry.origin,
                        **whose,
                    )

    def address(self, line: lines.MemoryLine, *, private: bool = False) -> Address:
        if line.scope == "outcome":  # a record of a tool's use, which recall must never cover
            return Address("outcome")
        scope = self._scope or line.scope or ("project" if line.project else None)
        if scopes.is_shared(scope):
            if self._scope and not private:
                in_project = scope == "team" and self._here
                return Address(self._scope, self._project(None) if in_project else "")
            # Nothing is shared unless that scope was asked for.
            here = None if self._all_here else line.project
            if here or (self._all_here and self._here):
                return Address("project", self._project(here))
            return Address("user")
        if scope == "repo":
            if self._scope and not private:
                return Address("repo", filed=True)
            # Nothing goes into a repository unless that scope was asked for.
            elsewhere = None if self._all_here else line.project
            if elsewhere or self._here:
                return Address("project", self._project(elsewhere), filed=not private)
            return Address("user")
        if scope == "session" and line.session and not self._scope:
            return Address(scope, place=line.session)
        if scope == "project" and line.project and not self._all_here:
            return Address(scope, self._project(line.project))
        scope = scopes.choose(self._caller, self._here, scope)
        if scope == "project":
            return Address(scope, self._project(None))
        return Address(scope, place=self._caller.session or "" if scope == "session" else "")

    def _project(self, name: str | None) -> str:
        if name not in self._projects:
            store, caller = self._call.core.store, self._caller
            try:
                project = self._call.at(name).project
            except NotFound:
                project = None
            if project is None:
                raise NotFound(
                    f"The project {name!r} is neither a known name nor a git repository.",
                    "Import with --project or --scope to say where it belongs.",
                )
            if not self._dry_run:
                with store.write() as tx:
                    project = projects.register(tx, caller, project)
            self._projects[name] = project.id or ids.new()
        return self._projects[name]

    def spaces(self, tx: Transaction, address: Address) -> list[int]:
        """The spaces at an address. New memories go to the first."""
        find = scopes.find_space if self._dry_run else scopes.open_space
        found = find(tx, self._caller, address.scope, address.project, address.place)
        folders = memory_folders.known(tx, self._caller) if address.filed else []
        return [s.id for s in found] + [id for id, whose, _ in folders if whose == address.project]
