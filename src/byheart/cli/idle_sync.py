"""`byheart sync` with nothing to do. Scripts run it often, so it skips loading the commands."""

import sys
from contextlib import closing, suppress

import msgspec

from byheart import settings
from byheart.api.pipeline import Api
from byheart.errors import ByheartError
from byheart.features.sync import commands
from byheart.memory.core import Core
from byheart.model.caller import local_caller


def answer(as_json: bool) -> bool:
    """False if it is left to the whole command, as an error is."""
    with suppress(ByheartError), closing(Core(settings.load())) as core:
        if reply := Api(core, local_caller("cli")).read(commands.if_idle):
            sys.stdout.write(msgspec.json.encode(reply).decode() if as_json else "Nothing new.")
            sys.stdout.write("\n")
            return True
    return False
