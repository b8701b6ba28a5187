"""What the core asks of a database, and the named statements of `sql/` that it asks with.

`-- name: x` starts a statement, `{x}` includes another one, and `IN :x` binds a list.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from byheart.errors import StoreError

Row = tuple[Any, ...]

SHARED = Path(__file__).parent / "sql"


class Busy(StoreError):
    """A lock or a connection did not come free in time."""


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
    compares_vectors: bool
    """Whether the database can compare vectors, so that a process need not hold them."""
    location: str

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

    def faults(self) -> Iterator[tuple[str, str, str]]:
        """What puts the data at risk: a check's name, the problem and its fix. Damage raises."""

    def scrub(self) -> bool:
        """Remove what deleted rows left in files. False if that must be tried again later."""

    def backup(self, target: Path) -> int:
        """Write a consistent copy while others write. Returns how many memories it holds."""

    def restore(self, source: Path, prepare: Callable[[Transaction], None]) -> Path | None:
        """Replace all content with a backup's, after `prepare` has worked on that.

        Returns where the earlier content is kept, if there was any.
        """

    def close(self) -> None: ...


@cache
def sources(*folders: Path) -> dict[str, str]:
    """The statements by name. A later folder overrides an earlier one."""
    statements: dict[str, str] = {}
    for folder in folders:
        for path in sorted(folder.iterdir()):
            for part in path.read_text(encoding="utf-8").split("-- name: ")[1:]:
                name, _, text = part.partition("\n")
                statements[name.strip()] = text.strip()
    return statements


def statement(name: str, *overrides: Path) -> str:
    text = sources(SHARED, *overrides)[name]
    return re.sub(r"\{(\w+)\}", lambda found: statement(found[1], *overrides), text)
