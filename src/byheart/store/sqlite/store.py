"""The SQLite store: one file in WAL mode, shared by any number of threads and processes."""

import os
import re
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any

import msgspec

from byheart.errors import StoreError
from byheart.store import base, drafts
from byheart.store.base import Row, Transaction
from byheart.store.sqlite import database

LOCK_SECONDS = 30.0
OPTIONAL_LOCK_SECONDS = 0.2


_Binder = Callable[[dict[str, Any]], Sequence[Any]]


@cache
def _compile(name: str) -> tuple[str, frozenset[str], _Binder]:
    """The statement in SQLite's form, its list parameters, and what puts its values in order."""
    text = base.statement(name)
    lists = frozenset(re.findall(r"\bIN :(\w+)", text))
    text = re.sub(r"\bIN (:\w+)", r"IN (SELECT value FROM json_each(\1))", text)
    # The driver binds by position much faster than by name.
    parameter = re.compile(r"--.*|'[^']*'|:(\w+)")
    names = list(filter(None, parameter.findall(text)))
    text = parameter.sub(lambda found: "?" if found[1] else found[0], text)
    if len(names) > 1:
        return text, lists, itemgetter(*names)
    return text, lists, lambda values: [values[name] for name in names]


class _Transaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def _execute(self, name: str, parameters: dict[str, Any]) -> sqlite3.Cursor:
        text, lists, in_order = _compile(name)
        for key in lists:
            parameters[key] = msgspec.json.encode(parameters[key]).decode()
        return self._connection.execute(text, in_order(parameters))

    def run(self, name: str, /, **parameters: Any) -> int:
        return self._execute(name, parameters).rowcount

    def run_many(self, name: str, rows: Iterable[dict[str, Any]], /) -> None:
        text, _, in_order = _compile(name)
        self._connection.executemany(text, map(in_order, rows))

    def all(self, name: str, /, **parameters: Any) -> list[Row]:
        return self._execute(name, parameters).fetchall()

    def batches(self, name: str, /, **parameters: Any) -> Iterator[list[Row]]:
        cursor = self._execute(name, parameters)
        while rows := cursor.fetchmany(2000):
            yield rows


class SqliteStore:
    """Touches the disk at the first transaction, so a server can start on a broken store."""

    erase_leaves = ""
    compares_vectors = False
    generation = 0

    def __init__(self, path: Path) -> None:
        self.path, self.location = path, str(path)
        self._idle: list[sqlite3.Connection] = []
        # SQLite's own lock is polled. Threads queue here instead, and so waste no time.
        self._writer = threading.Lock()

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """A connection outside any transaction, with its errors put in the user's terms."""
        try:
            connection = self._reused() or database.connect(self.path, LOCK_SECONDS)
            try:
                yield connection
            finally:
                connection.rollback()
                self._idle.append(connection)
        except sqlite3.DatabaseError as error:
            raise database.explain(self.path, error) from error

    def _reused(self) -> sqlite3.Connection | None:
        with suppress(IndexError):
            connection = self._idle.pop()
            if not (
                isinstance(connection, database.ReadOnly) and connection.is_outdated(self.path)
            ):
                return connection
            connection.close()
        return None

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self.connection() as connection:
            connection.execute("BEGIN")
            database.require_current(connection, self.path)
            yield _Transaction(connection)

    @contextmanager
    def write(self, *, optional: bool = False) -> Iterator[Transaction]:
        seconds = OPTIONAL_LOCK_SECONDS if optional else LOCK_SECONDS
        if not self._writer.acquire(timeout=seconds):
            raise database.locked(self.path)
        try:
            with self.connection() as connection:
                connection.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")
                connection.execute(f"PRAGMA synchronous = {'NORMAL' if optional else 'FULL'}")
                connection.execute("BEGIN IMMEDIATE")
                database.require_current(connection, self.path)
                yield _Transaction(connection)
                connection.commit()
                self._checkpoint_if_due(connection)
        finally:
            self._writer.release()

    def _checkpoint_if_due(self, connection: sqlite3.Connection) -> None:
        """It never fails or waits: the commit stands, and the next one tries again."""
        with suppress(StoreError, OSError, sqlite3.Error):
            if database.log_size(self.path) > database.LOG_LIMIT:
                with self.connection() as worker:
                    connection.execute("PRAGMA busy_timeout = 0")
                    try:
                        database.checkpoint(connection, worker)
                    finally:
                        connection.execute(f"PRAGMA busy_timeout = {int(LOCK_SECONDS * 1000)}")

    @contextmanager
    def background_turn(self) -> Iterator[bool]:
        from filelock import FileLock, Timeout

        lock = FileLock(self.path.with_name("background.lock"), blocking=False)
        with suppress(Timeout):
            lock.acquire()
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def faults(self) -> Iterator[tuple[str, str, str]]:
        with self.read() as tx:
            if faults := tx.all("sqlite_faults"):
                raise database.damaged(self.path, faults[0][0].splitlines()[-1].rstrip("."))
        if not all(os.access(path, os.W_OK) for path in (self.path, self.path.parent)):
            problem = f"{self.path} is read-only, so every save fails."
            yield "read-only", problem, "Make it and its folder writable."

    def scrub(self) -> bool:
        # secure_delete zeroes freed cells, but not the copies that page splits leave behind.
        # Only a rewrite of the file removes those.
        with suppress(StoreError, OSError), self._writer, self.connection() as connection:
            no_drafts = drafts.remove_abandoned(self.path.parent)
            for automatic in (self.path.parent / "backups").glob("before-*"):
                automatic.unlink()
            connection.execute(f"PRAGMA busy_timeout = {int(LOCK_SECONDS * 1000)}")
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("VACUUM")
            with self.connection() as worker:
                return database.empty_log(self.path, connection, worker) and no_drafts
        return False

    def backup(self, target: Path) -> int:
        from byheart.store.sqlite import backups

        with self.connection():  # creates the store, or names its fault
            return backups.take(self.path, target)

    def restore(self, source: Path, prepare: Callable[[Transaction], None]) -> Path | None:
        from byheart.store.sqlite import backups

        with backups.staged(source, self.path, self.path.parent) as draft:
            with closing(SqliteStore(draft)) as store, store.write() as tx:
                prepare(tx)
            with self._writer:
                self.close()
                return backups.swap_in(draft, self.path, LOCK_SECONDS)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
