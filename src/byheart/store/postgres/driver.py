"""Runs statements on one connection.

A recall makes some forty calls, and a cursor costs more than most of them take on the server. So
single statements go through psycopg's wrapper of libpq.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import psycopg
from psycopg import pq
from psycopg.adapt import Transformer
from psycopg.pq.abc import PGresult
from psycopg.types.numeric import NumericBinaryLoader

from byheart.store.base import Row
from byheart.store.postgres import translation


class _Sums(NumericBinaryLoader):
    """A sum of integers is an integer, as in SQLite."""

    def load(self, data: Any) -> Any:
        number = super().load(data)
        return int(number) if number.as_tuple().exponent == 0 else float(number)


class Connection(psycopg.Connection[Row]):
    """It serves as the `Transaction` of whatever transaction is open on it."""

    @cached_property
    def _named(self) -> set[str]:
        return set()

    @cached_property
    def _rows(self) -> Any:
        self.adapters.register_loader("numeric", _Sums)
        return Transformer(self)

    def command(self, text: str) -> bytes | None:
        """Several statements in one round trip. Returns the last one's first value."""
        result = self._checked(self.pgconn.exec_(text.encode()))
        return result.get_value(0, 0) if result.ntuples else None

    def _checked(self, result: PGresult) -> PGresult:
        if result.status != pq.ExecStatus.FATAL_ERROR:
            return result
        if self.broken:
            raise psycopg.OperationalError(result.get_error_message())
        raise psycopg.errors.error_from_result(result)

    def _call(self, name: str, parameters: dict[str, Any]) -> PGresult:
        statement = translation.statement(name)
        if name not in self._named:
            self._checked(self.pgconn.prepare(name.encode(), statement.text.encode()))
            self._named.add(name)
        values = statement.bind(parameters)
        formats = [isinstance(value, bytes) for value in values]
        # psycopg's annotation leaves out None, which is how libpq is given NULL.
        encoded: list[Any] = [
            value.encode() if isinstance(value, str) else value for value in values
        ]
        return self._checked(
            self.pgconn.exec_prepared(name.encode(), encoded, formats, pq.Format.BINARY)
        )

    def run(self, name: str, /, **parameters: Any) -> int:
        return self._call(name, parameters).command_tuples or 0

    def run_many(self, name: str, rows: Iterable[dict[str, Any]], /) -> None:
        statement = translation.statement(name)
        if values := [statement.bind(row) for row in rows]:
            psycopg.RawCursor(self).executemany(statement.text, values)  # in one round trip

    def all(self, name: str, /, **parameters: Any) -> list[Row]:
        result = self._call(name, parameters)
        if not result.ntuples:
            return []
        self._rows.set_pgresult(result)
        rows: list[Row] = self._rows.load_rows(0, result.ntuples, tuple)
        self._rows.set_pgresult(None)
        return rows

    def batches(self, name: str, /, **parameters: Any) -> Iterator[list[Row]]:
        rows = self.all(name, **parameters)
        for start in range(0, len(rows), 2000):
            yield rows[start : start + 2000]
