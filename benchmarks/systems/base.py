"""What the sections need from a system."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from benchmarks.options import Options
from benchmarks.sets import Item


class Index(Protocol):
    def search(self, query: str, limit: int) -> Iterable[str]:
        """The keys of up to `limit` hits, best first. A further page is fetched on demand."""


class System(Protocol):
    name: str

    def version(self) -> str: ...

    def open(self, items: Sequence[Item]) -> AbstractContextManager[Index]:
        """A new store that holds these items."""


def top_ten(index: Index, query: str) -> list[str]:
    return list(index.search(query, 10))


def minilm(options: Options) -> Path:
    """The folder of all-MiniLM-L6-v2 in float32, which the peers and the baseline share."""
    folder = options.cache / "minilm"
    if not (folder / "onnx" / "model.onnx").exists():
        from huggingface_hub import snapshot_download

        files = ["onnx/model.onnx", "*.json", "vocab.txt"]
        snapshot_download("Xenova/all-MiniLM-L6-v2", allow_patterns=files, local_dir=folder)
    return folder
