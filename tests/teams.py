"""A team server's insides, for tests that would otherwise need a server and a browser."""

from contextlib import closing, contextmanager

import msgspec
from msgspec.structs import replace

from byheart import settings
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.memory.core import Core
from byheart.team import keys, members


class Agent:
    """Each operation is a method. The caller is kept, as by a server that missed a removal."""

    def __init__(self, core, caller):
        self.core, self.caller = core, caller

    def __getattr__(self, name):
        operation = getattr(operations, name.upper())
        return lambda **given: Api(self.core, self.caller).run(operation, given)

    def where(self, **fields):
        return Agent(self.core, replace(self.caller, **fields))

    @property
    def person(self):
        return replace(self.caller, person=True)

    @property
    def in_browser(self):
        return self.where(person=True)

    def key(self, **options):
        return keys.create(self.core, self.caller.org, self.caller.member, **options)

    def save(self, text, scope=None, **given):
        return self.remember(text=text, scope=scope, **given).id

    def texts(self, **given):
        return {memory.text for memory in self.recall(limit=100, **given).memories}

    def admit(self, guest, room, role="write"):
        return guest.join_room(code=self.invite_to_room(room=room, role=role).code)


@contextmanager
def open_core(*args):
    """What a server works with, by default on the test's home. The `core` fixture gives one."""
    with closing(Core(settings.load(*args))) as core:
        yield core


def join(core, name, **rights):
    org, member = members.split(name)
    members.add(core, org, member, **rights)
    return Agent(core, members.caller_for(core, org, member))


def as_json(value):
    return msgspec.json.encode(value).decode()
