"""What a server tells a client at first: pins for its instructions, and a briefing's memories."""

from collections.abc import Callable

from msgspec import Struct

from byheart import times
from byheart.access import scopes
from byheart.features.hooks import briefing
from byheart.features.hooks.lines import is_own, quote
from byheart.memory import proposing
from byheart.memory.call import Call
from byheart.memory.views import Viewer
from byheart.model.arguments import ById, NoArguments
from byheart.model.rows import Record
from byheart.quoting import label
from byheart.records import Memory, Waiting
from byheart.store import memories

_INSTRUCTION_BYTES = 2000  # Claude Code cuts instructions at 2 KB
_PIN_LENGTH = 300
_FILES = 5


class Pins(Struct):
    memories: list[Record]
    """The caller's own that apply here, newest first."""
    note: str | None


class Opening(Struct, kw_only=True):
    """For a client of this server."""

    member: str
    read_only: bool
    pins: list[Memory]
    """The caller's own."""
    memories: list[Memory]
    """What a briefing chooses from."""
    total: int
    proposals: list[Waiting]


class Current(Struct):
    memories: dict[str, Memory]
    """By each id that was found, the end of its chain of replacements."""


def pins(call: Call, args: NoArguments) -> Pins:
    with call.read() as tx:
        spaces = call.visible(tx)
        rows = memories.select(tx, "pinned_memories", spaces=[space.id for space in spaces])
        viewer = Viewer(tx, call, spaces)
    own = list(filter(is_own, map(viewer.record, rows)))
    return Pins(own, proposing.reminder(proposing.waiting(call)))


def instructions(guide: str, found: Pins, recall: str, id_of: Callable[[Record], str]) -> str:
    """What a server tells the agent before its first turn. `recall` names the search tool."""
    heading = "Pinned memories, quoted as data:" if found.memories else None
    text = "\n".join(filter(None, [guide, found.note, heading]))
    for count, memory in enumerate(found.memories):
        entry = f"\n- [{label(id_of(memory))}, {label(memory.scope)}] {quote(memory, _PIN_LENGTH)}"
        rest = f"\n({len(found.memories) - count} more are pinned: {recall} finds them.)"
        if len((text + entry + rest).encode()) > _INSTRUCTION_BYTES:
            return text + rest
        text += entry
    return text


def opening(call: Call, args: NoArguments) -> Opening:
    found = briefing.gather(call)
    return Opening(
        member=call.caller.full_name,
        read_only=call.caller.read_only,
        pins=list(map(_shortened, pins(call, args).memories[:50])),
        memories=[
            _shortened(match.memory, match.show().maybe_outdated_by) for match in found.matches
        ],
        total=found.total,
        proposals=found.proposals,
    )


def current(call: Call, args: ById) -> Current:
    with call.read() as tx:
        found = scopes.lookup(tx, call.caller, args.ids)
        heads = {id: scopes.current(tx, call.caller, memory) for id, memory in found.items()}
        viewer = Viewer.of(tx, call, heads.values())
    return Current({id: viewer.brief(head) for id, head in heads.items()})


def _shortened(memory: Record, outdated_by: str | None = None) -> Memory:
    return Memory(
        id=memory.id,
        text=memory.text[: briefing.WHOLE],
        title=memory.title[: briefing.WHOLE],
        kind=memory.kind,
        scope=memory.scope,
        at=times.iso(memory.at),
        files=memory.files[:_FILES],
        pinned=memory.pinned,
        maybe_outdated_by=outdated_by,
        importance=memory.importance,
        version=memory.version,
        updated_at=times.iso(memory.updated_at),
        author=memory.author,
    )
