from contextlib import ExitStack, closing

import pytest

from byheart import settings
from byheart.memory.core import Core
from tests.web.support import Team


@pytest.fixture
def start(home):
    """Makes a replica of the team server, in this process. All share one store."""
    with ExitStack() as stack:

        def replica(**options):
            core = stack.enter_context(closing(Core(settings.load(), "never")))
            return Team(core, stack, **options)

        yield replica


@pytest.fixture
def team(start):
    return start()


@pytest.fixture
def ana(team):
    return team.member("acme/ana")
