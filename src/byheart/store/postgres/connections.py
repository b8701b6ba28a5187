"""The pool. It connects at the first use, and again once the server has been away."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool, PoolClosed

from byheart.store.postgres import faults, schema
from byheart.store.postgres.driver import Connection

AT_ONCE = 8
"""Threads of one process that read, and as many that write. The others queue."""
_CONNECT_SECONDS = 10
_DEFAULTS = {
    "application_name": "byheart",
    "connect_timeout": _CONNECT_SECONDS,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}


class Connections:
    def __init__(self, url: str) -> None:
        self._url = url
        self.location = faults.location(url)
        self.generation = 0
        """Counts fresh starts. After one, the server may hold other data than before."""
        self._pool: ConnectionPool[Connection] | None = None
        self._opening = threading.Lock()
        # Apart, so that writes that wait for locks keep no one from reading.
        self._reads, self._writes = threading.Semaphore(AT_ONCE), threading.Semaphore(AT_ONCE)
        self._thread = threading.local()

    @cached_property
    def _options(self) -> dict[str, Any]:
        fixed = {"autocommit": True, "client_encoding": "UTF8"}
        return _DEFAULTS | conninfo_to_dict(self._url) | fixed

    def _open(self) -> ConnectionPool[Connection]:
        if not self._opening.acquire(timeout=3 * _CONNECT_SECONDS):
            raise faults.busy(self.location)
        try:
            if self._pool is None:
                # A pool hides why it cannot connect, so the first connection is made without it.
                with Connection.connect(**self._options) as connection:
                    session = schema.prepare(connection, self.location)

                def configure(connection: Connection) -> None:
                    connection.prepared_max = None
                    connection.execute(session)

                self.generation += 1
                self._pool = ConnectionPool(
                    connection_class=Connection,
                    kwargs=self._options,
                    configure=configure,
                    min_size=1,
                    max_size=3 * AT_ONCE,  # a transaction may open another inside it
                    timeout=_CONNECT_SECONDS,
                    reconnect_timeout=_CONNECT_SECONDS,
                    num_workers=1,
                    open=True,
                )
            return self._pool
        finally:
            self._opening.release()

    @contextmanager
    def take(
        self, opening: str, seconds: float, *, writing: bool = False
    ) -> Iterator[tuple[Connection, bytes | None]]:
        """A connection that has run `opening`, and the first value of that one's last result."""
        turns = self._writes if writing else self._reads
        nested = getattr(self._thread, "inside", False)
        if not nested and not turns.acquire(timeout=seconds):
            raise faults.busy(self.location)
        self._thread.inside = True
        try:
            try:
                pool, connection, value = self._start(opening)
            except (PoolClosed, _Lost):  # nothing has happened yet, so it is safe to try again
                pool, connection, value = self._start(opening)
            try:
                yield connection, value
            finally:
                self._give_back(pool, connection)
        except psycopg.Error as error:
            if (explained := faults.explain(self.location, error)) is error:
                raise
            raise explained from error
        finally:
            self._thread.inside = nested
            if not nested:
                turns.release()

    def _start(self, opening: str) -> tuple[ConnectionPool[Connection], Connection, bytes | None]:
        pool = self._pool or self._open()
        try:
            connection = pool.getconn()
        except psycopg.OperationalError:
            self._discard(pool)
            raise
        try:
            return pool, connection, connection.command(opening)
        except BaseException as error:
            lost = connection.broken and isinstance(error, psycopg.Error)
            self._give_back(pool, connection)
            if lost:
                raise _Lost(str(error)) from error
            raise

    def _give_back(self, pool: ConnectionPool[Connection], connection: Connection) -> None:
        if connection.pgconn.transaction_status and not connection.broken:
            try:
                connection.command("ROLLBACK")
            except psycopg.Error:
                connection.close()
        if connection.closed:  # the others are likely dead too
            self._discard(pool)
        pool.putconn(connection)

    def _discard(self, pool: ConnectionPool[Connection]) -> None:
        if self._pool is pool:
            self._pool = None
        pool.close(timeout=1)

    def close(self) -> None:
        if pool := self._pool:
            self._discard(pool)


class _Lost(psycopg.OperationalError):
    """The connection had died while it was idle."""
