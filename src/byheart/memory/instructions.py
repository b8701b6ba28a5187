"""What a server tells the agent before its first turn."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from byheart.errors import ByheartError
from byheart.memory import projects, rules, scopes
from byheart.memory.caller import Caller, Haste
from byheart.memory.core import Core
from byheart.quoting import label, quoted
from byheart.store import memories
from byheart.store.rows import Space, Stored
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
    return [(m, labels[m.space]) for m in rows if is_own(caller, m, spaces[m.space])]


def is_own(caller: Caller, memory: Stored, space: Space) -> bool:
    """Whether only the caller can have written it. Anyone can have written a repository's file."""
    return space.scope != "repo" and rights.is_own(caller, memory, space)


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
    caller = replace(caller, haste=Haste.of_hook())  # a client waits only a moment for these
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
        line = f"\n- [{label(id_of(memory))}, {label(scope)}] {quote(memory, _PIN_LENGTH)}"
        rest = f"\n({len(pins) - count} more are pinned: {tools.recall} finds them.)"
        if len((text + line + rest).encode()) > _BYTES:
            return text + rest
        text += line
    return text


def quote(memory: Stored, length: int) -> str:
    """On one line and in quotes, so that a memory cannot pass for the text around it."""
    text = f"{memory.title}: {memory.text}" if memory.title else memory.text
    return quoted(" ".join(text[: 2 * length].split()), length)
