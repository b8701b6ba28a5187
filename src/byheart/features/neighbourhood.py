"""A few memories around a memory, an entity or a search, with their links and entities."""

from collections.abc import Iterable

from msgspec import Struct

from byheart.access import projects, scopes
from byheart.features import entities, inspect
from byheart.memory import links
from byheart.memory.core import Core
from byheart.model import parameters
from byheart.model.arguments import Entities
from byheart.model.caller import Caller
from byheart.model.rows import Filter, Space, Stored
from byheart.search import terms
from byheart.search.query import Query
from byheart.store import memories
from byheart.store.base import Transaction

# More than this cannot be read on one screen.
_MEMORIES = 24
_ENTITIES = 14
_RECENT = 150
_EACH = 3


class Focus(Struct, kw_only=True):
    id: str = ""
    entity: str = ""
    query: str = ""
    kind: str = ""
    entities: bool = True


class Node(Struct):
    key: str
    """A memory's id, or `@` and an entity's key."""
    label: str
    type: str
    is_memory: bool
    central: bool


class Edge(Struct, frozen=True):
    source: str
    target: str
    type: str | None
    """None where a memory mentions an entity."""


class Neighbourhood(Struct):
    nodes: list[Node]
    edges: list[Edge]


def around(core: Core, caller: Caller, focus: Focus) -> Neighbourhood:
    parameters.parse(Entities, {"query": focus.entity})
    project = projects.locate(core.store, caller, None)
    ids = _start(core, caller, focus)
    where = Filter(kind=focus.kind.lower() or None)
    with core.store.read() as tx:
        reader = _Reader(core, tx, inspect.covered(tx, caller, project), where)
        rows = list(scopes.lookup(tx, caller, ids).values())
        if focus.id:
            rows += reader.sharing_entities(rows[0]) if focus.entities else []
        elif focus.entity:
            rows = reader.mentioning(focus.entity, _MEMORIES - 6)
        elif not focus.query:
            rows = reader.latest()
        rows = _distinct(rows)[:_MEMORIES]
        found = links.around(tx, caller, [row.seq for row in rows])
        ends = [seq for link in found[:_MEMORIES] for seq in (link.source, link.target)]
        rows = _distinct(rows + reader.admitted(ends))[: _MEMORIES + 4]
    seqs, shown = {row.seq for row in rows}, {row.id for row in rows}
    centre = rows[0].seq if focus.id else None
    nodes = [Node(m.id, m.title or m.text[:200], m.kind, True, m.seq == centre) for m in rows]
    edges = [Edge(k.source_id, k.target_id, k.type) for k in found if {k.source, k.target} <= seqs]
    edges += (Edge(m.superseded_by, m.id, "replaces") for m in rows if m.superseded_by in shown)
    view = Neighbourhood(nodes, edges)
    if focus.entities:
        _add_entities(view, rows, centre, focus.entity.casefold())
    return view


def _start(core: Core, caller: Caller, focus: Focus) -> list[str]:
    if focus.id:
        given = {"id": focus.id, "kinds": focus.kind, "limit": _MEMORIES - 8}
        reached = [node.memory for node in inspect.look(core, caller, "walk", given).nodes]
        return [memory.id for memory in reached] + list(filter(None, [reached[0].superseded_by]))
    if focus.query:
        given = {"query": focus.query, "kind": focus.kind, "limit": _MEMORIES - 8}
        return [memory.id for memory in inspect.page(core, caller, given, None).memories]
    return []


def _distinct(rows: Iterable[Stored]) -> list[Stored]:
    return list({row.id: row for row in rows}.values())


def _graph_of(rows: Iterable[Stored]) -> entities.Graph:
    graph = entities.Graph()
    graph.read(rows)
    return graph


def _add_entities(view: Neighbourhood, rows: list[Stored], centre: int | None, named: str) -> None:
    """Those that tie memories together, and those of the one in the middle."""
    graph = _graph_of(rows)
    keys = [
        key
        for key in graph.commonest(graph.entities)
        if key == named or len(graph.mentions[key]) > 1 or graph.mentions[key][0].seq == centre
    ]
    for key in sorted(keys, key=lambda key: key != named)[:_ENTITIES]:
        entity = graph.entities[key]
        view.nodes.append(Node(f"@{key}", entity.name, entity.type, False, key == named))
        view.edges += (Edge(memory.id, f"@{key}", None) for memory in graph.mentions[key])


class _Reader:
    def __init__(self, core: Core, tx: Transaction, spaces: list[Space], where: Filter) -> None:
        self._core, self._tx, self._spaces, self._where = core, tx, spaces, where

    def admitted(self, seqs: list[int]) -> list[Stored]:
        rows, spaces = memories.by_seq(self._tx, seqs), {space.id for space in self._spaces}
        return [
            row
            for seq in seqs
            if (row := rows.get(seq))
            and row.space in spaces
            and row.state == "active"
            and self._where.kind in (None, row.kind)
        ]

    def mentioning(self, name: str, limit: int) -> list[Stored]:
        query = Query(text=name, terms=list(dict.fromkeys(terms.terms(name))))
        hits = self._core.search.find(self._tx, self._spaces, query, self._where).hits
        rows = self.admitted([hit.seq for hit in hits[: limit * 3]])
        return _graph_of(rows).mentions[name.casefold()][:limit]

    def sharing_entities(self, memory: Stored) -> list[Stored]:
        names = [entity.name for entity in _graph_of([memory]).entities.values()][:4]
        return [row for name in names for row in self.mentioning(name, _EACH + 2)]

    def latest(self) -> list[Stored]:
        """The newest links, and the newest memories of the entities that come up most."""
        spaces = [space.id for space in self._spaces]
        pairs = self._tx.all("recent_links", spaces=spaces, limit=5)
        newest = memories.newest(self._tx, self._spaces, self._where, _RECENT)
        graph = _graph_of(newest)
        common = [key for key in graph.commonest(graph.entities) if len(graph.mentions[key]) > 1]
        return [
            *self.admitted([seq for pair in pairs for seq in pair]),
            *(row for key in common[:_ENTITIES] for row in graph.mentions[key][:_EACH]),
            *newest[:_MEMORIES],
        ]
