"""Care of the derived data: models, vectors and the keyword index."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

from msgspec import Struct

from byheart import settings
from byheart.errors import ByheartError, InvalidInput, ModelError
from byheart.features.history import learning
from byheart.features.history.pace import Pace
from byheart.features.sync import commands as sync
from byheart.memory import forget
from byheart.memory.core import Core, Progress, no_progress
from byheart.model import secrets
from byheart.model.caller import acting_as
from byheart.search import engine, reindexing, terms
from byheart.search.models.spec import RERANKER, ModelSpec, Prefixes, usual_prefixes
from byheart.store.base import Transaction
from byheart.store.sqlite.backups import dated_name
from byheart.times import Deadline

_WHO_EMBEDS = "A running server embeds in the background; `byheart models pull` does it now."
_PAUSE_SECONDS = 5.0
_PAUSE_AFTER_FAILURE_SECONDS = 120.0
_READING_SECONDS = 60.0
_EMBEDDING_SECONDS = 10.0
"""Episodes can be many. They are embedded in spells, so that memories need not wait for them."""


def pull_models(core: Core) -> list[str]:
    """Fetch or repair the models. Returns the names of those that search uses."""
    search = core.search
    index = search.index()
    if index.next_model:
        with suppress(ModelError):  # the old one goes on serving, and `move_over` says why
            search.models.pull(index.next_model)
    specs = (search.wanted(index), RERANKER)
    for spec in specs:
        search.models.pull(spec)
    return [spec.name for spec in specs]


def use_model(
    core: Core,
    name: str,
    url: str | None,
    key_variable: str | None,
    query_prefix: str | None = None,
    passage_prefix: str | None = None,
) -> str:
    """Try the model, then start the move to it. Returns a sentence on where that stands."""
    secrets.refuse({"name": name, "url": url, "key variable": key_variable})
    if url and not url.startswith(("http://", "https://")):
        raise InvalidInput("The endpoint's URL must start with http:// or https://.")
    if key_variable and not url:
        raise InvalidInput("A key is only for an endpoint.", "Give the endpoint's URL too.")
    prefixes = usual_prefixes(name) if url else None  # a local model's files may name them
    if query_prefix is not None or passage_prefix is not None:
        prefixes = Prefixes(query_prefix or "", passage_prefix or "")
    wanted = ModelSpec(name, url=url, key_variable=key_variable, prefixes=prefixes)
    spec = core.search.models.prepare(wanted)
    core.search.use(spec)
    if moving := core.search.index().moving():
        return f"{moving} {_WHO_EMBEDS}"
    waits = f" Memories wait for new vectors. {_WHO_EMBEDS}" if core.search.backlog() else ""
    return f"This store now uses {spec.name}.{waits}"


def move_over(core: Core, progress: Progress = no_progress, *, urgent: bool = True) -> str | None:
    """Finish a change of model, if one is due. Returns a note on how that went."""
    search = core.search
    if search.mode == "keyword" or not search.index().next_model:
        return None
    search.embedder(may_wait=True)  # switches at once if the old model is not at hand
    index = search.index()
    if new := index.next_model:
        try:
            embedder = search.models.load(new, may_wait=True)
        except ModelError as error:
            return f"This store stays with {index.model.name} until {new.name} is here. {error}"
        search.move(embedder, partial(progress, "Changing model"), urgent=urgent)
        del embedder
        search.embedder(may_wait=True)  # lets go of the old one
    return f"This store now uses {search.model().name}."


def catch_up(core: Core, progress: Progress) -> list[str]:
    """A server's idle work on vectors, in the foreground. Returns notes."""
    notes = [move_over(core, progress), embed_backlog(core, progress)]
    learning.embed(core, Pace(progress=progress))
    return list(filter(None, notes))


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
def rebuild_index(
    core: Core, progress: Progress = no_progress, *, keep_vectors: bool = False
) -> None:
    reindexing.rebuild(core.store, partial(progress, "Indexing"), keep_vectors=keep_vectors)
    if core.has_history():
        core.history.reindex()


def work_in_background(core: Core) -> NoReturn:
    """A server's idle work. Locks keep each part to one server at a time."""
    # Apart, so that neither a folder that hangs nor a long backlog holds up the other.
    threading.Thread(target=_repeat, args=(sync.in_background, core), daemon=True).start()
    reading = Deadline(0)

    def work(core: Core) -> None:
        nonlocal reading
        _work(core)
        if core.has_history():
            reading = _learn(core, reading)

    _repeat(work, core)


def _repeat(work: Callable[[Core], None], core: Core) -> NoReturn:
    while True:
        try:
            work(core)
        except (ByheartError, OSError) as error:
            logging.getLogger("byheart").warning("Background work failed: %s", error)
            time.sleep(_PAUSE_AFTER_FAILURE_SECONDS)
        time.sleep(_PAUSE_SECONDS)


@acting_as(None)
def _work(core: Core) -> None:
    core.activity.flush()
    forget.scrub(core)
    search = core.search
    index = search.index()
    outdated = index.terms < terms.VERSION
    if not outdated and (search.mode == "keyword" or not (index.next_model or search.backlog())):
        return
    with core.store.background_turn() as granted:
        if granted:
            if outdated:
                rebuild_index(core, keep_vectors=True)
            embed_backlog(core, urgent=False)
            move_over(core, urgent=False)


def _learn(core: Core, reading: Deadline) -> Deadline:
    """Reads what is new if `reading` is due, and returns when it is due again."""
    with core.history.store.background_turn() as granted:
        if granted:
            if reading.left() <= 0:
                learning.read_all(core)
                reading = Deadline(_READING_SECONDS)
            learning.embed(core, Pace(_EMBEDDING_SECONDS))
    return reading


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
