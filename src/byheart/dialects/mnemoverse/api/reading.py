"""Searching, listing and getting."""

import re
import time
from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from byheart import times
from byheart.dialects import uuids
from byheart.dialects.mnemoverse import arguments, concepts, likeness
from byheart.dialects.mnemoverse.api import domains, relay
from byheart.errors import InvalidInput, NotFound
from byheart.mcp.catalogue import Json
from byheart.memory import selection, views
from byheart.memory.core import Core
from byheart.memory.whole import finding
from byheart.memory.whole.finding import Among, Held
from byheart.model.arguments import Filters
from byheart.model.caller import Caller

_PAGE = 40_000
_VARIED = 200
_EXPANDED = 10


@relay.for_rooms
def read(core: Core, caller: Caller, args: arguments.RestRead) -> Json:
    began, among = time.perf_counter(), _among(caller, args)
    query = " ".join([args.query, *(args.concepts or ())])
    varying = args.diversity > 0 and args.top_k < _VARIED
    wanted = _VARIED if varying else args.top_k
    hits = finding.rank(core, caller, query, among, wanted, args.min_relevance, with_team=True)
    if varying:
        hits = likeness.varied(hits, args.top_k, args.diversity)
    named, linked = _concepts(query, hits)
    added = []
    if args.include_associations and linked and len(hits) < args.top_k:
        added = _associated(core, caller, among, hits, linked, args)
    found = [(held, "search") for held in hits] + [(held, "association") for held in added]
    if args.order_by == "recency":
        found.sort(key=lambda pair: (-pair[0].memory.at, -pair[0].memory.seq))
    finding.count_as_recalled(core, caller, hits)
    return {
        "items": [_hit(caller, held, args.domain, source) for held, source in found],
        "episodic_hit": any(
            h.memory.text.strip().casefold() == args.query.casefold() for h in hits
        ),
        "query_concepts": list(dict.fromkeys([*(args.concepts or ()), *named])),
        "expanded_concepts": linked if args.include_associations else [],
        "search_time_ms": round(1000 * (time.perf_counter() - began), 1),
    }


def _concepts(query: str, hits: Sequence[Held]) -> tuple[list[str], list[str]]:
    """The concepts of the hits that the query names, and those that are saved beside them."""
    named: list[str] = []
    beside: list[str] = []
    for held in hits:
        names = concepts.of(held.memory)
        if asked := [n for n in names if re.search(rf"(?i)(?<!\w){re.escape(n)}(?!\w)", query)]:
            named += asked
            beside += (name for name in names if name not in asked)
    return named, list(dict.fromkeys(beside))[:_EXPANDED]


def _associated(
    core: Core,
    caller: Caller,
    among: Among,
    hits: Sequence[Held],
    linked: Sequence[str],
    args: arguments.RestRead,
) -> list[Held]:
    """Other memories with one of these concepts. Each has half the relevance of the last hit."""
    relevance = min(held.likeness for held in hits) / 2
    if relevance < args.min_relevance:
        return []
    seen, wanted = {held.memory.seq for held in hits}, {name.casefold() for name in linked}

    def admits(held: Held) -> bool:
        shares = not wanted.isdisjoint(map(str.casefold, concepts.of(held.memory)))
        return shares and held.memory.seq not in seen and (not among.admits or among.admits(held))

    narrowed = replace(among, admits=admits)
    found = finding.rank(core, caller, " ".join(linked), narrowed, args.top_k - len(hits))
    return [replace(held, likeness=relevance) for held in found]


@relay.for_rooms
def recent(core: Core, caller: Caller, args: arguments.Recent) -> Json:
    among = _among(caller, args)
    after = _read_cursor(args.cursor) if args.cursor else None
    rows = list(islice(finding.every(core, caller, among, after=after), args.limit + 1))
    items = [_item(caller, held, args.domain) for held in rows[: args.limit]]
    count = views.fitting([(i["atom_id"], i["content"], i["concepts"]) for i in items], _PAGE)
    last = rows[count - 1].memory if count < len(rows) else None
    return {"items": items[:count], "next_cursor": last and f"{last.at}_{last.seq}"}


def _read_cursor(cursor: str) -> tuple[int, int]:
    if not (parts := re.fullmatch(r"(-?[0-9]{1,18})_([0-9]{1,18})", cursor)):
        raise InvalidInput(
            "`cursor` is not one that a page gave.", "Pass it unchanged, or omit it."
        )
    return int(parts[1]), int(parts[2])


def get(core: Core, caller: Caller, args: arguments.One) -> Json:
    """Whole, and only from the caller's own domains."""
    held = finding.one(core, caller, uuids.decode(args.atom_id))
    if not held or held.scope == "room" or held.memory.state != "active":
        raise NotFound("Your own domains have no memory with this id.", "A read shows each id.")
    return _item(caller, held, None) | {"content": _content(held)}


def _among(caller: Caller, args: arguments.Read | arguments.Recent) -> Among:
    def admits(held: Held) -> bool:
        if args.exclude_author != "me":
            return args.exclude_author not in (held.memory.source, held.memory.author)
        # Every private memory is the caller's, so there it can only mean this agent.
        shared = held.scope in ("team", "room")
        return _is_external(caller, held) if shared else held.memory.source != caller.client

    where = selection.to_filter(Filters(since=args.since, until=args.until))
    among = domains.among(args.domain)
    return replace(among, where=where, admits=admits if args.exclude_author else None)


def _is_external(caller: Caller, held: Held) -> bool:
    own = caller.full_name if held.scope == "room" else caller.member
    return held.scope in ("team", "room") and held.memory.author != own


def _content(held: Held) -> str:
    return f"{held.memory.title}\n{held.memory.text}" if held.memory.title else held.memory.text


def _item(caller: Caller, held: Held, domain: str | None) -> Json:
    memory, content = held.memory, _content(held)
    if len(content) > arguments.CONTENT:  # which only other tools can save
        content = f"{content[: arguments.CONTENT]}… [cut: {len(content):,} characters in all]"
    agent = None if memory.source == "http" else memory.source  # which names no client
    return {
        "atom_id": uuids.shown(memory),
        "content": content,
        "valence": round(memory.valence, 3),
        "importance": memory.importance,
        "concepts": concepts.of(memory),
        "domain": domain if held.scope == "room" else domains.name(memory.partition),
        "metadata": memory.metadata,
        "created_at": times.iso(memory.at),
        "provenance": {"agent_name": agent, "is_external": _is_external(caller, held)},
    }


def _hit(caller: Caller, held: Held, domain: str | None, source: str) -> Json:
    score = round(held.likeness, 3)
    return _item(caller, held, domain) | {"relevance": score, "similarity": score, "source": source}
