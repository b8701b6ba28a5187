"""A store that the release made joins a sync folder with all that it has."""

import json

import pytest

from tests.support import cli, cli_json


def travelling(lines):
    memories = {line["id"]: line for line in lines if line.get("scope") in ("project", "user")}
    links = [line for line in lines if line.get("type") == "link"]
    links = [link for link in links if {link["source"], link["target"]} <= memories.keys()]
    return memories, sorted(sorted(link.items()) for link in links)


@pytest.mark.both_databases
def test_a_store_joins_with_all_that_it_has(machine, tmp_path):
    before, other = travelling(machine.export()), {"BYHEART_HOME": tmp_path / "other"}
    assert len(before[0]) > 10 and before[1]
    key = machine.command("sync", tmp_path / "shared")["key"]
    joined = cli_json("sync", tmp_path / "shared", "--key", key, env=other)
    assert joined["received"] == len(before[0])
    arrived = [json.loads(line) for line in cli("export", env=other).stdout.splitlines()]
    assert travelling(arrived) == before
    assert {line.get("scope") for line in arrived} == {None, "project", "user"}
    assert machine.command("sync")["received"] == 0
    assert travelling(machine.export()) == before
