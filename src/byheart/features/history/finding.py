"""Searching a project's episodes, on the branch at hand, with later decisions before earlier.

The search engine finds the candidates. It judges by what suits memories, which are short and
alike in size, so whether an episode is about a text is judged here: a long conversation holds
many of any text's words by chance.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from byheart import times
from byheart.features.history import commits, messages, outcome, wording
from byheart.history_index import index, lines
from byheart.lazy import cached_property
from byheart.memory.call import Call
from byheart.model.rows import DECIDES, NAMES, Space, StoredEpisode
from byheart.records import Episode, Source
from byheart.search import indexing
from byheart.search.query import RERANK_DEPTH, Found, Query
from byheart.store import episodes, memories

TEXT = 1650
"""The most of an episode that a recall or a hook gives."""

_MOST_TERMS = 200
_FIELD = slice(2, 8)
# Rarity is counted as if there were this many more episodes, so that it holds in a short history.
_UNSEEN = 1000
# An episode with more terms than this holds any one of them more easily.
_USUAL_TERMS = 40
# A later episode takes an earlier one's place if this share of the shorter one's words is in the
# other. The first share is for one that says it amends something, or that the search found with
# at least the rival's part of the earlier one's score. The second is for one that it also found.
_SAME_SUBJECT, _SAME_POINT = 0.22, 0.45
_RIVAL, _ALSO_FOUND = 0.5, 0.1
_LEAST_SHARED = 12


class Result(Struct, eq=False):
    episode: StoredEpisode
    share: float = 0
    """Of the text's words, weighted by their rarity, how much it holds."""
    evidence: float = 0
    """How unlikely it is to hold those by chance. A word that only it has gives about 7."""
    meaning: float | None = None
    """As in a `Hit`, if it has its vector."""
    strong: bool = False
    """Whether its meaning makes it a strong match, as it would a memory."""
    field: float = 0
    """The evidence that the search's runners-up have, by chance or by a shared subject."""
    earlier: StoredEpisode | None = None
    """What was found, if this one was put in its place."""

    @property
    def score(self) -> float:
        """A few words must nearly all match. Of a long text, a part will do."""
        return self.share * self.evidence


class Finder:
    def __init__(self, call: Call, space: Space) -> None:
        self._call, self._space, self._history = call, space, call.core.history
        self._rarities: dict[str, float] = {}
        self._read: dict[int, set[str]] = {}

    def search(self, text: str, *, by_words: bool = False) -> list[Result]:
        """The best first."""
        wanted, engine = wording.telling(text), self._history.index.engine
        embedder = None if by_words or not wanted else self._history.index.embedder()
        with self._history.store.read() as tx:
            spaces = memories.spaces(tx, [self._space.id])
            if embedder and not tx.all("any_vector"):
                embedder = None
            query = Query(text="", terms=sorted(wanted)[:_MOST_TERMS])
            if embedder:
                query = engine.query(tx, spaces, text, embedder, self._call.now)[0]
            found = engine.find(tx, spaces, query) if wanted else Found([])
            rows = episodes.by_seq(tx, [hit.seq for hit in found.hits[:RERANK_DEPTH]])
        found.judge()
        whole, results = self.weigh(wanted), []
        vectors = () if found.vectors is None else found.vectors
        for hit, vector in zip(found.hits, vectors, strict=False):
            own = self._terms(episode := rows[hit.seq])
            share, evidence = self.weigh(wanted & own) / whole, self._evidence(wanted, own)
            results.append(result := Result(episode, share, evidence))
            if vector.any():
                result.meaning, result.strong = hit.meaning, hit.strong
        runners_up = sorted((result.evidence for result in results), reverse=True)[_FIELD]
        for result in results:
            result.field = sum(runners_up) / (_FIELD.stop - _FIELD.start)
        return sorted(results, key=lambda result: (-result.score, -result.episode.at))

    def add_meaning(self, text: str, results: Sequence[Result]) -> None:
        """For a few that must be judged now, although they still wait for their vectors."""
        waiting = [result for result in results if result.meaning is None]
        if waiting and (embedder := self._history.index.embedder()) and embedder.reads(text):
            query = embedder.query(text)
            vectors = embedder.passages([index.opening(result.episode) for result in waiting])
            for result, vector in zip(waiting, vectors, strict=True):
                if vector:
                    result.meaning = float(embedder.similarity(embedder.restore(vector) @ query))

    def _evidence(self, wanted: set[str], own: set[str]) -> float:
        chance = math.log(max(len(own) / _USUAL_TERMS, 1))
        self.weigh(shared := wanted & own)
        return sum(max(self._rarities[term] - chance, 0) for term in shared)

    def weigh(self, words: Iterable[str]) -> float:
        """The sum of their rarities, as BM25 counts those."""
        words = list(words)
        if new := [word for word in words if word not in self._rarities]:
            with self._history.store.read() as tx:
                [space] = memories.spaces(tx, [self._space.id])
                postings = indexing.postings(tx, [space], new)
            for word in new:
                holders = indexing.count(postings.get(word, ()))
                self._rarities[word] = math.log((space.slots + _UNSEEN) / max(holders, 1))
        return sum(self._rarities[word] for word in words)

    def latest(self, found: Result, others: Sequence[Result] = ()) -> Result:
        """The last word on its subject. `others` are the rest of the search that found it."""
        episode, own = found.episode, self._terms(found.episode)
        scores = {result.episode.seq: result.score / (found.score or 1) for result in others}
        alike = (*others, *self.search(index.content(episode), by_words=True))
        later = {r.episode.seq: r.episode for r in alike if _may_follow(r.episode, episode)}
        for other in sorted(later.values(), key=lambda other: -other.at):
            overlap = self._overlap(own, self._terms(other))
            score = scores.get(other.seq, 0) if other.weight == DECIDES else 0
            follows = overlap >= _SAME_POINT and score >= _ALSO_FOUND
            follows |= overlap >= _SAME_SUBJECT and (score >= _RIVAL or amends(other))
            if follows and self.is_here(other) and not self.reversal(other):
                return replace(found, episode=other, earlier=episode)
        return found

    def _overlap(self, first: set[str], second: set[str]) -> float:
        shorter, longer = sorted((first, second), key=len)
        shared = self._evidence(shorter, longer)
        return shared / self.weigh(shorter) if shared >= _LEAST_SHARED else 0

    def _terms(self, episode: StoredEpisode) -> set[str]:
        if episode.seq not in self._read:
            self._read[episode.seq] = index.terms_of(episode) - wording.COMMON
        return self._read[episode.seq]

    def is_here(self, episode: StoredEpisode) -> bool:
        """False for a commit that this branch lacks."""
        return episode.source != "commit" or bool(self._branch and self._branch.has(episode.origin))

    @cached_property
    def _branch(self) -> commits.Branch | None:
        checkout = self._call.project and self._call.project.checkout
        return commits.Branch(self._history, self._space, checkout.root) if checkout else None

    def reversal(self, episode: StoredEpisode) -> str:
        """A sentence, if a commit has undone this one and has not been undone itself."""
        names = messages.names(episode) if episode.source == "commit" else []
        for other in self._select("reverting_episodes", names=names) if names else ():
            is_later = (other.at, other.seq) > (episode.at, episode.seq)
            if is_later and self.is_here(other) and not self.reversal(other):
                why = lines.clip(messages.explanation(other), TEXT // 5)
                return f"Reverted on {times.day(other.at)} by {other.origin[:7]}. {why}".strip()
        return ""

    def text(self, episode: StoredEpisode, room: int = TEXT) -> str:
        reversal = self.reversal(episode)
        return f"{reversal}\n{outcome.of(episode, room - len(reversal))}".strip()

    def shown(self, episode: StoredEpisode) -> Episode:
        files = episode.files[:10]
        return Episode(episode.id, episode.source, times.iso(episode.at), self.text(episode), files)

    def newest(self, source: Source, limit: int, weight: int = NAMES) -> list[StoredEpisode]:
        where = {"source": source, "weight": weight, "until": times.horizon(), "limit": limit}
        return self._select("newest_episodes", **where)

    def at_files(self, paths: Sequence[str], limit: int) -> list[StoredEpisode]:
        """The newest first."""
        return self._select("episodes_at_files", paths=list(paths), limit=limit)

    def examples(self) -> list[Episode]:
        """Of each source, the fullest of the latest decisions, or failing that the latest."""
        found = []
        for source in ("commit", "conversation"):
            recent = self.newest(source, 5, DECIDES) or self.newest(source, 5)
            recent.sort(key=lambda episode: (-episode.weight, -min(len(episode.text), 250)))
            found += [e for e in recent if self.is_here(e) and not self.reversal(e)][:1]
        return list(map(self.shown, found))

    def _select(self, statement: str, **parameters: Any) -> list[StoredEpisode]:
        with self._history.store.read() as tx:
            return episodes.select(tx, statement, space=self._space.id, **parameters)


def amends(episode: StoredEpisode) -> bool:
    """In a conversation, only the person can change a decision."""
    said = (
        [episode.text] if episode.source == "commit" else lines.labelled(episode.text, lines.USER)
    )
    return episode.weight > NAMES and wording.amends(said)


def _may_follow(later: StoredEpisode, earlier: StoredEpisode) -> bool:
    """A revert is told of with what it undoes, and does not take its place."""
    elsewhere = later.files and earlier.files and set(later.files).isdisjoint(earlier.files)
    is_later = (earlier.at, earlier.seq) < (later.at, later.seq) and later.at <= times.horizon()
    return is_later and not elsewhere and not later.reverts
