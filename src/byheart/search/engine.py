"""Search as the rules use it. It keeps working, by keywords, whatever happens to the models."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from byheart.errors import ModelError, StoreError
from byheart.lazy import cached_property
from byheart.model.caller import acting_as
from byheart.model.rows import ACTIVE, Filter, Space, Stored
from byheart.search import indexing, passages, query_parsing, terms
from byheart.search.models.cache import ModelCache
from byheart.search.models.spec import DEFAULT, RERANKER, ModelSpec
from byheart.search.query import RERANK_DEPTH, Found, Hit, Query
from byheart.search.terms import is_english
from byheart.store import memories
from byheart.store.base import Store, Transaction

if TYPE_CHECKING:
    from byheart.search.mirror import MirrorCache
    from byheart.search.models.embedder import Embedder


# A save embeds this much at once. The rest of a very long text joins the backlog.
_PASSAGES_AT_ONCE = 16
_NOT_ENGLISH = (
    "Searched by keywords only, since the model reads only English. For other languages, run "
    "`byheart models use multilingual`."
)

_RERANK_WEIGHT = 0.055
# Below this logit the model sees no answer, and the order of its scores is noise.
_RERANK_FLOOR = -7.0
# A hit this far behind the first does not catch up, so it is not worth reading.
_RERANK_REACH = 0.45
# It was trained on short questions. On pasted traces and long tasks it does harm.
_RERANK_LENGTH = 250

_BATCH = 256


class IndexState(msgspec.Struct, frozen=True):
    """What made the index. It belongs to the store, so that all clients agree."""

    model: ModelSpec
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
    def __init__(self, store: Store, models: ModelCache, mode: str) -> None:
        self.store, self.models, self.mode = store, models, mode

    @cached_property
    def _mirrors(self) -> "MirrorCache":
        from byheart.search.mirror import MirrorCache

        return MirrorCache(self.store)

    def model(self) -> ModelSpec:
        with self.store.read() as tx:
            return state(tx).model

    def embedder(self, *, may_wait: bool) -> tuple["Embedder | None", str | None]:
        """The store's model, or else a note on why search goes without it."""
        if self.mode == "keyword":
            return None, None
        try:
            return self.models.embedder(self.model(), may_wait=may_wait), None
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
            texts = [passages.reading(memory, passage.start, passage.stop) for passage in first]
            try:
                vectors = embedder.passages(texts)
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
        from byheart.search import candidates, ranking

        index = state(tx)
        if query.embedder and query.embedder.spec != index.model:
            query = replace(query, embedder=None, vector=None)
        allowed = None if where == ACTIVE else memories.matching(tx, spaces, where)
        mirrors = self._mirrors.snapshots(tx, index.epoch, spaces, query.vector)
        found = candidates.Scan(tx, mirrors, query, allowed).candidates()
        return ranking.rank(query, found, explain=explain) if found else Found([], "none")

    def rerank(self, query: Query, hits: Sequence[Hit], stored: Mapping[int, Stored]) -> str | None:
        """In `best` mode, a cross-encoder adds to the scores of the hits that could come first.

        The rest keep their places. Returns a note if it cannot.
        """
        if self.mode != "best" or query.vector is None:
            return None
        near = [hit for hit in hits[:RERANK_DEPTH] if hits[0].score - hit.score < _RERANK_REACH]
        texts = {hit: passages.reading(stored[hit.seq], hit.start, hit.stop) for hit in near}
        readable = [hit for hit in near if is_english(texts[hit])]
        if len(readable) < 2 or len(query.text) > _RERANK_LENGTH or not is_english(query.text):
            return None
        try:
            logits = self.models.reranker().score(query.text, [texts[hit] for hit in readable])
        except ModelError as error:
            return f"Ranked without the reranker. {error}"
        gains = _RERANK_WEIGHT * (logits.clip(min=_RERANK_FLOOR) - _RERANK_FLOOR)
        read = dict(zip(readable, gains, strict=True))
        for hit in near:
            hit.add("reranker", float(read.get(hit, gains.mean())))
        return None

    def in_effect(self) -> tuple[str, str | None]:
        """The mode that searches run in now, and why if it is not the one asked for."""
        for needed, fallback in ((self.model(), "keyword"), (RERANKER, "fast")):
            if self.mode == fallback:
                break
            if not self.models.has(needed):
                return fallback, self.models.recent_failure(needed) or (
                    f"{needed.name} is not downloaded yet. The first recall fetches it, or run "
                    "`byheart models pull`."
                )
        return self.mode, None

    def use(self, spec: ModelSpec) -> None:
        """Switch the store to another model. Every passage then waits for a new vector."""
        with acting_as(None), self.store.write() as tx:
            if state(tx).model != spec:
                tx.run("set_meta", key="model", value=msgspec.json.encode(spec).decode())
                tx.run("clear_vectors")
                new_epoch(tx)

    @acting_as(None)
    def backlog(self) -> dict[int, int]:
        """How many passages in the whole store wait for a vector, by space."""
        with self.store.read() as tx:
            return dict(tx.all("pending_by_space"))

    def embed_some(
        self,
        embedder: "Embedder",
        spaces_in: Callable[[Transaction], Sequence[Space]],
        limit: int,
        *,
        urgent: bool,
    ) -> int:
        """Embed up to `limit` passages of the backlog, newest first. Returns how many."""
        rows: list[tuple[int, int, int, int, int]] = []
        with self.store.read() as tx:
            for space in spaces_in(tx):
                rows += tx.all("pending_passages", space=space.id, limit=limit - len(rows))
            if not rows:
                return 0
            owners = memories.by_seq(tx, {row[2] for row in rows})
            index = state(tx)
        texts = [passages.reading(owners[seq], start, stop) for _, _, seq, start, stop in rows]
        vectors = embedder.passages(texts, urgent=urgent)
        with self.store.write(optional=limit < _BATCH) as tx:
            if state(tx) != index or index.model != embedder.spec:
                return 0
            changed = {space: indexing.advance(tx, space)[1] for space in {row[0] for row in rows}}
            tx.run_many(
                "set_vector",
                (
                    {"space": space, "slot": slot, "vector": vector, "changed": changed[space]}
                    for (space, slot, *_), vector in zip(rows, vectors, strict=True)
                ),
            )
        return len(rows)

    @acting_as(None)
    def embed_all(
        self, embedder: "Embedder", progress: Callable[[int, int], None], *, urgent: bool
    ) -> None:
        """It can stop and resume anywhere. `progress` gets the passages done and their total."""
        waiting = self.backlog()
        done, total = 0, sum(waiting.values())

        def spaces_in(tx: Transaction) -> list[Space]:
            return [Space(*row) for row in tx.all("spaces_by_id", ids=list(waiting))]

        while count := self.embed_some(embedder, spaces_in, _BATCH, urgent=urgent):
            done += count
            progress(done, max(total, done))


def _keywords_only(error: ModelError) -> str:
    return f"Searched by keywords only. {error}"
