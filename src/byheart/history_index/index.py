"""Episodes in the search engine that memories use. Each is one passage."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from byheart.history_index.lines import LABEL
from byheart.model.rows import Space, Stored, StoredEpisode
from byheart.search import engine, indexing, terms
from byheart.search.passages import Passage
from byheart.store import episodes
from byheart.store.base import Row, Store, Transaction

if TYPE_CHECKING:
    from byheart.search.models.embedder import Embedder

_NAMED_FILES = 8
# BM25 takes a long text for a padded one. Beside commits of five words, every conversation would
# look so, whatever it says.
_LENGTH = 60
_EMBEDDED = 1000
"""The vector is that of an episode's start, which states the problem."""
_BATCH = 32


def content(episode: StoredEpisode) -> str:
    """Without the words that say who spoke."""
    return re.sub(LABEL, "", episode.text) if episode.source == "conversation" else episode.text


def opening(episode: StoredEpisode) -> str:
    return content(episode)[:_EMBEDDED]


def terms_of(episode: StoredEpisode) -> set[str]:
    return terms.distinct(" ".join([content(episode), *episode.files[:_NAMED_FILES]]))


def add(tx: Transaction, rows: Sequence[StoredEpisode]) -> None:
    entries = []
    for episode in rows:
        found = Counter(terms_of(episode))
        length = min(len(found), _LENGTH) or 1
        passage = Passage(0, _EMBEDDED, found, length, asks=False, timed=False, personal=False)
        entries.append((Stored(episode.seq, space=episode.space, at=episode.at), [passage]))
    indexing.add(tx, entries)


def drop(tx: Transaction, rows: Sequence[StoredEpisode]) -> None:
    """With their postings, or a conversation that is read often would make its words common."""
    for episode in rows:
        indexing.drop(tx, Stored(episode.seq, space=episode.space))
    is_current = rows and engine.state(tx).terms == terms.VERSION
    known = list(set().union(*map(terms_of, rows))) if is_current else None
    indexing.purge(tx, [episode.seq for episode in rows], known)


def _readings(tx: Transaction, rows: Sequence[Row]) -> list[str]:
    found = episodes.by_seq(tx, [row[2] for row in rows])
    return [opening(found[row[2]]) for row in rows]


class Index:
    def __init__(self, store: Store, memories: engine.Engine) -> None:
        self._memories = memories
        self.engine = engine.Engine(store, memories.models, memories.mode, _readings)

    def has_model(self) -> bool:
        """The memories' model serves, unless it is an endpoint: no episode may be sent to one."""
        return self._memories.mode != "keyword" and not self._memories.model().url

    def embedder(self, *, may_wait: bool = False) -> "Embedder | None":
        embedder = self._memories.embedder(may_wait=may_wait)[0] if self.has_model() else None
        return embedder if embedder and not embedder.spec.url else None

    def is_behind(self) -> bool:
        return self.has_model() and (
            bool(self.engine.backlog()) or self.engine.model() != self._memories.model()
        )

    def embed(self, spaces: Sequence[Space], *, urgent: bool) -> Iterator[int]:
        """Makes vectors for the latest episodes first, and yields the size of each batch."""
        if not self.is_behind() or not (embedder := self.embedder(may_wait=urgent)):
            return
        if self.engine.model() != embedder.spec:
            with self.engine.store.write() as tx:
                engine.switch(tx, embedder.spec)
        while count := self.engine.embed_some(embedder, lambda tx: spaces, _BATCH, urgent=urgent):
            yield count
