"""Saving with the fields that native arguments do not have."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct

from byheart.memory import parameters, projects, remember, scopes, writing
from byheart.memory.arguments import Remember
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.records import Remembered
from byheart.search import passages
from byheart.store.base import Transaction
from byheart.store.rows import Stored


class Saved(Struct):
    memory: Stored
    reply: Remembered


def save(
    core: Core,
    caller: Caller,
    given: Mapping[str, Any],
    *,
    compare: bool = False,
    retry_key: str | None = None,
    **fields: Any,
) -> Saved:
    """`given` are the arguments of `remember`, and `fields` those of `Stored`, as `partition`."""
    args, memory = _draft(core, caller, given, fields)
    reply = remember.save(core, caller, args, memory, compare=compare, retry_key=retry_key)
    core.activity.count(caller, "remember")
    if reply.id != memory.id:
        with core.store.read() as tx:
            memory = scopes.lookup(tx, caller, [reply.id]).get(reply.id, memory)
    return Saved(memory, reply)


def add(
    core: Core,
    caller: Caller,
    given: Mapping[str, Any],
    last_step: Callable[[Transaction, Stored], None] | None = None,
    **fields: Any,
) -> Stored:
    """Like `save`, but a memory with the same text does not stand in for the new one.

    `last_step` may change the memory, while no one else can write.
    """
    args, memory = _draft(core, caller, given, fields)
    writing.admit(memory)
    project = projects.locate(core.store, caller, args.project)
    scope = scopes.choose(caller, project, args.scope)
    parts = passages.split(memory)  # the next search gives them their vectors
    with writing.writer(core.store.write(), caller) as writer:
        tx = writer.tx
        memory.space = scopes.destination(tx, caller, project, scope)[0].id
        if last_step:
            last_step(tx, memory)
        writer.add([(memory, parts, [writing.first_change(memory, args.reason)])])
    core.activity.count(caller, "remember")
    return memory


def _draft(
    core: Core, caller: Caller, given: Mapping[str, Any], fields: Mapping[str, Any]
) -> tuple[Remember, Stored]:
    args = parameters.parse(Remember, given)
    memory = remember.draft(core, caller, args)
    for name, value in fields.items():
        setattr(memory, name, value)
    return args, memory


def change(
    core: Core,
    caller: Caller,
    id: str,
    fields: Callable[[Stored], Mapping[str, Any]],
    reason: str | None = None,
) -> Stored:
    """A new version. `fields` gets the memory as it is while no one else can write."""
    projects.locate(core.store, caller, None)
    with writing.writer(core.store.write(), caller, reason) as writer:
        memory = scopes.require(writer.tx, caller, id)
        changed = writer.change(memory, "revised", **fields(memory))
    core.activity.count(caller, "revise")
    return changed
