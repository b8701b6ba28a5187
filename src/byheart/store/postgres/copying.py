"""Copies a whole store between PostgreSQL and a SQLite file, which is what a backup is."""

import sqlite3
from contextlib import closing
from graphlib import TopologicalSorter
from pathlib import Path

from psycopg import sql

from byheart import files
from byheart.errors import InvalidInput
from byheart.store import base, drafts
from byheart.store.postgres.driver import Connection
from byheart.store.sqlite import backups, database


def _tables(file: sqlite3.Connection) -> dict[str, list[str]]:
    """The shared tables with their columns. Each comes after those that it refers to."""
    names = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
    parents = 'SELECT "table" FROM pragma_foreign_key_list(?)'
    order = TopologicalSorter(
        {
            table: [parent for (parent,) in file.execute(parents, [table]) if parent != table]
            for (table,) in file.execute(names).fetchall()
        }
    )
    return {
        table: [name for (name,) in file.execute("SELECT name FROM pragma_table_info(?)", [table])]
        for table in order.static_order()
    }


def _compose(text: str, table: str, columns: list[str]) -> sql.Composed:
    listed = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL(text).format(table=sql.Identifier(table), columns=listed)


def to_file(connection: Connection, target: Path, home: Path | None) -> int:
    """The file appears whole or not at all. Returns how many memories it holds."""
    with backups.writing(target), drafts.folder(target.parent, home) as folder:
        with closing(database.connect(draft := folder / "draft.db", 0)) as file:
            file.execute("PRAGMA journal_mode = DELETE")  # so that it stays one file
            file.execute("PRAGMA foreign_keys = OFF")  # a row may refer to a later one
            file.execute("BEGIN")
            for table, columns in _tables(file).items():
                file.execute(f'DELETE FROM "{table}"')  # what a migration put there
                marks = ", ".join("?" * len(columns))
                with connection.cursor("rows", binary=True) as rows:
                    rows.itersize = 500
                    rows.execute(_compose("SELECT {columns} FROM {table}", table, columns))
                    file.executemany(f'INSERT INTO "{table}" VALUES ({marks})', rows)
            file.commit()
            [(count,)] = file.execute(base.statement("count_memories"))
        files.move(draft, target)
    return int(count)


def from_file(connection: Connection, source: Path, where: str) -> None:
    """`source` must be checked, and in the current format."""
    if connection.execute(
        "SELECT 1 FROM memories UNION ALL SELECT 1 FROM members LIMIT 1"
    ).rowcount:
        raise InvalidInput(
            f"{where} has memories or members already, so nothing was changed.",
            "Restore into a new database and point BYHEART_DATABASE to that, or add an export "
            "with `byheart import`.",
        )
    with closing(sqlite3.connect(source)) as file:
        tables = _tables(file)
        for table in reversed(tables):
            connection.execute(_compose("DELETE FROM {table}", table, []))
        for table, columns in tables.items():
            _fill(connection, file, table, columns)
        for table, last in file.execute("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
            connection.execute(
                "SELECT setval(pg_get_serial_sequence(%(table)s::text, attname), %(last)s) "
                "FROM pg_attribute WHERE attrelid = %(table)s::regclass AND attidentity <> ''",
                {"table": table, "last": last},
            )


def _fill(connection: Connection, file: sqlite3.Connection, table: str, columns: list[str]) -> None:
    select = _compose("SELECT {columns} FROM {table}", table, columns)
    # Row-level security forbids COPY into the table itself.
    connection.execute(sql.SQL("CREATE TEMP TABLE incoming AS {} WITH NO DATA").format(select))
    with connection.cursor().copy("COPY incoming FROM STDIN") as copy:
        for row in file.execute(select.as_string()):
            copy.write_row(row)
    connection.execute(
        _compose("INSERT INTO {table} ({columns}) TABLE incoming; ANALYZE {table}", table, columns)
    )
    connection.command("DROP TABLE incoming")  # a cursor would drop prepared statements too
