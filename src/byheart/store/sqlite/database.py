"""The life of the SQLite file: creating, migrating and checkpointing it, and naming its faults."""

import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from byheart import files
from byheart.errors import StoreError
from byheart.store import drafts, migrating
from byheart.store.base import Busy

_APPLICATION_ID = int.from_bytes(b"byht")
_FULL_SYNC = "PRAGMA fullfsync = ON"
"""On macOS, a plain sync leaves the data in the drive's cache. Other systems ignore this."""

LOG_LIMIT = 4_000_000
"""A log is cut back to this many bytes when it restarts, so a larger one is due a checkpoint."""
_NEARLY_EMPTY = 20_000
"""Room for a few pages, and far less than a rewrite of the store puts in the log."""


class Damaged(StoreError):
    """Only a restore can make this store usable again."""


class ReadOnly(sqlite3.Connection):
    """To a store that cannot be written. It may not see changes, so it ends with the first."""

    files: object = None

    def is_outdated(self, path: Path) -> bool:
        return self.files != _state_of_files(path)


def _state_of_files(path: Path) -> object:
    found = []
    for file in (path.parent, path, f"{path.resolve()}-wal"):
        with suppress(OSError):
            status = os.stat(file)
            found.append((status.st_ctime_ns, status.st_mtime_ns, status.st_size))
    return found


def connect(path: Path, lock_seconds: float) -> sqlite3.Connection:
    """Open the store, which is created if it is absent and migrated if it is older."""
    try:
        if not path.exists():
            _create(path)
        # SQLite would take an emptied file for a new database, and discard its journal.
        if path.stat().st_size == 0:
            raise damaged(path, "the file is empty")
    except OSError as error:
        raise unwritable(path, error.strerror or str(error)) from error
    if os.access(path, os.W_OK):  # or SQLite would leave a read-only journal behind
        try:
            return _connect(path, lock_seconds)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF not in (
                sqlite3.SQLITE_READONLY,
                sqlite3.SQLITE_CANTOPEN,
            ):
                raise
    return _connect_read_only(path)


def _connect(path: Path, lock_seconds: float) -> sqlite3.Connection:
    connection = sqlite3.connect(
        path, timeout=lock_seconds, isolation_level=None, check_same_thread=False
    )
    try:
        if not is_ours(connection):
            raise damaged(path, "it is not a byheart database")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute(_FULL_SYNC)
        connection.execute("PRAGMA wal_autocheckpoint = 0")  # see `checkpoint`
        if _version(connection) < len(migrating.migrations()):
            _migrate(connection, path)
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA cache_size = -16000")
        connection.execute(f"PRAGMA journal_size_limit = {LOG_LIMIT}")
    except BaseException:
        connection.close()
        raise
    return connection


def _connect_read_only(path: Path) -> ReadOnly:
    """An older store is migrated in memory."""
    files = _state_of_files(path)
    with ExitStack() as unused:
        connection = unused.enter_context(closing(open_read_only(path)))
        if not is_ours(connection):
            raise damaged(path, "it is not a byheart database")
        if _version(connection) < len(migrating.migrations()):
            in_memory = ReadOnly(":memory:", isolation_level=None, check_same_thread=False)
            connection.backup(in_memory)
            _migrate(connection := in_memory, None)
        else:
            unused.pop_all()
    connection.execute("PRAGMA query_only = ON")
    connection.files = files
    return connection


def is_ours(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID)


def open_read_only(path: Path) -> ReadOnly:
    """Open a database, and create nothing beside it. Its latest rows may be only in its journal."""
    path = path.resolve()
    journal, shared = (os.path.exists(f"{path}-{end}") for end in ("wal", "shm"))
    # With no journal there, SQLite would create one beside the file, even to read it.
    mode = "" if journal else "&immutable=1"
    # A journal that was copied without its index is indexed in memory, which needs no locks.
    if private := journal and not shared and not os.access(path.parent, os.W_OK):
        mode = f"&vfs={'win32' if os.name == 'nt' else 'unix'}-none"
    connection = ReadOnly(
        f"{path.as_uri()}?mode=ro{mode}", uri=True, isolation_level=None, check_same_thread=False
    )
    if private:
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def _create(path: Path) -> None:
    """Build the file aside and link it into place, so that no one sees half a store."""
    if os.path.exists(f"{path}-wal") and not path.exists():
        raise damaged(path, "the file is gone, but its journal is still there")
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f"new-{os.urandom(6).hex()}.db")
    draft.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
            connection.execute(_FULL_SYNC)
            connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            _migrate(connection, draft)
            connection.execute("PRAGMA journal_mode = WAL")
        try:
            os.link(draft, path)
        except OSError:
            # Another process was first, or this file system has no hard links.
            if not path.exists():
                draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _migrate(connection: sqlite3.Connection, path: Path | None) -> None:
    connection.execute("PRAGMA foreign_keys = OFF")  # or a rebuild's DROP TABLE would cascade
    connection.execute("BEGIN IMMEDIATE")
    version = _version(connection)  # read again: another process may have just done this
    if path and 0 < version < len(migrating.migrations()):
        copy(path, path.parent / "backups" / f"before-upgrade-{version}.db")
    for number, folder in enumerate(migrating.migrations()[version:], version + 1):
        _apply(connection, folder)
        connection.execute(f"PRAGMA user_version = {number}")
    connection.commit()


def _apply(connection: sqlite3.Connection, folder: Path) -> None:
    orphans, counters = _orphans(connection), _counters(connection)
    for script in (*migrating.scripts(folder), *migrating.scripts(folder / "sqlite")):
        for statement in _statements(script):
            connection.execute(statement)
    # A rebuilt table would give out the numbers of its deleted rows again.
    for table, last in counters:
        _advance_counter(connection, table, last)
    migrating.run_python(
        folder, lambda text, /, **values: connection.execute(text, values).fetchall()
    )
    # Those from before, as after an edit by hand, must not keep a store from opening.
    for table, parent in _orphans(connection) - orphans:
        raise _faulty(folder, f"it leaves rows of {table} without their row of {parent}")


def _orphans(connection: sqlite3.Connection) -> Counter[tuple[str, str]]:
    rows = connection.execute("PRAGMA foreign_key_check")
    return Counter((table, parent) for table, _, parent, _ in rows)


def _counters(connection: sqlite3.Connection) -> list[tuple[str, int]]:
    if not _version(connection):
        return []
    return connection.execute("SELECT name, seq FROM sqlite_sequence").fetchall()


def _advance_counter(connection: sqlite3.Connection, table: str, last: int) -> None:
    connection.execute("DELETE FROM sqlite_sequence WHERE name = ? AND seq < ?", (table, last))
    connection.execute(
        "INSERT INTO sqlite_sequence SELECT name, ? FROM sqlite_master "
        "WHERE name = ? AND name NOT IN (SELECT name FROM sqlite_sequence)",
        (last, table),
    )


def _statements(script: Path) -> Iterator[str]:
    # `executescript` would commit the transaction that makes a migration all or nothing.
    statement = ""
    for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    if not sqlite3.complete_statement(f";{statement}"):  # more than comments is left
        raise _faulty(script, "its last statement has no semicolon")


def _faulty(migration: Path, cause: str) -> StoreError:
    return StoreError(
        f"The migration {migration} is faulty ({cause}), so the store was left as it is.",
        "Go back to the earlier release of byheart, and please report this.",
    )


def reader_of(path: Path) -> sqlite3.Connection:
    """It takes the usual locks wherever it can, so that others may write meanwhile."""
    writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    return sqlite3.connect(path) if writable else open_read_only(path)


def copy(source: Path, target: Path) -> None:
    """A consistent copy, taken while others write. It appears whole or not at all."""
    with drafts.folder(target.parent, source.parent) as folder:
        (draft := folder / "draft.db").touch(mode=0o600)
        with closing(reader_of(source)) as reader, closing(sqlite3.connect(draft)) as writer:
            writer.execute(_FULL_SYNC)
            reader.backup(writer)  # in one step, which is one view of the store
            writer.execute("PRAGMA journal_mode = DELETE")  # so that it stays one file
        files.move(draft, target)


def require_current(connection: sqlite3.Connection, path: Path) -> None:
    migrating.require_known(_version(connection), path, "client")


def explain(path: Path, error: sqlite3.DatabaseError) -> Exception:
    """The user's view of a driver error. A fault in byheart's own SQL stays as it is."""
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            return locked(path)
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return damaged(path, str(error))
        case (
            sqlite3.SQLITE_FULL
            | sqlite3.SQLITE_IOERR
            | sqlite3.SQLITE_READONLY
            | sqlite3.SQLITE_CANTOPEN
            | sqlite3.SQLITE_PERM
        ):
            return unwritable(path, str(error))
    return error


def locked(path: Path) -> Busy:
    return Busy(
        f"Another process keeps {path} locked, so nothing was changed.",
        "Try again; if it persists, close the program that has the file open.",
    )


def damaged(path: Path, cause: str) -> Damaged:
    return Damaged(
        f"The store {path} is damaged ({cause}) and was left as it is.",
        f"Close your agents, then run `byheart restore BACKUP`. With no backup, move {path.name}, "
        f"{path.name}-wal and {path.name}-shm to another folder, and import an export or salvage "
        "the moved file with `sqlite3 FILE .recover`.",
    )


def unwritable(path: Path, cause: str) -> StoreError:
    return StoreError(
        f"Cannot write to {path} ({cause}), so nothing was changed.",
        "Check that the disk has free space and that the folder is writable, or point "
        "BYHEART_HOME to one that is.",
    )


def log_size(path: Path) -> int:
    return os.path.getsize(f"{path.resolve()}-wal")


def checkpoint(guard: sqlite3.Connection, worker: sqlite3.Connection, linger: float = 0) -> None:
    """Copies what readers allow. If that is all, the next commit restarts the log.

    That commit needs the readers from before to have ended, and `linger` gives them time.

    Before 3.51.3, and the backports 3.44.6 and 3.50.7, a checkpoint can miss that a commit has
    just restarted the log, and later commits are then lost: https://sqlite.org/wal.html#walresetbug.
    So on every version, a checkpoint runs only while a second connection holds the write lock.
    That rules out automatic checkpoints, and the modes FULL to TRUNCATE, which go on without the
    lock if they cannot get it. The one at closing is safe: it runs only on the last connection.
    """
    guard.execute("BEGIN IMMEDIATE")
    try:
        for _ in range(2 if linger else 1):
            worker.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
            time.sleep(linger)
    finally:
        guard.rollback()


def empty_log(path: Path, guard: sqlite3.Connection, worker: sqlite3.Connection) -> bool:
    """After a VACUUM, drop all that the log held. A long reader can prevent that."""
    guard.execute("PRAGMA journal_size_limit = 0")
    try:
        for linger in (0, 0.01, 0.05, 0.1, 0.2, 0.5, 0.5, 0.5):
            checkpoint(guard, worker, linger)
            # A commit that changes nothing, to restart the log and cut off the rest.
            guard.execute("BEGIN IMMEDIATE")
            [(version,)] = guard.execute("PRAGMA user_version")
            guard.execute(f"PRAGMA user_version = {version}")
            guard.commit()
            if log_size(path) < _NEARLY_EMPTY:
                return True
        return False
    finally:
        guard.execute(f"PRAGMA journal_size_limit = {LOG_LIMIT}")
