"""What a conversation starts with: pins, preferences, open tasks and the latest decisions."""

from collections import defaultdict
from itertools import zip_longest

from msgspec import Struct

from byheart import times
from byheart.memory import projects, scopes
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.instructions import is_own, quote
from byheart.quoting import label
from byheart.records import Waiting
from byheart.store import memories
from byheart.store.rows import Stored

Line = tuple[Stored, str]

_KINDS = ("preference", "task", "decision")
_GROUPS = ("proposed", "pinned", *_KINDS)
_CLOSED = {"done", "closed", "complete", "completed", "cancelled", "canceled", "resolved"}
_CLOSED |= {"dropped", "finished", "fixed", "wontfix"}
UNREAD = "Some changes to the repository's memory files are not read yet."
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
    own: frozenset[int] = frozenset()
    """The `seq` of those that the user saved, and that no clone or teammate can have written."""


def line(memory: Stored, scope: str, length: int, remark: str = "") -> str:
    """A memory as data, with its origin."""
    author = f"by {label(memory.author)}" if scopes.is_shared(scope) else ""
    named = map(label, (memory.id, memory.kind, scope))
    origin = ", ".join(filter(None, (*named, author, times.iso(memory.at)[:10], remark)))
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
        proposer, action = label(proposal.proposer), label(proposal.action)
        return f"a proposal by {proposer} to {action} it waits for the user"
    return "pinned" if memory.pinned else ""


def gather(core: Core, caller: Caller) -> Gathered:
    project = projects.locate(core.store, caller, None)
    # The user's own are counted apart, so that no number of others can take their places.
    groups: dict[tuple[str, bool], list[int]] = defaultdict(list)
    proposals = waiting(core, caller)
    proposed = [proposal.memory for proposal in proposals if proposal.may_decide]
    with core.store.read() as tx:
        spaces = scopes.visible(tx, caller, project)
        by_id = {space.id: space for space in spaces}
        urgent = {m.seq: m for m in scopes.lookup(tx, caller, proposed).values()}
        for seq, memory in urgent.items():
            groups["proposed", is_own(caller, memory, scopes.space_of(tx, memory))].append(seq)
        for seq, kind, pinned, status, space, author in tx.all(
            "briefing_candidates",
            spaces=list(by_id),
            kinds=_KINDS,
            now=core.now(),
            horizon=times.horizon(),
        ):
            if seq not in urgent and (pinned or kind != "task" or status.lower() not in _CLOSED):
                own = is_own(caller, Stored(author=author), by_id[space])
                groups["pinned" if pinned else kind, own].append(seq)
        seqs = [seq for group in groups.values() for seq in group[:_MOST]]
        stored = memories.by_seq(tx, seqs)
        if proposed:  # they wait in every project and room
            spaces += scopes.shared(tx, caller)
        labels = scopes.labels(tx, caller, spaces)
    found = [(stored[seq], labels[stored[seq].space]) for seq in seqs]
    mine = frozenset(seq for (_, own), group in groups.items() if own for seq in group)
    note = UNREAD if project and project.unread else None
    return Gathered(found, sum(map(len, groups.values())), proposals, note, mine)


def is_standing(memory: Stored) -> bool:
    """Whether it is a pin or a preference. Of these, the user's own give way to no one else's."""
    return memory.pinned or memory.kind == "preference"


def choose(room: int, *sources: Gathered, spare: int = 0) -> tuple[list[Line], int]:
    """The lines that fit, and how many memories do not. In each kind the oldest go first.

    The user's own pins and preferences are chosen as if no one else had written anything. The
    rest share what room is left, less `spare`.
    """
    proposed = {p.memory: p for source in sources for p in source.proposals if p.may_decide}
    own = {seq for source in sources for seq in source.own}
    found = [entry for source in sources for entry in source.memories]
    found.sort(key=lambda entry: -times.recency(entry[0].at))
    groups: dict[str, list[int]] = {name: [] for name in _GROUPS}
    lines = []
    for number, (memory, scope) in enumerate(found):
        group = "proposed" if memory.id in proposed else "pinned" if memory.pinned else memory.kind
        groups.setdefault(group, []).append(number)
        lines.append(line(memory, scope, _TEXT, _remark(memory, proposed.get(memory.id))))
    mine = [[n for n in group if found[n][0].seq in own] for group in groups.values()]
    chosen = {n for n in _fill(room, mine, lines, set()) if is_standing(found[n][0])}
    chosen = _fill(room - spare, list(groups.values()), lines, chosen)
    ordered = [number for group in groups.values() for number in group if number in chosen]
    total = sum(source.total for source in sources)
    return [(found[number][0], lines[number]) for number in ordered], total - len(ordered)


def _fill(room: int, groups: list[list[int]], lines: list[str], chosen: set[int]) -> set[int]:
    """Adds to the chosen lines from each group in turn."""
    room -= sum(len(lines[number]) + 1 for number in chosen)
    urgent, pins, *others = groups
    in_turn = [number for turn in zip_longest(*others) for number in turn if number is not None]
    turns = [(urgent[:2], 0), (pins, _BESIDE_PINS), (in_turn[:3], 0), (pins, 0), (in_turn, 0)]
    for numbers, reserve in (*turns, (urgent, 0)):
        for number in numbers:
            if number not in chosen:
                if len(lines[number]) + 1 > room - reserve:
                    break
                room -= len(lines[number]) + 1
                chosen.add(number)
    return chosen
