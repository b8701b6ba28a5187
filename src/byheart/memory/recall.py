"""Searching and listing memories: in brief for an agent, and whole for a dialect."""

from collections.abc import Sequence
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import asdict

from byheart.access import scopes
from byheart.memory import anchors, reading, views
from byheart.memory.call import Call
from byheart.model.arguments import ById, Find, Recall, Selection
from byheart.model.rows import Record
from byheart.records import Match, Memory, Recalled
from byheart.repo.files import Problem
from byheart.search.query import POOL
from byheart.store import memories

_PROBLEMS = 450
"""Characters of a note."""
_WHOLE_PAGE = 4_000_000


class Found(Struct, omit_defaults=True):
    memories: list[Record]
    match: Match = "none"
    cursor: str | None = None
    note: str | None = None
    partial: bool = False
    """Another store that the selection covers gave no answer."""


class Browsed(Struct):
    page: Recalled
    total: int = 0
    """How many memories all the pages hold."""
    capped: bool = False
    """A search keeps only its best hits, and more may match."""


class Records(Struct):
    memories: dict[str, Record]
    """By each id that was found."""


class Partitions(Struct):
    names: list[str]


def recall(call: Call, args: Recall | Find) -> Recalled:
    args = args if isinstance(args, Find) else Find(**asdict(args))
    page = reading.find(call, args)
    return _recalled(call, args, page, anchored_at_paths(call, args, page))


def browse(call: Call, args: Find) -> Browsed:
    page = reading.find(call, args)
    anchored = anchored_at_paths(call, args, page)
    total = len({*page.ranking, *anchored})
    if not args.query:
        spaces_in, where = reading.select(call, args)
        with call.read() as tx:
            total = sum(memories.count(tx, spaces_in(tx), where).values())
    return Browsed(_recalled(call, args, page, anchored), total, len(page.ranking) >= POOL)


def _recalled(call: Call, args: Find, page: reading.Page, anchored: dict[int, Memory]) -> Recalled:
    ranked = {result.stored.seq: _shown(page, result, args.explain) for result in page.results}
    # They open the first page, the ranked ones first, and are passed over after that.
    first = {seq: shown for seq, shown in ranked.items() if seq in anchored}
    first = {} if args.cursor else first | {s: m for s, m in anchored.items() if s not in first}
    listed = first | {seq: shown for seq, shown in ranked.items() if seq not in anchored}
    shown = list(listed.values())[: args.limit]
    count = views.fitting(shown)
    done = {*list(listed)[:count], *anchored}
    read = list(takewhile(lambda result: result.stored.seq in done, page.results))
    if call.counts_as_use:
        call.core.activity.used(r.stored.seq for r in read if r.hit and r.hit.strong)
    match = "strong" if first else page.match if count else "none"
    reply = Recalled(shown[:count], match, len(shown) - count, note=_note(call, page))
    reply.note = views.notes(reply.note, anchors.advice(reply.memories))
    if page.more or len(read) < len(page.results):
        reply.cursor = read[-1].cursor if read else args.cursor or "q0_0"
    return reply


def find(call: Call, args: Find) -> Found:
    """Nothing counts as used until `use` says so, since a dialect may show only some."""
    call.core.activity.flush_for((call.caller.org, call.caller.member))
    page, room = reading.find(call, args), _WHOLE_PAGE
    records: list[Record] = []
    for result in page.results:
        if room > 0:
            records.append(page.record(result))
            room -= len(result.stored.text)
    more = records and (page.more or len(records) < len(page.results))
    return Found(records, page.match, records[-1].cursor if more else None, _note(call, page))


def partitions(call: Call, args: Selection) -> Partitions:
    """Those that the selection's spaces have a memory in, of any state."""
    spaces_in, _ = reading.select(call, args)
    with call.read() as tx:
        rows = tx.all("partitions_in", spaces=[space.id for space in spaces_in(tx)])
    return Partitions([name for (name,) in rows])


def get(call: Call, args: ById) -> Records:
    """In any state."""
    call.core.activity.flush_for((call.caller.org, call.caller.member))
    with call.read() as tx:
        found = scopes.lookup(tx, call.caller, args.ids)
        viewer = views.Viewer.of(tx, call, found.values())
    return Records({id: viewer.record(memory) for id, memory in found.items()})


def use(call: Call, args: ById) -> Records:
    """Count these as recalled, which keeps them from fading."""
    with call.read() as tx:
        call.core.activity.used(m.seq for m in scopes.lookup(tx, call.caller, args.ids).values())
    return Records({})


def _shown(page: reading.Page, result: reading.Result, explain: bool) -> Memory:
    shown = page.brief(result)
    if explain and result.hit:
        parts = {"score": result.hit.score, **result.hit.parts}
        shown.explain = {name: round(value, 3) for name, value in parts.items() if value}
    return shown


def anchored_at_paths(call: Call, args: Find, page: reading.Page) -> dict[int, Memory]:
    """The memories anchored at the paths that the query names, by `seq`."""
    if args.stale or not (named := anchors.named_in(args.query or "")):
        return {}
    spaces_in, where = reading.select(call, args)
    with call.read() as tx:
        spaces = spaces_in(tx)
        if not (seqs := anchors.find(tx, call.project, spaces, named)):
            return {}
        allowed = set(memories.matching(tx, spaces, where))
        seqs = [seq for seq in seqs if seq in allowed]
        if len(seqs) > args.limit and (page.results or args.cursor):
            return {}  # paths are keywords too, so the ranking chooses
        rows = memories.by_seq(tx, seqs[: args.limit])
        viewer = views.Viewer(tx, call, spaces)
    return {seq: viewer.brief(rows[seq]) for seq in seqs[: args.limit]}


def _note(call: Call, page: reading.Page) -> str | None:
    return views.notes(page.note, _skipped(call.project.problems if call.project else ()))


def _skipped(problems: Sequence[Problem]) -> str | None:
    if not problems:
        return None
    named = list(map(str, problems[:2]))
    # Whole ones only, since a cut could leave a quotation open.
    while sum(map(len, named)) > _PROBLEMS:
        named.pop()
    more = len(problems) - len(named)
    rest = [f"`status` lists {more} more."] if more else []
    return " ".join(["Some memory files could not be read in full.", *named, *rest])
