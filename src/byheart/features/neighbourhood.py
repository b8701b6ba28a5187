"""A few memories around a memory, an entity or a search, and what relates them."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from byheart.access import scopes
from byheart.features import entities, inspect, survey, walk
from byheart.memory import links, reading, views
from byheart.memory.call import Call
from byheart.model.arguments import Find, Walk
from byheart.model.rows import ABSENT, Stored
from byheart.records import Memory
from byheart.search import engine
from byheart.store import memories

# More than this cannot be read on one screen.
_MEMORIES = 24
_ENTITIES = 14
_RECENT = 150
_EACH = 3
_LEAST_SIMILARITY = 0.3
_SIMILAR_EACH = 2


class Node(Struct):
    key: str
    """A memory's id, with its project if it is another's entry, or `@` and an entity's key."""
    label: str
    type: str
    central: bool
    memory: Memory | None = None


class Edge(Struct, frozen=True):
    source: str
    target: str
    type: str | None
    """A link's, or `replaces`. None where a memory mentions an entity, or is like another."""
    similar: bool = False


class Neighbourhood(Struct):
    nodes: list[Node]
    edges: list[Edge]


def around(call: Call, find: Find, id: str, entity: str, with_entities: bool) -> Neighbourhood:
    """Around the memory or the entity, if one is named. Otherwise what `find` selects."""
    reader = _Reader(call, find)
    if id:
        rows = reader.linked_to(id)
        rows += reader.sharing_entities(rows[0]) if with_entities else []
    elif entity:
        rows = reader.mentioning(entity, _MEMORIES - 6)
    else:
        rows = reader.found(limit=_MEMORIES - 8) if find.query else reader.latest()
    rows = _distinct(rows)[:_MEMORIES]
    with call.read() as tx:
        found = links.around(tx, call.caller, [row.seq for row in rows])
    ends = [seq for link in found[:_MEMORIES] for seq in (link.source, link.target)]
    rows = _distinct(rows + reader.replaced_by(rows) + reader.selected(ends))[: _MEMORIES + 4]
    with call.read() as tx:
        spaces = scopes.readable(tx, call.caller, [*reader.spaces, *(row.space for row in rows)])
        viewer = views.Viewer(tx, call, spaces.values())
    nodes = {row.seq: _node(viewer.brief(row), bool(id) and row is rows[0]) for row in rows}
    pairs = [(link.source, link.target, link.type) for link in found]
    pairs += ((a.seq, b.seq, "replaces") for b in rows for a in rows if b.superseded_by == a.id)
    edges = [Edge(nodes[a].key, nodes[b].key, type) for a, b, type in pairs if {a, b} <= {*nodes}]
    view = Neighbourhood(list(nodes.values()), edges)
    if with_entities:
        joined = {frozenset(pair[:2]) for pair in pairs}
        similar = (pair for pair in _similar(call, rows) if frozenset(pair) not in joined)
        view.edges += (Edge(nodes[a].key, nodes[b].key, None, similar=True) for a, b in similar)
        _add_entities(view, _graph_of(rows), nodes, entity.casefold())
    return view


def _node(memory: Memory, central: bool) -> Node:
    key = (
        f"{memory.id}@{memory.project}" if memory.scope == "repo" and memory.project else memory.id
    )
    return Node(key, memory.title or memory.text[:200], memory.kind, central, memory)


def _distinct(rows: Iterable[Stored]) -> list[Stored]:
    return list({row.seq: row for row in rows}.values())


def _graph_of(rows: Iterable[Stored]) -> entities.Graph:
    graph = entities.Graph()
    # Two anchors in one file have that file in common.
    graph.read(replace(row, files=[path.partition("#")[0] for path in row.files]) for row in rows)
    return graph


def _similar(call: Call, rows: list[Stored]) -> list[tuple[int, int]]:
    """The closest pairs, by `seq`. A few for each memory, since within one search all are close."""
    with call.read() as tx:
        passages = tx.all("vectors_by_span", seqs=[row.seq for row in rows])
        calibration = engine.state(tx).model.calibration
    vectors = {
        seq: vector for seq, start, _, vector in sorted(passages, key=lambda p: p[2]) if not start
    }
    alike = survey.alike(rows, vectors, calibration, _LEAST_SIMILARITY)
    lines: Counter[int] = Counter()
    kept = []
    for one, other, _ in sorted(alike, key=lambda pair: -pair[2]):
        fewer, more = sorted((lines[one.seq], lines[other.seq]))
        if not fewer or more < _SIMILAR_EACH:
            kept.append((one.seq, other.seq))
            lines.update(kept[-1])
    return kept


def _add_entities(
    view: Neighbourhood, graph: entities.Graph, nodes: dict[int, Node], named: str
) -> None:
    """Those that several memories mention, and those of the one in the middle."""
    keys = [
        key
        for key in graph.commonest(graph.entities)
        if key == named or len(graph.mentions[key]) > 1 or nodes[graph.mentions[key][0].seq].central
    ]
    tags = {tag.casefold() for row in graph.memories.values() for tag in row.tags}
    chosen = tags | {key for key in keys if graph.entities[key].type == "file"}
    for key in sorted(keys, key=lambda key: (key != named, key not in chosen))[:_ENTITIES]:
        entity = graph.entities[key]
        view.nodes.append(Node(f"@{key}", entity.name, entity.type, key == named))
        view.edges += (Edge(nodes[row.seq].key, f"@{key}", None) for row in graph.mentions[key])


class _Reader:
    def __init__(self, call: Call, find: Find) -> None:
        self._call, self._find = call, find
        self.spaces = [space.id for space in inspect.spaces(call, find)]

    def found(self, **changes: object) -> list[Stored]:
        page = reading.find(self._call, replace(self._find, **changes))
        return [result.stored for result in page.results]

    def selected(self, seqs: list[int]) -> list[Stored]:
        with self._call.read() as tx:
            rows = memories.by_seq(tx, seqs)
        return [
            row
            for seq in seqs
            if (row := rows.get(seq))
            and row.space in self.spaces
            and row.state == "active"
            and self._find.kind in (None, row.kind)
        ]

    def replaced_by(self, rows: list[Stored]) -> list[Stored]:
        """What each of these replaced last."""
        with self._call.read() as tx:
            older = [memories.select(tx, "memories_replaced_by", id=row.id) for row in rows]
        visible = (
            [m for m in group if m.space in self.spaces and m.state != ABSENT] for group in older
        )
        return [max(group, key=lambda memory: memory.at) for group in visible if group]

    def linked_to(self, id: str) -> list[Stored]:
        """The memory, what its links reach, and its replacement."""
        kind, caller = self._find.kind, self._call.caller
        args = Walk(id=id, kinds=[kind] if kind else None, limit=_MEMORIES - 8)
        with self._call.read() as tx:
            rows = [step.memory for step in walk.steps(tx, caller, args)[0]]
            return [*rows, *scopes.lookup(tx, caller, [rows[0].superseded_by or ""]).values()]

    def mentioning(self, name: str, limit: int) -> list[Stored]:
        rows = self.found(query=name, by_words=True, limit=limit * 3)
        return _graph_of(rows).mentions[name.casefold()][:limit]

    def sharing_entities(self, memory: Stored) -> list[Stored]:
        names = [entity.name for entity in _graph_of([memory]).entities.values()][:4]
        return [row for name in names for row in self.mentioning(name, _EACH + 2)]

    def latest(self) -> list[Stored]:
        """The newest links, and the newest memories of the entities that come up most."""
        with self._call.read() as tx:
            pairs = tx.all("recent_links", spaces=self.spaces, limit=5)
        graph = _graph_of(newest := self.found(limit=_RECENT))
        common = [key for key in graph.commonest(graph.entities) if len(graph.mentions[key]) > 1]
        return [
            *self.selected([seq for pair in pairs for seq in pair]),
            *(row for key in common[:_ENTITIES] for row in graph.mentions[key][:_EACH]),
            *newest[:_MEMORIES],
        ]
