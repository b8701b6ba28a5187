"""What a conversation starts with: every standing rule, then open tasks and recent decisions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from byheart import times
from byheart.access import rights, scopes
from byheart.features.hooks.lines import Match, is_own, is_own_rule, is_rule, is_welcome
from byheart.memory import proposing
from byheart.memory.call import Call
from byheart.memory.views import Viewer
from byheart.model.rows import Space, Stored
from byheart.quoting import label
from byheart.records import Memory, Waiting
from byheart.store import memories
from byheart.store.base import Transaction

LENGTH = 6000
CONTENTS = "Pins, preferences, open tasks and the latest decisions"
UNREAD = "Some changes to the repository's memory files are not read yet."
WHOLE, _SHORTENED = 600, 280
"""A rule is quoted up to the first length, or the second if they would not all fit."""

_FRAME = 190
"""The room for the heading, and for the count of what was left out."""
_NEWS = 1500
"""The most that tasks, decisions and proposals get. Few conversations need any one of them."""
_BESIDE_OTHERS = 600
"""What those get before other people's rules do, if there are too many of these anyway."""
_KINDS = ("preference", "task", "decision")
_REASONS = {
    "proposed": "has a proposal that waits",
    "pinned": "is pinned",
    "preference": "is a preference",
    "task": "is an open task",
    "decision": "is a recent decision",
}
"""By group, in the order that they are shown."""
_CLOSED = {"done", "closed", "complete", "completed", "cancelled", "canceled", "resolved"}
_CLOSED |= {"dropped", "finished", "fixed", "wontfix"}
_MOST_RULES, _MOST_NEWS = 130, 40
"""More lines than there is room for."""
_FORBIDS = r"(?i)\b(?:never|must|do not|don['’]t)\b"
_CHECKING = times.SECOND
"""After this long the lines go without a check of their files, rather than not at all."""
_ENDS = 8


class Gathered(Struct):
    """What one store has for a briefing."""

    matches: list[Match]
    total: int
    proposals: list[Waiting]
    note: str | None = None
    rules: int = 0
    """How many of the total are pins and preferences."""
    later: dict[str, Match] = {}
    """By a memory's id, the one that surely outdates it."""


class Briefing(Struct):
    lines: list[tuple[Match, str]]
    left_out: int


class Overflow(Struct):
    """The standing rules that the briefing has no room for."""

    total: int
    first: list[Memory]
    """Those that count for least come first."""


def gather(call: Call) -> Gathered:
    proposals = proposing.waiting(call)
    proposed = [proposal.memory for proposal in proposals if proposal.may_decide]
    with call.read() as tx:
        spaces = call.visible(tx)
        urgent = [memory.seq for memory in scopes.lookup(tx, call.caller, proposed).values()]
        rules, news = _candidates(tx, call, spaces, urgent)
        seqs = [seq for group in (urgent, *news) for seq in group[:_MOST_NEWS]]
        seqs += (seq for group in rules for seq in group[:_MOST_RULES])
        stored = memories.by_seq(tx, seqs)
        later = _later(tx, spaces, list(stored.values()))
        viewer = Viewer.of(tx, call, [*stored.values(), *later.values()])

    def show(memory: Stored) -> Memory:
        late = times.now() - call.now > _CHECKING
        shown = viewer.brief(replace(memory, anchors={}) if late else memory, quick=True)
        if newer := later.get(memory.seq):
            shown.maybe_outdated_by = viewer.name(newer.space, newer.id)
        return shown

    def match(memory: Stored) -> Match:
        return Match(viewer.record(memory), partial(show, memory))

    rows = (stored[seq] for seq in seqs)
    found = [
        match(row) for row in rows if is_rule(row) or row.seq in urgent or is_welcome(row, call.now)
    ]
    total = sum(map(len, (urgent, *rules, *news)))
    note = UNREAD if call.project and call.project.unread else None
    updates = {match(stored[seq]).memory.id: match(later[seq]) for seq in later.keys() & stored}
    return Gathered(found, total, proposals, note, sum(map(len, rules)), updates)


def _candidates(
    tx: Transaction, call: Call, spaces: Sequence[Space], without: Sequence[int]
) -> tuple[list[list[int]], list[list[int]]]:
    """Groups of rules, the weightiest first, and groups of the other kinds, the newest first."""
    by_id = {space.id: space for space in spaces}
    # The user's own are grouped apart, so that no number of others can take their places.
    rules: dict[tuple[bool, bool], list[tuple[float, int, int]]] = defaultdict(list)
    news: dict[tuple[str, bool], list[int]] = defaultdict(list)
    for seq, kind, pinned, status, id, author, importance, length in tx.all(
        "briefing_candidates",
        spaces=list(by_id),
        kinds=_KINDS,
        now=call.now,
        horizon=times.horizon(),
    ):
        if seq in without:
            continue
        space = by_id[id]
        own = space.scope != "repo" and rights.is_own(call.caller, Stored(author=author), space)
        if pinned or kind == "preference":
            rules[pinned, own].append((-importance, length, seq))
        elif kind != "task" or status.lower() not in _CLOSED:
            news[kind, own].append(seq)
    return [[seq for *_, seq in sorted(group)] for group in rules.values()], list(news.values())


def _later(tx: Transaction, spaces: Sequence[Space], briefed: list[Stored]) -> dict[int, Stored]:
    """By `seq`, what surely outdates each. That is nearly the same sentence."""
    if not briefed:
        return {}
    alike = memories.select(
        tx,
        "starting_or_ending_alike",
        spaces=[space.id for space in spaces],
        starts=list({memory.text[:_ENDS] for memory in briefed}),
        ends=list({memory.text[-_ENDS:] for memory in briefed}),
        size=_ENDS,
    )
    if len(compared := {memory.seq: memory for memory in (*alike, *briefed)}) < 2:
        return {}
    from byheart.search import updates

    pairs = list(updates.near_twins(compared.values()))
    apart = (
        memories.linked(tx, {older.seq for older, _ in pairs}, updates.DISTINCT) if pairs else ()
    )
    return {old.seq: new for old, new in pairs if frozenset((old.seq, new.seq)) not in apart}


class _Page:
    """The lines that have been chosen, and the room that is left."""

    def __init__(self, room: int, proposed: dict[str, Waiting]) -> None:
        self.lines: dict[Match, str] = {}
        self.room, self._proposed = room, proposed

    def group(self, match: Match) -> str:
        memory = match.memory
        return (
            "proposed"
            if memory.id in self._proposed
            else "pinned"
            if memory.pinned
            else memory.kind
        )

    def add_rules(self, rules: Iterable[Match], reserve: int) -> None:
        """All of them if at all possible. Otherwise `reserve` is left for what follows."""
        rules = sorted(rules, key=_weight)
        for length in (WHOLE, _SHORTENED):
            lines = {match: self._line(match, length) for match in rules}
            if sum(len(text) + 1 for text in lines.values()) <= self.room:
                reserve = 0
                break
        for match, text in lines.items():
            self._add(match, text, reserve)

    def add_news(self, news: Iterable[Match], room: int) -> None:
        reserve = max(self.room - room, 0)
        for match in news:
            if match not in self.lines and not self._add(match, self._line(match), reserve):
                return

    def _add(self, match: Match, text: str, reserve: int) -> bool:
        if fits := len(text) < self.room - reserve:
            self.lines[match] = text
            self.room -= len(text) + 1
        return fits

    def _line(self, match: Match, length: int = _SHORTENED) -> str:
        if proposal := self._proposed.get(match.memory.id):
            proposer, action = label(proposal.proposer), label(proposal.action)
            return match.line(length, f"a proposal by {proposer} to {action} it waits for the user")
        return match.line(length, "pinned" if match.memory.pinned else "")


def _weight(rule: Match) -> tuple[bool, float, bool, int]:
    """Which rules stay when not all can. Age plays no part."""
    memory = rule.memory
    forbids = re.search(_FORBIDS, memory.text[:WHOLE])
    return not memory.pinned, -memory.importance, not forbids, len(memory.text)


def choose(*sources: Gathered, rules_only: bool = False) -> Briefing:
    """The user's own rules are chosen as if no one else had written anything."""
    proposed = {p.memory: p for source in sources for p in source.proposals if p.may_decide}
    notes = sum(len(source.note) + 1 for source in sources if source.note)
    page = _Page(LENGTH - _FRAME - notes, proposed)
    found = [match for source in sources for match in source.matches]
    found.sort(key=lambda match: -times.recency(match.memory.at))
    page.add_rules((match for match in found if is_own_rule(match.memory)), 0)
    others = (match for match in found if is_rule(match.memory) and not is_own(match.memory))
    page.add_rules(others, _BESIDE_OTHERS)
    groups: dict[str, list[Match]] = {name: [] for name in _REASONS}
    for match in found:
        groups.setdefault(page.group(match), []).append(match)
    if not rules_only:
        turns = zip_longest(groups["proposed"], groups["task"], groups["decision"])
        page.add_news((match for turn in turns for match in turn if match), _NEWS)
    lines = [
        (match.because(reason), page.lines[match])
        for name, reason in _REASONS.items()
        for match in sorted(groups[name], key=lambda match: not is_own_rule(match.memory))
        if match in page.lines
    ]
    total = sum(source.rules if rules_only else source.total for source in sources)
    later = {id: match for source in sources for id, match in source.later.items()}
    return Briefing(_with_updates(page, lines, later), max(total - len(lines), 0))


def _with_updates(
    page: _Page, lines: list[tuple[Match, str]], later: dict[str, Match]
) -> list[tuple[Match, str]]:
    """What outdates a line comes just before it, whatever its kind, if there is room."""
    chosen = {match.memory.id: (match, text) for match, text in lines}
    ordered: dict[str, tuple[Match, str]] = {}
    for id in list(chosen):
        if (newer := later.get(id)) and newer.memory.id not in chosen:
            page.add_news([newer], page.room)
            if newer in page.lines:
                chosen[newer.memory.id] = newer.because("may outdate another"), page.lines[newer]
        if newer and newer.memory.id in chosen:
            ordered.setdefault(newer.memory.id, chosen[newer.memory.id])
        ordered.setdefault(id, chosen[id])
    return list(ordered.values())


def overflow(call: Call) -> Overflow:
    gathered = gather(call)
    chosen = choose(gathered, rules_only=True)
    sent = {match.memory.id for match, _ in chosen.lines}
    left = [m for m in gathered.matches if is_rule(m.memory) and m.memory.id not in sent]
    left.sort(key=_weight, reverse=True)
    return Overflow(chosen.left_out, [match.show() for match in left[:10]])
