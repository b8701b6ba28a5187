"""What only the PostgreSQL store has: its statements, set-up, locks and erase."""

import psycopg
import pytest

from byheart.store import queries
from byheart.store.postgres import translation

pytestmark = pytest.mark.postgres_only


def test_every_named_statement_can_be_prepared(database):
    sources = queries.sources(queries.SHARED, translation.OVERRIDES)
    parts = {name for name in sources if any(f"{{{name}}}" in text for text in sources.values())}
    whole = [
        name
        for name in sources
        if not name.startswith("sqlite_")
        and (name not in parts or translation.statement(name).text.split()[0] == "SELECT")
    ]
    failures = {}
    with psycopg.connect(database, options="-c search_path=byheart,public") as connection:
        for name in whole:
            result = connection.pgconn.prepare(b"", translation.statement(name).text.encode())
            if result.error_message:
                failures[name] = result.get_error_message()
    assert not failures
    assert len(whole) > 100
