"""Gives a project Memento's config, and its agents the protocol."""

import os
from pathlib import Path

from byheart.memory.memento.locating import CONFIG
from byheart.memory.repo_scope.setting_up import Outcome
from byheart.repo import files, folders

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


def init(folder: Path) -> dict[str, Outcome]:
    """What happened to each file. The heading is the original's, so neither repeats the other."""
    root = Path(os.path.realpath(folder))
    agents = files.read(root, "AGENTS.md")
    outcomes: dict[str, Outcome] = {CONFIG: "unchanged", "AGENTS.md": "unchanged"}
    if not os.path.lexists(root / CONFIG):
        files.write(root, CONFIG, f'memory_dir = "{folders.DEFAULT}"\n', files.Text())
        outcomes[CONFIG] = "created"
    if _HEADING not in agents.text:
        outcomes["AGENTS.md"] = "updated" if os.path.exists(root / "AGENTS.md") else "created"
        text = agents.text + agents.gap + _PROTOCOL.replace("\n", agents.newline)
        files.write(root, "AGENTS.md", text, agents)
    return outcomes
