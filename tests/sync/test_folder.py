"""The shared folder, the key, and machines that are copied or restored."""

import json
import shutil
import stat
from pathlib import Path

import pytest

from byheart import InvalidInput, SecretRefused, StoreError
from byheart.features import health, upkeep
from tests.browsing import Visitor, local_dashboard
from tests.release.comparing import losses
from tests.support import cli, cli_json, eventually, every_byte, posix_only, write_lines
from tests.sync.machines import KEY, files, settle

FORMAT_1 = Path(__file__).parent / "format1"


def checks(machine):
    return [finding.check for finding in health.examine(machine.core, machine.api.caller)]


def new_page(machine):
    before = files(machine.folder)
    machine.sync()
    [page] = [path for path in files(machine.folder).keys() - before if "manifest" not in path.name]
    return page


@posix_only
def test_the_command_from_the_first_call_to_switching_off(tmp_path, home):
    folder, other = tmp_path / "My Dropbox" / "memory", {"BYHEART_HOME": tmp_path / "other"}
    assert "byheart sync DIR" in cli("sync", code=1).stderr
    cli("remember", "The zebra is striped.")
    first = cli("sync", folder).stdout
    key = cli("sync", "--show-key").stdout.strip()
    assert key in first and "Sent 1 memory" in first
    assert stat.S_IMODE((home / "sync.json").stat().st_mode) == 0o600
    assert not any(word in every_byte(folder) for word in (b"zebra", b"SQLite", key.encode()))

    assert "needs its key" in cli("sync", folder, env=other, code=1).stderr
    wrong = cli("sync", folder, "--key", KEY, env=other, code=1).stderr
    assert "wrong key" in wrong and ".byh" in wrong and KEY not in wrong
    for given in ("", "hunter2"):
        assert "not a sync key" in cli("sync", folder, "--key", given, env=other, code=1).stderr
    joined = cli_json("sync", folder, "--key", "-", input=f"\ufeff{key}\r\n", env=other)
    assert joined == {"key": key, "sent": 0, "received": 1}
    idle = {"key": key, "sent": 0, "received": 0}
    assert cli_json("sync", folder, "--key", key) == cli_json("sync") == idle
    assert cli("sync").stdout == "Nothing new.\n"
    assert cli("status").stdout.count("last synced") == 2
    assert cli("doctor", code=1).stdout.count("last synced") == 2

    before = files(folder)
    cli("sync", "--off")
    assert key.encode() not in every_byte(home)
    cli("remember", "Saved while off.")
    cli("sync", code=1)
    assert files(folder) == before and "machines" not in cli_json("status")
    assert cli_json("sync", folder, "--key", key)["sent"] == 1
    assert len(cli_json("status")["machines"]) == 2
    assert "No other machine" in cli("sync", tmp_path / "mistyped", "--key", key).stderr


def test_the_key_and_the_database_cannot_get_into_the_folder(pair):
    with pytest.raises(InvalidInput, match="with the database and the key"):
        pair[0].sync(folder=str(pair[0].home.parent))
    with pytest.raises(SecretRefused):
        pair[0].save(f"Sync with {KEY}")


def test_a_machine_writes_only_its_own_files_and_nothing_when_idle(pair, fleet):
    desk, laptop = pair
    id = desk.save("Use pnpm.")
    theirs = new_page(desk).parent
    before = files(theirs)
    laptop.sync(), laptop.erase(id), laptop.sync()
    assert files(theirs) == before
    settle(desk, laptop)
    before = files(fleet.folder)
    desk.recall(), desk.sync(), laptop.sync()
    assert files(fleet.folder) == before


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda data: b"", "cut short or altered"),
        (lambda data: data[:-1], "cut short or altered"),
        (lambda data: data[:50] + bytes([data[50] ^ 1]) + data[51:], "cut short or altered"),
        (lambda data: data[:13] + bytes(8) + data[21:], "another key"),
        (lambda data: data[:12] + b"\x02" + data[13:], "needs a newer byheart"),
    ],
)
def test_a_bad_file_is_named_and_skipped_and_its_machine_writes_it_again(pair, spoil, reason):
    desk, laptop = pair
    desk.save("Use pnpm.")
    page = new_page(desk)
    page.write_bytes(spoil(page.read_bytes()))
    for _ in range(2):
        [skipped] = laptop.sync().skipped
        assert page.name in skipped and reason in skipped
    assert (laptop.texts(), checks(laptop)) == ([], ["sync-skipped"])
    settle(desk, laptop)
    assert (laptop.texts(), checks(laptop)) == (["Use pnpm."], [])


def test_a_conflicted_copy_is_read_and_later_removed_by_its_machine(pair):
    desk, laptop = pair
    desk.save("Use pnpm.")
    page = new_page(desk)
    copy = page.rename(page.with_stem(f"{page.stem} (Pat's conflicted copy 2026-06-17)"))
    stray = page.with_name(".DS_Store")
    stray.write_bytes(b"x")
    reply = laptop.sync()
    assert (reply.received, reply.skipped) == (1, [])
    settle(desk, laptop)
    assert stray.exists() and not copy.exists()


def test_a_missing_or_emptied_folder_deletes_nothing_and_is_filled_again(pair, fleet):
    desk, laptop = pair
    laptop.save("From the laptop.")
    settle(desk, laptop)
    shutil.rmtree(fleet.folder)
    desk.save("Saved meanwhile.")
    with pytest.raises(StoreError, match="cannot be read"):
        desk.sync()
    assert not fleet.folder.exists() and checks(desk) == ["sync-stopped"]
    fleet.folder.mkdir()
    desk.sync()
    new = fleet.add("new")
    new.join()
    assert new.texts() == desk.texts() == ["From the laptop.", "Saved meanwhile."]


def test_the_folder_grows_with_the_memories_and_a_change_writes_one_page(pair, tmp_path, clock):
    desk, laptop = pair
    desk.load(write_lines(tmp_path / "in.jsonl", [{"text": f"Fact {n}"} for n in range(600)]))
    id = desk.save("Use pnpm.")
    settle(desk, laptop)
    size, count = len(every_byte(desk.folder)), len(files(desk.folder))
    for _ in range(10):
        clock.advance(days=1)
        desk.rate(ids=[id], helpful=True)
        new_page(desk), new_page(laptop)
    assert len(files(desk.folder)) == count == 6
    assert len(every_byte(desk.folder)) < size * 1.02


def test_a_copied_home_becomes_a_machine_of_its_own(pair, fleet):
    desk, laptop = pair
    id = desk.save("Use pnpm.")
    theirs = new_page(desk).parent
    copy, before = fleet.copy(desk, "copy"), files(theirs)
    for machine in (desk, copy):
        machine.save(f"From {machine.home.name}."), machine.rate(ids=[id], helpful=True)
    assert "is a copy" in copy.sync().note
    assert files(theirs) == before
    settle(desk, laptop, copy)
    assert (len(laptop.texts()), laptop.show(id=id).helpful) == (3, 2)
    assert len(laptop.status().machines) == 3 and "is a copy" in copy.status().note


@pytest.mark.parametrize("what", ["backup", "backup from before sync", "home"])
def test_a_restore_is_noticed_and_catches_up(fleet, tmp_path, what):
    desk, laptop, backup = fleet.add("desk"), fleet.add("laptop"), tmp_path / "backup.db"
    id = desk.save("Deploy on Mondays.")
    upkeep.backup(desk.core, str(backup))
    desk.join(), laptop.join()
    if what == "backup":
        upkeep.backup(desk.core, str(backup), force=True)
    saved = fleet.copy(desk, "saved").home
    desk.revise(id=id, text="Deploy on Tuesdays.")
    settle(desk, laptop)
    if what == "home":
        desk.close()
        shutil.rmtree(desk.home)
        saved.rename(desk.home)
    else:
        upkeep.restore(desk.core, backup)
    desk.save("After the restore.")
    assert "restored from a backup" in desk.sync().note
    settle(desk, laptop)
    assert laptop.texts() == ["After the restore.", "Deploy on Tuesdays."]
    assert len(laptop.status().machines) == len(list(fleet.folder.iterdir())) == 2


def test_a_moved_home_stays_the_same_machine(fleet):
    desk, laptop = fleet.joined("desk", "laptop")
    desk.close()
    moved = fleet.add("moved", home=desk.home.rename(fleet.root / "moved"))
    assert moved.sync().note is None
    settle(moved, laptop)
    assert len(laptop.status().machines) == 2


def test_the_dashboard_shows_each_machine(pair):
    pair[0].save("Use pnpm.")
    with local_dashboard() as url, Visitor(url) as ui:
        ui.read(url)
        page = ui.read("/activity")
    assert all(machine.name in page for machine in pair[0].status().machines)
    assert (page.count("Last synced"), page.count("has changes to pick up")) == (2, 1)


@pytest.mark.slow
@pytest.mark.sqlite_only
def test_a_running_server_sends_and_receives_by_itself(pair, serve):
    laptop, server = pair[1], serve()
    server.call("remember", text="From the server.")
    laptop.save("From the laptop.")
    eventually(lambda: laptop.sync() and len(laptop.texts()) == 2)
    eventually(lambda: len(server.call("recall")["memories"]) == 2)


def test_a_folder_in_the_first_format_stays_readable(fleet):
    """Two machines wrote it. Mend the code if this fails, and leave the fixture as it is."""
    shutil.copytree(FORMAT_1 / "folder", fleet.folder)
    new = fleet.add("new")
    assert new.join().skipped == []
    memories, links = json.loads((FORMAT_1 / "content.json").read_text("utf-8"))
    assert list(losses([memories, links], json.loads(json.dumps(new.content())))) == []
    assert new.content()[0].keys() == memories.keys()
    assert (len(new.status().machines), new.status().projects) == (3, ["shop"])
    assert len(new.tidy().conflicts) == 1
