"""Runs the tests of behaviour on both databases. A pytest plugin, loaded by conftest.py.

A test that uses one of `BOTH`, itself or through another fixture, runs twice, as do the team's and
the server's. Mark it `sqlite_only` if it is about SQLite's files. `-k "not postgres"` leaves the
second run out.
"""

import os
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks import postgres
from byheart.store.postgres.store import PostgresStore

BOTH = {"open_memory", "serve", "connect", "both_databases"}
BOTH_PATHS = ("test_team", "team/", "web/")
SQLITE_PATHS = ("test_backups", "test_doctor", "test_setup")
SQLITE_TESTS = (
    # About SQLite's files.
    "test_erase_leaves_no_byte_behind",
    "test_no_acknowledged_save_is_lost_to_a_kill",
    "test_a_lock_that_is_never_released",
    "test_a_newer_store_is_refused",
    "test_a_damaged_store",
    "test_a_migration_backs_up",
    "test_a_writer_that_holds_the_lock",
    # Slow, and what the database adds to them is in test_postgres.py and the benchmark.
    "test_quality_",
    "test_the_multilingual_model",
    # About how a local process starts and ends.
    "test_the_start_hook_loads_nothing_heavy",
    "test_twenty_sessions",
    "test_the_quick_",
    "test_a_noisy_slow_model",
)


def pytest_configure(config):
    config.addinivalue_line("markers", "sqlite_only: the test is about SQLite's files")
    config.addinivalue_line("markers", "postgres_only: the test is about PostgreSQL")


def pytest_generate_tests(metafunc):
    test = metafunc.definition
    path = test.path.relative_to(Path(__file__).parent).as_posix()
    if test.get_closest_marker("postgres_only"):
        metafunc.parametrize("database", ["postgres"], indirect=True)
    elif (
        test.get_closest_marker("sqlite_only")
        or path.startswith(SQLITE_PATHS)
        or test.name.startswith(SQLITE_TESTS)
    ):
        return
    elif BOTH.intersection(metafunc.fixturenames) or path.startswith(BOTH_PATHS):
        metafunc.parametrize("database", ["sqlite", "postgres"], indirect=True)


@pytest.fixture
def both_databases():
    """Asks for both runs in a test that needs none of the other fixtures."""


def require_postgres():
    if not postgres.programs():
        if os.environ.get("CI") == "true" and os.name == "posix":
            pytest.fail(postgres.MISSING)
        pytest.skip(postgres.MISSING)


@pytest.fixture(scope="session")
def cluster():
    """It has the role `keeper`, an ordinary one, and the database `ready` to copy."""
    require_postgres()
    quick = {"fsync": "off", "full_page_writes": "off", "wal_level": "minimal"}
    with postgres.Cluster(max_wal_senders="0", autovacuum="off", **quick) as started:
        started.add_role("keeper")
        started.execute("CREATE DATABASE ready OWNER keeper")
        started.execute("CREATE EXTENSION vector", "ready")
        with closing(PostgresStore(started.url("ready", "keeper"))) as store, store.read():
            pass
        yield started


@pytest.fixture
def new_database(request):
    """Gives the URL of an empty store on PostgreSQL."""
    names = []

    def create():
        cluster = request.getfixturevalue("cluster")
        names.append((cluster, cluster.new_database("TEMPLATE ready STRATEGY file_copy")))
        return cluster.url(names[-1][1], "keeper")

    yield create
    for cluster, name in names:
        cluster.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def database(request, new_database):
    """The URL that BYHEART_DATABASE has in this test, or None for SQLite."""
    return new_database() if getattr(request, "param", None) == "postgres" else None
