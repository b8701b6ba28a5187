"""A team server's insides, for tests that would otherwise need a server and a browser."""

from contextlib import closing, contextmanager

import msgspec
from msgspec.structs import replace

from byheart import settings
from byheart.access import audit, quota
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.features import opening
from byheart.features.hooks import briefing
from byheart.memory.core import Core
from byheart.model import arguments
from byheart.team import keys, members

TOOLS = [operation.name for operation in operations.tools("all")]


class Agent:
    """Each operation is a method. The caller is kept, as by a server that missed a removal."""

    def __init__(self, core, caller):
        self.core, self.caller = core, caller

    def __getattr__(self, name):
        operation = getattr(operations, name.upper())
        return lambda retry_key=None, **given: self._api.run(operation, given, retry_key=retry_key)

    @property
    def _api(self):
        return Api(self.core, self.caller)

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

    def export(self, **filters):
        return list(self._api.run(operations.EXPORT, arguments.Filters(**filters)))

    def import_file(self, path, **options):
        return self._api.run(operations.IMPORT, arguments.Import(path=path, **options))

    def forget_matching(self, **given):
        return self._api.run(operations.FORGET_MATCHING, arguments.ForgetMatching(**given))

    def briefing(self):
        """The lines that a conversation starts with."""
        return [text for _, text in briefing.choose(self._api.read(briefing.gather)).lines]

    def instructions(self):
        """What an MCP client is told as it connects."""
        return opening.instructions("", self.pins(), "recall", lambda memory: memory.id)

    def audit(self, **options):
        return audit.list_all(self.core.store, self.caller, **options)

    def storage_used(self):
        return quota.usage(self.core.store, self.caller).used

    def set_quota(self, size):
        quota.set_limit(self.core.store, self.caller, size)

    def turn_memory(self, on):
        members.turn_memory(self.core, self.caller, on)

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


def signs_in(core, key):
    """The member whom the key names, or None."""
    return (caller := keys.authenticate(core, key)) and caller.member


def as_json(value):
    return msgspec.json.encode(value).decode()
