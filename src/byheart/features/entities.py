"""The entities in memories and how they relate. They are read when asked for, so always current."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise

from msgspec import Struct

from byheart.errors import InvalidInput
from byheart.memory import remember, views
from byheart.memory.call import Call
from byheart.memory.core import Core
from byheart.model.arguments import Alias, Entities, Labels, Save
from byheart.model.rows import ACTIVE, Space, Stored, agrees
from byheart.records import Memory, Remembered
from byheart.search import aliases, terms
from byheart.search.query import Query
from byheart.search.terms import STOP_WORDS
from byheart.store import memories
from byheart.store.base import Transaction

_TECHNOLOGIES = frozenset(
    """android angular ansible aws azure bash cargo celery clickhouse cloudflare css cypress datadog
    dbt deno django docker dynamodb elasticsearch eslint fastapi flask flutter gcp git github gitlab
    golang gradle grafana graphql grpc helm html ios java javascript jenkins jest jwt k8s kafka
    kotlin kubernetes laravel linux macos maven mongodb mypy mysql next.js nginx node.js npm numpy
    oauth openapi opensearch pandas php pip playwright pnpm postgres postgresql prisma prometheus
    pytest python pytorch rabbitmq redis redux ruby ruff s3 sentry sql sqlite sqs svelte tailwind
    terraform typescript uv vite vitest vue webpack""".split()  # noqa: SIM905
)
# Ordinary words too, so they count only with a capital.
_CAPITALISED_TECHNOLOGIES = frozenset("Go Node React Rails Rust Spring Stripe Swift Yarn".split())  # noqa: SIM905
_RELATIONS = {
    "uses": r"\b(uses?|using|depends? on|relies on|runs? on)\b",
    "calls": r"\bcalls?\b",
    "imports": r"\bimports?\b",
    "exports": r"\bexports?\b",
    "implements": r"\bimplements?\b",
    "extends": r"\b(extends?|inherits? from)\b",
    "configures": r"\bconfigures?\b",
    "builds": r"\bbuilds?\b",
    "owns": r"\bowns?\b",
    "is_a": r"\bis an?\b",
    "in": r"\b(is|are|lives?|defined|kept) in\b",
}
_MENTION = re.compile(
    r"`(?P<quoted>[^`\n]{1,80})`"
    r"|(?P<word>(?<![\w/.-])[./~]{0,2}\w+(?:(?:[-./]|"
    r"::)\w+)*(?:(?<=[a-z]) [A-Z][a-z]+\b(?![./-]\w))*)"
)
_FILE = (
    r"[^A-Za-z_]*+[^/]++/[^./]*+[./].*|"
    r"[\w./~-]+\.(py|[jt]sx?|go|rs|java|kt|rb|c|h|cpp|sql|sh|md|json|"
    r"ya?ml|toml|tf|lock|css|html)|[./~].+|(src|apps?|lib|docs|tests?|packages|services|"
    r"scripts)/.+"
)
_SYMBOL = r".*([a-z][A-Z]|\w_\w|::|[A-Za-z]\.[A-Za-z]{2}).*|[A-Z]{2,}-\d+"
_READ = 5000
_PER_SENTENCE = 12

_RECENT = 300
_FOLLOWED = 20
_IDS = 5


class Entity(Struct, frozen=True):
    name: str
    type: str

    @property
    def key(self) -> str:
        return self.name.casefold()


class Extracted(Struct):
    entities: dict[str, Entity]
    relations: set[tuple[str, str, str]]
    """The source's key, the relation, and the target's key."""


def extract(memory: Stored) -> Extracted:
    found = Extracted({}, set())
    text = f"{memory.title}\n{memory.text[:_READ]}"
    for sentence in re.split(r"(?<=[.!?;])\s+|\n", text):
        mentions = list(_mentions(sentence))[:_PER_SENTENCE]
        for entity, *_ in mentions:
            found.entities.setdefault(entity.key, entity)
        named = {
            (a.key, b.key): _relation(sentence[stop:start])
            for (a, _, stop), (b, start, _) in pairwise(mentions)
        }
        for a, b in combinations(dict.fromkeys(entity.key for entity, *_ in mentions), 2):
            relation = named.get((a, b))
            found.relations.add((a, relation, b) if relation else _related(a, b))
    labels = [Entity(name, "concept") for name in (*memory.concepts, *memory.tags)]
    labels += (Entity(path, "file") for path in memory.files)
    others = list(found.entities)[:_PER_SENTENCE]
    for entity in labels[:50]:
        if entity.key not in others:
            found.entities.setdefault(entity.key, entity)
            found.relations.update(_related(entity.key, other) for other in others)
            others.append(entity.key)
    for pair in aliases.stated(text):
        long, short = (found.entities.setdefault(n.casefold(), Entity(n, "name")).key for n in pair)
        found.relations -= {_related(long, short)}
        found.relations.add((short, "alias_of", long))
    return found


def _related(a: str, b: str) -> tuple[str, str, str]:
    return min(a, b), "related_to", max(a, b)


def _relation(between: str) -> str | None:
    if len(between) > 40 or re.search(r"\b(not|never)\b|n't", between):
        return None
    return next((name for name, cue in _RELATIONS.items() if re.search(cue, between)), None)


def _mentions(sentence: str) -> Iterator[tuple[Entity, int, int]]:
    for found in _MENTION.finditer(sentence):
        name, opens = found["quoted"] or found["word"], found.start() == 0
        first, _, rest = name.partition(" ")
        if rest and not found["quoted"] and (not first[0].isupper() or first.lower() in STOP_WORDS):
            # A lower-case word, or "The", and then a name.
            if kind := _type(first, opens):
                yield Entity(first, kind), found.start(), found.start() + len(first)
            name, opens = rest, False
        if kind := _type(name, opens) or (found["quoted"] and "symbol"):
            yield Entity(name, kind), found.end() - len(name), found.end()


def _type(name: str, opens_sentence: bool) -> str | None:
    if name.lower() in _TECHNOLOGIES or name in _CAPITALISED_TECHNOLOGIES:
        return "technology"
    if name.isalpha() and name.islower():
        return None
    if re.fullmatch(_FILE, name):
        return "file"
    if " " not in name and re.fullmatch(_SYMBOL, name):
        return "symbol"
    capital = name[0].isupper() and len(name) > 1 and name.lower() not in STOP_WORDS
    return "name" if capital and (not opens_sentence or " " in name or name.isupper()) else None


class Graph:
    """Entities and their relations, as far as some memories tell."""

    def __init__(self, labels: Labels = None) -> None:
        self._labels = labels
        self.entities: dict[str, Entity] = {}
        self.memories: dict[int, Stored] = {}
        self.mentions: dict[str, list[Stored]] = defaultdict(list)
        self.relations: dict[tuple[str, str, str], list[Stored]] = defaultdict(list)

    def read(self, rows: Iterable[Stored]) -> None:
        for memory in rows:
            if self.memories.setdefault(memory.seq, memory) is not memory:
                continue
            if not agrees(memory, self._labels):
                continue
            found = extract(memory)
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
    labels: Labels = None,
) -> tuple[Graph, list[str]]:
    """The entities that match these names, then those up to `depth` steps on, by key."""
    graph, where = Graph(labels), ACTIVE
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
        names, labels = [args.query] if args.query else [], getattr(args, "labels", None)
        graph, reached = explore(call.core, tx, spaces, names, args.depth, labels)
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
