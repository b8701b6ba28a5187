"""byheart, as a user runs it: loaded by `byheart import` and asked over `byheart serve`."""

import json
import shutil
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from benchmarks.client import Client, ServerError
from benchmarks.options import Options, environment
from benchmarks.report import progress
from benchmarks.sets import Item

# A project is known by its origin, so a store that is copied elsewhere keeps its memories.
_ORIGIN = "https://example.com/benchmark/project.git"


@dataclass(frozen=True)
class Home:
    """A throw-away home folder, with a byheart store and one project in it."""

    options: Options
    path: Path

    @property
    def store(self) -> Path:
        return self.path / ".byheart"

    def copy_store(self, source: Path) -> None:
        shutil.copytree(source, self.store)

    def load(self, items: Sequence[Item], mode: str) -> float:
        """Imports the items, and returns the seconds that the command took."""
        file = self.path / "items.jsonl"
        with file.open("w", encoding="utf-8") as lines:
            for item in items:
                fields = {"id": item.key, "text": item.text, "kind": item.kind, "at": item.at}
                print(json.dumps({k: v for k, v in fields.items() if v}), file=lines)
        started = time.perf_counter()
        output = self.run(mode, "import", str(file), "--json")
        seconds = time.perf_counter() - started
        # What byheart refuses, such as a text with a secret, cannot be found and counts as a miss.
        if skipped := json.loads(output).get("skipped"):
            progress(f"byheart skipped {len(skipped)} of {len(items):,}: {skipped[0]['reason']}")
        return seconds

    def run(self, mode: str, *arguments: str, given: bytes | None = None) -> bytes:
        command = [_program(), *arguments]
        done = subprocess.run(
            command,
            env=self._environment(mode),
            cwd=self.path / "project",
            input=given,
            capture_output=True,
        )
        # An import that skipped a line exits with 1, but still prints its reply.
        if done.returncode and b'"skipped"' not in done.stdout:
            output = (done.stdout + done.stderr)[-2000:].decode(errors="replace")
            raise ServerError(f"byheart {arguments[0]} failed:\n{output}")
        return done.stdout

    def hook(self, mode: str, session: str, name: str, **fields: object) -> str:
        """What one of Claude Code's events is answered with."""
        event = json.dumps({"session_id": session, "hook_event_name": name, **fields})
        output = self.run(mode, "hook", "--client", "claude-code", given=event.encode())
        # A hook that fails is silent, and must not be counted as right for that.
        if (log := self.store / "logs" / "hooks.log").exists():
            raise ServerError(f"The hook failed: {log.read_text(encoding='utf-8')}")
        return json.loads(output)["hookSpecificOutput"]["additionalContext"] if output else ""

    def start(self, mode: str, *arguments: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [_program(), *arguments],
            env=self._environment(mode),
            cwd=self.path / "project",
            stdout=subprocess.DEVNULL,
        )

    def serve(self, mode: str, *flags: str) -> "Server":
        return Server([_program(), "serve", *flags], self._environment(mode), self.path / "project")

    @contextmanager
    def serve_ready(self, mode: str, *flags: str) -> Iterator["Server"]:
        """A server that is sure to search every memory in the mode that was asked for."""
        with self.serve(mode, *flags) as server:
            status = server.status()
            if status["search"] != mode or (mode != "keyword" and status["pending"]):
                raise ServerError(f"byheart is not ready to search in mode {mode}: {status}")
            yield server

    def _environment(self, mode: str) -> dict[str, str]:
        return environment(
            self.path,
            BYHEART_HOME=str(self.store),
            BYHEART_MODELS=str(self.options.cache / "models"),
            BYHEART_SEARCH=mode,
        )


class Server(Client):
    def status(self) -> Any:
        return json.loads(self.call("status"))

    def recall(self, **arguments: object) -> Any:
        return json.loads(self.call("recall", **arguments))

    def save(self, item: Item) -> None:
        self.call("remember", text=item.text)

    def search(self, query: str, limit: int) -> Iterator[str]:
        reply = self.recall(query=query, limit=limit)
        while True:
            yield from (memory["id"] for memory in reply["memories"])
            limit -= len(reply["memories"])
            # A reply is cut at a number of characters, so long texts take several.
            if limit <= 0 or not reply["memories"] or not reply.get("cursor"):
                return
            reply = self.recall(query=query, limit=limit, cursor=reply["cursor"])


class Byheart:
    def __init__(self, options: Options, mode: str) -> None:
        self.name = f"byheart-{mode}"
        self.mode = mode
        self._options = options

    def version(self) -> str:
        return metadata.version("byheart")

    @contextmanager
    def open(self, items: Sequence[Item], *flags: str) -> Iterator[Server]:
        with new_home(self._options) as home:
            if self.mode == "keyword":
                home.load(items, self.mode)
            else:
                home.copy_store(embedded(self._options, tuple(items)))
            with home.serve_ready(self.mode, *flags) as server:
                if items and not server.status()["memories"]:
                    raise ServerError("byheart does not see what it has just imported.")
                yield server


@contextmanager
def new_home(options: Options) -> Iterator[Home]:
    with options.home() as path:
        project = path / "project"
        project.mkdir()
        for arguments in (["init", "-q"], ["remote", "add", "origin", _ORIGIN]):
            subprocess.run(["git", *arguments], cwd=project, env=environment(path), check=True)
        yield Home(options, path)


@cache
def pull_models(options: Options) -> None:
    with new_home(options) as home:
        home.run("best", "models", "pull")


def build_store(options: Options, items: Sequence[Item], destination: Path) -> None:
    """Imports and embeds. The store appears whole or not at all, so it is safe to keep."""
    pull_models(options)
    with new_home(options) as home:
        home.load(items, "fast")
        home.store.rename(destination)


@cache
def embedded(options: Options, items: tuple[Item, ...]) -> Path:
    """A store to copy, since `fast` and `best` would embed the same items in the same way."""
    store = Path(tempfile.mkdtemp(dir=options.scratch)) / "store"
    build_store(options, items, store)
    return store


@cache
def _program() -> str:
    program = shutil.which("byheart", path=sysconfig.get_path("scripts"))
    if not program:
        raise ServerError("byheart is not installed here: start the benchmark with `uv run`.")
    return program
