"""A query, read once for every step of a search."""

from typing import TYPE_CHECKING

from msgspec import Struct

from byheart.search.dates import Period

if TYPE_CHECKING:
    from byheart.search.models.embedder import Embedder, Floats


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
