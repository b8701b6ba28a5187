"""The steps of every call from every adapter, each in one place."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    Literal,
    ParamSpec,
    Self,
    TypeVar,
    cast,
    get_type_hints,
)

from msgspec import Struct
from msgspec.structs import replace

from byheart import remote
from byheart.access import rights, scopes
from byheart.access.projects import Project
from byheart.errors import ByheartError
from byheart.memory import expiry, prefixes
from byheart.memory.call import Call
from byheart.memory.core import Core, Progress, no_progress
from byheart.model import parameters
from byheart.model.caller import Caller
from byheart.repo_index.sync import IndexBudget

if TYPE_CHECKING:
    import byheart.remote.routing  # noqa: F401
    from byheart.remote.client import Both

A = TypeVar("A", bound=Struct)
R = TypeVar("R")
P = ParamSpec("P")
Effect = Literal["reads", "adds", "changes", "deletes"]


class Operation(Struct, Generic[A, R], frozen=True):
    """The handler and the route are given as lambdas, and so are imported at the first call."""

    name: str
    arguments: type[A]
    handler: Callable[[], Callable[[Call, A], R]]
    effect: Effect
    description: str = ""
    route: "Callable[[], Callable[[Both[A, R], A], R]] | None" = None
    """Which side does it after a login. With none, this machine does."""
    idempotent: bool = True
    needs_team: bool = False
    for_readers: bool = False
    """It changes only which rooms the caller reads, so its handler decides who may."""
    counts_as: Literal["call", "recall"] | None = "call"
    saves: Callable[[R], int] | None = None
    """How many memories a reply says were saved."""
    with_history: Callable[[], Callable[[Call, A, Callable[[Call, A], R]], R]] | None = None
    """Runs the operation, on whichever side, and adds the episodes, which never leave this one."""

    @property
    def reply(self) -> type[R]:
        return cast(type[R], get_type_hints(self.handler())["return"])

    def dispatch(self, call: Call, args: A) -> R:
        if self.with_history and call.has_history:
            return self.with_history()(call, args, self._routed)
        return self._routed(call, args)

    def _routed(self, call: Call, args: A) -> R:
        if self.route and logged_in(call.core, call.caller):
            return remote.routing.run(call, self.name, args, self.reply, self._here, self.route())
        return self._here(call, args)

    def _here(self, call: Call, args: A) -> R:
        if self.needs_team:
            rights.require_team(call.caller, f"`{self.name}`")
        scopes.require_server(call.caller, getattr(args, "scope", None))
        call = _prepared(call.at(getattr(args, "project", None)))
        return self.handler()(call, prefixes.expand(call, args))


def logged_in(core: Core, caller: Caller) -> bool:
    """Whether calls may go on to a team server. A dashboard shows its own store alone."""
    return caller.owns_machine and not caller.person and os.path.exists(core.settings.login_path)


def _prepared(call: Call) -> Call:
    _ = call.project  # which reads the memory files that have changed
    expiry.expire(call)
    return call


class Api:
    """One caller's way to the operations. Threads may share one."""

    def __init__(
        self,
        core: Core,
        caller: Caller,
        *,
        counts_as_use: bool = True,
        budget: IndexBudget | None = None,
    ) -> None:
        """A person's look does not count as use. `budget` is for one who cannot wait for files."""
        self.core, self.caller, self.budget = core, caller, budget
        self._counts_as_use = counts_as_use

    def at(self, project: str | None) -> Self:
        """The same caller, as if working in this project."""
        return self._with(replace(self.caller, project=project), self.budget)

    def hurried(self) -> Self:
        """For one answer that a client waits only a moment for."""
        return self._with(self.caller, IndexBudget.of_hook())

    def _with(self, caller: Caller, budget: IndexBudget | None) -> Self:
        return type(self)(self.core, caller, counts_as_use=self._counts_as_use, budget=budget)

    @contextmanager
    def guard(self, name: str, effect: Effect) -> Iterator[Self]:
        """Checks membership and the right to write, acts as the caller, and redacts errors.

        A dialect's tool, which may run several operations, is inside this as a whole.
        """
        try:
            rights.require_member(self.core.store, self.caller)
            if effect != "reads":
                rights.require_writer(self.caller, f"`{name}`")
            with self.caller.acting():
                # A read need not wait for a locked store.
                yield self._with(
                    self.caller, self.budget or (IndexBudget() if effect == "reads" else None)
                )
        except ByheartError as error:
            from byheart.model import secrets

            error.reword(secrets.redact)  # messages quote arguments, and any may hold a secret
            raise

    def run(
        self,
        operation: Operation[A, R],
        given: A | Mapping[str, Any] | None = None,
        *,
        retry_key: str | None = None,
        progress: Progress = no_progress,
    ) -> R:
        """`given` is read generously, unless it is the operation's own type already."""
        effect = "reads" if operation.for_readers else operation.effect
        with self.guard(operation.name, effect) as api:
            args = (
                given
                if isinstance(given, Struct)
                else parameters.parse(operation.arguments, given or {})
            )
            reply = operation.dispatch(api._call(retry_key, progress), args)
        if operation.counts_as:
            self.count(operation.counts_as)
        if saved := operation.saves and operation.saves(reply):
            self.count("remember", saved)
        return reply

    def read(
        self, query: Callable[Concatenate[Call, P], R], *args: P.args, **options: P.kwargs
    ) -> R:
        """Run a feature's query about this store alone. No server has it, so it is in no table."""
        with self.guard(query.__name__, "reads") as api:
            return query(_prepared(api._call()), *args, **options)

    def project(self) -> Project | None:
        """The one that the caller works in. None outside any repository."""
        return self.read(lambda call: call.project)

    def count(self, event: str, amount: int = 1) -> None:
        if self._counts_as_use:
            self.core.activity.count(self.caller, event, amount)

    def _call(self, retry_key: str | None = None, progress: Progress = no_progress) -> Call:
        return Call(
            self.core,
            self.caller,
            budget=self.budget,
            retry_key=retry_key,
            progress=progress,
            counts_as_use=self._counts_as_use,
        )
