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
from byheart.search.models.spec import RERANKER, ModelSpec
from byheart.search.query import RERANK_DEPTH, Found, Hit, Query
from byheart.search.terms import is_english
from byheart.store import memories
from byheart.store.base import Row, Store, Transaction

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
_SPEC = msgspec.json.Decoder(ModelSpec)

Readings = Callable[[Transaction, Sequence[Row]], list[str]]
"""Gives the text that the model reads for each row of `pending_passages`."""


class IndexState(msgspec.Struct, frozen=True):
    """What made the index. It belongs to the store, so that all clients agree."""

    model: ModelSpec
    epoch: str
    """Changes when what processes hold in memory is no longer valid."""
    terms: int
    next_model: ModelSpec | None
    """The model that the store is moving to. Until it is there, `model` serves."""

    def moving(self) -> str | None:
        if not self.next_model:
            return None
        return f"This store is moving to {self.next_model.name}, from {self.model.name}."


def state(tx: Transaction) -> IndexState:
    meta: dict[str, str] = dict(tx.all("all_meta"))
    found = IndexState(
        _SPEC.decode(meta["model"]),
        meta.get("epoch", ""),
        int(meta.get("terms", 1)),
        _SPEC.decode(meta["next_model"]) if "next_model" in meta else None,
    )
    if found.terms > terms.VERSION:
        raise StoreError(
            "This store was indexed by a newer byheart.",
            "If you have just upgraded, restart this client. Otherwise upgrade byheart.",
        )
    return found


def new_epoch(tx: Transaction) -> None:
    tx.run("set_meta", key="epoch", value=os.urandom(8).hex())


def switch(tx: Transaction, spec: ModelSpec) -> None:
    """Ends a move. The passages that it has not reached join the backlog."""
    tx.run("set_meta", key="model", value=msgspec.json.encode(spec).decode())
    tx.run("take_next_vectors")
    _end_move(tx)
    new_epoch(tx)


def _end_move(tx: Transaction) -> None:
    tx.run("clear_next_vectors")
    tx.run("end_move")


class Engine:
    def __init__(
        self, store: Store, models: ModelCache, mode: str, readings: Readings | None = None
    ) -> None:
        """`readings` is for a store whose passages are not of memories."""
        self.store, self.models, self.mode = store, models, mode
        self._readings = readings or _readings

    @cached_property
    def _mirrors(self) -> "MirrorCache":
        from byheart.search.mirror import MirrorCache

        return MirrorCache(self.store)

    def in_mode(self, mode: str) -> "Engine":
        """It shares this one's models and mirrors."""
        engine = Engine(self.store, self.models, mode)
        engine._mirrors = self._mirrors
        return engine

    def index(self) -> IndexState:
        with self.store.read() as tx:
            return state(tx)

    def model(self) -> ModelSpec:
        return self.index().model

    def wanted(self, index: IndexState) -> ModelSpec:
        """The model to search with. One that is being left is fetched only as a last resort."""
        new = index.next_model
        if new and not self.models.has(index.model) and not self.models.recent_failure(new):
            return new
        return index.model

    def embedder(self, *, may_wait: bool) -> tuple["Embedder | None", str | None]:
        """The store's model, or else a note on why search goes without it."""
        if self.mode == "keyword":
            return None, None
        index = self.index()
        spec = self.wanted(index)
        if spec != index.model and not (may_wait and self.models.may_download):
            return None, "Searched by keywords only. Run `byheart models pull`."
        try:
            embedder = self.models.embedder(spec, may_wait=may_wait)
            if spec != index.model:
                self._finish_move(spec)
        except (ModelError, StoreError) as error:
            return None, _keywords_only(error)
        return embedder, None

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
            return Found([])
        from byheart.search import candidates, ranking

        index = state(tx)
        if query.embedder and query.embedder.spec != index.model:
            query = replace(query, embedder=None, vector=None)
        allowed = None if where == ACTIVE else memories.matching(tx, spaces, where)
        mirrors = self._mirrors.snapshots(tx, index.epoch, spaces, query.vector)
        found = candidates.Scan(tx, mirrors, query, allowed).candidates()
        return ranking.rank(query, found, explain=explain) if found else Found([])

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
        for needed, fallback in ((self.wanted(self.index()), "keyword"), (RERANKER, "fast")):
            if self.mode == fallback:
                break
            if not self.models.has(needed):
                return fallback, self.models.recent_failure(needed) or (
                    f"{needed.name} is not downloaded yet. The first recall fetches it, or run "
                    "`byheart models pull`."
                )
        return self.mode, None

    @acting_as(None)
    def use(self, spec: ModelSpec) -> None:
        """Start the move to a model. It ends here if it is short, or the old one cannot serve."""
        with self.store.write() as tx:
            index = state(tx)
            tx.run("delete_meta", key="follows_default", value="yes")
            if spec != index.next_model:
                _end_move(tx)
            if spec == index.model:
                return
            # Whoever leaves an endpoint expects that nothing more is sent to it.
            if index.model.url or not tx.all("any_vector") or not self.models.has(index.model):
                switch(tx, spec)
                return
            tx.run("set_meta", key="next_model", value=msgspec.json.encode(spec).decode())
        if sum(self.unmoved().values()) <= _BATCH:
            self.move(self.models.load(spec, may_wait=True), lambda done, total: None, urgent=True)

    @acting_as(None)
    def unmoved(self) -> dict[int, int]:
        """How many passages have no vector of the next model, by space."""
        with self.store.read() as tx:
            return dict(tx.all("unmoved_by_space"))

    @acting_as(None)
    def move(
        self, embedder: "Embedder", progress: Callable[[int, int], None], *, urgent: bool
    ) -> None:
        """Make the next model's vectors beside the old, then switch. It can resume anywhere."""
        done = 0
        while True:
            waiting = self.unmoved()
            before, total = done, done + sum(waiting.values())
            for space, left in waiting.items():
                for _ in range(0, left, _BATCH):
                    if (count := self._move_some(embedder, space, urgent)) is None:
                        return None
                    done += count
                    progress(done, max(total, done))
            if done - before <= _BATCH:  # not 0, or steady saves would keep it from ending
                return self._finish_move(embedder.spec)

    def _move_some(self, embedder: "Embedder", space: int, urgent: bool) -> int | None:
        """How many passages it embedded, or None if that move is over."""
        with self.store.read() as tx:
            index = state(tx)
            if index.next_model != embedder.spec:
                return None
            rows = tx.all("unmoved_passages", space=space, limit=_BATCH)
            texts = self._readings(tx, rows)
        vectors = embedder.passages(texts, urgent=urgent)
        with self.store.write() as tx:
            if state(tx) != index:
                return None
            tx.run_many(
                "add_next_vector",
                (
                    {"space": space, "slot": row[1], "vector": vector}
                    for row, vector in zip(rows, vectors, strict=True)
                ),
            )
        return len(rows)

    @acting_as(None)
    def _finish_move(self, spec: ModelSpec) -> None:
        with self.store.write() as tx:
            if state(tx).next_model == spec:
                switch(tx, spec)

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
        rows: list[Row] = []
        with self.store.read() as tx:
            for space in spaces_in(tx):
                rows += tx.all("pending_passages", space=space.id, limit=limit - len(rows))
            if not rows:
                return 0
            texts, index = self._readings(tx, rows), state(tx)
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


def _readings(tx: Transaction, rows: Sequence[Row]) -> list[str]:
    owners = memories.by_seq(tx, {row[2] for row in rows})
    return [passages.reading(owners[seq], start, stop) for _, _, seq, start, stop in rows]


def _keywords_only(error: ModelError | StoreError) -> str:
    return f"Searched by keywords only. {error}"
