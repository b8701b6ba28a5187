"""The original's variables. They are read only on the user's own machine."""

import io
import os
from contextlib import suppress
from pathlib import Path

from byheart.api.pipeline import Api
from byheart.model.rows import FOLDER_LABEL

_LARGEST = 2**20


def read(api: Api, name: str) -> str:
    """From the environment, else from `.env` in the working directory."""
    if api.caller.folder is None:
        return ""
    if name in os.environ:
        return os.environ[name].strip()
    path, text = api.caller.folder / ".env", ""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size < _LARGEST:
            text = path.read_text(encoding="utf-8-sig", errors="replace")
    if name not in text:
        return ""
    from dotenv.parser import parse_stream  # unlike `dotenv_values`, it logs no other line's fault

    values = {line.key: line.value for line in parse_stream(io.StringIO(text))}
    return (values.get(name) or "").strip()


def folder(api: Api) -> Path | None:
    """Where the original would keep its database."""
    name = read(api, "AGENT_MEMORY_DIR") or "~/.agent-memory-mcp"
    return api.caller.folder and api.caller.folder / os.path.expanduser(name)


def folder_label(api: Api) -> dict[str, str]:
    """The metadata that keeps one folder's memories apart from another's."""
    if not (given := folder(api)):
        return {}
    path, home = Path(os.path.realpath(given)), Path.home().resolve()
    # The same on each of the user's machines.
    path = "~" / path.relative_to(home) if path.is_relative_to(home) else path
    return {FOLDER_LABEL: path.as_posix()}
