"""What the core asks of a database."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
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
    erase_leaves: str
    """A sentence, if any is needed, on what even `scrub` cannot reach."""

    @property
    def location(self) -> str: ...

    @property
    def generation(self) -> int:
        """Changes when the database may have been replaced without its content saying so."""

    def read(self) -> AbstractContextManager[Transaction]:
        """One consistent view of the store."""

    def write(self, *, optional: bool = False) -> AbstractContextManager[Transaction]:
        """A transaction that is durable once its block ends.

        No one else changes what the acting member can see while it is open.

        An `optional` one holds only what can be done again. It waits only a moment for the
        lock, and may be lost in a power cut.
        """

    def background_turn(self) -> AbstractContextManager[bool]:
        """Whether this process may do the background work now. Only one may at a time."""

    def scrub(self) -> bool:
        """Remove what deleted rows left in files. False if that must be tried again later."""

    def backup(self, target: Path) -> int:
        """Write a consistent copy while others write. Returns how many memories it holds."""

    def restore(self, source: Path, prepare: Callable[[Transaction], None]) -> Path | None:
        """Replace all content with a backup's, after `prepare` has worked on that.

        Returns where the earlier content is kept, if there was any.
        """

    def close(self) -> None: ...
