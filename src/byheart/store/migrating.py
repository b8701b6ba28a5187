"""What a migration is, on either database: a numbered folder in `migrations`.

Its parts run in one transaction, in this order, and each kind in the order of its names:

1. `*.sql`, on both databases. They are written in SQLite's types.
2. `sqlite/*.sql` or `postgres/*.sql`, on that database alone. A table is rebuilt here.
3. `*.py`, on both. Each defines `run(execute)`, for what SQL cannot compute.

Deletes do not cascade on SQLite meanwhile, so a migration deletes the rows that depend on others
itself. A released migration never changes.
"""

from functools import cache
from pathlib import Path
from typing import Any, Protocol

from byheart.errors import StoreError
from byheart.store.base import Row


class Execute(Protocol):
    """Runs one statement, with single values bound as `:name`, and returns its rows.

    A step brings its own SQL, because the named statements are written for the latest format.
    """

    def __call__(self, text: str, /, **parameters: Any) -> list[Row]: ...


@cache
def migrations() -> list[Path]:
    """A store's format is the number of these that it has had."""
    folder = Path(__file__).parent / "migrations"
    return sorted(path for path in folder.iterdir() if path.name.isdigit())


def require_known(version: int, where: str | Path, process: str) -> None:
    if version > (known := len(migrations())):
        raise StoreError(
            f"{where} was written by a newer byheart (format {version}; this one reads {known}) "
            "and was left untouched.",
            f"If you have just upgraded, restart this {process}. Otherwise upgrade byheart.",
        )


def scripts(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.sql"))


def run_python(folder: Path, execute: Execute) -> None:
    import runpy

    for step in sorted(folder.glob("*.py")):
        runpy.run_path(str(step))["run"](execute)
