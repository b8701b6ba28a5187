"""Copies of the SQLite file, out and back in through SQLite's backup API."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from byheart import files, times
from byheart.errors import InvalidInput, StoreError
from byheart.store import base, drafts
from byheart.store.sqlite import database


def dated_name(prefix: str, folder: Path) -> Path:
    """A name that sorts by time and is not taken."""
    stem = f"{prefix}-{times.to_datetime(times.now()):%Y%m%d-%H%M%S}"
    path, number = folder / f"{stem}.db", 1
    while os.path.lexists(path):
        number += 1
        path = folder / f"{stem}_{number}.db"
    return path


def take(path: Path, target: Path) -> int:
    if target.resolve() in (Path(f"{path}{end}").resolve() for end in ("", "-wal", "-shm")):
        raise InvalidInput(f"{target} is the store itself.", "Name another file for the backup.")
    # A copy of a damaged store must not take the place of a good backup.
    with closing(database.reader_of(path)) as connection:
        if fault := _fault(connection):
            raise database.damaged(path, fault)
    with writing(target):
        database.copy(path, target)
    with closing(database.open_read_only(target)) as connection:
        return int(connection.execute(base.statement("count_memories")).fetchone()[0])


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Puts a failure to write a backup, of either database, in the user's terms."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        raise StoreError(
            f"Cannot write the backup {target} ({getattr(error, 'strerror', None) or error}).",
            "Check that the disk has free space and that the folder is writable.",
        ) from error


def _fault(connection: sqlite3.Connection) -> str | None:
    verdict = connection.execute("PRAGMA integrity_check(1)").fetchone()[0]
    return None if verdict == "ok" else " ".join(verdict.split())


@contextmanager
def staged(source: Path, path: Path, home: Path | None) -> Iterator[Path]:
    """A checked copy of a backup, beside the store, that may be migrated and changed."""
    if not source.is_file():
        raise InvalidInput(f"There is no file {source}.", "Give the path of a backup.")
    if source.resolve() == path.resolve():
        raise InvalidInput(f"{source} is the store itself.", "Give the path of a backup.")
    try:
        with drafts.folder(path.parent, home) as folder:
            _copy_if_sound(source, draft := folder / path.name)
            yield draft
    except OSError as error:
        raise database.unwritable(path, error.strerror or str(error)) from error


def _copy_if_sound(source: Path, draft: Path) -> None:
    try:
        with closing(database.open_read_only(source)) as reader:
            fault = _fault(reader) if database.is_ours(reader) else "it is not byheart's"
            if not fault:
                database.require_current(reader, source)
                with closing(sqlite3.connect(draft)) as writer:
                    reader.backup(writer)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL:
            raise database.explain(draft, error) from error
        fault = str(error)
    if fault:
        raise InvalidInput(
            f"{source} is damaged or is not a backup ({fault}), so nothing was changed.",
            "Try another backup. For an export, use `byheart import`.",
        )


def swap_in(draft: Path, path: Path, lock_seconds: float) -> Path | None:
    """Give the store the draft's content. Returns where its earlier content is kept."""
    kept = dated_name("before-restore", path.parent / "backups")
    try:
        _overwrite(draft, path, kept if path.exists() else None, lock_seconds)
    except database.Damaged:
        # SQLite can neither copy such a file nor write to it, so it is moved as it is.
        kept.parent.mkdir(mode=0o700, exist_ok=True)
        for end in ("", "-wal", "-shm"):
            if os.path.exists(f"{path}{end}"):
                files.move(f"{path}{end}", f"{kept}{end}")
        _overwrite(draft, path, None, lock_seconds)
    return kept if kept.exists() else None


def _overwrite(draft: Path, path: Path, kept: Path | None, lock_seconds: float) -> None:
    def after_step(status: int, remaining: int, total: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise database.locked(path)
        # The first step took the write lock, and readers still see the earlier content. So a
        # save is either in the copy that is kept, or made after the restore.
        if kept and not kept.exists():
            database.copy(path, kept)

    try:
        with (
            closing(sqlite3.connect(draft)) as reader,
            closing(database.connect(path, lock_seconds)) as writer,
        ):
            reader.backup(writer, pages=8, progress=after_step)  # an empty store has more pages
    except sqlite3.DatabaseError as error:
        raise database.explain(path, error) from error
