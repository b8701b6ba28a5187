"""What a conversation starts with: pins, preferences, open tasks and the latest decisions."""

from itertools import zip_longest

from msgspec import Struct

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
_GROUPS = ("proposed", "pinned", *_KINDS)
_CLOSED = {"done", "closed", "complete", "completed", "cancelled", "canceled", "resolved"}
_CLOSED |= {"dropped", "finished", "fixed", "wontfix"}
_TEXT = 280
_MOST = 40
"""More lines than a briefing has room for."""
_BESIDE_PINS = 600
"""The room that the other kinds get before a long list of pins does."""


class Gathered(Struct):
    """What one store has for a briefing."""

    memories: list[tuple[Stored, str]]
    """Each with its scope: the newest of each kind."""
    total: int
    proposals: list[Waiting]
    note: str | None = None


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


def gather(core: Core, caller: Caller) -> Gathered:
    project = projects.locate(core.store, caller, None)
    groups: dict[str, list[int]] = {name: [] for name in _GROUPS}
    proposals = waiting(core, caller)
    proposed = [proposal.memory for proposal in proposals if proposal.may_decide]
    with core.store.read() as tx:
        spaces = scopes.visible(tx, caller, project)
        groups["proposed"] = [m.seq for m in scopes.lookup(tx, caller, proposed).values()]
        for seq, kind, pinned, status in tx.all(
            "briefing_candidates", spaces=[s.id for s in spaces], kinds=_KINDS, now=core.now()
        ):
            if seq in groups["proposed"]:
                continue
            if pinned or kind != "task" or status.lower() not in _CLOSED:
                groups["pinned" if pinned else kind].append(seq)
        seqs = [seq for group in groups.values() for seq in group[:_MOST]]
        stored = memories.by_seq(tx, seqs)
        if proposed:  # they wait in every project and room
            spaces += scopes.shared(tx, caller)
        labels = scopes.labels(tx, caller, spaces)
    found = [(stored[seq], labels[stored[seq].space]) for seq in seqs]
    return Gathered(found, sum(map(len, groups.values())), proposals)


def choose(room: int, *sources: Gathered) -> tuple[list[Line], int]:
    """The lines that fit, and how many memories do not. In each kind the oldest go first."""
    proposed = {p.memory: p for source in sources for p in source.proposals if p.may_decide}
    found = sorted((entry for s in sources for entry in s.memories), key=lambda e: -e[0].at)
    groups: dict[str, list[int]] = {name: [] for name in _GROUPS}
    lines = []
    for number, (memory, scope) in enumerate(found):
        group = "proposed" if memory.id in proposed else "pinned" if memory.pinned else memory.kind
        groups.setdefault(group, []).append(number)
        lines.append(line(memory, scope, _TEXT, _remark(memory, proposed.get(memory.id))))
    urgent, pins, *others = groups.values()
    in_turn = [number for turn in zip_longest(*others) for number in turn if number is not None]
    chosen: set[int] = set()
    turns = [(urgent[:2], 0), (pins, _BESIDE_PINS), (in_turn[:3], 0), (pins, 0), (in_turn, 0)]
    for numbers, reserve in (*turns, (urgent, 0)):
        for number in numbers:
            if number not in chosen:
                if len(lines[number]) + 1 > room - reserve:
                    break
                room -= len(lines[number]) + 1
                chosen.add(number)
    ordered = [number for group in groups.values() for number in group if number in chosen]
    total = sum(source.total for source in sources)
    return [(found[number][0], lines[number]) for number in ordered], total - len(ordered)
