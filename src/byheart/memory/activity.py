"""Counts what each client does and which memories get used. It keeps no text.

Counts gather in the process and are written later, so that a recall never waits for the disk.
"""

import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from byheart import times
from byheart.errors import StoreError
from byheart.memory.caller import Caller
from byheart.store.base import Store


class Activity:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._events: Counter[tuple[str, str, str, int, str]] = Counter()
        self._uses: Counter[int] = Counter()

    def count(self, caller: Caller, event: str, amount: int = 1) -> None:
        """An event is an operation's name, `connect`, or `injected` with a number of characters."""
        day = times.now() // times.DAY
        with self._lock:
            self._events[caller.org, caller.member, caller.client or "unknown", day, event] += (
                amount
            )

    def used(self, seqs: Iterable[int]) -> None:
        with self._lock:
            self._uses.update(seqs)

    def flush(self) -> None:
        with self._lock:
            events, uses = self._events, self._uses
            self._events, self._uses = Counter(), Counter()
        if not events and not uses:
            return
        names = ("org", "owner", "client", "day", "event")
        with suppress(StoreError), self._store.write(optional=True) as tx:
            tx.run_many(
                "add_activity",
                (dict(zip(names, key, strict=True), amount=n) for key, n in events.items()),
            )
            now = times.now()
            tx.run_many("add_use", ({"seq": s, "count": n, "now": now} for s, n in uses.items()))

    def by_client(self, caller: Caller) -> dict[str, dict[str, int]]:
        """The caller's totals for each client and event."""
        self.flush()
        totals: dict[str, dict[str, int]] = {}
        with self._store.read() as tx:
            for client, event, amount in tx.all(
                "activity_totals", org=caller.org, owner=caller.member
            ):
                totals.setdefault(client, {})[event] = int(amount)
        return totals
