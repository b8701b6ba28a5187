"""The server's side: what a logged-in machine needs for its hooks and instructions."""

from collections.abc import Callable
from typing import Annotated, Any

from msgspec import Struct

from byheart import times
from byheart.memory import briefing, instructions, limits, projects, scopes, views, writing
from byheart.memory.arguments import NoArguments
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.parameters import About
from byheart.records import Memory, Waiting
from byheart.store.rows import Stored

_TEXT = 600
"""More than a briefing or the instructions quote."""
_PINS = 50


class Opening(Struct, kw_only=True):
    member: str
    read_only: bool
    pins: list[Memory]
    """The caller's own."""
    memories: list[Memory]
    """What a briefing chooses from."""
    total: int
    proposals: list[Waiting]


class Held(Struct):
    ids: Annotated[list[str] | None, About(most=limits.ITEMS)] = None


class Current(Struct):
    memories: dict[str, Memory]
    """By each id that was found, the end of its chain of replacements."""


def opening(core: Core, caller: Caller, args: NoArguments) -> Opening:
    found = briefing.gather(core, caller)
    return Opening(
        member=caller.full_name,
        read_only=caller.read_only,
        pins=[_quoted(*pin) for pin in instructions.pinned(core, caller)[:_PINS]],
        memories=[_quoted(*entry) for entry in found.memories],
        total=found.total,
        proposals=found.proposals,
    )


def current(core: Core, caller: Caller, args: Held) -> Current:
    project = projects.locate(core.store, caller, None)
    with core.store.read() as tx:
        found = scopes.lookup(tx, caller, args.ids or [])
        heads = {id: writing.current(tx, caller, memory) for id, memory in found.items()}
        spaces = scopes.readable(tx, caller, (head.space for head in heads.values()))
        viewer = views.Viewer(tx, caller, project, spaces.values())
    return Current({id: viewer.brief(head) for id, head in heads.items()})


def _quoted(memory: Stored, scope: str) -> Memory:
    return Memory(
        id=memory.id,
        text=memory.text[:_TEXT],
        title=memory.title[:_TEXT],
        kind=memory.kind,
        scope=scope,
        at=times.iso(memory.at),
        pinned=memory.pinned,
        version=memory.version,
        updated_at=times.iso(memory.updated_at),
        author=memory.author,
    )


ROUTES: dict[str, tuple[Callable[[Core, Caller, Any], Struct], type[Struct]]] = {
    "opening": (opening, NoArguments),
    "current": (current, Held),
}
