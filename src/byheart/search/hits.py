"""What a search returns."""

from msgspec import Struct

from byheart.records import Match


class Hit(Struct, gc=False):
    """A memory, by its best passage."""

    seq: int
    at: int
    start: int
    stop: int
    score: float
    keywords: float
    """The share of the query's words that it holds, weighted by their rarity."""
    meaning: float | None
    """The calibrated similarity, if both sides have a vector."""
    parts: dict[str, float]
    """What the score is the sum of."""
    strong: bool = False
    """Whether it is, by itself, very likely to answer the query."""

    def add(self, name: str, amount: float) -> None:
        self.score += amount
        self.parts[name] = amount


class Found(Struct):
    hits: list[Hit]
    match: Match
    note: str | None = None
