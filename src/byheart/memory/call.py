"""One call of an operation: who makes it, and where. The pipeline makes these for handlers."""

from contextlib import AbstractContextManager
from typing import Self

from msgspec.structs import replace

from byheart import times
from byheart.access import scopes
from byheart.access.projects import Project
from byheart.lazy import cached_property
from byheart.memory.core import Core, Progress, no_progress
from byheart.model.caller import Caller
from byheart.model.rows import Space
from byheart.repo_index import sync
from byheart.store.base import Transaction


class Call:
    def __init__(
        self,
        core: Core,
        caller: Caller,
        *,
        budget: sync.IndexBudget | None = None,
        retry_key: str | None = None,
        progress: Progress = no_progress,
        counts_as_use: bool = True,
    ) -> None:
        self.core, self.caller, self.now = core, caller, times.now()
        self.budget, self.progress, self.counts_as_use = budget, progress, counts_as_use
        self.retry_key = retry_key
        """A save with the key of an earlier one gets that one's answer, and changes nothing."""
        self.unreachable: str | None = None
        """Why another store gave no answer, so that this call waits for it only once."""
        self._elsewhere: dict[str, Self] = {}

    @cached_property
    def project(self) -> Project | None:
        """None outside any repository. The index of its memory folders is up to date."""
        return sync.locate(self.core.store, self.caller, self.budget)

    @cached_property
    def other_folders(self) -> list[int]:
        """The spaces of the other projects' memory folders. Ask before a transaction opens."""
        return sync.other_folders(self.core.store, self.caller, self.project, self.budget)

    @property
    def has_history(self) -> bool:
        """Whether there may be episodes for this caller. Only this machine's user has any."""
        return self.caller.owns_machine and self.core.has_history()

    def at(self, project: str | None) -> Self:
        """The same call, in the project that an argument names."""
        if not project or project == self.caller.project:
            return self
        if project not in self._elsewhere:
            self._elsewhere[project] = type(self)(
                self.core,
                replace(self.caller, project=project),
                budget=self.budget,
                progress=self.progress,
                counts_as_use=self.counts_as_use,
            )
        self._elsewhere[project].retry_key = self.retry_key
        return self._elsewhere[project]

    def read(self) -> AbstractContextManager[Transaction]:
        return self.core.store.read()

    def visible(self, tx: Transaction, scope: str | None = None) -> list[Space]:
        """The spaces that a recall covers here."""
        return scopes.visible(tx, self.caller, self.project, scope)
