"""What a conversation starts with: pins, preferences, open tasks and the latest decisions."""

from itertools import zip_longest

from byheart import times
from byheart.memory import projects, scopes
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.instructions import quote
from byheart.store import memories
from byheart.store.rows import Stored

Line = tuple[Stored, str]

_KINDS = ("preference", "task", "decision")
_CLOSED = {"done", "closed", "complete", "completed", "cancelled", "canceled", "resolved"}
_CLOSED |= {"dropped", "finished", "fixed", "wontfix"}
_TEXT = 280
_MOST = 40
"""More lines than a briefing has room for."""
_BESIDE_PINS = 600
"""The room that the other kinds get before a long list of pins does."""


def line(memory: Stored, scope: str, length: int, remark: str = "") -> str:
    """A memory as data, with its origin."""
    labels = (memory.id, memory.kind, scope, times.iso(memory.at)[:10], remark)
    origin = " ".join(", ".join(filter(None, labels)).split()).replace("]", ")")
    return f"- [{origin}] {quote(memory, length)}"


def choose(core: Core, caller: Caller, room: int) -> tuple[list[Line], int]:
    """The lines that fit, and how many memories do not. In each kind the oldest go first."""
    project = projects.locate(core.store, caller, None)
    groups: dict[str, list[int]] = {name: [] for name in ("pinned", *_KINDS)}
    with core.store.read() as tx:
        spaces = {space.id: space.scope for space in scopes.visible(tx, caller, project)}
        for seq, kind, pinned, status in tx.all(
            "briefing_candidates", spaces=list(spaces), kinds=_KINDS, now=core.now()
        ):
            if pinned or kind != "task" or status.lower() not in _CLOSED:
                groups["pinned" if pinned else kind].append(seq)
        stored = memories.by_seq(tx, (seq for group in groups.values() for seq in group[:_MOST]))
    lines = {
        seq: line(memory, spaces[memory.space], _TEXT, "pinned" if memory.pinned else "")
        for seq, memory in stored.items()
    }
    pins, *others = (group[:_MOST] for group in groups.values())
    in_turn = [seq for turn in zip_longest(*others) for seq in turn if seq is not None]
    chosen: set[int] = set()
    for seqs, reserve in ((pins, _BESIDE_PINS), (in_turn[:3], 0), (pins, 0), (in_turn, 0)):
        for seq in seqs:
            if seq not in chosen:
                if len(lines[seq]) + 1 > room - reserve:
                    break
                room -= len(lines[seq]) + 1
                chosen.add(seq)
    ordered = [seq for group in groups.values() for seq in group[:_MOST] if seq in chosen]
    total = sum(map(len, groups.values()))
    return [(stored[seq], lines[seq]) for seq in ordered], total - len(ordered)
