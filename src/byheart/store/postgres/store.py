"""The PostgreSQL store: any number of processes, and one writer at a time in an organisation."""

import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool, PoolClosed

from byheart.errors import StoreError
from byheart.model.caller import Identity, acting_as, current_identity
from byheart.store import drafts, migrating
from byheart.store.base import Busy, Transaction
from byheart.store.postgres import copying, driver, schema
from byheart.store.postgres.driver import Connection
from byheart.store.postgres.schema import LOCKS, STORE_LOCK
from byheart.store.sqlite import backups
from byheart.store.sqlite.store import LOCK_SECONDS, OPTIONAL_LOCK_SECONDS, SqliteStore
from byheart.times import Deadline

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

_ORGANISATION_LOCKS, _BACKGROUND_LOCK = LOCKS + 1, f"{LOCKS}, 1"
_REWRITTEN_BYTES = 16_000_000
"""Rewriting a table stops everyone who uses it, so only small ones are."""
_OLD_READER_SECONDS = 5.0
_WITHOUT = {
    "fsync": "a power cut can lose saves",
    "autovacuum": "its tables grow and searches slow down",
}
_MEMBER_ATTEMPT_SECONDS, _SERVER_ATTEMPT_SECONDS, _PAUSE_SECONDS = 0.25, 1.0, 0.05


class Connections:
    """The pool. It connects at the first use, and again once the server has been away."""

    def __init__(self, url: str) -> None:
        self._url = url
        self.location = driver.location(url)
        self.generation = 0
        """Counts fresh starts. After one, the server may hold other data than before."""
        self._pool: ConnectionPool[Connection] | None = None
        self._settings: list[str] = []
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
            raise driver.busy(self.location)
        try:
            if self._pool is None:
                # A pool hides why it cannot connect, so the first connection is made without it.
                with Connection.connect(**self._options, prepare_threshold=None) as connection:
                    self._settings = schema.prepare(connection, self.location)

                def configure(connection: Connection) -> None:
                    connection.prepared_max = None
                    if connection.pooled:
                        connection.prepare_threshold = None
                    else:
                        connection.command(schema.applying(self._settings, "SESSION"))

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
            raise driver.busy(self.location)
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
            if (explained := driver.explain(self.location, error)) is error:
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
            if connection.pooled:  # they join the transaction that `opening` begins
                opening = schema.applying(self._settings, "LOCAL") + opening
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


@lru_cache(maxsize=4096)
def _acting_as(who: Identity | None) -> str:
    """Settings that end with the transaction, so that no caller inherits another's."""
    if who is None:
        return "SET LOCAL byheart.server = on"
    settings = sql.SQL("SET LOCAL byheart.org = {}; SET LOCAL byheart.member = {}")
    return settings.format(*who).as_string()


class PostgresStore:
    """Connects at the first transaction, so a server can start while the database is down."""

    erase_leaves = (
        " PostgreSQL may keep traces in its write-ahead log, in free space on its disk, and in "
        "its standbys and backups."
    )
    compares_vectors = True

    def __init__(self, url: str, home: Path | None = None) -> None:
        """`home` keeps the notes by which an erase finds unfinished backups and restores."""
        self.connections, self._home = Connections(url), home
        self.location = self.connections.location
        self._scrubbing = threading.Lock()
        # Writers queue here first, so that one busy organisation holds one connection, not all.
        self._writers: dict[str | None, threading.Lock] = defaultdict(threading.Lock)

    @property
    def generation(self) -> int:
        return self.connections.generation

    @contextmanager
    def _transaction(
        self, opening: str, seconds: float, *, writing: bool = False
    ) -> Iterator[Connection]:
        with self.connections.take(f"{opening}; TABLE format", seconds, writing=writing) as taken:
            connection, version = taken
            migrating.require_known(int(version or 0), self.location, "server or client")
            yield connection
            if connection.pgconn.transaction_status == psycopg.pq.TransactionStatus.INERROR:
                raise driver.busy(self.location)  # COMMIT would roll back, and not say so
            connection.command("COMMIT")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        acting = _acting_as(current_identity.get())
        opening = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {acting}"
        with self._transaction(opening, LOCK_SECONDS) as tx:
            yield tx

    @contextmanager
    def write(self, *, optional: bool = False) -> Iterator[Connection]:
        who = current_identity.get()
        seconds = OPTIONAL_LOCK_SECONDS if optional else LOCK_SECONDS
        attempt = min(seconds, _MEMBER_ATTEMPT_SECONDS if who else _SERVER_ATTEMPT_SECONDS)
        opening = [
            # Each statement sees all that was committed while this one waited for its lock.
            "BEGIN ISOLATION LEVEL READ COMMITTED",
            _acting_as(who),
            f"SET LOCAL lock_timeout = {int(attempt * 1000)}",
            # A replica that hangs, or whose machine is gone, must not keep its lock for ever.
            "SET LOCAL idle_in_transaction_session_timeout = '2min'",
            f"SELECT pg_advisory_xact_lock{'_shared' if who else ''}({STORE_LOCK})",
        ]
        if who:
            opening.append(f"SELECT lock_organisations({_ORGANISATION_LOCKS})")
        opening.append(f"SET LOCAL lock_timeout = {int(seconds * 1000)}")
        if optional:
            opening.append("SET LOCAL synchronous_commit = off")
        writer = self._writers[who[0] if who else None]
        if not writer.acquire(timeout=seconds):
            raise driver.busy(self.location)
        try:
            with self._when_free("; ".join(opening), seconds) as tx:
                yield tx
        finally:
            writer.release()

    @contextmanager
    def _when_free(self, opening: str, seconds: float) -> Iterator[Connection]:
        """Waits for the locks in short attempts.

        A long one would keep a connection from others. If it were the server's own, every
        organisation's writes would also queue behind it, for as long as any one held its lock.
        """
        deadline = Deadline(seconds)
        with ExitStack() as stack:
            while True:
                try:
                    tx = stack.enter_context(self._transaction(opening, seconds, writing=True))
                    break
                except Busy:
                    if not deadline.pause(_PAUSE_SECONDS):
                        raise
                    seconds = max(deadline.left(), 0)
            yield tx

    @contextmanager
    def background_turn(self) -> Iterator[bool]:
        # An open transaction keeps the lock, since a session may be a pooler's.
        attempt = (
            "BEGIN ISOLATION LEVEL READ COMMITTED; "
            "SET LOCAL idle_in_transaction_session_timeout = 0; "
            f"SELECT pg_try_advisory_xact_lock({_BACKGROUND_LOCK})"
        )
        with self.connections.take(attempt, LOCK_SECONDS) as (_, granted):
            yield granted == b"t"

    def faults(self) -> Iterator[tuple[str, str, str]]:
        with self.read() as tx:
            tables, unsafe = tx.all("own_tables"), tx.all("unsafe_settings")
        for table in (name for name, _, protected in tables if not protected):
            problem = f"Row-level security is not in force on the table {table}."
            fix = (
                f"Run `ALTER TABLE byheart.{table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL "
                "SECURITY`, and put back its policy if that was dropped."
            )
            yield "unprotected-table", problem, fix
        for (name,) in unsafe:
            problem = f"PostgreSQL runs with {name} off, so {_WITHOUT[name]}."
            yield "unsafe-setting", problem, f"Set `{name} = on` on the server."

    def scrub(self) -> bool:
        no_drafts = not self._home or drafts.remove_abandoned(self._home)
        # One at a time, so that those who wait for an old reader hold one connection, not all.
        if not self._scrubbing.acquire(timeout=2 * _OLD_READER_SECONDS):
            return False
        try:
            return self._vacuum_all() and no_drafts
        finally:
            self._scrubbing.release()

    def _vacuum_all(self) -> bool:
        with suppress(StoreError), self.connections.take("", LOCK_SECONDS) as (connection, _):
            if not _outwait_readers(connection):
                return False
            with _impatient(connection):
                for table, size, _ in connection.all("own_tables"):
                    _vacuum(connection, table, rewrite=size < _REWRITTEN_BYTES)
            return True
        return False

    def backup(self, target: Path) -> int:
        with acting_as(None), self.read() as tx:
            return copying.to_file(tx, target, self._home)

    def restore(self, source: Path, prepare: Callable[[Transaction], None]) -> Path | None:
        """Only into an empty store, since there is no file to keep the earlier content in."""
        with (
            tempfile.TemporaryDirectory() as folder,
            backups.staged(source, Path(folder, "memory.db"), self._home) as draft,
        ):
            with closing(SqliteStore(draft)) as store, store.write() as checked:
                prepare(checked)
            with acting_as(None), self.write() as tx:
                copying.from_file(tx, draft, self.location)
        return None

    def close(self) -> None:
        self.connections.close()


def _outwait_readers(tx: Transaction) -> bool:
    """A vacuum keeps the rows that any open transaction could still see."""
    [(now,)] = tx.all("next_transaction")
    deadline = Deadline(_OLD_READER_SECONDS)
    while tx.all("older_snapshots", transaction=now)[0][0]:
        if not deadline.pause(0.02):
            return False
    return True


@contextmanager
def _impatient(connection: Connection) -> Iterator[None]:
    """A vacuum runs outside any transaction, so through a pooler it cannot be given a timeout."""
    if connection.pooled:
        yield
        return
    try:
        connection.command(f"SET lock_timeout = {int(OPTIONAL_LOCK_SECONDS * 1000)}")
        yield
    finally:
        connection.command("RESET lock_timeout")


def _vacuum(connection: Connection, table: str, *, rewrite: bool) -> None:
    name = sql.Identifier("byheart", table).as_string()
    if rewrite:
        with suppress(psycopg.errors.LockNotAvailable):
            connection.command(f"VACUUM (FULL, SKIP_LOCKED {connection.pooled}) {name}")
            if not connection.pooled:  # or it may have been skipped
                return
    connection.command(f"VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) {name}")
