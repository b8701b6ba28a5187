"""Going back to an earlier version, and keeping a memory from fading."""

from typing import Any

from msgspec import Struct

from byheart import times
from byheart.errors import InvalidInput
from byheart.memory import scopes, writing
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.extra_arguments import Preserve, Revert
from byheart.memory.tending import fading
from byheart.quoting import label
from byheart.records import Revised
from byheart.store import memories

# What a memory says. Where it lives and whether it is in force stay as they are.
_CONTENT = (
    "text",
    "title",
    "kind",
    "tags",
    "files",
    "concepts",
    "status",
    "pinned",
    "confidence",
    "importance",
    "metadata",
)


class Preserved(Struct):
    id: str
    until: str | None
    """`forever`, a time, or nothing once released."""


def revert(core: Core, caller: Caller, args: Revert) -> Revised:
    with writing.writer(core.store.write(), caller, args.reason) as writer:
        tx = writer.tx
        memory = scopes.require(tx, caller, args.id)
        history = memories.history(tx, [memory.seq])[memory.seq]
        if not history or not history[0].version <= args.version <= memory.version:
            raise InvalidInput(
                f"{label(memory.id)} has no version {args.version}. "
                "`show` lists the ones that it has."
            )
        fields: dict[str, Any] = {}
        for change in reversed(history):
            if change.version > args.version:
                fields |= {name: value for name, value in change.was.items() if name in _CONTENT}
        if not writer.may_change(memory):
            from byheart.team import proposing

            return proposing.revision(writer, memory, fields)
        memory = writer.change(memory, "reverted", **fields)
    return Revised(memory.id, "revised", memory.version)


def preserve(core: Core, caller: Caller, args: Preserve) -> Preserved:
    until = times.parse(args.until, "until", end=True) if args.until else times.LATEST
    if until < core.now():
        raise InvalidInput("`until` is in the past. Give a later date, or leave it out.")
    with writing.writer(core.store.write(), caller) as writer:
        memory = scopes.require(writer.tx, caller, args.id)
        action, kept = ("released", None) if args.release else ("preserved", until)
        writer.change(memory, action, preserved_until=kept)
    return Preserved(memory.id, None if kept is None else fading.preservation(kept))
