"""What every operation works with. One core serves any number of callers and threads."""

import os
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal

from byheart import times
from byheart.errors import InvalidInput, StoreError
from byheart.lazy import cached_property
from byheart.model.caller import LOCAL_ORG, Caller, Identity, acting_as, current_identity
from byheart.settings import Settings
from byheart.store.base import Store, Transaction
from byheart.store.sqlite.store import SqliteStore

if TYPE_CHECKING:
    from byheart.history_index.history import History
    from byheart.search.engine import Engine


_MOST_CLIENTS = 50
_MOST_WAITING = 1000

Progress = Callable[[str, int, int], None]
"""Gets the name of a step, how much of it is done, and its total."""


class _Counts:
    def __init__(self) -> None:
        self.events: Counter[tuple[str, str, str, int, str]] = Counter()
        self.uses: Counter[int] = Counter()
        self.keys: dict[str, int] = {}


class Activity:
    """Counts what each client does and which memories get used. It keeps no text.

    Counts gather in the process and are written later, so that a recall never waits for the disk.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._waiting: dict[Identity | None, _Counts] = defaultdict(_Counts)

    def count(self, caller: Caller, event: str, amount: int = 1) -> None:
        """An event is `connect`, `call`, `recall`, `remember` or `injected` (characters)."""
        key = (
            caller.org,
            caller.member,
            caller.client or "unknown",
            times.to_local(times.now()) // times.DAY,
            event,
        )
        with self._lock:
            self._waiting[caller.org, caller.member].events[key] += amount
            crowded = len(self._waiting) > _MOST_WAITING
            longest_waiting = next(iter(self._waiting))
        if crowded:
            self.flush_for(longest_waiting)

    def used(self, seqs: Iterable[int]) -> None:
        with self._lock:
            self._waiting[current_identity.get()].uses.update(seqs)

    def used_key(self, caller: Caller, id: str) -> None:
        with self._lock:
            self._waiting[caller.org, caller.member].keys[id] = times.now()

    def flush(self) -> None:
        with self._lock:
            members = list(self._waiting)
        for member in members:
            self.flush_for(member)

    def flush_for(self, member: Identity | None) -> None:
        """As that member, so that no other organisation waits for it."""
        with self._lock:
            counts = self._waiting.pop(member, None)
        if not counts or not (counts.events or counts.uses or counts.keys):
            return
        names = ("org", "owner", "client", "day", "event")
        with (
            suppress(StoreError),
            acting_as(member),
            self._store.write(optional=True) as tx,
        ):
            rows = [
                dict(zip(names, key, strict=True), amount=n) for key, n in counts.events.items()
            ]
            if member and member[0] != LOCAL_ORG:
                _limit_clients(tx, member, rows)
                for id, at in counts.keys.items():
                    tx.run("note_use_of_credential", org=member[0], owner=member[1], id=id, now=at)
            tx.run_many("add_activity", rows)
            now = times.now()
            tx.run_many(
                "add_use", ({"seq": s, "count": n, "now": now} for s, n in counts.uses.items())
            )

    def by_client(self, caller: Caller) -> dict[str, dict[str, int]]:
        """The caller's totals for each client and event."""
        self.flush_for((caller.org, caller.member))
        totals: dict[str, dict[str, int]] = {}
        with caller.acting(), self._store.read() as tx:
            for client, event, amount in tx.all("activity_totals", **caller.as_owner):
                totals.setdefault(client, {})[event] = int(amount)
        return totals


def _limit_clients(tx: Transaction, member: Identity, rows: list[dict[str, Any]]) -> None:
    """A client names itself, so a member could otherwise add a row with every request."""
    known = {client for (client,) in tx.all("activity_clients", org=member[0], owner=member[1])}
    for row in rows:
        if row["client"] not in known and len(known) >= _MOST_CLIENTS:
            row["client"] = "other"
        known.add(row["client"])


def no_progress(step: str, done: int, total: int) -> None:
    pass


def _open_store(settings: Settings) -> Store:
    if not settings.database:
        return SqliteStore(settings.home / "memory.db")
    try:
        from byheart.store.postgres.store import PostgresStore
    except ImportError as error:
        raise InvalidInput(
            "BYHEART_DATABASE needs the driver for PostgreSQL.",
            "Install byheart with its extra: `uv tool install 'byheart[team]'`.",
        ) from error
    return PostgresStore(settings.database, settings.home)


class Core:
    def __init__(
        self,
        settings: Settings,
        downloads: Literal["background", "wait", "progress", "never"] = "wait",
        store: Store | None = None,
    ) -> None:
        self.settings = settings
        self.store = store or _open_store(settings)
        self.activity = Activity(self.store)
        self._downloads = downloads
        self._for_hooks: dict[str, Core] = {}
        self._history_path = settings.home / "history" / "history.db"

    @cached_property
    def search(self) -> "Engine":
        from byheart.search.engine import Engine
        from byheart.search.models.cache import ModelCache

        models = ModelCache(self.settings.models, self._downloads)
        return Engine(self.store, models, self.settings.search)

    def for_hooks(self) -> "Core":
        """Searches as a hook's own core would, with the store and the model that this one holds."""
        settings = self.settings.without_reranker()
        if known := self._for_hooks.get(settings.search):  # checking a model's files is slow
            return known
        # A hook downloads nothing, and asking for a missing model would start that.
        at_hand = settings.search != "keyword" and self.search.models.has(self.search.model())
        mode = settings.search if at_hand else "keyword"
        if mode not in self._for_hooks:
            core = Core(settings, "never", self.store)
            core.search, core.activity = self.search.in_mode(mode), self.activity
            self._for_hooks[mode] = core
        return self._for_hooks[mode]

    @cached_property
    def history(self) -> "History":
        from byheart.history_index.history import History

        return History(self._history_path, lambda: self.search)

    def has_history(self) -> bool:
        """Whether the user has ever answered the question of learning. It imports nothing."""
        return os.path.exists(self._history_path)

    def close(self) -> None:
        self.activity.flush()
        for core in (self, *self._for_hooks.values()):
            if "history" in vars(core):
                core.history.store.close()
        self.store.close()
