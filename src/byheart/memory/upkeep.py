"""Care of the derived data: models, vectors and the keyword index."""

import logging
import time
from functools import partial
from typing import NoReturn

from byheart.errors import ByheartError, InvalidInput
from byheart.memory import forget, secrets
from byheart.memory.core import Core, Progress, no_progress
from byheart.search import backlog, engine, indexing, passages, terms
from byheart.search.models.choice import RERANKER
from byheart.store import identity, memories

_PAUSE_SECONDS = 5.0
_PAUSE_AFTER_FAILURE_SECONDS = 120.0


def pull_models(core: Core) -> list[str]:
    """Fetch or repair both models. Returns their names."""
    choices = (core.search.choice(), RERANKER)
    for choice in choices:
        core.search.shelf.pull(choice)
    return [choice.name for choice in choices]


def use_model(core: Core, name: str, url: str | None, key_variable: str | None) -> str:
    """Try the model, then make it the store's. Returns its full name."""
    secrets.refuse({"name": name, "url": url, "key variable": key_variable})
    if url and not url.startswith(("http://", "https://")):
        raise InvalidInput("The endpoint's URL must start with http:// or https://.")
    if key_variable and not url:
        raise InvalidInput("A key is only for an endpoint. Give the endpoint's URL too.")
    choice = core.search.shelf.prepare(name, url, key_variable)
    core.search.use(choice)
    return choice.name


def embed_backlog(
    core: Core, progress: Progress = no_progress, *, urgent: bool = True
) -> str | None:
    """Give every waiting passage its vector. Returns a note if there is no model to do it."""
    if not backlog.pending(core.store):
        return None
    embedder, note = core.search.embedder(may_wait=True)
    if embedder:
        backlog.embed_all(core.store, embedder, partial(progress, "Embedding"), urgent=urgent)
    return note


@identity.acting_as(None)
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


@identity.acting_as(None)
def _work(core: Core) -> None:
    core.activity.flush()
    forget.scrub(core)
    with core.store.read() as tx:
        outdated = engine.state(tx).terms < terms.VERSION
    if not outdated and (core.search.mode == "keyword" or not backlog.pending(core.store)):
        return
    with core.store.background_turn() as granted:
        if granted:
            if outdated:
                rebuild_index(core)
            embed_backlog(core, urgent=False)
