"""The graph of entities. It is read from the memories when asked for, so it is always current."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from byheart.errors import InvalidInput
from byheart.features import extraction
from byheart.memory import remember, views
from byheart.memory.call import Call
from byheart.memory.core import Core
from byheart.model.arguments import Alias, Entities, Save
from byheart.model.rows import ACTIVE, Filter, Space, Stored
from byheart.records import Memory, Remembered
from byheart.search import aliases, terms
from byheart.search.query import Query
from byheart.store import memories
from byheart.store.base import Transaction

_RECENT = 300
_FOLLOWED = 20
_IDS = 5


class Graph:
    """Entities and their relations, as far as some memories tell."""

    def __init__(self) -> None:
        self.entities: dict[str, extraction.Entity] = {}
        self.memories: dict[int, Stored] = {}
        self.mentions: dict[str, list[Stored]] = defaultdict(list)
        self.relations: dict[tuple[str, str, str], list[Stored]] = defaultdict(list)

    def read(self, rows: Iterable[Stored]) -> None:
        for memory in rows:
            if self.memories.setdefault(memory.seq, memory) is not memory:
                continue
            found = extraction.extract(memory)
            for key, entity in found.entities.items():
                self.entities.setdefault(key, entity)
                self.mentions[key].append(memory)
            for relation in sorted(found.relations):
                self.relations[relation].append(memory)

    def neighbours(self, keys: Sequence[str]) -> list[str]:
        """The entities one step from these, closest first."""
        ties: Counter[str] = Counter()
        for (source, _, target), rows in self.relations.items():
            if (source in keys) != (target in keys):
                ties[target if source in keys else source] += len(rows)
        return [key for key, _ in ties.most_common()]

    def commonest(self, keys: Iterable[str]) -> list[str]:
        return sorted(keys, key=lambda key: (-len(self.mentions[key]), key))


class EntityView(Struct):
    name: str
    type: str
    mentions: int
    memories: list[str]


class RelationView(Struct):
    source: str
    relation: str
    target: str
    count: int


class EntityGraph(Struct):
    entities: list[EntityView]
    relations: list[RelationView]
    memories: list[Memory]
    truncated: bool


def explore(
    core: Core,
    tx: Transaction,
    spaces: Sequence[Space],
    names: Sequence[str],
    depth: int,
    where: Filter = ACTIVE,
) -> tuple[Graph, list[str]]:
    """The entities that match these names, then those up to `depth` steps on, by key."""
    graph = Graph()
    if not names:
        graph.read(memories.newest(tx, spaces, where, _RECENT))
        return graph, graph.commonest(graph.entities)

    def look_up(wanted: Iterable[str]) -> None:
        for name in wanted:
            query = Query(text=name, terms=list(dict.fromkeys(terms.terms(name))))
            hits = core.search.find(tx, spaces, query, where).hits
            graph.read(
                memories.by_seq(tx, {hit.seq for hit in hits} - graph.memories.keys()).values()
            )

    look_up(names)
    parts = [name.casefold() for name in names]
    if not any(part in key for key in graph.entities for part in parts):
        graph.read(memories.newest(tx, spaces, where, _RECENT))  # part of a word is in no index
    reached = graph.commonest(key for key in graph.entities if any(part in key for part in parts))
    for step in range(depth):
        fresh = graph.neighbours(reached)
        reached += fresh
        if step + 1 < depth:
            look_up(graph.entities[key].name for key in fresh[:_FOLLOWED])
    return graph, reached


def entities(call: Call, args: Entities) -> EntityGraph:
    with call.read() as tx:
        spaces = call.visible(tx, args.scope)
        graph, reached = explore(
            call.core, tx, spaces, [args.query] if args.query else [], args.depth
        )
        keys = reached[: args.limit]
        viewer = views.Viewer(tx, call, spaces)
        rows = {memory.seq: memory for key in keys for memory in graph.mentions[key][:_IDS]}
        shown = [viewer.brief(memory) for memory in list(rows.values())[: args.limit]]
    nodes = [
        EntityView(
            graph.entities[key].name,
            graph.entities[key].type,
            len(graph.mentions[key]),
            [memory.id for memory in graph.mentions[key][:_IDS]],
        )
        for key in keys
    ]
    relations = [
        RelationView(graph.entities[source].name, relation, graph.entities[target].name, len(rows))
        for (source, relation, target), rows in graph.relations.items()
        if source in keys and target in keys
    ]
    relations.sort(key=lambda view: (view.relation == "related_to", -view.count))
    sizes = views.fitting(nodes, 7000), views.fitting(relations, 4000), views.fitting(shown, 4000)
    truncated = sizes != (len(reached), len(relations), len(shown))
    return EntityGraph(nodes[: sizes[0]], relations[: sizes[1]], shown[: sizes[2]], truncated)


def alias(call: Call, args: Alias) -> Remembered:
    """An alias is a memory that states it, so it is shared and forgotten like any other."""
    text = f'"{args.name}" is an alias of "{args.means}".'
    words = (len(aliases.marker(name)[1:].split()) for name in (args.name, args.means))
    if aliases.stated(text) != [(args.means, args.name)] or not all(
        0 < n <= aliases.LONGEST for n in words
    ):
        raise InvalidInput(
            f"An alias needs two different names of up to {aliases.LONGEST} words, without quotes."
        )
    saving = Save(text=text, kind="alias", scope=args.scope, project=args.project, compare=False)
    return remember.remember(call, saving)
