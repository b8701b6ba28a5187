"""The Python adapter."""

import os
from collections.abc import Sequence
from datetime import date
from typing import Any, Self, cast

from byheart import settings
from byheart.memory import operations
from byheart.memory.caller import Caller, local_caller
from byheart.memory.core import Core
from byheart.records import Forgotten, Rated, Recalled, Remembered, Revised, Shown, Status

_Path = str | os.PathLike[str]
_Time = str | date
_Texts = str | Sequence[str]


def open(
    home: _Path | None = None,
    *,
    project: _Path | None = None,
    session: str | None = None,
    search: str | None = None,
) -> "Byheart":
    """Open the user's memory.

    `home` and `search` override BYHEART_HOME and BYHEART_SEARCH. `project` is a repository's path
    or name, by default that of the working directory. `session` names a conversation, which the
    scope `session` needs.
    """
    caller = local_caller("python", os.fspath(project) if project else None, session)
    return Byheart(Core(settings.load(home, search)), caller)


class Byheart:
    """The operations, with the arguments of the MCP tools. Threads may share one."""

    def __init__(self, core: Core, caller: Caller) -> None:
        self._core, self._caller = core, caller

    def _run(self, name: str, arguments: dict[str, Any]) -> Any:
        del arguments["self"]
        return operations.run(self._core, self._caller, name, arguments)

    def remember(
        self,
        text: str,
        *,
        title: str | None = None,
        kind: str | None = None,
        tags: _Texts | None = None,
        scope: str | None = None,
        project: _Path | None = None,
        replaces: _Texts | None = None,
        reason: str | None = None,
        files: _Texts | None = None,
        pin: bool | None = None,
        at: _Time | None = None,
        confidence: float | None = None,
        importance: float | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> Remembered:
        """Save one statement. It is durable when this returns."""
        return cast(Remembered, self._run("remember", dict(locals())))

    def recall(
        self,
        query: str | None = None,
        *,
        limit: int = 8,
        kind: str | None = None,
        tags: _Texts | None = None,
        scope: str | None = None,
        project: _Path | None = None,
        since: _Time | None = None,
        until: _Time | None = None,
        as_of: _Time | None = None,
        state: str | None = None,
        cursor: str | None = None,
        explain: bool = False,
    ) -> Recalled:
        """Search, or with no query list the newest first."""
        return cast(Recalled, self._run("recall", dict(locals())))

    def show(self, id: str, *, offset: int = 0) -> Shown:
        """One memory, with its history and links."""
        return cast(Shown, self._run("show", dict(locals())))

    def revise(
        self,
        id: str,
        *,
        text: str | None = None,
        title: str | None = None,
        kind: str | None = None,
        tags: _Texts | None = None,
        scope: str | None = None,
        state: str | None = None,
        status: str | None = None,
        files: _Texts | None = None,
        pin: bool | None = None,
        reason: str | None = None,
        if_version: int | None = None,
        superseded_by: str | None = None,
        confidence: float | None = None,
        importance: float | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> Revised:
        """Change the fields given. The earlier version stays in the history."""
        return cast(Revised, self._run("revise", dict(locals())))

    def forget(self, ids: _Texts, *, erase: bool = False, reason: str | None = None) -> Forgotten:
        """Archive memories, or with `erase` delete them for good."""
        return cast(Forgotten, self._run("forget", dict(locals())))

    def rate(self, ids: _Texts, helpful: bool) -> Rated:
        """Record whether memories helped."""
        return cast(Rated, self._run("rate", dict(locals())))

    def status(self) -> Status:
        """Counts, the project, the store and the search mode in effect."""
        return cast(Status, self._run("status", dict(locals())))

    def close(self) -> None:
        self._core.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
