import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from byheart.store import migrating
from tests.importing import exported, stored
from tests.support import cli, cli_json, every_byte, texts

pytestmark = pytest.mark.sqlite_only


def test_a_restore_reaches_running_processes_and_can_be_undone(memory, home):
    memory.remember("Alpha runs nightly")
    lines, backup = exported(), cli_json("backup")
    assert (backup["memories"], Path(backup["path"]).parent) == (1, home / "backups")
    memory.remember("Beta runs weekly")
    assert len(texts(memory.recall("runs"))) == 2
    kept = cli_json("restore", backup["path"])["kept"]
    assert exported() == lines
    memory.remember("Gamma runs daily", kind="log")  # takes the place that Beta had in the index
    assert texts(memory.recall("beta")) == []
    assert texts(memory.recall("gamma")) == ["Gamma runs daily"]
    cli("restore", kept)
    assert list(stored()) == ["Alpha runs nightly", "Beta runs weekly"]
    assert not list((home / "backups").glob("*.db?*"))


def test_no_save_is_lost_to_a_backup_or_a_restore(memory, tmp_path, open_memory):
    saved, stop = [memory.remember("Save 0").id], threading.Event()

    def save():
        while not stop.wait(0.005):
            saved.append(memory.remember(f"Save {len(saved)}").id)

    def ids(path):
        with closing(sqlite3.connect(path)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            return {id for (id,) in connection.execute("SELECT id FROM memories")}

    (writer := threading.Thread(target=save)).start()
    try:
        for _ in range(5):
            before = set(saved)
            path = cli_json("backup", tmp_path)["path"]
            assert before <= ids(path)
        kept = cli_json("restore", path)["kept"]
    finally:
        stop.set()
        writer.join()
    assert set(saved) == ids(kept) | {line["id"] for line in stored().values()}


def newer(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA user_version = {len(migrating.migrations()) + 1}")


def scribble(path):
    data = path.read_bytes()
    path.write_bytes(data[:20_000] + b"\xff" * 20_000 + data[40_000:])


DAMAGE = {
    "cut": lambda path: path.write_bytes(path.read_bytes()[:30_000]),
    "emptied": lambda path: path.write_bytes(b""),
    "text": lambda path: path.write_bytes(b'{"text": "An export"}\n' * 50),
    "scribbled": scribble,
}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        *((damage, "damaged") for damage in DAMAGE.values()),
        (newer, "newer"),
        (Path.unlink, "no file"),
    ],
)
def test_an_unsound_backup_is_refused(memory, home, tmp_path, spoil, cause):
    cli("backup", path := tmp_path / "a.db")
    memory.remember("Precious")
    spoil(path)
    assert cause in cli("restore", path, code=1).stderr
    assert list(stored()) == ["Precious"]
    assert not [path for path in home.iterdir() if path.is_dir()]


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_is_not_backed_up_but_can_be_restored(home, tmp_path, damage):
    cli("remember", "Precious")
    cli("backup", path := tmp_path / "a.db")
    DAMAGE[damage](home / "memory.db")
    assert "byheart restore" in cli("backup", path, "--force", code=1).stderr
    assert Path(cli_json("restore", path)["kept"]).exists()
    assert list(stored()) == ["Precious"]


def test_a_backup_overwrites_nothing_unasked(memory, home, tmp_path):
    memory.remember("Precious")
    cli("backup", path := tmp_path / "new folder" / "a.db")
    assert "--force" in cli("backup", path, code=1).stderr
    cli("backup", path, "--force")
    assert "store itself" in cli("backup", home / "memory.db", "--force", code=1).stderr
    assert "byheart restore" in cli("import", path, code=1).stderr
    other = {"BYHEART_HOME": str(tmp_path / "new machine")}
    assert cli_json("restore", path, env=other) == {"memories": 1, "kept": None, "note": None}


def test_an_erase_reaches_the_store_that_a_restore_kept(memory, home, tmp_path):
    id = memory.remember("Quixotic").id
    cli("restore", cli_json("backup", tmp_path)["path"])
    memory.forget(id, erase=True)
    assert b"Quixotic" not in every_byte(home)


def test_an_older_backup_is_upgraded_on_the_way_in(home, tmp_path, monkeypatch):
    cli("remember", "Precious")
    cli("backup", path := tmp_path / "a.db")
    before, scripts = path.read_bytes(), [*migrating.migrations(), tmp_path]
    (tmp_path / "next.sql").write_text("CREATE TABLE later (x);\n", encoding="utf-8")
    monkeypatch.setattr(migrating, "migrations", lambda: scripts)
    cli("restore", path)
    with closing(sqlite3.connect(home / "memory.db")) as connection:
        assert connection.execute("SELECT * FROM later").fetchall() == []
    assert list(stored()) == ["Precious"] and path.read_bytes() == before
