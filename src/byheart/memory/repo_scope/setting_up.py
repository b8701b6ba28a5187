"""Gives a repository its memory settings, and its agents the rules."""

import os
import re
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from byheart.errors import InvalidInput
from byheart.memory import rules
from byheart.repo import checkout, files, folders
from byheart.repo.files import BadFile, Problem
from byheart.repo.transaction import FileTransaction

Outcome = Literal["created", "updated", "unchanged"]

_BEGIN, _END = "<!-- byheart:begin -->", "<!-- byheart:end -->"
_POINTER = "@AGENTS.md"


def root_of(start: Path | None) -> Path:
    if found := start and checkout.find(start):
        return found.root
    raise InvalidInput("This is not a git repository. Go to one, or run `git init` first.")


def init(start: Path | None) -> dict[str, Outcome]:
    """What happened to each file. All are read before any is written."""
    root = root_of(start)
    folder = folders.find(root, root)[0]
    if isinstance(folder, Problem):
        raise InvalidInput(str(folder))
    # A new CLAUDE.md would only repeat one that Claude Code already reads.
    nested = os.path.exists(root / ".claude/CLAUDE.md") and not os.path.exists(root / "CLAUDE.md")
    claude, pointer = (".claude/CLAUDE.md", "@../AGENTS.md") if nested else ("CLAUDE.md", _POINTER)
    # One of the two is often a link to the other, which git need not know yet.
    linked = os.path.realpath(root / claude) == os.path.realpath(root / "AGENTS.md")
    agents = claude if linked and not (root / claude).is_symlink() else "AGENTS.md"
    old = {
        name: files.read(root, name) for name in (folders.CONFIG, agents, *[claude] * (not linked))
    }
    new = {
        folders.CONFIG: old[folders.CONFIG].text
        or f"memory_dir = {msgspec.json.encode(folder.name).decode()}\n",
        agents: _with_rules(old[agents], folder.name),
    }
    if not linked and not re.search(r"(?<!\S)@(\.\.?/)?AGENTS\.md\b", old[claude].text):
        new[claude] = _appended(old[claude], pointer + "\n")
    outcomes: dict[str, Outcome] = dict.fromkeys((folders.CONFIG, "AGENTS.md", claude), "unchanged")
    with FileTransaction() as transaction:
        transaction.lock(root)
        for name, text in new.items():
            if text != old[name].text:
                outcomes[name] = "updated" if os.path.exists(root / name) else "created"
                transaction.write(root, name, replace(old[name], text=text))
    return outcomes


def _with_rules(file: files.Text, folder: str) -> str:
    block = (
        f"{_BEGIN}\n{rules.long()}\nMemories of scope `repo` are the markdown files in "
        f"`{folder}`. Commit them with the code.\n{_END}"
    )
    before, begin, rest = file.text.partition(_BEGIN)
    if not begin:
        return _appended(file, block + "\n")
    _, end, after = rest.partition(_END)
    if not end:
        line = before.count("\n") + 1
        raise BadFile("AGENTS.md", line, f"This block has no {_END}. Add it, or remove the block.")
    return before + block.replace("\n", file.newline) + after


def _appended(file: files.Text, text: str) -> str:
    return file.text + file.gap + text.replace("\n", file.newline)
