"""What the core asks of a database."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Protocol

Row = tuple[Any, ...]


class Transaction(Protocol):
    """Runs the statements of `sql/` by name, with bound parameters."""

    def run(self, name: str, /, **parameters: Any) -> int:
        """Returns how many rows changed."""

    def run_many(self, name: str, rows: Iterable[dict[str, Any]], /) -> None: ...

    def all(self, name: str, /, **parameters: Any) -> list[Row]: ...

    def batches(self, name: str, /, **parameters: Any) -> Iterator[list[Row]]: ...


class Store(Protocol):
    @property
    def location(self) -> str: ...

    def read(self) -> AbstractContextManager[Transaction]:
        """One consistent view of the store."""

    def write(self, *, optional: bool = False) -> AbstractContextManager[Transaction]:
        """A transaction that is durable once its block ends.

        An `optional` one holds only what can be done again. It waits only a moment for the
        lock, and may be lost in a power cut.
        """

    def scrub(self) -> bool:
        """Remove what deleted rows left in files. False if that must be tried again later."""

    def close(self) -> None: ...
