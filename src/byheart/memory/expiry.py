"""Session memories are archived after a day, by whichever call comes next."""

from contextlib import suppress

from msgspec.structs import replace

from byheart.errors import StoreError
from byheart.memory.call import Call
from byheart.store import memories


def expire(call: Call) -> None:
    due = {"now": call.now, "org": call.caller.org, "owner": call.caller.member}
    with call.read() as tx:
        if not tx.all("own_expired_memories", **due):
            return
    from byheart.memory import writing

    database = call.core.store.write(optional=True)
    with suppress(StoreError), writing.writer(call, None, database) as writer:
        for memory in memories.select(writer.tx, "own_expired_memories", **due):
            writer.caller = replace(call.caller, member=memory.author, client=None)
            writer.change(memory, "expired", state="archived")
