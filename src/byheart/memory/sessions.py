"""Session memories are archived after a day, by whichever call comes next."""

from contextlib import suppress

from msgspec.structs import replace

from byheart.errors import StoreError
from byheart.memory import writing
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.store import memories


def expire(core: Core, caller: Caller) -> None:
    now = core.now()
    due = {"now": now, "org": caller.org, "owner": caller.member}
    with core.store.read() as tx:
        if not tx.all("own_expired_memories", **due):
            return
    with suppress(StoreError), writing.writer(core.store.write(optional=True), caller) as writer:
        for memory in memories.select(writer.tx, "own_expired_memories", **due):
            writer.caller = replace(caller, member=memory.author, client=None)
            writer.change(memory, "expired", state="archived")
