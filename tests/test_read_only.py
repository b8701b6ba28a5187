"""A store that cannot be written, as in a sandbox or on a mounted snapshot, or that is locked."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import psycopg
import pytest

from byheart.store import migrating
from byheart.store.sqlite import database as sqlite_file
from tests.support import BYHEART, cli, cli_json, posix_only

pytestmark = posix_only


@contextmanager
def read_only(*paths):
    """Gives the command, for a user whom the permissions bind."""
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if bound and not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and setpriv is not there to make it heed them")
    modes = {path: path.stat().st_mode for path in paths}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    yield [*bound, *BYHEART]
    for path, mode in modes.items():
        path.chmod(mode)


def run(command, *args, **options):
    return subprocess.run([*command, *map(str, args)], capture_output=True, text=True, **options)


@pytest.mark.parametrize("case", ["folder", "file", "older", "copied journal"])
def test_it_is_read_and_left_as_it_is(home, tmp_path, monkeypatch, case):
    cli("remember", "Deploys run on Fridays")
    if case == "older":
        home.joinpath("memory.db").unlink()
        first = migrating.migrations()[:1]
        with monkeypatch.context() as patch:
            patch.setattr(migrating, "migrations", lambda: first)
            with closing(sqlite_file.connect(home / "memory.db", 0)):
                pass
    if case == "copied journal":
        with closing(sqlite3.connect(home / "memory.db")) as open_elsewhere:
            open_elsewhere.execute("SELECT * FROM meta").fetchall()
            cli("remember", "Deploys need a review")
            shutil.copytree(home, home := tmp_path / "copy", ignore=shutil.ignore_patterns("*-shm"))
        monkeypatch.setenv("BYHEART_HOME", str(home))
    before = {path: path.read_bytes() for path in home.glob("memory.db*")}
    locked = {"folder": [home], "file": before}.get(case, [home, *before])
    with read_only(*locked) as command:
        found = json.loads(run(command, "recall", "deploys", "--json").stdout)["memories"]
        assert len(found) == {"older": 0, "copied journal": 2}.get(case, 1)
        assert "Cannot write" in run(command, "remember", "Later").stderr
        assert run(command, "backup", tmp_path / "backup.db").returncode == 0
    assert {path: path.read_bytes() for path in home.glob("memory.db*")} == before


def test_hooks_still_speak(home):
    cli("remember", "Deploys run on Fridays", "--pin")
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "one"})
    with read_only(home, home / "memory.db") as command:
        assert "Fridays" in run(command, "hook", "--client", "claude-code", input=event).stdout


@pytest.mark.sqlite_only
def test_a_server_sees_later_saves_and_saves_again_when_it_may(home, serve):
    cli("remember", "Deploys run on Fridays")
    with read_only(home / "memory.db") as command:
        server = serve(command=command)
        assert server.call("status")["memories"] == 1
    cli("remember", "Deploys need a review")
    assert server.call("status")["memories"] == 2
    assert server.call("remember", text="Later")["result"] == "saved"


@pytest.mark.both_databases
def test_doctor_finds_a_lock_that_blocks_every_save(home, database, monkeypatch):
    def checks():
        return [finding["check"] for finding in cli_json("doctor", code=1)["findings"]]

    monkeypatch.setattr("byheart.features.health._LOCK_SECONDS", 0.3)
    cli("remember", "Deploys run on Fridays")
    other = psycopg.connect(database) if database else sqlite3.connect(home / "memory.db")
    with closing(other):
        other.execute("LOCK byheart.memories" if database else "BEGIN IMMEDIATE")
        assert "locked" in checks()
    assert "locked" not in checks()
