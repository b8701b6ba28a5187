"""Finds importable memory where other tools usually keep it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from byheart.errors import InvalidInput
from byheart.files import read_text
from byheart.formats import agent_memory, instructions, items, notes
from byheart.repo import checkout

Source = tuple[Path, str]
"""A file or a folder, and the name of its format."""

_ADR_PARENTS = ("doc", "docs", "docs/architecture", "doc/architecture", "architecture", ".")
_ADR_NAMES = ("adr", "adrs", "decisions", "decision-records", "architecture-decision-records")
# Of Cline, Roo Code, Kilo Code and Serena.
_MEMORY_BANKS = (
    *("memory-bank", "memory_bank", ".memory-bank", "docs/memory-bank", "cline_docs"),
    *(".kilocode/rules/memory-bank", ".serena/memories"),
)
_SERVER_FILES = "_npx/*/node_modules/@modelcontextprotocol/server-memory/dist/memory.json*"
_LONGEST_SLUG = 200


def find(home: Path, repo: Path | None) -> list[Source]:
    """What there is to import for this user and this repository."""
    claude = instructions.claude_folder(home)
    agent_folder = _variable("AGENT_MEMORY_DIR", home) or home / ".agent-memory-mcp"
    sources = [
        *((path, "mcp-memory") for path in _server_files(home)),
        *((path, "basic-memory") for path in _basic_memory(home)),
        (agent_folder / agent_memory.FILE, "agent-memory"),
    ]
    if repo:
        sources += ((path, "claude-memory") for path in _auto_memory(home, claude, repo))
        sources += ((folder, "markdown") for folder in memory_banks(repo))
    found = [source for source in dict.fromkeys(sources) if _holds_something(source[0])]
    if instructions.any_in(claude):
        found.append((claude, "instructions"))
    return found + (in_repository(repo) if repo else [])


def in_repository(root: Path) -> list[Source]:
    """A repository's instruction files and decision records."""
    found = [(root, "instructions")] if instructions.any_in(root) else []
    return found + [(folder, "adr") for folder in adr_folders(root)]


def memory_banks(root: Path) -> list[Path]:
    """The folders of markdown in which other tools keep a project's memory."""
    folders = (root / name for name in _MEMORY_BANKS)
    return [
        f for f in folders if f.resolve().is_relative_to(root.resolve()) and _holds_something(f)
    ]


def adr_folders(root: Path) -> list[Path]:
    names = [f"{parent}/{name}" for parent in _ADR_PARENTS for name in _ADR_NAMES]
    with suppress(InvalidInput):
        names.insert(0, read_text(root / ".adr-dir").strip().replace("\\", "/") or names[0])
    folders = dict.fromkeys(Path(os.path.realpath(root / name)) for name in names)
    return [f for f in folders if f.is_relative_to(root.resolve()) and _holds_something(f)]


def _holds_something(path: Path) -> bool:
    if os.path.isdir(path):
        return bool(notes.files(path))
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _variable(name: str, home: Path) -> Path | None:
    return _path(os.environ.get(name), home)


def _path(value: object, home: Path) -> Path | None:
    return home / value.removeprefix("~/") if value and isinstance(value, str) else None


def _settings(path: Path) -> dict[str, Any]:
    with suppress(InvalidInput):
        if isinstance(settings := items.decoded(read_text(path)), dict):
            return settings
    return {}


def _server_files(home: Path) -> Iterator[Path]:
    yield from filter(None, [_variable("MEMORY_FILE_PATH", home)])
    windows = _variable("LOCALAPPDATA", home)
    caches = (_variable("npm_config_cache", home), home / ".npm", windows and windows / "npm-cache")
    for cache in filter(None, caches):
        yield from sorted(cache.glob(_SERVER_FILES))


def _basic_memory(home: Path) -> Iterator[Path]:
    yield _variable("BASIC_MEMORY_HOME", home) or home / "basic-memory"
    projects = _settings(home / ".basic-memory" / "config.json").get("projects")
    for entry in projects.values() if isinstance(projects, dict) else ():
        if path := _path(entry.get("path") if isinstance(entry, dict) else entry, home):
            yield path


def _auto_memory(home: Path, claude: Path, repo: Path) -> Iterator[Path]:
    for settings in (repo / ".claude" / "settings.local.json", claude / "settings.json"):
        if moved := _path(_settings(settings).get("autoMemoryDirectory"), home):
            yield moved
    # Worktrees share the main checkout's folder. Older releases gave each its own.
    clone = checkout.find(repo)
    for root in (clone.main, repo) if clone else (repo,):
        slug = re.sub("[^A-Za-z0-9]", "-", str(root))
        pattern = f"{slug[:_LONGEST_SLUG]}*" if len(slug) > _LONGEST_SLUG else slug
        yield from sorted((claude / "projects").glob(f"{pattern}/memory"))
