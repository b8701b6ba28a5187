from contextlib import ExitStack, closing

import pytest

from byheart import settings
from byheart.memory.core import Core
from byheart.model.caller import local_caller
from tests.dialects.support import connected
from tests.teams import join
from tests.web.support import Team


@pytest.fixture
def connect(home, monkeypatch):
    """Connects to a dialect, or to `native`, as the local user or as a given caller."""
    for name in ("MEMENTO_ROOT", "AGENT_MEMORY_DIR", "AGENT_MEMORY_LOG_LEVEL"):
        monkeypatch.delenv(name, raising=False)
    cores = []
    with ExitStack() as stack:

        def one(name, caller=None, client="test"):
            """`caller` may be ORG/MEMBER, who is then added to the team."""
            if not cores:
                cores.append(Core(settings.load()))
                stack.callback(cores[0].close)
            if isinstance(caller, str):
                caller = join(cores[0], caller).caller
            return stack.enter_context(connected(cores[0], caller or local_caller(client), name))

        yield one


@pytest.fixture
def team(home, both_databases):
    with ExitStack() as stack:
        yield Team(stack.enter_context(closing(Core(settings.load(), "never"))), stack)
