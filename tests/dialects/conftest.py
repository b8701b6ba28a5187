from contextlib import ExitStack

import pytest

from byheart import settings
from byheart.memory.caller import local_caller
from byheart.memory.core import Core
from tests.dialects.support import connected


@pytest.fixture
def connect(home, monkeypatch):
    """Connects to a dialect, or to `native`, as the local user or as a given caller."""
    for name in ("MEMENTO_ROOT", "AGENT_MEMORY_DIR", "AGENT_MEMORY_LOG_LEVEL"):
        monkeypatch.delenv(name, raising=False)
    cores = []
    with ExitStack() as stack:

        def one(name, caller=None):
            if not cores:
                cores.append(Core(settings.load()))
                stack.callback(cores[0].close)
            return stack.enter_context(connected(cores[0], caller or local_caller("test"), name))

        yield one
