"""`setup` knows the entries, rules and hooks that the release wrote."""

import json
import shlex
import shutil
import sys

import pytest

from tests.release import configs
from tests.release.conftest import FORMAT, read_json
from tests.support import Server, eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the files are at Linux's paths")
each_setup = pytest.mark.parametrize("name", configs.SETUPS)


def written(name):
    return read_json(FORMAT / f"configs/{name}.json")


def remove(machine, name):
    machine.run("setup", "--remove", "--yes", *["--here"] * (name == "repository"))
    return configs.gather(machine)


@each_setup
def test_removal_gives_back_the_users_files(name, new_machine):
    configs.lay_out(machine := new_machine(), written(name))
    assert configs.gather(machine) != configs.OWN
    assert remove(machine, name) == configs.OWN


@each_setup
def test_removal_needs_no_receipts(name, new_machine):
    configs.lay_out(machine := new_machine(), written(name))
    (machine.root / configs.RECEIPTS).unlink()
    left = remove(machine, name)
    assert [path for path, text in left.items() if "byheart" in path + text] == []
    assert {path: left[path] for path in configs.OWN} == configs.OWN


@each_setup
def test_setup_updates_them_and_doubles_nothing(name, new_machine):
    configs.lay_out(machine := new_machine(), configs.OWN)
    machine.run("setup", "--yes", *configs.SETUPS[name])
    anew = configs.gather(machine)
    shutil.rmtree(machine.root)
    configs.lay_out(machine, written(name))
    # The dialect and the optional hooks are not asked for again, and must stay.
    machine.run("setup", "--yes", *configs.CLIENTS, *["--here"] * (name == "repository"))
    assert configs.gather(machine) == anew
    assert remove(machine, name) == configs.OWN


def test_the_old_entry_and_hook_still_run(machine):
    files = written("user")
    entry = json.loads(files["home/.claude.json"])["mcpServers"]["byheart"]
    assert entry["args"][0] == "serve"
    server = Server(*entry["args"][1:], env=machine.env | entry["env"], cwd=machine.shop)
    machine.callback(server.end)
    assert server.call("recall", query="British")["memories"][0]["pinned"]

    [group] = json.loads(files["home/.claude/settings.json"])["hooks"]["SessionStart"]
    words = shlex.split(group["hooks"][0]["command"])[1:]
    event = {"hook_event_name": "SessionStart", "session_id": "new", "cwd": str(machine.shop)}
    # On a busy machine, a hook gives up in silence.
    briefing = eventually(lambda: machine.run(*words, input=json.dumps(event)))
    assert "Answer in British English" in briefing
