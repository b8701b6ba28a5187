"""The team server as one call sees it: only from a project that the user has named."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from byheart.errors import InvalidInput, NotFound
from byheart.memory import projects, scopes
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.projects import Project
from byheart.memory.remote import login as logins
from byheart.memory.remote.connection import SECONDS, Connection, Unreachable
from byheart.memory.remote.login import Login
from byheart.memory.repo_scope import recovery

T = TypeVar("T")

_PRIVATE = ("project", "user")


class Team(Struct):
    core: Core
    caller: Caller
    project: Project | None
    login: Login
    connection: Connection
    down: str | None = None
    """Why the server could not be reached, earlier in this call."""

    def call(
        self, name: str, arguments: Mapping[str, Any], reply: type[T], seconds: float = SECONDS
    ) -> T:
        if self.down:
            raise Unreachable(self.down)
        try:
            # `project` may be a path of this machine. The connection gives the project's name.
            return self.connection.call(name, {**arguments, "project": None}, reply, seconds)
        except Unreachable as error:
            self.down = str(error)
            raise

    def keeps(self, scope: str | None) -> bool:
        """Whether a save with this scope goes to the server."""
        return scopes.is_shared(scope) or (self.login.private and scope in (None, *_PRIVATE))

    def has(self, scope: str | None) -> bool:
        """Whether a recall with this scope covers the server."""
        return scope in (None, "all") or self.keeps(scope)

    def foreign(self, ids: Iterable[str]) -> list[str]:
        """The ids that this machine does not know, and that may so be the server's."""
        ids = list(ids)
        with self.core.store.read() as tx:
            known = scopes.lookup(tx, self.caller, ids)
            return [id for id in ids if id not in known and not recovery.find(tx, self.caller, id)]

    def wrote(self, author: str | None) -> bool:
        """In a room an author is ORG/MEMBER, and elsewhere MEMBER or no one."""
        return author in (None, self.login.member, self.login.member.partition("/")[2])


def at(core: Core, caller: Caller, login: Login, named: str | None = None) -> Team | None:
    """None where nothing may be sent. `named` is a `project` argument, and `*` is all of them."""
    every = named == logins.EVERYWHERE
    try:
        project = projects.locate(core.store, caller, None if every else named)
    except NotFound:  # which the local operation reports, if it needs a project
        return None
    checkout = project.checkout if project else None
    if (project and not checkout) or not login.covers(checkout):
        return None
    name = logins.EVERYWHERE if every else logins.project_name(checkout) if checkout else None
    if named and not every:  # ids then mean the entries of that checkout
        caller = replace(caller, project=named)
    return Team(core, caller, project, login, Connection(login, name, caller.client))


def find(core: Core, caller: Caller, named: str | None = None) -> Team | None:
    """Like `at`, for what has no way to report a damaged login."""
    try:
        login = logins.load(core.settings)
    except InvalidInput:
        return None
    return at(core, caller, login, named) if login else None
