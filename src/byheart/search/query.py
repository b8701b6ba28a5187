"""A query, read once for every step of a search."""

from typing import TYPE_CHECKING

from msgspec import Struct

from byheart.search.dates import Period

if TYPE_CHECKING:
    from byheart.search.models.embedder import Embedder, Floats


class Query(Struct, frozen=True):
    text: str
    terms: list[str]
    period: Period | None = None
    embedder: "Embedder | None" = None
    vector: "Floats | None" = None
