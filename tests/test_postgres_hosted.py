"""PostgreSQL as managed hosts hand it out: behind a pooler, and with no superuser."""

import os
import re
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from urllib.parse import urlsplit

import psycopg
import pytest

import byheart
from byheart.store.postgres.store import PostgresStore
from tests import stand_ins, teams
from tests.support import ROOT, cli, cli_json, eventually, every_byte, put, texts
from tests.test_postgres_setup import sql

pytestmark = pytest.mark.postgres_only


@pytest.fixture
def empty(cluster):
    """The name of a database that an ordinary role owns, with nothing but pgvector in it."""
    name = cluster.new_database("OWNER keeper")
    cluster.execute("CREATE EXTENSION vector", name)
    return name


@pytest.fixture
def pooled(cluster, empty, monkeypatch):
    """BYHEART_DATABASE names pgbouncer, which gives each transaction the next session in turn."""
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("pgbouncer is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    direct = cluster.url(empty, "keeper")
    users = put(cluster.folder / "users", f'"keeper" "{urlsplit(direct).password}"')
    config = f"""[databases]
* = host=127.0.0.1 port={cluster.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = {users}
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
"""
    user = ["--user", "nobody"] if os.geteuid() == 0 else []
    url = direct.replace(f":{cluster.port}/", f":{port}/")

    def answers():
        with suppress(psycopg.OperationalError):
            return sql(url, "SELECT 1")

    with subprocess.Popen([program, "-q", *user, put(cluster.folder / "ini", config)]) as pooler:
        try:
            eventually(answers, 20)
            monkeypatch.setenv("BYHEART_DATABASE", url)
            yield url
        finally:
            pooler.terminate()


def test_everything_works_through_a_pooler_in_transaction_mode(
    pooled, api, cluster, empty, home, tmp_path, monkeypatch
):
    stand_ins.use(api)
    with byheart.open() as memory, ThreadPoolExecutor(6) as threads:
        saved = list(threads.map(memory.remember, (f"Deploy step{n}x" for n in range(18))))
        assert texts(memory.recall("step7x"))[0] == "Deploy step7x"
        assert "Traces" not in memory.forget(saved[7].id, erase=True).note
    assert cli_json("backup", tmp_path / "a.db")["memories"] == 17
    with closing(PostgresStore(pooled)) as one, closing(PostgresStore(pooled)) as other:
        with one.background_turn() as first, other.background_turn() as second:
            assert (first, second) == (True, False)
        with other.background_turn() as later:
            assert later
    with teams.open_core() as core:
        teams.join(core, "acme/ana")
    left = "SELECT current_setting('enable_seqscan'), current_setting('role'), "
    left += "(SELECT count(*) FROM pg_prepared_statements)"
    assert {row for _ in range(8) for row in sql(pooled, left)} == {("on", "none", 0)}
    monkeypatch.setenv("BYHEART_DATABASE", cluster.url(empty, "keeper"))
    assert b"step7x" not in every_byte(home)


def test_pgvector_in_a_closed_schema_is_named_with_the_grant(cluster, api, database):
    stand_ins.use(api)
    name = urlsplit(database).path[1:]
    cluster.execute('CREATE SCHEMA "Ext"; ALTER EXTENSION vector SET SCHEMA "Ext"', name)
    [grant] = re.findall("`(GRANT .*)`", cli("remember", "Uses pnpm", code=1).stderr)
    cluster.execute(grant, name)
    cli("remember", "Uses pnpm")
    assert cli_json("status")["pending"] == 0 and "pnpm" in cli("recall", "pnpm").stdout


def test_the_manuals_dump_and_restore_need_no_superuser(cluster, database, empty, memory):
    memory.remember("Deploys run on Fridays", tags=["ops"])
    with teams.open_core() as core:
        teams.join(core, "acme/ana")
    before, fresh = cli("export").stdout, cluster.url(empty, "keeper")
    [recipe] = re.findall(
        r"```console\n([^`]*pg_dump[^`]*)", (ROOT / "docs/postgres.md").read_text()
    )
    env = os.environ | {"NEW_DATABASE": fresh, "PATH": f"{cluster.programs}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", re.sub(r"(?m)^\$ ", "", recipe)], env=env, check=True)
    after = cli("export", env={"BYHEART_DATABASE": fresh}).stdout
    assert after.splitlines()[1:] == before.splitlines()[1:] != []
    assert "ana" in cli("team", "list", env={"BYHEART_DATABASE": fresh}).stdout
