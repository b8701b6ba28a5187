"""The two plain methods that a memory server must improve on. They run in this process."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.options import Options
from benchmarks.sets import Item
from benchmarks.systems.base import minilm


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


class Vectors:
    """Cosine over all-MiniLM-L6-v2 in float32, with texts cut at the model's 256 tokens."""

    name = "vectors"

    def __init__(self, options: Options) -> None:
        self._options = options

    def version(self) -> str:
        return "all-MiniLM-L6-v2"

    @contextmanager
    def open(self, items: Sequence[Item]) -> Iterator["VectorIndex"]:
        yield VectorIndex(self, items, np.stack([self.embed(item.text) for item in items]))

    def embed(self, text: str) -> NDArray[np.float32]:
        # One text a call needs no padding, and on a CPU batches gain little.
        tokenizer, session = self._model
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        vector: NDArray[np.float32] = session.run(None, inputs)[0][0].mean(axis=0)
        vector /= np.linalg.norm(vector)
        return vector

    @cached_property
    def _model(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        folder = minilm(self._options)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.truncation = Truncation(max_length=256)
        tokenizer.padding = None
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        return tokenizer.compile(), onnxruntime.InferenceSession(
            str(folder / "onnx" / "model.onnx"), settings
        )


@dataclass
class VectorIndex:
    model: Vectors
    items: Sequence[Item]
    vectors: NDArray[np.float32]

    def search(self, query: str, limit: int) -> list[str]:
        cosines = self.vectors @ self.model.embed(query)
        return [self.items[row].key for row in np.argsort(-cosines, kind="stable")[:limit]]
