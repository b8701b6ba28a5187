"""Backup and restore: the whole store, with everyone's memories in it."""

import os
from pathlib import Path

from msgspec import Struct

from byheart import settings
from byheart.errors import InvalidInput
from byheart.memory import forget
from byheart.memory.core import Core
from byheart.search import engine
from byheart.store.base import Transaction
from byheart.store.sqlite_backups import dated_name


class BackedUp(Struct):
    path: str
    memories: int


class Restored(Struct):
    memories: int
    kept: str | None
    """Where the store from before the restore is."""
    note: str | None


def backup(core: Core, path: str | None, *, force: bool = False) -> BackedUp:
    target = settings.expand(path) if path else core.settings.home / "backups"
    if not path or path.endswith(("/", os.sep)) or os.path.isdir(target):
        target = dated_name("backup", target)
    if os.path.lexists(target) and not force:
        raise InvalidInput(f"{target} exists already. Name another file, or add --force.")
    forget.scrub(core)  # or the copy would keep the traces of an erase that was cut short
    return BackedUp(str(target), core.store.backup(target))


def restore(core: Core, source: Path) -> Restored:
    kept = core.store.restore(source, _prepare)
    with core.store.read() as tx:
        [(memories,)] = tx.all("count_memories")
    note = f"The store as it was is kept in {kept}." if kept else None
    return Restored(memories, str(kept) if kept else None, note)


def _prepare(tx: Transaction) -> None:
    engine.state(tx)  # refuses an index from a newer release
    engine.new_epoch(tx)
    # An erase that was unfinished in the backup would delete the store that is about to be kept.
    meta: dict[str, str] = dict(tx.all("all_meta"))
    if due := meta.get("scrub"):
        tx.run("delete_meta", key="scrub", value=due)
