"""Trial migrations, harder than any real one, on both databases."""

import hashlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import pytest

import byheart
from byheart.store import migrating
from byheart.store.postgres.store import PostgresStore
from byheart.store.sqlite import database as sqlite_database
from byheart.store.sqlite.store import SqliteStore
from tests.support import eventually, put, texts

RELEASED = {
    "0001": "aeef33a80e886620440496981abfafcfc5fcbc34cbb9c3ad099d1335013d5b37",
}
[FIRST, *_] = migrating.migrations()


def rebuild(table, old, new):
    """SQLite's way to change a constraint."""
    parts = "SELECT sql FROM sqlite_master WHERE tbl_name = ? AND sql NOTNULL ORDER BY type DESC"
    with (
        TemporaryDirectory() as folder,
        closing(sqlite_database.connect(Path(folder, "memory.db"), 0)) as store,
    ):
        definition, *others = (f"{sql};" for (sql,) in store.execute(parts, [table]))
    body, indexes = definition[definition.index("(") :], "\n".join(others)
    assert old in body
    return f"""
        CREATE TABLE rebuilt {body.replace(old, new)}
        INSERT INTO rebuilt SELECT * FROM {table};
        DROP TABLE {table};
        ALTER TABLE rebuilt RENAME TO {table};
        {indexes}
        -- A comment may come last.
    """


TRIAL = {
    "1_digests.sql": """
        CREATE TABLE digests ( -- it's a comment, with TEXT
            memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
            previous INTEGER REFERENCES digests ON DELETE SET NULL,
            at TEXT NOT NULL,
            note TEXT NOT NULL DEFAULT '(a TEXT) -- b',
            hash BLOB
        ) WITHOUT ROWID;
        ALTER TABLE digests ADD COLUMN micros INTEGER;
        INSERT INTO digests (memory, at) SELECT seq, CAST(at AS TEXT) FROM memories;
        UPDATE digests SET micros = CAST(at AS INTEGER),
            previous = (SELECT max(memory) FROM digests);
        INSERT INTO meta VALUES ('trial', 'ran');
    """,
    "sqlite/1_author.sql": rebuild("memories", "author TEXT NOT NULL", "author TEXT"),
    "postgres/1_author.sql": "ALTER TABLE memories ALTER author DROP NOT NULL;",
    "fill_digests.py": """
import hashlib

def run(execute):
    for seq, text in execute("SELECT seq, text FROM memories WHERE text LIKE '%'"):
        hash = hashlib.sha256(text.encode()).digest()
        execute("UPDATE digests SET hash = :hash WHERE memory = :seq", hash=hash, seq=seq)
""",
}


@pytest.fixture
def migrate(tmp_path, monkeypatch):
    """Makes these files the migration that follows the real ones, and counts those."""
    real = migrating.migrations()

    def add(files):
        for name, text in files.items():
            put(tmp_path / "next" / name, text)
        monkeypatch.setattr(migrating, "migrations", lambda: [*real, tmp_path / "next"])
        return len(real)

    return add


def open_store(home, url):
    return PostgresStore(url) if url else SqliteStore(home / "memory.db")


def run_sql(home, url, text):
    """Reaches the store behind byheart's back."""
    if not url:
        with closing(sqlite3.connect(home / "memory.db", isolation_level=None)) as connection:
            return connection.execute(text).fetchall()
    with psycopg.connect(url, options="-c search_path=byheart -c byheart.server=on") as server:
        cursor = server.execute(text)
        return cursor.fetchall() if cursor.description else []


@pytest.fixture
def query(home, database):
    return lambda text, url=database: run_sql(home, url, text)


def assert_trial_ran(query):
    rows = query(
        "SELECT text, memories.at, hash, digests.at, micros, note "
        "FROM memories LEFT JOIN digests ON memory = seq"
    )
    assert rows
    for text, at, *added in rows:
        assert added == [hashlib.sha256(text.encode()).digest(), str(at), at, "(a TEXT) -- b"]


def test_a_released_migration_never_changes():
    for name, expected in RELEASED.items():
        folder = FIRST.with_name(name)
        files = sorted(
            (path.relative_to(folder).as_posix(), path.read_text("utf-8"))
            for path in folder.rglob("*")
            if path.suffix in (".sql", ".py")
        )
        digest = hashlib.sha256(repr(files).encode()).hexdigest()
        assert digest == expected, f"Stores have had {name} already. Add a migration instead."


def test_a_migration_rebuilds_a_table_and_runs_python(memory, open_memory, migrate, query):
    old = memory.remember("CI uses Node 18.", tags=["ci"]).id
    new = memory.remember("CI uses Node 22.", tags=["ci"], replaces=old).id
    memory.forget(memory.remember("The last number is given out.").id, erase=True)
    before = [memory.show(old), memory.show(new)]
    migrate(TRIAL)
    upgraded = open_memory()
    assert [upgraded.show(old), upgraded.show(new)] == before
    assert_trial_ran(query)
    assert texts(upgraded.recall("node", tags=["ci"])) == ["CI uses Node 22."]
    upgraded.remember("Deploys run on Fridays.")
    assert query("SELECT max(seq) FROM memories") == [(4,)]
    upgraded.forget([old, new], erase=True)
    assert query("SELECT count(*) FROM digests") == query("SELECT count(*) FROM tags") == [(0,)]


def test_a_failing_python_step_undoes_its_migration(memory, open_memory, migrate, query):
    memory.remember("Deploys run on Fridays.")
    migrate(TRIAL | {"later.py": "def run(execute):\n    raise KeyError"})
    with pytest.raises(KeyError):
        open_memory().status()
    assert query("SELECT value FROM meta WHERE key = 'trial'") == []
    migrate({"later.py": "def run(execute):\n    pass"})
    open_memory().status()
    assert_trial_ran(query)


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("DELETE FROM tags;\nDELETE FROM changes -- oops;\n", "no semicolon"),
        ("DELETE FROM changes;\nDELETE FROM memories;\n", "rows of tags without"),
    ],
)
def test_a_faulty_migration_is_undone(memory, open_memory, migrate, query, script, cause):
    memory.remember("Deploys run on Fridays.", tags=["ops"])
    migrate({"1.sql": script})
    with pytest.raises(byheart.StoreError, match=cause):
        open_memory().status()
    assert query("SELECT count(*) FROM memories, tags, changes") == [(1,)]


@pytest.mark.sqlite_only
def test_a_row_orphaned_by_hand_stops_no_upgrade(memory, open_memory, migrate, query):
    memory.remember("Deploys run on Fridays.")
    query("INSERT INTO tags VALUES (99, 'orphan')")
    migrate(TRIAL)
    assert open_memory().status().memories == 1


@pytest.mark.postgres_only
@pytest.mark.parametrize("files", [{}, TRIAL], ids=["real", "trial"])
def test_both_databases_have_the_same_columns(home, database, migrate, query, files):
    if files:
        migrate(files)
    for store in (SqliteStore(home / "memory.db"), PostgresStore(database)):
        with closing(store), store.read():
            pass
    types = {"bigint": "INTEGER", "double precision": "REAL", "text": "TEXT", "bytea": "BLOB"}
    on_sqlite = query(
        'SELECT t.name, c.name, c.type, c."notnull" OR c.pk '
        "FROM sqlite_master AS t, pragma_table_info(t.name) AS c "
        "WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*'",
        None,
    )
    on_postgres = query(
        "SELECT table_name, column_name, data_type, is_nullable = 'NO', collation_name "
        "FROM information_schema.columns "
        "WHERE table_schema = 'byheart' AND table_name <> 'format' AND is_generated = 'NEVER'"
    )
    assert len(on_sqlite) > 150
    assert {(t, c, types[type], null) for t, c, type, null, _ in on_postgres} == set(on_sqlite)
    assert {order for _, _, type, _, order in on_postgres if type == "text"} == {"C"}


@pytest.mark.postgres_only
def test_a_store_with_a_rebuilt_table_moves_between_the_databases(
    memory, database, new_database, migrate, query, tmp_path
):
    for text in ("Deploys run on Fridays.", "CI uses Node 22."):
        memory.remember(text, tags=["ops"])
    migrate(TRIAL)
    other = new_database()
    with closing(PostgresStore(database)) as source, closing(PostgresStore(other)) as target:
        assert source.backup(tmp_path / "a.db") == 2
        target.restore(tmp_path / "a.db", lambda tx: None)
    for table in ("memories", "tags", "digests"):
        rows = f"SELECT * FROM {table} ORDER BY 1"
        assert query(rows, other) == query(rows) != []


@pytest.mark.postgres_only
def test_a_migration_waits_for_an_open_read(memory, open_memory, database, migrate, query):
    memory.remember("Deploys run on Fridays.")
    with closing(PostgresStore(database)) as old, ThreadPoolExecutor(1) as threads:
        with old.read() as tx:
            migrate(TRIAL)
            upgrade = threads.submit(open_memory().status)
            eventually(lambda: query("SELECT 1 FROM pg_locks WHERE NOT granted"))
            assert tx.all("count_memories") == [(1,)]
            with old.read() as inner:  # it queues behind the migration, which waits for the outer
                assert inner.all("count_memories") == [(1,)]
        assert upgrade.result().memories == 1
    assert_trial_ran(query)
