"""What a conversation starts with: pins, preferences, open tasks and the latest decisions."""

from itertools import zip_longest

from byheart import times
from byheart.memory import projects, scopes
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.instructions import quote
from byheart.records import Waiting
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
    author = f"by {memory.author}" if scopes.is_shared(scope) else ""
    labels = (memory.id, memory.kind, scope, author, times.iso(memory.at)[:10], remark)
    origin = " ".join(", ".join(filter(None, labels)).split()).replace("]", ")")
    return f"- [{origin}] {quote(memory, length)}"


def waiting(core: Core, caller: Caller) -> list[Waiting]:
    if not caller.in_team:
        return []
    from byheart.team import proposals

    return proposals.waiting(core, caller)


def reminder(proposals: list[Waiting]) -> str | None:
    if not (count := sum(proposal.may_decide for proposal in proposals)):
        return None
    return f"Proposed changes that wait for the user, on the team server's dashboard: {count}."


def _remark(memory: Stored, proposal: Waiting | None) -> str:
    if proposal:
        return f"a proposal by {proposal.proposer} to {proposal.action} it waits for the user"
    return "pinned" if memory.pinned else ""


def choose(core: Core, caller: Caller, room: int) -> tuple[list[Line], int]:
    """The lines that fit, and how many memories do not. In each kind the oldest go first."""
    project = projects.locate(core.store, caller, None)
    groups: dict[str, list[int]] = {name: [] for name in ("proposed", "pinned", *_KINDS)}
    proposed = {p.memory: p for p in waiting(core, caller) if p.may_decide}
    with core.store.read() as tx:
        spaces = scopes.visible(tx, caller, project)
        groups["proposed"] = [m.seq for m in scopes.lookup(tx, caller, list(proposed)).values()]
        for seq, kind, pinned, status in tx.all(
            "briefing_candidates", spaces=[s.id for s in spaces], kinds=_KINDS, now=core.now()
        ):
            if seq in groups["proposed"]:
                continue
            if pinned or kind != "task" or status.lower() not in _CLOSED:
                groups["pinned" if pinned else kind].append(seq)
        stored = memories.by_seq(tx, (seq for group in groups.values() for seq in group[:_MOST]))
        if proposed:  # they wait in every project and room
            spaces += scopes.shared(tx, caller)
        labels = scopes.labels(tx, caller, spaces)
    lines = {
        seq: line(memory, labels[memory.space], _TEXT, _remark(memory, proposed.get(memory.id)))
        for seq, memory in stored.items()
    }
    urgent, pins, *others = (group[:_MOST] for group in groups.values())
    in_turn = [seq for turn in zip_longest(*others) for seq in turn if seq is not None]
    chosen: set[int] = set()
    turns = [(urgent[:2], 0), (pins, _BESIDE_PINS), (in_turn[:3], 0), (pins, 0), (in_turn, 0)]
    for seqs, reserve in (*turns, (urgent, 0)):
        for seq in seqs:
            if seq not in chosen:
                if len(lines[seq]) + 1 > room - reserve:
                    break
                room -= len(lines[seq]) + 1
                chosen.add(seq)
    ordered = [seq for group in groups.values() for seq in group[:_MOST] if seq in chosen]
    total = sum(map(len, groups.values()))
    return [(stored[seq], lines[seq]) for seq in ordered], total - len(ordered)
