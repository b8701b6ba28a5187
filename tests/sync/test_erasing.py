"""An erase wins everywhere."""

import json

import pytest

from byheart.features import health, upkeep
from tests.support import cli, cli_json, commit, every_byte, git, put, write_lines
from tests.sync.machines import decrypted, files, settle


@pytest.mark.both_databases
def test_it_beats_an_edit_and_leaves_the_folder_and_every_store(pair, fleet):
    desk, laptop = pair
    id = desk.save("The zebra password is in the drawer.")
    settle(desk, laptop)
    assert b"zebra" in decrypted(fleet.folder)
    desk.revise(id=id, text="The zebra password is under the quokka.")
    desk.sync()
    laptop.erase(id)
    settle(laptop, desk)
    for data in (decrypted(fleet.folder), every_byte(desk.home), every_byte(laptop.home)):
        assert b"zebra" not in data and b"quokka" not in data


def test_it_holds_when_a_machine_and_its_old_files_return_after_months(fleet, clock):
    desk, laptop = fleet.joined("desk", "laptop")
    id = desk.save("The zebra is secret.")
    settle(desk, laptop)
    old = files(fleet.folder)
    [_, absent] = desk.status().machines
    assert not absent.behind
    assert desk.erase(id).note.endswith(f"have it until then: {absent.name}.")
    desk.sync()
    clock.advance(days=200)
    [finding] = health.examine(desk.core, desk.api.caller)
    assert f"--drop {absent.name}" in finding.fix
    laptop.revise(id=id, pin=True)
    for path, data in old.items():
        path.write_bytes(data)
    settle(laptop, desk)
    assert desk.texts() == []
    assert b"zebra" not in decrypted(fleet.folder) + every_byte(laptop.home)
    assert not desk.status().machines[1].behind


def test_dropping_a_lost_machine_keeps_its_memories_and_removes_its_files(fleet):
    desk, laptop, lost = fleet.joined("desk", "laptop", "lost")
    name, secret = lost.status().machines[0].name, lost.save("The zebra is secret.")
    settle(desk, laptop, lost)
    lost.save("Its last words.")
    lost.sync()
    desk.erase(secret)
    desk.sync(drop=name)
    settle(desk, laptop)
    assert laptop.texts() == ["Its last words."]
    assert b"zebra" not in decrypted(fleet.folder)
    assert len(laptop.status().machines) == 2
    settle(lost, desk, laptop)  # it was found again
    assert (len(laptop.status().machines), lost.texts()) == (3, ["Its last words."])


def test_an_erase_from_before_the_first_sync_counts(fleet, tmp_path):
    desk, laptop = fleet.add("desk"), fleet.add("laptop")
    id = desk.save("The zebra is secret.")
    laptop.load(write_lines(tmp_path / "export.jsonl", desk.export()))
    assert "sync" not in desk.erase(id).note
    laptop.join(), desk.join()
    settle(desk, laptop)
    assert laptop.texts() == []


def test_an_erase_while_sync_is_off_says_so_and_follows_later(pair):
    desk, laptop = pair
    id = desk.save("The zebra is secret.")
    settle(desk, laptop)
    desk.sync(off=True)
    assert "Sync is off" in desk.erase(id).note
    desk.join()
    settle(desk, laptop)
    assert laptop.texts() == []


def test_a_restored_backup_does_not_bring_it_back(pair, tmp_path):
    desk, laptop = pair
    id = desk.save("The zebra is secret.")
    settle(desk, laptop)
    upkeep.backup(desk.core, str(tmp_path / "backup.db"))
    desk.erase(id)
    settle(desk, laptop)
    upkeep.restore(desk.core, tmp_path / "backup.db")
    settle(desk, laptop)
    assert b"zebra" not in every_byte(desk.home) + every_byte(laptop.home)


@pytest.mark.parametrize("format", ["jsonl", "csv", "markdown"])
def test_import_leaves_it_out_on_every_machine_and_says_so(pair, tmp_path, format):
    desk, laptop = pair
    id, other = desk.save("The zebra is secret."), desk.save("The lion is not.")
    desk.link(source=other, target=id)
    name = f"export.{'md' if format == 'markdown' else format}"
    export = put(tmp_path / name, cli("export", "--format", format).stdout)
    settle(desk, laptop)
    laptop.erase(id)
    settle(laptop, desk)
    reply = cli_json("import", export)
    assert (reply["imported"], reply["known"]) == (0, 1)
    assert [id in item["reason"] for item in reply["skipped"]] == [True]
    assert "zebra" not in json.dumps(reply)
    for imported in (1, 0):
        assert cli_json("import", export, "--include-erased")["imported"] == imported
    settle(desk, laptop)
    assert laptop.texts() == ["The lion is not.", "The zebra is secret."]


def test_import_knows_another_tools_memory_by_a_uuid_but_not_by_a_short_id(pair, tmp_path):
    ids = ["1", "0b0e7c3e-6a59-4f0c-9d53-0d5f1f6f2a11"]
    source = write_lines(tmp_path / "in.jsonl", [{"id": id, "text": f"Fact {id}"} for id in ids])
    pair[0].load(source)
    pair[0].erase(*ids)
    settle(*pair)
    assert [machine.load(source).imported for machine in pair] == [1, 1]


def test_an_erased_entry_that_git_brings_back_can_be_kept_privately(pair, repo):
    desk, laptop = pair
    id = desk.work_in(repo).save("Use pnpm.", scope="repo")
    commit(repo)
    desk.erase(id)
    git(repo, "checkout", ".")
    desk.revise(id=id, scope="project")
    settle(desk, laptop)
    assert laptop.texts() == ["Use pnpm."]
