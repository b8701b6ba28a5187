"""Search as the rules use it. It keeps working, by keywords, whatever happens to the models."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from byheart.errors import ModelError, StoreError
from byheart.model.caller import acting_as
from byheart.model.rows import ACTIVE, Filter, Space, Stored
from byheart.search import passages, query_parsing, reranking, terms
from byheart.search.hits import Found, Hit
from byheart.search.models.cache import ModelCache
from byheart.search.models.spec import DEFAULT, RERANKER, ModelSpec
from byheart.search.query import Query
from byheart.store import memories
from byheart.store.base import Store, Transaction
from byheart.store.sqlite.store import SqliteStore

if TYPE_CHECKING:
    from byheart.search.candidates import Finder
    from byheart.search.database_scan import DatabaseFinder
    from byheart.search.models.embedder import Embedder

# A save embeds this much at once. The rest of a very long text joins the backlog.
_PASSAGES_AT_ONCE = 16
_NOT_ENGLISH = (
    "Searched by keywords only, since the model reads only English. For other languages, run "
    "`byheart models use multilingual`."
)


class IndexState(msgspec.Struct, frozen=True):
    """What made the index. It belongs to the store, so that all clients agree."""

    choice: ModelSpec
    epoch: str
    """Changes when what processes hold in memory is no longer valid."""
    terms: int


def state(tx: Transaction) -> IndexState:
    meta: dict[str, str] = dict(tx.all("all_meta"))
    found = IndexState(
        msgspec.json.decode(meta["model"], type=ModelSpec) if "model" in meta else DEFAULT,
        meta.get("epoch", ""),
        int(meta.get("terms", 1)),
    )
    if found.terms > terms.VERSION:
        raise StoreError(
            "This store was indexed by a newer byheart.",
            "If you have just upgraded, restart this client. Otherwise upgrade byheart.",
        )
    return found


def new_epoch(tx: Transaction) -> None:
    tx.run("set_meta", key="epoch", value=os.urandom(8).hex())


class Engine:
    def __init__(self, store: Store, shelf: ModelCache, mode: str) -> None:
        self.store, self.shelf, self.mode = store, shelf, mode

    @cached_property
    def _finder(self) -> "Finder | DatabaseFinder":
        from byheart.search.candidates import Finder
        from byheart.search.database_scan import DatabaseFinder

        return Finder() if isinstance(self.store, SqliteStore) else DatabaseFinder(self.store)

    def choice(self) -> ModelSpec:
        with self.store.read() as tx:
            return state(tx).choice

    def embedder(self, *, may_wait: bool) -> tuple["Embedder | None", str | None]:
        """The store's model, or else a note on why search goes without it."""
        if self.mode == "keyword":
            return None, None
        try:
            return self.shelf.embedder(self.choice(), may_wait=may_wait), None
        except ModelError as error:
            return None, _keywords_only(error)

    def query(
        self,
        tx: Transaction,
        spaces: Sequence[Space],
        text: str,
        embedder: "Embedder | None",
        now: int,
    ) -> tuple[Query, str | None]:
        """The query with its vector, or without one and with a note on why."""
        query = query_parsing.read(tx, spaces, text, embedder, now)
        if embedder is None:
            return query, None
        if not embedder.reads(text):
            return query, _NOT_ENGLISH
        try:
            return replace(query, embedder=embedder, vector=embedder.query(query.text)), None
        except ModelError as error:
            return query, _keywords_only(error)

    def prepare(self, memory: Stored) -> tuple[list[passages.Passage], "Embedder | None"]:
        """The memory's passages, with vectors if the model is at hand. It never downloads."""
        parts = passages.split(memory)
        embedder, _ = self.embedder(may_wait=False)
        if embedder:
            first = parts[:_PASSAGES_AT_ONCE]
            try:
                vectors = embedder.passages(
                    [passages.reading(memory, p.start, p.stop) for p in first]
                )
            except ModelError:
                return parts, None
            for passage, vector in zip(first, vectors, strict=True):
                passage.vector = vector
        return parts, embedder

    def find(
        self,
        tx: Transaction,
        spaces: Sequence[Space],
        query: Query,
        where: Filter = ACTIVE,
        *,
        explain: bool = False,
    ) -> Found:
        """Ranks without the reranker. `tx` must be a read, since what it shows is kept."""
        if not spaces:
            return Found([], "none")
        from byheart.search import ranking

        index = state(tx)
        if query.embedder and query.embedder.choice != index.choice:
            query = replace(query, embedder=None, vector=None)
        allowed = None if where == ACTIVE else memories.matching(tx, spaces, where)
        candidates = self._finder.find(tx, index.epoch, spaces, query, allowed)
        return ranking.rank(query, candidates, explain=explain) if candidates else Found([], "none")

    def rerank(self, query: Query, hits: Sequence[Hit], stored: Mapping[int, Stored]) -> str | None:
        """In `best` mode, adds the reranker's part to the scores. Returns a note if it cannot."""
        if self.mode == "best" and query.vector is not None:
            try:
                reranking.rerank(self.shelf.reranker, query.text, hits, stored)
            except ModelError as error:
                return f"Ranked without the reranker. {error}"
        return None

    def in_effect(self) -> tuple[str, str | None]:
        """The mode that searches run in now, and why if it is not the one asked for."""
        for needed, fallback in ((self.choice(), "keyword"), (RERANKER, "fast")):
            if self.mode == fallback:
                break
            if not self.shelf.has(needed):
                return fallback, self.shelf.recent_failure(needed) or (
                    f"{needed.name} is not downloaded yet. The first recall fetches it, or run "
                    "`byheart models pull`."
                )
        return self.mode, None

    def use(self, choice: ModelSpec) -> None:
        """Switch the store to another model. Every passage then waits for a new vector."""
        with acting_as(None), self.store.write() as tx:
            if state(tx).choice != choice:
                tx.run("set_meta", key="model", value=msgspec.json.encode(choice).decode())
                tx.run("clear_vectors")
                new_epoch(tx)


def _keywords_only(error: ModelError) -> str:
    return f"Searched by keywords only. {error}"
