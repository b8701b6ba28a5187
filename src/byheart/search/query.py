"""A query, read once for every step of a search, and the hits that the search returns."""

from typing import TYPE_CHECKING

from msgspec import Struct

from byheart.records import Match

if TYPE_CHECKING:
    from byheart.search.models.embedder import Embedder, Floats


POOL = 200
RERANK_DEPTH = 20
# A hit stands out by this much over the mean score of these ranks. An empty rank counts as 0.
_LEAD, _FIELD = 0.15, slice(2, 10)

Period = tuple[int, int]


class StandIn(Struct, frozen=True):
    """A passage with all of `terms` counts as having `original`, as with an alias."""

    original: tuple[str, ...]
    terms: tuple[str, ...]


class Query(Struct, frozen=True, kw_only=True):
    text: str
    """As the models read it: with spelling corrected and aliases added."""
    terms: list[str]
    stand_ins: list[StandIn] = []
    subjects: list[str] = []
    """Terms that mark a passage as starting with one of the query's words."""
    period: Period | None = None
    embedder: "Embedder | None" = None
    vector: "Floats | None" = None

    def lookups(self) -> list[str]:
        """Every term to look up, the query's own first."""
        others = (term for stand_in in self.stand_ins for term in stand_in.terms)
        return list(dict.fromkeys([*self.terms, *others, *self.subjects]))


class Hit(Struct, eq=False):
    """A memory, by its best passage."""

    seq: int
    at: int
    start: int
    stop: int
    score: float
    keywords: float
    """The share of the query's words that it holds, weighted by their rarity."""
    meaning: float
    """About 0 when unrelated, 0.5 for a typical answer and 1 for the same statement."""
    strong: bool
    """Whether it probably answers the query. `Found.judge` has the last word."""
    near: bool = False
    """Whether it is near enough to be strong, if it stands out."""
    lead: float = 0
    """How far its score stands out from the usual ones. `Found.judge` sets it."""
    parts: dict[str, float] = {}
    """What the score is the sum of, if the search was asked to explain."""

    def add(self, name: str, amount: float) -> None:
        self.score += amount
        self.parts[name] = amount


class Found(Struct):
    hits: list[Hit]
    cut: list[float] = []
    """The best scores among the passages that were not worth returning."""
    vectors: "Floats | None" = None
    """Of the first hits, in their order here. Zero where there is none."""
    embedder: "Embedder | None" = None

    def judge(self) -> Match:
        """After reranking. Within a project all is near, so a hit must stand out to be strong."""
        scores = sorted([*(hit.score for hit in self.hits), *self.cut], reverse=True)
        usual = sum(scores[_FIELD]) / (_FIELD.stop - _FIELD.start)
        for hit in self.hits:
            hit.lead = hit.score - usual
            hit.strong |= hit.near and hit.lead >= _LEAD
        return "strong" if any(hit.strong for hit in self.hits) else "weak" if self.hits else "none"

    def similarities(self, seqs: list[int]) -> list[list[float]]:
        """Between these of the first hits, on the scale of `Hit.meaning`. 0 where unknown."""
        if self.vectors is None or self.embedder is None:
            return [[0.0] * len(seqs) for _ in seqs]
        rows = {hit.seq: row for row, hit in enumerate(self.hits[: len(self.vectors)])}
        vectors = self.vectors[[rows[seq] for seq in seqs]]
        cosines = vectors @ vectors.T
        return (self.embedder.similarity(cosines) * (cosines != 0)).tolist()  # type: ignore[no-any-return]
