"""A database's first use, its roles, and what the user is told when something is wrong."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from msgspec.structs import replace

import byheart
from byheart import settings
from byheart.memory.core import Core
from byheart.store import migrating
from byheart.store.postgres.store import PostgresStore
from byheart.team import keys
from tests.support import cli, cli_json, member_key, texts

pytestmark = pytest.mark.postgres_only


def sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def test_replicas_that_start_together_migrate_once_and_give_up_a_superusers_rights(cluster):
    url = cluster.url(cluster.new_database())

    def start(_):
        with closing(PostgresStore(url)) as store, store.read() as tx:
            bound = "SELECT row_security_active('memories')"
            return tx.execute(bound).fetchone()[0]

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(start, range(6))) == [True] * 6


def test_a_role_that_bypasses_policies_is_never_used(cluster, monkeypatch):
    cluster.add_role("manager", "BYPASSRLS CREATEROLE")
    name = cluster.new_database("OWNER manager")
    cluster.execute("CREATE EXTENSION vector; CREATE SCHEMA byheart AUTHORIZATION manager", name)
    monkeypatch.setenv("BYHEART_DATABASE", cluster.url(name, "manager"))
    with byheart.open() as memory, pytest.raises(byheart.StoreError, match="NOBYPASSRLS"):
        memory.remember("Deploys run on Fridays.")


@pytest.mark.parametrize(
    ("options", "advice"),
    [("", "CREATE EXTENSION vector"), ("TEMPLATE template0 ENCODING 'LATIN1'", "ENCODING 'UTF8'")],
)
def test_an_unfit_database_is_refused_with_the_fix(cluster, monkeypatch, options, advice):
    name = cluster.new_database(f"OWNER keeper {options}")
    monkeypatch.setenv("BYHEART_DATABASE", cluster.url(name, "keeper"))
    with byheart.open() as memory, pytest.raises(byheart.StoreError, match=advice):
        memory.status()


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("mysql://pat:hunter2x@127.0.0.1:{port}/db", "must be a postgresql:// URL"),
        ("postgresql://pat:hunter2x%zz@127.0.0.1:{port}/db", "percent-encoded"),
        ("postgresql://pat:a@hunter2x@127.0.0.1:{port}/db", "percent-encoded"),
        ("postgresql://keeper:hunter2x@127.0.0.1:{port}/ready", "authentication failed"),
    ],
)
def test_no_message_shows_the_password(cluster, monkeypatch, url, advice):
    monkeypatch.setenv("BYHEART_DATABASE", url.format(port=cluster.port))
    with pytest.raises(byheart.ByheartError, match=advice) as raised, byheart.open() as memory:
        memory.status()
    assert "hunter2x" not in str(raised.value)


def test_status_names_the_database_without_the_password(memory, cluster, database):
    assert memory.status().store == f"postgresql://{database.partition('@')[2]}"


def test_doctor_names_an_open_table_an_unsafe_setting_and_a_server_that_is_down(database):
    sql(database, "ALTER TABLE byheart.tags NO FORCE ROW LEVEL SECURITY")
    report = cli("doctor", code=1).stdout
    assert "byheart.tags" in report
    assert "fsync" in report
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"postgresql://127.0.0.1:{unused.getsockname()[1]}/db?connect_timeout=2"
        assert "Cannot reach" in cli("doctor", code=1, env={"BYHEART_DATABASE": url}).stdout


def test_a_running_process_refuses_a_newer_format(memory, database):
    memory.remember("Deploys run on Fridays.")
    sql(database, "CREATE OR REPLACE VIEW byheart.format AS SELECT 99 AS version")
    with pytest.raises(byheart.StoreError, match="restart"):
        memory.remember("Deploys run on Mondays.")


@pytest.mark.parametrize("column", ["org", "anything"])
def test_a_later_table_is_protected_or_its_migration_is_undone(
    database, tmp_path, monkeypatch, column
):
    (tmp_path / "1.sql").write_text(f"CREATE TABLE later ({column} TEXT);", "utf-8")
    folders = [*migrating.migrations(), tmp_path]
    monkeypatch.setattr(migrating, "migrations", lambda: folders)
    with closing(PostgresStore(database)) as store:
        if column == "org":
            with store.read() as tx:
                assert {name: safe for name, _, safe in tx.all("own_tables")}["later"]
        else:
            with pytest.raises(psycopg.Error, match="needs a policy"), store.read():
                pass
            assert sql(database, "SELECT to_regclass('byheart.later')") == [(None,)]


def test_export_and_import_move_memories_there_and_back(memory, tmp_path):
    old = memory.remember("CI uses Node 18.", tags=["ci"], pin=True).id
    memory.remember('CI uses Node 22, "Đường" → {完了} \\ 100%.', replaces=old)
    first = cli("export").stdout
    (tmp_path / "a.jsonl").write_text(first, "utf-8")
    sqlite = {"BYHEART_DATABASE": ""}
    cli("import", tmp_path / "a.jsonl", env=sqlite)
    (tmp_path / "b.jsonl").write_text(cli("export", env=sqlite).stdout, "utf-8")
    cli("forget", "--all", "--erase", "--yes")
    assert not texts(memory.recall())
    assert cli_json("import", tmp_path / "b.jsonl")["imported"] == 2
    assert cli("export").stdout.splitlines()[1:] == first.splitlines()[1:]


def test_backup_and_restore_move_a_whole_team_there_and_back(memory, tmp_path, new_database):
    key = member_key("acme", "ann")
    memory.remember("Deploys run on Fridays.", tags=["ops"])
    assert cli_json("backup", tmp_path / "a.db")["memories"] == 1
    assert "new database" in cli("restore", tmp_path / "a.db", code=1).stderr

    sqlite, other = {"BYHEART_DATABASE": ""}, {"BYHEART_DATABASE": new_database()}
    cli("restore", tmp_path / "a.db", env=sqlite)
    cli("backup", tmp_path / "b.db", env=sqlite)
    cli("restore", tmp_path / "b.db", env=other)
    with closing(Core(replace(settings.load(), database=other["BYHEART_DATABASE"]))) as core:
        assert keys.authenticate(core, key).member == "ann"
    cli("remember", "Deploys need a review.", env=other)
    assert len(cli_json("recall", "deploys", env=other)["memories"]) == 2
