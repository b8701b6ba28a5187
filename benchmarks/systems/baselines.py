"""The two plain methods that a memory server must improve on. They run in this process."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmarks.options import Options
from benchmarks.sets import Item
from benchmarks.systems.product import pull_models
from byheart.search.models.cache import ModelCache
from byheart.search.models.embedder import Backend, Floats, unit
from byheart.search.models.spec import DEFAULT


class Fts5:
    """SQLite FTS5 as it comes: its Porter tokenizer, words joined by OR, and its BM25."""

    name = "fts5"

    def version(self) -> str:
        return sqlite3.sqlite_version

    @contextmanager
    def open(self, items: Sequence[Item]) -> Iterator["Fts5Index"]:
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(
                "CREATE VIRTUAL TABLE items USING fts5(key UNINDEXED, text, tokenize=porter)"
            )
            database.executemany(
                "INSERT INTO items VALUES (?, ?)", ((i.key, i.text) for i in items)
            )
            yield Fts5Index(database)


@dataclass
class Fts5Index:
    database: sqlite3.Connection

    def search(self, query: str, limit: int) -> list[str]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query)) or '""'
        sql = "SELECT key FROM items WHERE items MATCH ? ORDER BY rank LIMIT ?"
        return [key for (key,) in self.database.execute(sql, (words, limit))]


def default_model(options: Options) -> Backend:
    pull_models(options)
    return ModelCache(options.cache / "models", "never").backend(DEFAULT, may_wait=False)


class Vectors:
    """Cosine over the vectors of byheart's default model, one for each whole text."""

    name = "vectors"

    def __init__(self, options: Options) -> None:
        self._options = options

    def version(self) -> str:
        return DEFAULT.name

    @contextmanager
    def open(self, items: Sequence[Item]) -> Iterator["VectorIndex"]:
        vectors = unit(self._model.embed([item.text for item in items]))
        yield VectorIndex(self._model, items, vectors)

    @cached_property
    def _model(self) -> Backend:
        return default_model(self._options)


@dataclass
class VectorIndex:
    model: Backend
    items: Sequence[Item]
    vectors: Floats

    def search(self, query: str, limit: int) -> list[str]:
        cosines = self.vectors @ self.model.embed([query], query=True)[0]
        return [self.items[row].key for row in np.argsort(-cosines, kind="stable")[:limit]]
