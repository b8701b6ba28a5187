import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import byheart
from benchmarks import kills
from byheart.store import migrating
from tests.support import cli, cli_json, every_byte, posix_only, texts

WRITER = """
import itertools, sys, byheart
memory = byheart.open()
for n in itertools.islice(itertools.count(), int(sys.argv[2])):
    print(memory.remember(f"writer {sys.argv[1]} note {n}").id, flush=True)
"""
READER = """
import byheart
memory = byheart.open()
while memory.status().memories < 800:
    memory.recall("writer note")
"""


def python(code, *args, **options):
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, args)], stdout=subprocess.PIPE, text=True, **options
    )


def database(home):
    return closing(sqlite3.connect(home / "memory.db", isolation_level=None))


def stored_ids(home):
    with database(home) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return {id for (id,) in db.execute("SELECT id FROM memories")}


def test_eight_processes_write_into_a_new_store_while_others_read(repo, home):
    writers = [python(WRITER, number, 100) for number in range(8)]
    readers = [python(READER) for _ in range(2)]
    try:
        acknowledged = {id for writer in writers for id in writer.communicate()[0].split()}
        assert [writer.returncode for writer in writers] == [0] * 8
        assert [reader.wait(60) for reader in readers] == [0, 0]
    finally:
        for reader in readers:
            reader.kill()
            reader.communicate()
    assert len(acknowledged) == 800
    assert stored_ids(home) == acknowledged
    assert cli_json("status")["projects"] == ["shop"]


def test_threads_share_one_handle(memory):
    def work(number):
        id = memory.remember(f"thread note{number}x").id
        return id in [hit.id for hit in memory.recall(f"note{number}x").memories]

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(100)))


@pytest.mark.sqlite_only
@pytest.mark.slow
def test_no_acknowledged_save_is_lost_to_a_kill(home, open_memory):
    chance, acknowledged = random.Random(1), set()
    for number in range(50):
        with python(WRITER, number, 10**6) as writer:
            acknowledged.add(writer.stdout.readline().strip())
            time.sleep(chance.uniform(0, 0.03))
            writer.kill()
            acknowledged.update(line.strip() for line in writer.stdout if line.endswith("\n"))
    assert acknowledged <= stored_ids(home)
    assert "writer 49 note 0" in texts(open_memory().recall("writer 49 note 0"))


@posix_only
@pytest.mark.parametrize("scope", ["project", "repo"])
def test_many_writers_and_kills_lose_no_acknowledged_save(tmp_path, scope):
    outcome = kills.measure(tmp_path, scope, writers=8, kills=30)
    assert outcome.acknowledged >= outcome.kills == 30
    assert outcome.holding > 0
    assert outcome.lost == 0


@pytest.mark.sqlite_only
def test_the_count_of_lost_saves_sees_a_missing_or_changed_one(memory):
    saves = {memory.remember(text).id: text for text in ("Kept", "Changed", "Erased")}
    _, changed, erased = saves
    memory.revise(changed, text="Other")
    memory.forget(erased, erase=True)
    assert kills.missing(memory, saves) == {changed, erased}


@pytest.mark.sqlite_only
def test_no_checkpoint_can_race_a_write(home, open_memory, monkeypatch):
    """That race is SQLite's WAL-reset bug. It is too brief to hit, so this looks for its cause."""
    connect, opened, checkpoints = sqlite3.connect, [], []

    def watch(statement):
        if "wal_checkpoint" in statement:
            with closing(connect(home / "memory.db", timeout=0)) as rival:
                try:
                    rival.execute("BEGIN IMMEDIATE")
                    checkpoints.append("a write could start")
                except sqlite3.OperationalError:
                    checkpoints.append("guarded")

    def watched(*args, **options):
        opened.append(connect(*args, **options))
        opened[-1].set_trace_callback(watch)
        return opened[-1]

    cli("remember", "The store exists")
    monkeypatch.setattr(sqlite3, "connect", watched)
    memory, sizes = open_memory(), []
    for number in range(250):
        id = memory.remember(f"Save {number}").id
        sizes.append((home / "memory.db-wal").stat().st_size)
    assert len(checkpoints) >= 2 and max(sizes) < 4_500_000
    checkpoints_of_saves = len(checkpoints)
    assert "Traces" not in memory.forget(id, erase=True).note
    assert len(checkpoints) > checkpoints_of_saves and set(checkpoints) == {"guarded"}
    settings = "PRAGMA fullfsync", "PRAGMA wal_autocheckpoint"
    assert {tuple(db.execute(s).fetchone()[0] for s in settings) for db in opened} == {(1, 0)}


@pytest.mark.sqlite_only
def test_an_erase_empties_the_log_while_others_read_and_write(memory, home):
    id = memory.remember("Quixotic").id
    others = [python(WRITER, 0, 10**6), python("print(flush=True)" + READER.replace("800", "1e9"))]
    try:
        for other in others:
            other.stdout.readline()
        assert "Traces" not in memory.forget(id, erase=True).note
    finally:
        for other in others:
            other.kill()
            other.communicate()
    assert b"Quixotic" not in every_byte(home)


@posix_only
def test_a_full_disk_is_an_error_and_loses_nothing(home):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))"
    writer = python(limit + WRITER, 0, 10**5, stderr=subprocess.PIPE)
    output, errors = writer.communicate()
    assert "StoreError: Cannot write" in errors and "free space" in errors
    assert output and set(output.split()) == stored_ids(home)


@posix_only
@pytest.mark.parametrize("existing", [False, True])
def test_a_read_only_folder_is_an_error(home, existing):
    home.mkdir()
    if existing:
        cli("remember", "Earlier")
    command = [sys.executable, "-m", "byheart", "remember", "Later"]
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("root ignores permissions, and setpriv is not there to make it heed them")
        command = ["setpriv", "--bounding-set=-dac_override", *command]
    home.chmod(0o500)
    done = subprocess.run(command, capture_output=True, text=True)
    home.chmod(0o700)
    assert (done.returncode, done.stdout) == (1, "")
    assert "folder is writable" in done.stderr


@pytest.mark.sqlite_only
def test_a_lock_that_is_never_released_is_an_error(memory, home, monkeypatch):
    memory.remember("Before")
    monkeypatch.setattr("byheart.store.sqlite.store.LOCK_SECONDS", 0.2)
    with database(home) as db:
        db.execute("BEGIN IMMEDIATE")
        with pytest.raises(byheart.StoreError, match="locked"):
            memory.remember("During")
        assert texts(memory.recall("before")) == ["Before"]
    assert memory.remember("During").result == "saved"


@pytest.mark.sqlite_only
def test_a_newer_store_is_refused_untouched_even_by_a_running_process(memory, home):
    memory.remember("Before")
    with database(home) as db:
        db.execute("PRAGMA user_version = 999")
    with pytest.raises(byheart.StoreError, match="restart"):
        memory.remember("After")
    memory.close()
    before = (home / "memory.db").read_bytes()
    assert "newer byheart" in cli("remember", "After", code=1).stderr
    assert (home / "memory.db").read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"junk" * 999,
        lambda data: data[:9000],
        lambda data: data[:4096] + b"\xff" * len(data[4096:]),
    ],
)
@pytest.mark.sqlite_only
def test_a_damaged_store_is_reported_and_kept(home, serve, damage):
    cli("remember", "Precious")
    path = home / "memory.db"
    path.write_bytes(damaged := damage(path.read_bytes()))
    message = cli("remember", "More", code=1).stderr
    assert "damaged" in message and ".recover" in message
    server = serve()
    assert "damaged" in server.greeting["instructions"]
    assert "damaged" in server.error("recall", query="precious")
    assert path.read_bytes() == damaged


@pytest.mark.sqlite_only
def test_a_migration_backs_up_first_and_is_all_or_nothing(home, tmp_path, monkeypatch, open_memory):
    id = cli_json("remember", "Quixotic statement")["id"]
    script = tmp_path / "9999_next.sql"
    scripts = [*migrating.migrations(), tmp_path]
    monkeypatch.setattr(migrating, "migrations", lambda: scripts)
    script.write_text("CREATE TABLE later (x);\nNOT SQL;\n", encoding="utf-8")
    with pytest.raises(sqlite3.OperationalError):
        open_memory().status()
    script.write_text("CREATE TABLE later (x);\n", encoding="utf-8")
    memory = open_memory()
    assert memory.show(id).text == "Quixotic statement"
    [backup] = (home / "backups").iterdir()
    assert b"Quixotic" in backup.read_bytes()
    memory.forget(id, erase=True)
    assert not backup.exists()


@posix_only
def test_the_home_folder_is_private(home):
    cli("remember", "Mine")
    assert home.stat().st_mode & 0o777 == 0o700
    assert (home / "memory.db").stat().st_mode & 0o777 == 0o600
