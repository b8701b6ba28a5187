"""Care of the derived data: models, vectors and the keyword index."""

import logging
import os
import time
from functools import partial
from pathlib import Path
from typing import NoReturn

from msgspec import Struct

from byheart import settings
from byheart.errors import ByheartError, InvalidInput
from byheart.memory import forget
from byheart.memory.core import Core, Progress, no_progress
from byheart.model import secrets
from byheart.model.caller import acting_as
from byheart.search import engine, indexing, passages, terms
from byheart.search.models.spec import RERANKER
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.sqlite.backups import dated_name

_PAUSE_SECONDS = 5.0
_PAUSE_AFTER_FAILURE_SECONDS = 120.0


def pull_models(core: Core) -> list[str]:
    """Fetch or repair both models. Returns their names."""
    specs = (core.search.model(), RERANKER)
    for spec in specs:
        core.search.models.pull(spec)
    return [spec.name for spec in specs]


def use_model(core: Core, name: str, url: str | None, key_variable: str | None) -> str:
    """Try the model, then make it the store's. Returns its full name."""
    secrets.refuse({"name": name, "url": url, "key variable": key_variable})
    if url and not url.startswith(("http://", "https://")):
        raise InvalidInput("The endpoint's URL must start with http:// or https://.")
    if key_variable and not url:
        raise InvalidInput("A key is only for an endpoint.", "Give the endpoint's URL too.")
    spec = core.search.models.prepare(name, url, key_variable)
    core.search.use(spec)
    return spec.name


def embed_backlog(
    core: Core, progress: Progress = no_progress, *, urgent: bool = True
) -> str | None:
    """Give every waiting passage its vector. Returns a note if there is no model to do it."""
    if not core.search.backlog():
        return None
    embedder, note = core.search.embedder(may_wait=True)
    if embedder:
        core.search.embed_all(embedder, partial(progress, "Embedding"), urgent=urgent)
    return note


@acting_as(None)
def rebuild_index(core: Core, progress: Progress = no_progress) -> None:
    """Index every memory again, a batch at a time, while others keep saving and searching."""
    with core.store.read() as tx:
        [(total,)] = tx.all("count_memories")
    after = done = 0
    while True:
        with core.store.read() as tx:
            batch = memories.select(tx, "memories_after", after=after, limit=1000)
        if not batch:
            break
        split = {(memory.seq, memory.version): passages.split(memory) for memory in batch}
        with core.store.write() as tx:
            # One that changed meanwhile was indexed by that change.
            rows = memories.by_seq(tx, (memory.seq for memory in batch)).values()
            entries = [(m, split[m.seq, m.version]) for m in rows if (m.seq, m.version) in split]
            for memory, _ in entries:
                indexing.drop(tx, memory)
            indexing.purge(tx, [memory.seq for memory, _ in entries])
            indexing.add(tx, entries)
        after, done = batch[-1].seq, done + len(batch)
        progress("Indexing", done, max(total, done))
    with core.store.write() as tx:
        tx.run("set_meta", key="terms", value=str(terms.VERSION))


def work_in_background(core: Core) -> NoReturn:
    """A server's idle work. A lock keeps it to one server at a time."""
    while True:
        try:
            _work(core)
        except (ByheartError, OSError) as error:
            logging.getLogger("byheart").warning("Background work failed: %s", error)
            time.sleep(_PAUSE_AFTER_FAILURE_SECONDS)
        time.sleep(_PAUSE_SECONDS)


@acting_as(None)
def _work(core: Core) -> None:
    core.activity.flush()
    forget.scrub(core)
    with core.store.read() as tx:
        outdated = engine.state(tx).terms < terms.VERSION
    if not outdated and (core.search.mode == "keyword" or not core.search.backlog()):
        return
    with core.store.background_turn() as granted:
        if granted:
            if outdated:
                rebuild_index(core)
            embed_backlog(core, urgent=False)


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
        raise InvalidInput(f"{target} exists already.", "Name another file, or add --force.")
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
