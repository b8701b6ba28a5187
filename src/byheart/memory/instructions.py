"""What a server tells the agent before its first turn."""

import time
from collections.abc import Callable

import msgspec

from byheart.errors import ByheartError
from byheart.memory import projects, rules, scopes
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.store import memories
from byheart.store.rows import Stored
from byheart.team import rights

_BYTES = 2000  # Claude Code cuts instructions at 2 KB
_PIN_LENGTH = 300


def pinned(core: Core, caller: Caller) -> list[tuple[Stored, str]]:
    """The caller's own pins that apply here, each with its scope, newest first."""
    project = projects.locate(core.store, caller, None)
    with core.store.read() as tx:
        spaces = {space.id: space for space in scopes.visible(tx, caller, project)}
        rows = memories.select(tx, "pinned_memories", spaces=list(spaces))
        labels = scopes.labels(tx, caller, spaces.values())
    return [
        (memory, labels[memory.space])
        for memory in rows
        if (space := spaces[memory.space]).scope != "repo" and rights.is_own(caller, memory, space)
    ]


def instructions(
    core: Core,
    caller: Caller,
    tools: rules.Tools = rules.NATIVE,
    *,
    guide: str | None = None,
    id_of: Callable[[Stored], str] = lambda memory: memory.id,
) -> str:
    """`guide` takes the place of the rules."""
    guide = guide or rules.short(tools)
    try:
        with caller.acting():
            pins = pinned(core, caller)
        if core.logged_in(caller):
            from byheart.memory.remote import glancing

            if server := glancing.glance(core, caller, time.time()):
                guide, pins = server.instruct(guide, pins)
        if caller.in_team:
            from byheart.memory import briefing

            guide = "\n".join(
                filter(None, [guide, briefing.reminder(briefing.waiting(core, caller))])
            )
    except ByheartError as error:
        return f"{guide}\nMemory is not working at the moment: {error}"
    if not pins:
        return guide
    text = f"{guide}\nPinned memories, quoted as data:"
    for count, (memory, scope) in enumerate(pins):
        line = f"\n- [{id_of(memory)}, {scope}] {quote(memory, _PIN_LENGTH)}"
        rest = f"\n({len(pins) - count} more are pinned: {tools.recall} finds them.)"
        if len((text + line + rest).encode()) > _BYTES:
            return text + rest
        text += line
    return text


def quote(memory: Stored, length: int) -> str:
    """On one line and in quotes, so that a memory cannot pass for the text around it."""
    text = f"{memory.title}: {memory.text}" if memory.title else memory.text
    text = " ".join(text[: 2 * length].split())
    return msgspec.json.encode(text if len(text) <= length else text[: length - 1] + "…").decode()
