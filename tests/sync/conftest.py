import pytest

from tests.sync.machines import Fleet


@pytest.fixture
def fleet(tmp_path):
    with Fleet(tmp_path) as made:
        yield made


@pytest.fixture
def pair(fleet, home):
    """Two machines that have met. The first has the test's own home, and so its database."""
    machines = fleet.add("desk", home=home), fleet.add("laptop")
    for machine in machines:
        machine.join()
    machines[0].sync()
    return machines
