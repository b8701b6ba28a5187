"""Gives a project Memento's config, and its agents the protocol."""

import os
from pathlib import Path

from byheart.dialects.memento.folders import CONFIG
from byheart.features.repo_setup import Outcome
from byheart.repo import files, folders
from byheart.repo.files import FileTransaction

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
    outcomes: dict[str, Outcome] = {CONFIG: "unchanged", _AGENTS: "unchanged"}
    added = {CONFIG: f'memory_dir = "{folders.DEFAULT}"\n', _AGENTS: _PROTOCOL}
    with FileTransaction() as transaction:
        transaction.lock(root)
        for name in missing(root):
            old = files.read(root, name)
            outcomes[name] = "updated" if os.path.exists(root / name) else "created"
            text = old.appended(added[name])
            transaction.write(root, name, files.Text(text, old.start))
    return outcomes
