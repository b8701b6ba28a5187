"""The release's stores come whole through a migration that rebuilds their table of memories."""

from contextlib import closing
from functools import partial

import pytest

from tests import test_migrations as trial
from tests.release.conftest import replay

migrate = trial.migrate


@pytest.mark.both_databases
def test_a_store_survives_a_hard_migration(machine, fixture, migrate, monkeypatch):
    query = partial(trial.run_sql, machine.home, machine.database)
    real = trial.migrating.migrations
    real_format = migrate(trial.TRIAL)
    with closing(trial.open_store(machine.home, machine.database)) as store, store.read():
        pass
    trial.assert_trial_ran(query)
    monkeypatch.setattr(trial.migrating, "migrations", real)
    # The commands below know only the real migrations, and would refuse a later format.
    if machine.database:
        query(f"CREATE OR REPLACE VIEW format AS SELECT {real_format} AS version")
    else:
        query(f"PRAGMA user_version = {real_format}")
    for part in ("personal", "team"):
        assert replay(machine, fixture / f"{part}.jsonl") == []
