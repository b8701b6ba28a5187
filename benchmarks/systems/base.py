"""What the sections need from a system."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from benchmarks.sets import Item


class Index(Protocol):
    def search(self, query: str, limit: int) -> Iterable[str]:
        """The keys of up to `limit` hits, best first. A further page is fetched on demand."""


class System(Protocol):
    name: str

    def version(self) -> str: ...

    def open(self, items: Sequence[Item]) -> AbstractContextManager[Index]:
        """A new store that holds these items."""


def top_ten(index: Index, query: str) -> list[str]:
    return list(index.search(query, 10))
