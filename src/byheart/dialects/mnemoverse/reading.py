"""The replies of the REST routes that search, list and count."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from statistics import fmean

from msgspec.structs import replace

from byheart import times
from byheart.access import rights, scopes
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.dialects import records, uuids
from byheart.dialects.mnemoverse import domains, schemas
from byheart.errors import InvalidInput, NotFound
from byheart.mcp.catalogue import Json
from byheart.memory import views
from byheart.model import parameters
from byheart.model.arguments import Find, NoArguments
from byheart.model.rows import Record

COMPARED = 2000
"""Characters of a memory whose words are compared with another's."""
_PAGE = 40_000
_VARIED = 200
_EXPANDED = 10


def read(api: Api, args: schemas.RestRead) -> Json:
    began, (selection, admits) = time.perf_counter(), _filters(api, args)
    query = " ".join([args.query, *(args.concepts or ())])
    varying = args.diversity > 0 and args.top_k < _VARIED
    selection = replace(selection, query=query, limit=_VARIED if varying else args.top_k)
    hits = records.search(api, selection, admits, args.min_relevance)
    hits = records.used(api, _varied(hits, args) if varying else hits)
    named, linked = _query_concepts(query, hits)
    linked = linked if args.include_associations else []
    found = [(memory, "search") for memory in hits]
    if linked and len(hits) < args.top_k:
        found += ((memory, "association") for memory in _associated(api, args, hits, linked))
    if args.order_by == "recency":
        found.sort(key=lambda pair: (-pair[0].at, -pair[0].created_at))
    return {
        "items": [_hit(memory, args.domain, source) for memory, source in found],
        "episodic_hit": any(m.text.strip().casefold() == args.query.casefold() for m in hits),
        "query_concepts": list(dict.fromkeys([*(args.concepts or ()), *named])),
        "expanded_concepts": linked,
        "search_time_ms": round(1000 * (time.perf_counter() - began), 1),
    }


def _filters(api: Api, args: schemas.Read | schemas.Recent) -> tuple[Find, records.Test | None]:
    def admits(memory: Record) -> bool:
        if args.exclude_author != "me":
            return args.exclude_author not in (memory.source, memory.author)
        # Every private memory is the caller's, so there it can only mean this agent.
        shared = scopes.is_shared(memory.scope)
        return not memory.own if shared else memory.source != api.caller.client

    selection = replace(domains.selection(args.domain), since=args.since, until=args.until)
    return selection, admits if args.exclude_author else None


def _varied(hits: Sequence[Record], args: schemas.Read) -> list[Record]:
    """Maximal marginal relevance: each next hit loses by its overlap with those chosen."""
    found, weight = list(map(words, hits)), args.diversity
    repeated = dict.fromkeys(range(len(hits)), 0.0)
    chosen: list[Record] = []
    while repeated and len(chosen) < args.top_k:
        best = max(repeated, key=lambda n: (1 - weight) * hits[n].likeness - weight * repeated[n])
        chosen.append(hits[best])
        del repeated[best]
        for n, most in repeated.items():
            repeated[n] = max(most, overlap(found[n], found[best]))
    return chosen


def overlap(one: set[str], other: set[str]) -> float:
    from byheart.search import terms

    return terms.overlap(one, other)


def words(memory: Record) -> set[str]:
    from byheart.search import terms

    return set(terms.terms(f"{memory.title} {memory.text[:COMPARED]}"))


def concepts(memory: Record) -> list[str]:
    """Tags count, as other tools save no concepts."""
    return list(dict.fromkeys(memory.concepts + memory.tags))


def _query_concepts(query: str, hits: Sequence[Record]) -> tuple[list[str], list[str]]:
    """The concepts of the hits that the query names, and those that are saved beside them."""
    named: list[str] = []
    beside: list[str] = []
    for names in map(concepts, hits):
        if asked := [n for n in names if re.search(rf"(?i)(?<!\w){re.escape(n)}(?!\w)", query)]:
            named += asked
            beside += (name for name in names if name not in asked)
    return named, list(dict.fromkeys(beside))[:_EXPANDED]


def _associated(
    api: Api, args: schemas.RestRead, hits: list[Record], linked: list[str]
) -> list[Record]:
    """Other memories with one of these concepts. Each has half the relevance of the last hit."""
    if (relevance := min(memory.likeness for memory in hits) / 2) < args.min_relevance:
        return []
    seen, wanted = {memory.id for memory in hits}, {name.casefold() for name in linked}
    selection, passes = _filters(api, args)

    def admits(memory: Record) -> bool:
        shares = not wanted.isdisjoint(map(str.casefold, concepts(memory)))
        return shares and memory.id not in seen and (not passes or passes(memory))

    spare = args.top_k - len(hits)
    selection = replace(selection, query=" ".join(linked), limit=spare, private_query=True)
    return [replace(m, likeness=relevance) for m in records.search(api, selection, admits)]


def recent(api: Api, args: schemas.Recent) -> Json:
    selection, admits = _filters(api, args)
    if args.cursor and not re.fullmatch(r"(=?-?[0-9]{1,18}_[0-9]{1,18}=?){1,2}", args.cursor):
        cause = "`cursor` is not one that a page gave."
        raise InvalidInput(cause, "Pass it unchanged, or omit it.")
    selection.cursor = args.cursor.replace("=", ".") if args.cursor else None
    found = list(islice(records.every(api, selection, admits), args.limit + 1))
    items = [_item(memory, args.domain) for memory in found[: args.limit]]
    count = views.fitting([(i["atom_id"], i["content"], i["concepts"]) for i in items], _PAGE)
    cursor = found[count - 1].cursor if count < len(found) else None
    # This list has one order, so it needs no letter for that. The original's cursors have no dot.
    cursor = cursor and cursor.replace("t", "").replace(".", "=")
    return {"items": items[:count], "next_cursor": cursor}


def get(api: Api, args: schemas.One) -> Json:
    """Whole, and only from the caller's own domains."""
    id = uuids.decode(args.atom_id)
    memory = records.get(api, [id]).get(id)
    if not memory or memory.scope.startswith(rights.ROOM) or memory.state != "active":
        raise NotFound("Your own domains have no memory with this id.", "A read shows each id.")
    return _item(memory, None) | {"content": _content(memory)}


def _content(memory: Record) -> str:
    return f"{memory.title}\n{memory.text}" if memory.title else memory.text


def _item(memory: Record, domain: str | None) -> Json:
    content = _content(memory)
    if len(content) > schemas.CONTENT:  # which only other tools can save
        content = f"{content[: schemas.CONTENT]}… [cut: {len(content):,} characters in all]"
    agent = None if memory.source == "http" else memory.source  # which names no client
    return {
        "atom_id": uuids.shown(memory),
        "content": content,
        "valence": round(memory.valence, 3),
        "importance": memory.importance,
        "concepts": concepts(memory),
        "domain": domain if domains.room(domain) else memory.partition or domains.GENERAL,
        "metadata": memory.metadata,
        "created_at": times.iso(memory.at),
        "provenance": {"agent_name": agent, "is_external": not memory.own},
    }


def _hit(memory: Record, domain: str | None, source: str) -> Json:
    score = round(memory.likeness, 3)
    return _item(memory, domain) | {"relevance": score, "similarity": score, "source": source}


def stats(api: Api, args: NoArguments) -> Json:
    found, status = _outlines(api, None), api.run(operations.STATUS)
    summaries = sum(memory.kind == "summary" for memory in found)
    return {
        "total_atoms": len(found),
        "episodes": len(found) - summaries,
        "prototypes": summaries,
        "singletons": sum(not concepts(memory) for memory in found),
        "episodic_fingerprints": len(found),  # each has the digest that finds a repeat
        "hebbian_edges": _Graph(found).count_edges(),
        "domains": sorted({memory.partition or domains.GENERAL for memory in found}),
        "avg_valence": round(fmean([memory.valence for memory in found] or [0]), 3),
        "avg_importance": round(fmean([memory.importance for memory in found] or [0]), 3),
        "identity": status.member or "the user of this machine",
        "store": status.store,
    }


def graph(api: Api, args: schemas.Graph) -> Json:
    parameters.check_size("an item of seeds", max(args.seeds, key=len), None, 200)
    least = args.min_weight if args.min_weight is not None else 0.05 if args.depth > 1 else 0.0
    if not 0 <= least < float("inf"):
        raise InvalidInput("`min_weight` must be a number of 0 or more.")
    found = _Graph(_outlines(api, args.domain)).around(args.seeds, args.depth, least, args.limit)
    edges = sorted(found[: args.limit], key=_strength)
    for edge in edges:
        edge["weight"] = round(edge["weight"], 3)
    shown = {"nodes": nodes(edges), "edges": edges, "truncated": len(found) > args.limit}
    return shown | {"min_weight_applied": least}


def nodes(edges: list[Json]) -> list[Json]:
    degrees = Counter(edge[end] for edge in edges for end in ("source", "target"))
    return [{"concept": name, "degree": degree} for name, degree in degrees.most_common()]


def _outlines(api: Api, domain: str | None) -> list[Record]:
    """A room's memories, or else all the caller's, oldest first and without their texts."""
    selection = domains.selection(domain if domains.room(domain) else None)
    found = [replace(memory, text="", metadata={}) for memory in records.every(api, selection)]
    return sorted(found, key=lambda memory: -memory.created_at)[::-1]


class _Graph:
    """Two concepts are linked if a memory has both. Case is ignored; the first spelling shows."""

    def __init__(self, found: Iterable[Record]) -> None:
        self._names: dict[str, str] = {}
        self._holders: dict[str, list[tuple[Record, set[str]]]] = defaultdict(list)
        for memory in found:
            keys = {name.casefold() for name in concepts(memory)}
            for name in concepts(memory):
                self._names.setdefault(name.casefold(), name)
            for key in keys:
                self._holders[key].append((memory, keys))

    def count_edges(self) -> int:
        around = (set().union(*(keys for _, keys in found)) for found in self._holders.values())
        return sum(len(keys) - 1 for keys in around) // 2

    def around(self, seeds: Iterable[str], depth: int, least: float, limit: int) -> list[Json]:
        """The nearest edges first, so that each of the first `limit` leads back to a seed."""
        edges: list[Json] = []
        done: set[str] = set()
        frontier = {seed.casefold() for seed in seeds} & self._names.keys()
        for _ in range(depth):
            step: list[Json] = []
            for key in sorted(frontier):
                done.add(key)
                step += (edge for edge in self._edges(key, done) if edge["weight"] >= least)
            edges += sorted(step, key=_strength)
            if len(edges) > limit:
                break
            frontier = {edge["target"].casefold() for edge in step} - done
        return edges

    def _edges(self, key: str, skipped: set[str]) -> Iterable[Json]:
        together = defaultdict(list)
        for memory, keys in self._holders[key]:
            for other in keys - skipped:
                together[other].append(memory)
        for other, both in together.items():
            either = len(self._holders[key]) + len(self._holders[other]) - len(both)
            yield {
                "source": self._names[key],
                "target": self._names[other],
                "weight": len(both) / either,
                "valence": round(fmean(memory.valence for memory in both), 3),
                "count": len(both),
                "updated_at": times.iso(max(memory.updated_at for memory in both)),
            }


def _strength(edge: Json) -> tuple[float, int, str, str]:
    return -edge["weight"], -edge["count"], edge["source"], edge["target"]


def vault(api: Api, args: NoArguments) -> Json:
    reply = api.run(operations.VAULT_LIST)
    listed = [
        {"alias": s.alias, "context": s.context, "concepts": s.concepts} for s in reply.secrets
    ]
    return {"secrets": listed} | ({"omitted": reply.omitted} if reply.omitted else {})
