"""What every operation works with. One core serves any number of callers and threads."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from byheart import times
from byheart.errors import InvalidInput
from byheart.memory.activity import Activity
from byheart.memory.caller import Caller
from byheart.settings import Settings
from byheart.store.base import Store
from byheart.store.sqlite import SqliteStore

if TYPE_CHECKING:
    from byheart.search.engine import Engine

Progress = Callable[[str, int, int], None]
"""Gets the name of a step, how much of it is done, and its total."""


def no_progress(step: str, done: int, total: int) -> None:
    pass


def _open_store(settings: Settings) -> Store:
    if not settings.database:
        return SqliteStore(settings.home / "memory.db")
    try:
        from byheart.store.postgres.store import PostgresStore
    except ImportError as error:
        raise InvalidInput(
            "BYHEART_DATABASE needs the driver for PostgreSQL. Install byheart with its extra: "
            "`uv tool install 'byheart[team]'`."
        ) from error
    return PostgresStore(settings.database, settings.home)


class Core:
    def __init__(
        self,
        settings: Settings,
        downloads: Literal["background", "wait", "progress", "never"] = "wait",
    ) -> None:
        self.settings = settings
        self.store = _open_store(settings)
        self.activity = Activity(self.store)
        self._downloads = downloads

    @cached_property
    def search(self) -> "Engine":
        from byheart.search.engine import Engine
        from byheart.search.models.shelf import Shelf

        shelf = Shelf(self.settings.models, self._downloads)
        return Engine(self.store, shelf, self.settings.search)

    def logged_in(self, caller: Caller) -> bool:
        """Whether calls may go on to a team server. A dashboard shows its own store alone."""
        return not (caller.in_team or caller.person) and os.path.exists(self.settings.login_path)

    def now(self) -> int:
        return times.now()

    def close(self) -> None:
        self.activity.flush()
        self.store.close()
