"""Finds the entities in a memory, and how each sentence relates them."""

import re
from collections.abc import Iterator
from itertools import combinations, pairwise

from msgspec import Struct

from byheart.model.rows import Stored
from byheart.search import aliases
from byheart.search.language import STOP_WORDS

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
