"""Runs the tests of behaviour on both databases. A pytest plugin, loaded by conftest.py.

A test runs twice if it is marked `both_databases`, or uses one of `BOTH`, itself or through another
fixture. `sqlite_only` and `postgres_only` overrule that. Every run on PostgreSQL is `slow`.
"""

import os
from contextlib import closing

import pytest

from benchmarks import postgres
from byheart.store.postgres.store import PostgresStore

BOTH = {"open_memory", "serve", "connect", "both_databases"}


def pytest_generate_tests(metafunc):
    marked = metafunc.definition.get_closest_marker
    on_postgres = pytest.param("postgres", marks=pytest.mark.slow)
    if marked("postgres_only"):
        metafunc.parametrize("database", [on_postgres], indirect=True)
    elif marked("sqlite_only"):
        return
    elif marked("both_databases") or BOTH.intersection(metafunc.fixturenames):
        metafunc.parametrize("database", ["sqlite", on_postgres], indirect=True)


@pytest.fixture
def both_databases():
    """The marker's equal for a fixture, which cannot be marked."""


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
