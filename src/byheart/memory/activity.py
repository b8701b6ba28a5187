"""Counts what each client does and which memories get used. It keeps no text.

Counts gather in the process and are written later, so that a recall never waits for the disk.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from byheart import times
from byheart.errors import StoreError
from byheart.memory.caller import LOCAL_ORG, Caller
from byheart.store import identity
from byheart.store.base import Store, Transaction
from byheart.store.identity import Identity

_MOST_CLIENTS = 50


class _Counts:
    def __init__(self) -> None:
        self.events: Counter[tuple[str, str, str, int, str]] = Counter()
        self.uses: Counter[int] = Counter()


class Activity:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._waiting: dict[Identity | None, _Counts] = defaultdict(_Counts)

    def count(self, caller: Caller, event: str, amount: int = 1) -> None:
        """An event is an operation's name, `connect`, or `injected` with a number of characters."""
        key = (
            caller.org,
            caller.member,
            caller.client or "unknown",
            times.now() // times.DAY,
            event,
        )
        with self._lock:
            self._waiting[caller.org, caller.member].events[key] += amount

    def used(self, seqs: Iterable[int]) -> None:
        with self._lock:
            self._waiting[identity.current.get()].uses.update(seqs)

    def flush(self) -> None:
        with self._lock:
            members = list(self._waiting)
        for member in members:
            self._flush(member)

    def _flush(self, member: Identity | None) -> None:
        """As that member, so that no other organisation waits for it."""
        with self._lock:
            counts = self._waiting.pop(member, None)
        if not counts or not (counts.events or counts.uses):
            return
        names = ("org", "owner", "client", "day", "event")
        with (
            suppress(StoreError),
            identity.acting_as(member),
            self._store.write(optional=True) as tx,
        ):
            rows = [
                dict(zip(names, key, strict=True), amount=n) for key, n in counts.events.items()
            ]
            if member and member[0] != LOCAL_ORG:
                _limit_clients(tx, member, rows)
            tx.run_many("add_activity", rows)
            now = times.now()
            tx.run_many(
                "add_use", ({"seq": s, "count": n, "now": now} for s, n in counts.uses.items())
            )

    def by_client(self, caller: Caller) -> dict[str, dict[str, int]]:
        """The caller's totals for each client and event."""
        self._flush((caller.org, caller.member))
        totals: dict[str, dict[str, int]] = {}
        with caller.acting(), self._store.read() as tx:
            for client, event, amount in tx.all(
                "activity_totals", org=caller.org, owner=caller.member
            ):
                totals.setdefault(client, {})[event] = int(amount)
        return totals


def _limit_clients(tx: Transaction, member: Identity, rows: list[dict[str, Any]]) -> None:
    """A client names itself, so a member could otherwise add a row with every request."""
    known = {client for (client,) in tx.all("activity_clients", org=member[0], owner=member[1])}
    for row in rows:
        if row["client"] not in known and len(known) >= _MOST_CLIENTS:
            row["client"] = "other"
        known.add(row["client"])
