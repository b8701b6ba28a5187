"""What a conversation starts with: pins, preferences, open tasks and the latest decisions."""

from collections import defaultdict
from collections.abc import Callable
from itertools import zip_longest

from msgspec import Struct

from byheart import times
from byheart.access import rights, scopes
from byheart.memory import proposing
from byheart.memory.call import Call
from byheart.memory.views import Viewer
from byheart.model.arguments import ById, NoArguments
from byheart.model.rows import Record, Stored
from byheart.quoting import label, quoted
from byheart.records import Memory, Waiting
from byheart.store import memories

Line = tuple[Record, str]

_KINDS = ("preference", "task", "decision")
_GROUPS = ("proposed", "pinned", *_KINDS)
_CLOSED = {"done", "closed", "complete", "completed", "cancelled", "canceled", "resolved"}

_BYTES = 2000  # Claude Code cuts instructions at 2 KB
_PIN_LENGTH = 300


_CLOSED |= {"dropped", "finished", "fixed", "wontfix"}
UNREAD = "Some changes to the repository's memory files are not read yet."
_TEXT = 280
_MOST = 40
"""More lines than a briefing has room for."""
_BESIDE_PINS = 600
"""The room that the other kinds get before a long list of pins does."""
_INSTRUCTION_BYTES = 2000  # Claude Code cuts instructions at 2 KB
_PIN_LENGTH = 300
_SENT = 600
"""More of a text than a briefing or the instructions quote."""


class Gathered(Struct):
    """What one store has for a briefing."""

    memories: list[Record]
    """The newest of each kind."""
    total: int
    proposals: list[Waiting]
    note: str | None = None


class Pins(Struct):
    memories: list[Record]
    """The caller's own that apply here, newest first."""
    note: str | None


class Opening(Struct, kw_only=True):
    """Both of those, for a client of this server."""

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


def line(memory: Record, length: int, remark: str = "") -> str:
    """A memory as data, with its origin."""
    author = f"by {label(memory.author)}" if scopes.is_shared(memory.scope) else ""
    named = map(label, (memory.id, memory.kind, memory.scope))
    origin = ", ".join(filter(None, (*named, author, times.iso(memory.at)[:10], remark)))
    return f"- [{origin}] {_quote(memory, length)}"


def _quote(memory: Stored, length: int) -> str:
    """On one line and in quotes, so that a memory cannot pass for the text around it."""
    text = f"{memory.title}: {memory.text}" if memory.title else memory.text
    return quoted(" ".join(text[: 2 * length].split()), length)


def is_own(memory: Record) -> bool:
    """Whether only the caller can have written it. Anyone can have written a repository's file."""
    return memory.own and memory.scope != "repo"


def is_standing(memory: Stored) -> bool:
    """Whether it is a pin or a preference. Of these, the user's own give way to no one else's."""
    return memory.pinned or memory.kind == "preference"


def gather(call: Call) -> Gathered:
    # The user's own are counted apart, so that no number of others can take their places.
    groups: dict[tuple[str, bool], list[int]] = defaultdict(list)
    caller, proposals = call.caller, proposing.waiting(call)
    proposed = [proposal.memory for proposal in proposals if proposal.may_decide]
    with call.read() as tx:
        spaces = {space.id: space for space in call.visible(tx)}
        urgent = [memory.seq for memory in scopes.lookup(tx, caller, proposed).values()]
        for seq, kind, pinned, status, id, author in tx.all(
            "briefing_candidates",
            spaces=list(spaces),
            kinds=_KINDS,
            now=call.now,
            horizon=times.horizon(),
        ):
            if seq not in urgent and (pinned or kind != "task" or status.lower() not in _CLOSED):
                own = spaces[id].scope != "repo" and rights.is_own(
                    caller, Stored(author=author), spaces[id]
                )
                groups["pinned" if pinned else kind, own].append(seq)
        seqs = [seq for group in (urgent, *groups.values()) for seq in group[:_MOST]]
        stored = memories.by_seq(tx, seqs)
        viewer = Viewer.of(tx, call, stored.values())
    total = len(urgent) + sum(map(len, groups.values()))
    note = UNREAD if call.project and call.project.unread else None
    return Gathered([viewer.record(stored[seq]) for seq in seqs], total, proposals, note)


def choose(room: int, *sources: Gathered, spare: int = 0) -> tuple[list[Line], int]:
    """The lines that fit, and how many memories do not. In each kind the oldest go first.

    The user's own pins and preferences are chosen as if no one else had written anything. The
    rest share what room is left, less `spare`.
    """
    proposed = {p.memory: p for source in sources for p in source.proposals if p.may_decide}
    found = [memory for source in sources for memory in source.memories]
    found.sort(key=lambda memory: -times.recency(memory.at))
    groups: dict[str, list[int]] = {name: [] for name in _GROUPS}
    lines = []
    for number, memory in enumerate(found):
        group = "proposed" if memory.id in proposed else "pinned" if memory.pinned else memory.kind
        groups.setdefault(group, []).append(number)
        lines.append(line(memory, _TEXT, _remark(memory, proposed.get(memory.id))))
    mine = [[n for n in group if is_own(found[n])] for group in groups.values()]
    chosen = {n for n in _fill(room, mine, lines, set()) if is_standing(found[n])}
    chosen = _fill(room - spare, list(groups.values()), lines, chosen)
    ordered = [number for group in groups.values() for number in group if number in chosen]
    total = sum(source.total for source in sources)
    return [(found[number], lines[number]) for number in ordered], total - len(ordered)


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


def _remark(memory: Stored, proposal: Waiting | None) -> str:
    if proposal:
        proposer, action = label(proposal.proposer), label(proposal.action)
        return f"a proposal by {proposer} to {action} it waits for the user"
    return "pinned" if memory.pinned else ""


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
        entry = f"\n- [{label(id_of(memory))}, {label(memory.scope)}] {_quote(memory, _PIN_LENGTH)}"
        rest = f"\n({len(found.memories) - count} more are pinned: {recall} finds them.)"
        if len((text + entry + rest).encode()) > _INSTRUCTION_BYTES:
            return text + rest
        text += entry
    return text


def opening(call: Call, args: NoArguments) -> Opening:
    found = gather(call)
    return Opening(
        member=call.caller.full_name,
        read_only=call.caller.read_only,
        pins=list(map(_shortened, pins(call, args).memories[:50])),
        memories=list(map(_shortened, found.memories)),
        total=found.total,
        proposals=found.proposals,
    )


def current(call: Call, args: ById) -> Current:
    with call.read() as tx:
        found = scopes.lookup(tx, call.caller, args.ids)
        heads = {id: scopes.current(tx, call.caller, memory) for id, memory in found.items()}
        viewer = Viewer.of(tx, call, heads.values())
    return Current({id: viewer.brief(head) for id, head in heads.items()})


def _shortened(memory: Record) -> Memory:
    return Memory(
        id=memory.id,
        text=memory.text[:_SENT],
        title=memory.title[:_SENT],
        kind=memory.kind,
        scope=memory.scope,
        at=times.iso(memory.at),
        pinned=memory.pinned,
        version=memory.version,
        updated_at=times.iso(memory.updated_at),
        author=memory.author,
    )
