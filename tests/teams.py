"""Members of a team server, who call the core as the server would for them."""

import msgspec
from msgspec.structs import replace

from byheart.api import operations
from byheart.team import members


class Agent:
    """Each operation is a method. The caller is kept, as by a server that missed a removal."""

    def __init__(self, core, caller):
        self.core, self.caller = core, caller

    def __getattr__(self, name):
        return lambda **given: operations.run(self.core, self.caller, name, given)

    def where(self, **fields):
        return Agent(self.core, replace(self.caller, **fields))

    @property
    def person(self):
        return replace(self.caller, person=True)

    def save(self, text, scope=None, **given):
        return self.remember(text=text, scope=scope, **given).id

    def texts(self, **given):
        return {memory.text for memory in self.recall(limit=100, **given).memories}

    def admit(self, guest, room, role="write"):
        return guest.join_room(code=self.invite_to_room(room=room, role=role).code)


def join(core, name, **rights):
    org, member = members.split(name)
    members.add(core, org, member, **rights)
    return Agent(core, members.caller_for(core, org, member))


def as_json(value):
    return msgspec.json.encode(value).decode()
