"""Session memories are archived after a day, by whichever call comes next."""

from contextlib import suppress

from msgspec.structs import replace

from byheart.errors import StoreError
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.writing import Writer
from byheart.store import memories


def expire(core: Core, caller: Caller) -> None:
    now = core.now()
    due = {"now": now, "org": caller.org, "owner": caller.member}
    with core.store.read() as tx:
        if not tx.all("own_expired_memories", **due):
            return
    with suppress(StoreError), core.store.write(optional=True) as tx:
        for memory in memories.select(tx, "own_expired_memories", **due):
            owner = replace(caller, member=memory.author, client=None)
            Writer(tx, owner, now).change(memory, "expired", state="archived")
