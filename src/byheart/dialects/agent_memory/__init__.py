"""Agent Memory MCP: its catalogue, and the variables that it reads on the user's own machine."""

import os
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from byheart import dialects
from byheart.api.pipeline import Api
from byheart.dialects.agent_memory import variables
from byheart.dialects.agent_memory.tools import dialect
from byheart.errors import ByheartError
from byheart.mcp.catalogue import Catalogue, Endpoint, instructions, text_result

_LEVELS = ("debug", "info", "warn", "error")


def catalogue() -> Catalogue:
    return dialect.catalogue(
        "agent-memory-mcp",
        "0.1.0",
        instructions=_instructions,
        tools=[_logged(tool) for tool in dialect.tools],
        unknown_tool=lambda message: text_result(message, failed=True),
    )


def _instructions(api: Api) -> str:
    text = instructions(api, dialects.tools("agent-memory"))
    if variables.read(api, "OPENAI_API_KEY"):
        model = shlex.quote(
            variables.read(api, "OPENAI_EMBEDDING_MODEL") or "text-embedding-3-small"
        )
        advice = (
            "OPENAI_API_KEY alone sends nothing out. To embed with OpenAI, run: byheart models "
            f"use {model} --url https://api.openai.com/v1 --key-variable OPENAI_API_KEY"
        )
        _log(api, "info", advice)
    if not (path := _database(api)):
        return text
    advice = (
        "Agent Memory's database is not imported yet. To bring it in, run: byheart import "
        + shlex.quote(str(path))
    )
    _log(api, "info", advice)
    first, _, rest = text.partition("\n")  # clients cut long instructions at the end
    return f"{first}\nTell the user, once: {advice}\n{rest}"


def _database(api: Api) -> Path | None:
    """The original's database, if there is one and nothing has been imported from such."""
    if not (folder := variables.folder(api)):
        return None
    path = folder / "memories.db"
    if os.path.isfile(path) and str(path).isprintable():
        from byheart.memory.status import has_imported

        with suppress(ByheartError):
            return None if api.hurried().read(has_imported, "agent-memory") else path
    return None


def _log(api: Api, level: str, message: str) -> None:
    wanted = variables.read(api, "AGENT_MEMORY_LOG_LEVEL").lower()
    least = _LEVELS.index(wanted if wanted in _LEVELS else "info")
    if api.caller.folder and _LEVELS.index(level) >= least:
        print(f"byheart [{level}] {message}", file=sys.stderr)


def _logged(tool: Endpoint) -> Endpoint:
    def call(api: Api, given: Mapping[str, Any]) -> Any:
        result = tool.handler(api, given)
        level, outcome = ("warn", "failed") if result["isError"] else ("debug", "done")
        _log(api, level, f"{tool.listing['name']}: {outcome}")
        return result

    return Endpoint(tool.listing, call)
