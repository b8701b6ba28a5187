"""The Python adapter."""

import os
from collections.abc import Callable, Coroutine, Iterator, Sequence
from datetime import date
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self

from byheart import settings
from byheart.api import operations
from byheart.api.pipeline import A, Api, Operation, R
from byheart.memory.core import Core
from byheart.model.arguments import ForgetMatching
from byheart.model.caller import local_caller
from byheart.records import Forgotten, Rated, Recalled, Remembered, Revised, Shown, Status

_Path = str | os.PathLike[str]
_Time = str | date
_Texts = str | Sequence[str]
_P = ParamSpec("_P")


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
    return Byheart(Api(Core(settings.load(home, search)), caller))


def open_async(
    home: _Path | None = None,
    *,
    project: _Path | None = None,
    session: str | None = None,
    search: str | None = None,
) -> "AsyncByheart":
    """Like `open`, for `async with`. Each call runs in a thread."""
    return AsyncByheart(open(home, project=project, session=session, search=search))


class Byheart:
    """The operations, with the arguments of the MCP tools. Threads may share one."""

    def __init__(self, api: Api) -> None:
        self._api = api

    def _run(self, operation: Operation[A, R], arguments: dict[str, Any]) -> R:
        del arguments["self"]
        return self._api.run(operation, arguments)

    def for_user(self, name: str) -> "Byheart":
        """The memory of one end user of an application, who sees nobody else's."""
        return Byheart(Api(self._api.core, self._api.caller.end_user(name)))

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
        return self._run(operations.REMEMBER, dict(locals()))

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
        stale: bool = False,
    ) -> Recalled:
        """Search, or with no query list the newest first."""
        return self._run(operations.RECALL, dict(locals()))

    def show(self, id: str, *, offset: int = 0) -> Shown:
        """One memory, with its history and links."""
        return self._run(operations.SHOW, dict(locals()))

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
        return self._run(operations.REVISE, dict(locals()))

    def forget(self, ids: _Texts, *, erase: bool = False, reason: str | None = None) -> Forgotten:
        """Archive memories, or with `erase` delete them for good."""
        return self._run(operations.FORGET, dict(locals()))

    def rate(self, ids: _Texts, helpful: bool) -> Rated:
        """Record whether memories helped."""
        return self._run(operations.RATE, dict(locals()))

    def status(self) -> Status:
        """Counts, the project, the store and the search mode in effect."""
        return self._run(operations.STATUS, dict(locals()))

    def export(self) -> Iterator[dict[str, Any]]:
        """Everything that this user owns, as the lines of `byheart export`."""
        return self._api.run(operations.EXPORT)

    def erase_all(self) -> Forgotten:
        """Delete all of this user's private memories for good."""
        return self._api.run(
            operations.FORGET_MATCHING, ForgetMatching(everything=True, erase=True)
        )

    def close(self) -> None:
        """Closing an end user's memory leaves the store open for the others."""
        if self._api.caller.owns_machine:
            self._api.core.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _in_thread(
    method: Callable[Concatenate[Byheart, _P], R],
) -> Callable[Concatenate["AsyncByheart", _P], Coroutine[Any, Any, R]]:
    async def run(self: "AsyncByheart", /, *args: _P.args, **options: _P.kwargs) -> R:
        import asyncio

        return await asyncio.to_thread(method, self._memory, *args, **options)

    return wraps(method)(run)


class AsyncByheart:
    """The methods of `Byheart`, as coroutines."""

    def __init__(self, memory: Byheart) -> None:
        self._memory = memory

    def for_user(self, name: str) -> "AsyncByheart":
        return AsyncByheart(self._memory.for_user(name))

    remember = _in_thread(Byheart.remember)
    recall = _in_thread(Byheart.recall)
    show = _in_thread(Byheart.show)
    revise = _in_thread(Byheart.revise)
    forget = _in_thread(Byheart.forget)
    rate = _in_thread(Byheart.rate)
    status = _in_thread(Byheart.status)
    export = _in_thread(lambda memory: list(memory.export()))
    erase_all = _in_thread(Byheart.erase_all)
    close = _in_thread(Byheart.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
