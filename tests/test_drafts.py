"""An erase reaches the copy of the store that a killed backup or restore leaves."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support import cli, every_byte, put

# The command, paused at the moment when its copy is complete.
PAUSED = """
import os, runpy, sys
from byheart.features import upkeep

def hold(*arguments):
    print(flush=True)
    sys.stdin.read()

rename = os.replace
os.replace = lambda *arguments: (hold(), rename(*arguments))[1]
if sys.argv[1] == "restore":
    upkeep._prepare = hold
runpy.run_module("byheart", run_name="__main__")
"""


@contextmanager
def paused(tmp_path, *arguments):
    with subprocess.Popen(
        [sys.executable, "-c", PAUSED, *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    ) as process:
        assert process.stdout.readline().isspace() and process.poll() is None
        yield process


@pytest.mark.parametrize("work", ["backup", "backup elsewhere", "restore"])
def test_an_erase_reaches_what_killed_work_left(memory, tmp_path, work):
    id = memory.remember("Quixotic").id
    made = tmp_path / "other disk" / "a.db"
    if work == "restore":
        cli("backup", made)
    with paused(tmp_path, work.split()[0], *([] if work == "backup" else [made])) as process:
        process.terminate()
    made.unlink(missing_ok=True)
    assert "Traces" not in memory.forget(id, erase=True).note
    assert b"Quixotic" not in every_byte(tmp_path)
    assert not list(tmp_path.rglob("byheart-draft-*"))


def test_an_erase_leaves_a_running_backup_alone_and_says_so(memory, tmp_path, monkeypatch):
    monkeypatch.setattr("byheart.store.postgres.store._OLD_READER_SECONDS", 0.1)
    id = memory.remember("Quixotic").id
    with paused(tmp_path, "backup", tmp_path / "a.db") as process:
        assert "Traces are still" in memory.forget(id, erase=True).note
        process.communicate()
    assert process.returncode == 0
    assert b"Quixotic" in (tmp_path / "a.db").read_bytes()


def test_an_erase_reaches_the_drafts_of_the_first_release(memory, home):
    id = memory.remember("Quixotic").id
    for name in (
        "restoring-k2_x9a/memory.db",
        "backups/backup-20260101-120000.db.0a1b2c3d.part",
        "backups/backup-20260101-120000.db.0a1b2c3d.part-journal",
        "backups/backing-up-k2_x9a/draft.db",
    ):
        put(home / name, "Quixotic")
    own = put(home / "backups/first.part", "A backup that the user named")
    memory.forget(id, erase=True)
    assert b"Quixotic" not in every_byte(home) and own.exists()
