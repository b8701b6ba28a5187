"""The texts for timings, and the large stores."""

import hashlib
import json
import random
import re
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import sets
from benchmarks.options import Options
from benchmarks.report import progress
from benchmarks.sets import Item, MissingData
from benchmarks.systems.baselines import default_model
from benchmarks.systems.product import Home
from byheart.model import secrets
from byheart.search import engine
from byheart.search.models.cache import ModelCache
from byheart.search.models.embedder import Embedder
from byheart.search.models.spec import DEFAULT
from byheart.store.sqlite.store import SqliteStore

SMALL = 1_000
_FIRST_KEY = 2**40  # Clear of every set's keys, so that a set can be imported on top.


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
    """Sentences from the comments and docstrings of this Python and its packages.

    They are about software, as a coding agent's memories are, and they are there on any machine.
    """
    path = options.cache / f"sentences-{options.size}.json"
    if not path.exists():  # kept, so that a new package does not outdate the vectors
        path.write_text(json.dumps(_gather(options.size)), "utf-8")
    queries = [question.query for question in next(sets.coding_memory()).questions if question.gold]
    random.Random(0).shuffle(queries)
    return Workload(_items(json.loads(path.read_bytes())), queries, [])


def _gather(size: int) -> list[str]:
    found: dict[str, None] = {}
    for root in dict.fromkeys(map(sysconfig.get_path, ("stdlib", "purelib"))):
        for path in sorted(Path(root).rglob("*.py")):
            if "site-packages" not in path.relative_to(root).parts:
                found |= dict.fromkeys(_sentences(path.read_text("utf-8", errors="ignore")))
    texts = [text for text in found if not secrets.kind_in(text)]
    random.Random(0).shuffle(texts)
    if len(texts) < size:
        raise MissingData(f"This Python's sources give {len(texts):,} sentences: lower --size.")
    return texts[:size]


def _sentences(source: str) -> Iterator[str]:
    for comment, docstring in re.findall(r'((?:^[ \t]*# .*\n)+)|"""((?s:.*?))"""', source, re.M):
        for paragraph in re.split(r"\n\s*\n", re.sub(r"(?m)^[ \t]*#", "", comment) or docstring):
            for sentence in re.split(r"(?<=[.!?]) ", " ".join(paragraph.split())):
                plain = len(re.findall(r"\b[a-z]{2,}\b(?= |\.?$)", sentence))
                if (
                    re.fullmatch(r"[A-Za-z][ -~]{24,299}", sentence)
                    and plain > 0.5 * sentence.count(" ") > 1
                ):
                    yield sentence


@cache
def large_vectors(options: Options) -> NDArray[np.float32]:
    """The model's vectors for `large`. They take minutes, so they are kept between runs."""
    texts = [item.text for item in large(options).items]
    digest = hashlib.sha256(json.dumps([repr(DEFAULT), texts]).encode()).hexdigest()
    path = options.cache / f"vectors-{digest[:12]}.npy"
    if not path.exists():
        progress(f"Embedding {len(texts):,} sentences into {path}")
        model = default_model(options)
        batches = [model.embed(texts[n : n + 2000]) for n in range(0, len(texts), 2000)]
        np.save(path.with_suffix(".new.npy"), np.concatenate(batches))
        path.with_suffix(".new.npy").replace(path)
    return np.load(path)


class _KeptVectors:
    """Stands in for the model. A numbered copy of a sentence gets that sentence's vector."""

    def __init__(self, options: Options) -> None:
        texts = (item.text for item in large(options).items)
        self._vectors = dict(zip(texts, large_vectors(options), strict=True))

    def embed(self, texts: Sequence[str], **_: bool) -> NDArray[np.float32]:
        return np.array([self._vectors[text.partition("\t")[0]] for text in texts])

    def knows(self, word: str) -> bool:
        return True


def sized(options: Options, size: int) -> list[Item]:
    """The first of `large`. Beyond its end come numbered copies."""
    texts = [item.text for item in large(options).items]
    copies = (f"{texts[n % len(texts)]}\t{n // len(texts)}" for n in range(len(texts), size))
    return _items([*texts[:size], *copies])


def load_embedded(options: Options, home: Home, items: list[Item]) -> float:
    """Imports items of `sized`, and gives them their vectors. Returns the import's seconds."""
    seconds = home.load(items, "keyword")
    with closing(SqliteStore(home.store / "memory.db")) as store:
        embedder = Embedder(DEFAULT, _KeptVectors(options))
        search = engine.Engine(store, ModelCache(options.cache / "models", "never"), "fast")
        search.embed_all(embedder, lambda done, total: None, urgent=True)
    return seconds


def _items(texts: list[str]) -> list[Item]:
    return [Item(sets.key(_FIRST_KEY + position), text) for position, text in enumerate(texts)]
