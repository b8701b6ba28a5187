"""The texts for timings, and the large store that is kept between runs."""

import hashlib
import json
import random
import re
import shutil
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from benchmarks import sets
from benchmarks.options import Options
from benchmarks.report import progress
from benchmarks.sets import Item, MissingData
from benchmarks.systems.product import build_store

SMALL = 1_000
_FIRST_KEY = 2**40  # Clear of every set's keys, so that a set can be imported on top.
_STORE_SHAPERS = ("migrations", "terms", "passages")


@dataclass(frozen=True)
class Workload:
    items: list[Item]
    queries: list[str]
    saves: list[Item]


def everyday(options: Options) -> Workload:
    """1,000 LoCoMo facts and questions about them, so that a recall has real hits to rank."""
    stores = list(sets.locomo_facts(options.data))
    # Turns follow the facts, for when a run saves more than there are facts to spare.
    sources = [*stores, *sets.locomo_turns(options.data)]
    items = _items(list(dict.fromkeys(item.text for store in sources for item in store.items)))
    queries = list(dict.fromkeys(q.query for store in stores for q in store.questions))
    return Workload(items[:SMALL], queries, items[SMALL:])


@cache
def large(options: Options) -> Workload:
    """Distinct sentences of LongMemEval's chats. Those that ask something become the queries."""
    found: dict[str, None] = {}
    for store in sets.longmemeval(options.data):
        for item in store.items:
            for sentence in re.split(r"(?<=[.!?])\s+|\n", item.text):
                text = " ".join(sentence.replace("*", "").split()).strip("-# ")  # No markdown.
                if re.fullmatch(r"[A-Z].{39,399}", text):
                    found[text] = None
        if len(found) > 2 * options.size:
            break
    texts = list(found)
    random.Random(0).shuffle(texts)
    statements = [text for text in texts if not text.endswith("?")]
    if len(statements) < options.size:
        raise MissingData(f"LongMemEval gives {len(statements):,} sentences: lower --size.")
    queries = [text for text in texts if text.endswith("?")]
    return Workload(_items(statements[: options.size]), queries, [])


def large_store(options: Options) -> Path:
    """`large`, embedded. That takes minutes, so it is rebuilt only when it would differ."""
    items = large(options).items
    digest = hashlib.sha256(json.dumps([item.text for item in items]).encode())
    for file in _store_shapers():
        digest.update(file.read_bytes())
    store = options.cache / f"store-{len(items)}-{digest.hexdigest()[:12]}"
    if not store.exists():
        for outdated in options.cache.glob(f"store-{len(items)}-*"):
            shutil.rmtree(outdated)
        progress(f"Embedding {len(items):,} memories into {store}")
        build_store(options, items, store)
    return store


def _store_shapers() -> list[Path]:
    spec = find_spec("byheart")
    assert spec and spec.origin
    package = Path(spec.origin).parent
    sources = sorted(path for path in package.rglob("*") if path.suffix in (".py", ".sql"))
    shapers = []
    for word in _STORE_SHAPERS:
        matches = [path for path in sources if word in path.relative_to(package).as_posix()]
        assert matches, f"No {word} code in byheart: a stale store would go unnoticed."
        shapers += matches
    return shapers


def _items(texts: list[str]) -> list[Item]:
    return [Item(sets.key(_FIRST_KEY + position), text) for position, text in enumerate(texts)]
