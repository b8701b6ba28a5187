"""The release's stores move to the default model, and answer by meaning all the while."""

import shutil
from functools import partial

import msgspec
import pytest

from byheart.search.models.spec import DEFAULT, FORMER_DEFAULT
from tests import test_models
from tests.release.conftest import FORMAT, read_json
from tests.support import eventually
from tests.test_migrations import run_sql

offline = test_models.offline
pytestmark = [pytest.mark.both_databases, pytest.mark.usefixtures("offline")]

QUESTION = "which vehicle do I drive?"


def give(machine, models, *specs):
    folder = machine.root / "models"
    for spec in specs:
        shutil.copytree(spec.folder(models), spec.folder(folder))
    machine.variables = {"BYHEART_SEARCH": "fast", "BYHEART_MODELS": str(folder)}
    return folder


def assert_answers(ask, facts, spec):
    reply, status = ask("recall", query=QUESTION), ask("status")
    assert (reply["memories"][0]["id"], reply.get("note")) == (facts["personal"]["car"], None)
    assert (status["model"], status["search"]) == (spec.name, "fast")


def by_command(machine):
    return lambda name, **given: machine.command(name, *given.values())


def test_a_server_stays_while_offline_and_moves_once_it_can(machine, facts, pulled_models):
    folder = give(machine, pulled_models, FORMER_DEFAULT)
    ask = partial(machine.tool, "native")
    assert_answers(ask, facts, FORMER_DEFAULT)
    eventually(lambda: list(folder.glob("*.failed")), 60)
    assert_answers(ask, facts, FORMER_DEFAULT)
    assert f"moving to {DEFAULT.name}" in ask("status")["note"]
    assert "changing-model" in machine.run("doctor", "--json", code=1)
    give(machine, pulled_models, DEFAULT)
    eventually(lambda: ask("status")["model"] == DEFAULT.name, 60)
    assert_answers(ask, facts, DEFAULT)
    assert "moving" not in str(ask("status"))


def test_reindex_moves_a_store_that_has_no_server(machine, facts, pulled_models):
    give(machine, pulled_models, FORMER_DEFAULT, DEFAULT)
    assert_answers(by_command(machine), facts, FORMER_DEFAULT)
    assert f"now uses {DEFAULT.name}" in machine.run("reindex")
    assert machine.command("status")["pending"] == 0
    assert_answers(by_command(machine), facts, DEFAULT)


def test_without_the_old_model_a_recall_switches_and_a_hook_does_not(machine, facts, pulled_models):
    folder = give(machine, pulled_models, DEFAULT)
    event = {"hook_event_name": "UserPromptSubmit", "prompt": QUESTION, "cwd": str(machine.shop)}
    machine.run("hook", "--client", "claude-code", input=msgspec.json.encode(event).decode())
    assert machine.command("status")["model"] == FORMER_DEFAULT.name
    machine.command("recall", "anything")
    assert_answers(by_command(machine), facts, DEFAULT)
    assert list(folder.glob("all-MiniLM*")) == []


def test_the_old_model_can_be_kept(machine, facts, pulled_models):
    give(machine, pulled_models, FORMER_DEFAULT, DEFAULT)
    machine.run("models", "use", FORMER_DEFAULT.name, process=True)
    machine.run("reindex")
    assert_answers(by_command(machine), facts, FORMER_DEFAULT)


@pytest.mark.parametrize(
    ("change", "model", "moving"),
    [
        ("SELECT 1", FORMER_DEFAULT.name, True),
        ("UPDATE passages SET vector = NULL", DEFAULT.name, False),
        ("""INSERT INTO meta VALUES ('model', '{"name": "chosen"}')""", "chosen", False),
    ],
    ids=["unrecorded", "no vectors", "chosen"],
)
def test_a_restored_backup_gets_its_model(new_machine, database, tmp_path, change, model, moving):
    machine = new_machine(database, read_json(FORMAT / "sqlite/facts.json")["time"])
    machine.unpack(FORMAT / "sqlite")
    run_sql(machine.home, None, change)
    machine.run("restore", shutil.move(machine.home / "memory.db", tmp_path / "backup.db"))
    assert machine.command("status")["model"] == model
    meta = dict(run_sql(machine.home, database, "SELECT key, value FROM meta"))
    assert ("next_model" in meta) == moving
