"""Other memory servers, each from PyPI in an environment of its own, with default settings.

Neither takes a kind or a date with a save, so each is given the text alone.
"""

import json
import os
import re
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.client import Client, ServerError, ToolError
from benchmarks.options import Options, environment
from benchmarks.report import progress
from benchmarks.sets import Item

# No word is shared, and the answer is neither first nor last, so only meaning can find it.
_PROBE = [
    Item("a", "Invoices are sent on Mondays."),
    Item("b", "My puppy barks at night."),
    Item("c", "Builds run on four cores."),
]
_PROBE_QUERY, _PROBE_ANSWER = "noisy dog", "b"


class Peer(ABC):
    name: str  # Also its name on PyPI.
    extras = ""
    command: tuple[str, ...]
    model_cache: str

    def __init__(self, options: Options) -> None:
        self._options = options
        self._checked = False

    @abstractmethod
    def settings(self, home: Path) -> dict[str, str]: ...

    @abstractmethod
    def save(self, client: Client, text: str) -> str | None:
        """The peer's id for the text, or None if it declined to keep it."""

    @abstractmethod
    def search(self, client: Client, query: str, limit: int) -> list[str]: ...

    def version(self) -> str:
        script = f"import importlib.metadata as m; print(m.version({self.name!r}))"
        return subprocess.check_output([self._programs / "python", "-c", script], text=True).strip()

    @contextmanager
    def open(self, items: Sequence[Item]) -> Iterator["PeerIndex"]:
        if not self._checked:
            self._checked = True
            self._check_meaning()
        with self._options.home() as home, self.serve(home) as client:
            index = PeerIndex(self, client)
            for item in items:
                index.save(item)
            yield index

    def serve(self, home: Path) -> Client:
        # With the model in place, no run depends on the peer's own download.
        model = home / ".cache" / self.model_cache / "onnx_models" / "all-MiniLM-L6-v2" / "onnx"
        if not model.exists():
            model.mkdir(parents=True)
            source = _minilm(self._options)
            for file in [*source.glob("*.json"), source / "vocab.txt", source / "onnx/model.onnx"]:
                (model / file.name).symlink_to(file)
        program, *arguments = self.command
        env = environment(home, **self.settings(home))
        return Client([self._programs / program, *arguments], env, home)

    def _check_meaning(self) -> None:
        """A peer without its model may fall back to keywords and say nothing."""
        try:
            with self.open(_PROBE) as index:
                if index.search(_PROBE_QUERY, 3)[:1] != [_PROBE_ANSWER]:
                    raise ServerError("It does not find a paraphrase.")
        except ServerError as error:
            raise ServerError(
                f"{error}\n\n{self.name} is not fit to be measured. If it needs a Python whose "
                f"sqlite3 loads extensions, remove {self._options.cache / 'envs' / self.name} "
                "and name one with --peer-python."
            ) from error

    @cached_property
    def _programs(self) -> Path:
        folder = self._options.cache / "envs" / self.name
        programs = folder / ("Scripts" if os.name == "nt" else "bin")
        if not shutil.which(self.command[0], path=programs):
            uv = os.environ.get("UV") or shutil.which("uv")
            if not uv:
                raise ServerError("Installing a peer needs uv: start the benchmark with `uv run`.")
            progress(f"Installing {self.name} into {folder}")
            python = ["--python", self._options.peer_python] if self._options.peer_python else []
            subprocess.run([uv, "venv", "-q", "--clear", *python, folder], check=True)
            install = [uv, "pip", "install", "-q", "--compile-bytecode", "--python", str(folder)]
            subprocess.run([*install, self.name + self.extras, "tokenizers<1"], check=True)
        return programs


@dataclass
class PeerIndex:
    peer: Peer
    client: Client
    keys: dict[str, str] = field(default_factory=dict)

    def save(self, item: Item) -> None:
        if saved := self.peer.save(self.client, item.text):
            self.keys.setdefault(saved, item.key)

    def resident_mb(self) -> float:
        return self.client.resident_mb()

    def search(self, query: str, limit: int) -> list[str]:
        # Several chunks of one text count as one hit.
        found = self.peer.search(self.client, query, limit)
        return list(dict.fromkeys(self.keys[saved] for saved in found))


class Mempalace(Peer):
    name = "mempalace"
    command = ("mempalace-mcp",)
    model_cache = "chroma"

    def settings(self, home: Path) -> dict[str, str]:
        return {"MEMPALACE_PALACE_PATH": str(home / "palace"), "MEMPALACE_HUB_FORWARD": "0"}

    def save(self, client: Client, text: str) -> str | None:
        reply = client.call("mempalace_add_drawer", wing="project", room="notes", content=text)
        return str(self._field(reply, "drawer_id"))

    def search(self, client: Client, query: str, limit: int) -> list[str]:
        reply = client.call("mempalace_search", query=query, limit=limit)
        return [hit["drawer_id"] for hit in self._field(reply, "results")]

    @staticmethod
    def _field(reply: str, name: str) -> Any:
        # It reports a failure as an ordinary reply.
        fields = json.loads(reply)
        if name not in fields:
            raise ToolError(f"mempalace: {reply}")
        return fields[name]


class McpMemoryService(Peer):
    name = "mcp-memory-service"
    extras = "[sqlite]"
    command = ("memory", "server")
    model_cache = "mcp_memory"

    def settings(self, home: Path) -> dict[str, str]:
        return {
            "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
            "MCP_MEMORY_BASE_DIR": str(home / "memory"),
            "MCP_HTTP_ENABLED": "false",
            "MCP_MDNS_ENABLED": "false",
        }

    def save(self, client: Client, text: str) -> str | None:
        try:
            reply = client.call("memory_store", content=text)
        except ToolError as error:
            # Dropping near-duplicates is its default, and what that loses is part of its score.
            if "Duplicate content" in str(error):
                return None
            raise
        return str(re.findall(r"[0-9a-f]{64}", reply)[0])

    def search(self, client: Client, query: str, limit: int) -> list[str]:
        reply = client.call("memory_search", query=query, limit=limit)
        return re.findall(r"^   Hash: ([0-9a-f]{64})$", reply, re.MULTILINE)


def _minilm(options: Options) -> Path:
    """The folder of all-MiniLM-L6-v2 in float32, which both peers use."""
    folder = options.cache / "minilm"
    if not (folder / "onnx" / "model.onnx").exists():
        from huggingface_hub import snapshot_download

        files = ["onnx/model.onnx", "*.json", "vocab.txt"]
        snapshot_download("Xenova/all-MiniLM-L6-v2", allow_patterns=files, local_dir=folder)
    return folder
