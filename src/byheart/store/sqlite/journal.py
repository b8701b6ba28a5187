"""Checkpoints, which move SQLite's write-ahead log into the store's file.

Before 3.51.3, and the backports 3.44.6 and 3.50.7, a checkpoint can miss that a commit has just
restarted the log, and later commits are then lost: https://sqlite.org/wal.html#walresetbug. So on
every version, a checkpoint runs only while a second connection holds the write lock. That rules
out automatic checkpoints, and the modes FULL to TRUNCATE, which go on without the lock if they
cannot get it. The checkpoint at closing is safe, since it runs only on the last connection.
"""

import os
import sqlite3
import time
from pathlib import Path

LIMIT = 4_000_000
"""A log is cut back to this many bytes when it restarts, so a larger one is due a checkpoint."""
_NEARLY_EMPTY = 20_000
"""Room for a few pages, and far less than a rewrite of the store puts in the log."""


def size(path: Path) -> int:
    return os.path.getsize(f"{path.resolve()}-wal")


def checkpoint(guard: sqlite3.Connection, worker: sqlite3.Connection, linger: float = 0) -> None:
    """Copies what readers allow. If that is all, the next commit restarts the log.

    That commit needs the readers from before to have ended, and `linger` gives them time.
    """
    guard.execute("BEGIN IMMEDIATE")
    try:
        for _ in range(2 if linger else 1):
            worker.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
            time.sleep(linger)
    finally:
        guard.rollback()


def empty(path: Path, guard: sqlite3.Connection, worker: sqlite3.Connection) -> bool:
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
            if size(path) < _NEARLY_EMPTY:
                return True
        return False
    finally:
        guard.execute(f"PRAGMA journal_size_limit = {LIMIT}")
