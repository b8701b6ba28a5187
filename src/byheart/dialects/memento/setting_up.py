"""Gives a project Memento's config, and its agents the protocol."""

import os
from pathlib import Path

from byheart.dialects.memento.folders import CONFIG
from byheart.features.repo_setup import Outcome, apply
from byheart.repo import files, folders

_AGENTS = "AGENTS.md"
_HEADING = "## Memory Protocol (Memento)"
_PROTOCOL = f"""{_HEADING}

1. Begin each conversation with `read_all`.
2. Call `search` before you ask the user something that may be known already.
3. `write` each design choice as a `decision`, with its reasons.
4. `write` each rule that must always hold as a `contract`.
5. When a task is finished, `update` its status to `done`.
6. End with a `log` of three to five lines.
7. Change the memory files only through these tools.
"""
_ADDED = {CONFIG: f'memory_dir = "{folders.DEFAULT}"\n', _AGENTS: _PROTOCOL}


def missing(folder: Path) -> list[str]:
    """The files that `init` would write. The heading is the original's, so it is never doubled."""
    root = Path(os.path.realpath(folder))
    present = {
        CONFIG: os.path.lexists(root / CONFIG),
        _AGENTS: _HEADING in files.read(root, _AGENTS).text,
    }
    return [name for name, there in present.items() if not there]


def init(folder: Path) -> dict[str, Outcome]:
    """What happened to each file."""
    root = Path(os.path.realpath(folder))
    old = {name: files.read(root, name) for name in _ADDED}
    return apply(root, old, {name: old[name].appended(_ADDED[name]) for name in missing(root)})


def undo(folder: Path) -> dict[str, Outcome]:
    """What has been edited since `init` stays."""
    root = Path(os.path.realpath(folder))
    old = {name: files.read(root, name) for name in _ADDED}
    new = {name: old[name].without(text) for name, text in _ADDED.items()}
    return apply(root, old, new | {CONFIG: new[CONFIG] and old[CONFIG].text})
