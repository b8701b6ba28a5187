"""The original's variables. They count only for the user of this machine."""

import os
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from byheart.errors import ByheartError
from byheart.memory.core import Core
from byheart.model.caller import Caller

_LEVELS = ("debug", "info", "warn", "error")
_LARGEST = 2**20


def variable(caller: Caller, name: str) -> str:
    """From the environment, else from `.env` in the working directory."""
    if caller.folder is None:
        return ""
    if name in os.environ:
        return os.environ[name].strip()
    path = caller.folder / ".env"
    with suppress(OSError):
        if path.is_file() and path.stat().st_size < _LARGEST:
            text = path.read_text(encoding="utf-8-sig", errors="replace")
            line = rf"""(?m)^[ \t]*(?:export +)?{name} *= *(?:"(.*?)"|'(.*?)'|([^#\n]*))"""
            return "".join((re.findall(line, text) or [()])[-1]).strip()
    return ""


def log(caller: Caller, level: str, message: str) -> None:
    wanted = variable(caller, "AGENT_MEMORY_LOG_LEVEL").lower()
    least = _LEVELS.index(wanted if wanted in _LEVELS else "info")
    if caller.folder and _LEVELS.index(level) >= least:
        print(f"byheart [{level}] {message}", file=sys.stderr)


def database(core: Core, caller: Caller) -> Path | None:
    """The original's database, if there is one and nothing has been imported from such."""
    if caller.folder is None:
        return None
    folder = variable(caller, "AGENT_MEMORY_DIR") or "~/.agent-memory-mcp"
    path = caller.folder / os.path.expanduser(folder) / "memories.db"
    if not os.path.isfile(path) or not str(path).isprintable():
        return None
    from byheart.memory.whole import finding

    with suppress(ByheartError):
        return None if finding.has_imported(core, caller, "agent-memory") else path
    return None


def on_start(core: Core, caller: Caller) -> str | None:
    """Logs what the variables call for, and returns the offer to import, if one is due."""
    if variable(caller, "OPENAI_API_KEY"):
        model = variable(caller, "OPENAI_EMBEDDING_MODEL") or "text-embedding-3-small"
        log(
            caller,
            "info",
            "OPENAI_API_KEY alone sends nothing out. To embed with OpenAI, run: byheart models "
            f"use {shlex.quote(model)} --url https://api.openai.com/v1 --key-variable "
            "OPENAI_API_KEY",
        )
    if not (path := database(core, caller)):
        return None
    offer = (
        "Agent Memory's database is not imported yet. To bring it in, run: byheart import "
        + shlex.quote(str(path))
    )
    log(caller, "info", offer)
    return offer
