import json
from contextlib import ExitStack

import pytest

from tests.release.comparing import losses
from tests.release.machine import HERE, Machine

FORMAT = HERE / "format1"


def read_json(path):
    return json.loads(path.read_text("utf-8"))


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def replay(machine, path, compare=losses):
    """Repeats the recorded calls, and lists all that the replies have lost."""
    calls, lost = read_lines(path), []
    assert calls
    for number, call in enumerate(calls, 1):
        reply = machine.ask(*call["ask"], **call["with"])
        lost += [f"{path.name}:{number}: {loss}" for loss in compare(call["reply"], reply)]
    return lost


@pytest.fixture
def new_machine(tmp_path):
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(
            Machine(tmp_path.resolve() / "machine", *args, **options)
        )


@pytest.fixture
def fixture(database):
    return FORMAT / ("postgres" if database else "sqlite")


@pytest.fixture
def facts(fixture):
    return read_json(fixture / "facts.json")


@pytest.fixture
def machine(new_machine, fixture, facts, database, request):
    """It has the release's store, not yet opened, and its clock stands a minute after that."""
    url = psql = None
    if database:
        cluster = request.getfixturevalue("cluster")
        name = cluster.new_database("OWNER keeper")
        url, psql = cluster.url(name, "keeper"), [cluster.programs / "psql", cluster.url(name)]
    machine = new_machine(url, facts["time"])
    machine.unpack(fixture, psql)
    return machine
