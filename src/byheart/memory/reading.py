"""The one way to search and to list: a selection, a query or none, and a cursor."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from byheart import times
from byheart.access import rights, scopes
from byheart.errors import InvalidInput, ModelError, StoreError
from byheart.memory import fading
from byheart.memory.call import Call
from byheart.memory.views import Viewer
from byheart.model.arguments import Find, Selection
from byheart.model.rows import EVERY_STATE, STRONG, Filter, Record, Space, Stored
from byheart.records import Match, Memory
from byheart.search import periods, reindexing, terms, updates
from byheart.search.query import RERANK_DEPTH, Hit, Query
from byheart.store import memories
from byheart.store.base import Transaction

# Recent saves that have no vector yet get one before the search, up to this many passages.
_CATCH_UP = 32
# A memory that is found by its id has no best passage, so this much of its start stands for one.
_OPENING = 1000
_STALE_PAGE = 1000

Spaces = Callable[[Transaction], list[Space]]


class Result(Struct):
    stored: Stored
    cursor: str
    """Where the list goes on after it."""
    hit: Hit | None = None
    outdated_by: str | None = None


class Page(Struct):
    results: list[Result]
    viewer: Viewer
    more: bool
    match: Match
    note: str | None = None
    ranking: list[int] = []
    """Of a search: the `seq` of the hits on all its pages."""

    def brief(self, result: Result) -> Memory:
        hit = result.hit
        shown = self.viewer.brief(result.stored, (hit.start, hit.stop) if hit else None)
        shown.maybe_outdated_by = result.outdated_by
        return shown

    def record(self, result: Result) -> Record:
        record = self.viewer.record(result.stored)
        record.likeness, record.cursor = _likeness(result.hit) if result.hit else 0, result.cursor
        return record


def select(call: Call, selection: Selection) -> tuple[Spaces, Filter]:
    """What gives the selection's spaces within a transaction, and the condition on their rows."""
    scopes.check(selection.scope, reading=True)
    where = to_filter(selection)
    if selection.own:
        where = replace(where, authors=(call.caller.member, call.caller.full_name))
    wide = selection.files and (
        selection.breadth not in ("here", "rooms") or selection.scope == "all"
    )
    return partial(_spaces, call, selection, call.other_folders if wide else []), where


def time_bounds(args: Struct) -> dict[str, int]:
    """The instants of those of `since`, `until` and `as_of` that are given."""
    return {
        name: periods.bound(value, name, times.now(), end=name != "since")
        for name in ("since", "until", "as_of")
        if (value := getattr(args, name, None))
    }


def to_filter(args: Selection) -> Filter:
    bounds, offset = time_bounds(args), 0
    if args.utc_offset is not None:
        offset = args.utc_offset * 60 * times.SECOND
        days = (name for name in bounds if re.fullmatch(r"[\d-]+", getattr(args, name)))
        bounds |= {name: bounds[name] - offset for name in days}
    elif any(periods.is_in_words(value) for value in (args.since, args.until) if value):
        offset = times.offset(bounds.get("since") or bounds.get("until", 0))
    states = [args.state] if args.state else args.states or ["active"]
    where = Filter(
        states=tuple(state for state in states if state in EVERY_STATE),
        kind=args.kind,
        status=args.status,
        partitions=None if args.partitions is None else tuple(args.partitions),
        tags=tuple(args.tags or ()),
        any_tag=args.any_tag and bool(args.tags),
        since=bounds.get("since", times.EARLIEST),
        until=bounds.get("until", times.LATEST),
        as_of=bounds.get("as_of"),
        utc_offset=offset if bounds else 0,
    )
    if where.since > where.until:
        raise InvalidInput("`since` is later than `until`, so nothing can match.", "Swap them.")
    return where


def _spaces(call: Call, args: Selection, other_folders: list[int], tx: Transaction) -> list[Space]:
    caller, scope = call.caller, args.scope
    if args.breadth == "here" or (scope or "").startswith(rights.ROOM):
        found = scopes.visible(tx, caller, call.project, scope, other_folders)
    elif args.breadth == "rooms":
        found = scopes.visible(tx, caller, call.project, scope, other_folders)
        rooms = [space for space in scopes.shared(tx, caller) if space.scope == "room"]
        found += [room for room in rooms if room not in found and scope in (None, "all")]
    else:
        found = scopes.visible(tx, caller, call.project, "all", other_folders)
        found += scopes.shared(tx, caller)
        if args.breadth == "owned" or scope == "session":
            found += scopes.owned(tx, caller)
        found = [space for space in dict.fromkeys(found) if scope in (None, "all", space.scope)]
    left_out = {"room": not args.rooms, "repo": not args.files}
    return [space for space in found if not left_out.get(space.scope)]


def find(call: Call, args: Find, within: Spaces | None = None) -> Page:
    """A page of the ranking, or with no query of a list. `within` gives other spaces to cover."""
    spaces_in, where = select(call, args)
    if args.stale:
        return _stale(call, args, within)
    if args.query:
        return _search(call, args, args.query, within or spaces_in, where)
    after = _read_cursor(args.cursor, "u" if args.order == "used" else "t")
    with call.read() as tx:
        spaces = (within or spaces_in)(tx)
        if args.order == "used":
            done = max(after[0], 0) if after else 0
            rows = memories.last_used(tx, spaces, where, args.limit + 1, done)
            results = [Result(row, f"u{n}_{row.seq}") for n, row in enumerate(rows, done + 1)]
        else:
            rows = memories.newest(tx, spaces, where, args.limit + 1, after)
            results = [Result(row, f"t{row.at}_{row.seq}") for row in rows]
        viewer = Viewer(tx, call, spaces)
    return Page(results[: args.limit], viewer, len(rows) > args.limit, "strong" if rows else "none")


def _stale(call: Call, args: Find, within: Spaces | None) -> Page:
    """Only the files can tell, so the pages are read until enough are found."""
    wider, kept = replace(args, stale=False, limit=_STALE_PAGE), list[Result]()
    while True:
        page = find(call, wider, within)
        stale = (result for result in page.results if page.viewer.is_stale(result.stored))
        kept += islice(stale, args.limit + 1 - len(kept))
        if len(kept) > args.limit or not page.more or not page.results:
            break
        wider.cursor = page.results[-1].cursor
    more = len(kept) > args.limit
    return Page(kept[: args.limit], page.viewer, more, page.match if kept else "none", page.note)


def _search(call: Call, args: Find, text: str, spaces_in: Spaces, where: Filter) -> Page:
    search, after = call.core.search, _read_cursor(args.cursor, "q")
    reindexing.catch_up(call.core.store)
    embedder, note = (None, None) if args.by_words else search.embedder(may_wait=True)
    if embedder:
        with suppress(ModelError, StoreError):
            search.embed_some(embedder, spaces_in, _CATCH_UP, urgent=True)
    with call.read() as tx:
        spaces = spaces_in(tx)
        if args.by_words:
            query, unread = Query(text="", terms=list(dict.fromkeys(terms.terms(text)))), None
        else:
            query, unread = search.query(tx, spaces, text, embedder, call.now)
        found = search.find(tx, spaces, query, where, explain=args.explain)
        # The head is the same whatever the limit, so that pages agree.
        stored = memories.by_seq(tx, (hit.seq for hit in found.hits[:RERANK_DEPTH]))
        head = [hit for hit in found.hits[:RERANK_DEPTH] if hit.seq in stored]
        unranked = None if args.by_words else search.rerank(query, head, stored)
        match = found.judge()
        for hit in head:
            fading.weigh(hit, stored[hit.seq], call.now)
        head.sort(key=lambda hit: -hit.score)
        outdated = updates.put_first(head, stored, found, partial(_both_hold, tx))
        hits = head + found.hits[RERANK_DEPTH:]
        if not args.by_words and (named := _named(tx, call, spaces, where, text)):
            stop = min(len(named.text), _OPENING)
            first = Hit(named.seq, named.at, 0, stop, 2, 1, 1, True, parts={"id": 2})
            hits = [first, *(hit for hit in hits if hit.seq != named.seq)]
            stored[named.seq], match = named, "strong"
        position = _resume(hits, after)
        page = hits[position : position + args.limit]
        if missing := [hit.seq for hit in page if hit.seq not in stored]:
            stored |= memories.by_seq(tx, missing)
        viewer = Viewer(tx, call, spaces)
    results = [
        Result(stored[hit.seq], f"q{number}_{hit.seq}", hit, outdated.get(hit.seq))
        for number, hit in enumerate(page, position + 1)
        if hit.seq in stored
    ]
    more, match = position + args.limit < len(hits), match if results else "none"
    return Page(results, viewer, more, match, note or unread or unranked, [hit.seq for hit in hits])


def as_ids(query: str) -> list[str]:
    """The ids that a query of one word could be."""
    id = query.strip().strip("`'\"[]()#.,?")
    return [id, id.lower()] if len(id.split()) == 1 else []


def _named(
    tx: Transaction, call: Call, spaces: list[Space], where: Filter, text: str
) -> Stored | None:
    """The memory whose id the query is, if the selection holds it."""
    ids = as_ids(text)
    for memory in scopes.lookup(tx, call.caller, ids).values() if ids else ():
        within = [space for space in spaces if space.id == memory.space]
        if within and memory.seq in memories.matching(tx, within, where):
            return memory
    return None


def _both_hold(tx: Transaction, first: Stored, second: Stored) -> bool:
    return frozenset((first.seq, second.seq)) in memories.linked(tx, [first.seq], updates.DISTINCT)


def _resume(hits: Sequence[Hit], after: tuple[int, int] | None) -> int:
    if after is None:
        return 0
    position, seq = after
    # If the last row has gone since, those after it have moved up.
    return next((n for n, hit in enumerate(hits, 1) if hit.seq == seq), max(position - 1, 0))


def _read_cursor(cursor: str | None, order: str) -> tuple[int, int] | None:
    """A letter for the order, which some pages leave out, then a place in it and a `seq`."""
    if cursor is None:
        return None
    if found := re.fullmatch(rf"{order}?(-?[0-9]{{1,18}})_([0-9]{{1,18}})", cursor):
        return int(found[1]), int(found[2])
    raise bad_cursor()


def bad_cursor() -> InvalidInput:
    return InvalidInput(
        "`cursor` is not one that this recall gave.",
        "Pass it unchanged with the same query, or leave it out to start again.",
        argument="cursor",
    )


def _likeness(hit: Hit) -> float:
    evidence = max(hit.meaning + 0.35 * hit.keywords, 0.8 * hit.keywords, 0)
    if hit.strong:
        return STRONG + (1 - STRONG) * min(max(evidence - 0.45, 0) / 0.8, 1)
    return (STRONG - 0.01) * min(evidence / 0.5, 1)
