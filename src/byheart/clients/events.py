"""Each client's hook events: what it calls them, what it sends, and the reply it understands."""

import os
import re
from typing import Any, Literal

import msgspec
from msgspec import Struct

from byheart.errors import InvalidInput
from byheart.model import prompts
from byheart.model.agent_rules import NATIVE, Tools

Moment = Literal["start", "prompt", "tool", "failed", "compact", "stop"]

_CLAUDE: dict[Moment, str] = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "tool": "PostToolUse",
    "stop": "Stop",
}

# A client has `prompt` only if that hook can add context, and `compact` only if no start follows.
EVENTS: dict[str, dict[Moment, str]] = {
    "claude-code": _CLAUDE | {"failed": "PostToolUseFailure"},
    "codex": _CLAUDE,
    "cursor": {
        "start": "sessionStart",
        "tool": "postToolUse",
        "failed": "postToolUseFailure",
        "compact": "preCompact",
        "stop": "stop",
    },
    "vscode": {
        "start": "SessionStart",
        "tool": "PostToolUse",
        "compact": "PreCompact",
        "stop": "Stop",
    },
    "gemini": {
        "start": "SessionStart",
        "prompt": "BeforeAgent",
        "tool": "AfterTool",
        "compact": "PreCompress",
        "stop": "AfterAgent",
    },
    "opencode": {moment: name for moment, name in _CLAUDE.items() if moment != "stop"},
    "devin": _CLAUDE | {"compact": "PostCompaction"},
}

_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "absolute_path", "target_file")
_PATCHED = r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+?)\r?$"
_READER = r"(?:^|[;&|]\s*)(?:cat|sed|head|tail|nl|Get-Content)\s([^;&|\n]*)"
_WORD = r"""'[^']*'|"[^"]*"|\S+"""
_OWN = r"[-_:/](recall|remember|show)$"
_FAILED = r'"(isError|is_error)\\*": ?true'
_MOST_PATHS = 20
_ERROR = 4000


class Event(Struct, kw_only=True):
    client: str
    name: str
    moment: Moment | None
    session: str | None
    folder: str | None
    agent: str = ""
    """The id of the subagent whose event this is."""
    emptied: bool = False
    """The conversation has just lost its context."""
    prompt: str = ""
    tool: str = ""
    command: str = ""
    error: str = ""
    paths: list[str] = []
    seen: list[str] = []
    """The ids in a reply of byheart's own tools."""
    saved: bool = False
    outcome: dict[str, Any] = {}
    """The arguments of `record_outcome` for this tool call."""
    continued: bool = False
    """A hook has already kept this turn from ending."""


def _text(fields: dict[str, Any], *keys: str) -> str:
    return next((v for key in keys if isinstance(v := fields.get(key), str) and v), "")


def read(client: str, fields: dict[str, Any], tools: Tools) -> Event:
    # Cursor and Devin also run the hooks that were written for Claude Code.
    if client == "claude-code" and "cursor_version" in fields:
        client = "cursor"
    elif client == "claude-code" and "cwd" not in fields and "DEVIN_PROJECT_DIR" in os.environ:
        client = "devin"
    if client not in EVENTS:
        raise InvalidInput(f"--client must be one of: {', '.join(EVENTS)}.")
    name = _text(fields, "hook_event_name", "hookEventName")
    if not name:
        raise InvalidInput("The event has no `hook_event_name`.")
    known: dict[Moment, str] = {"compact": "PreCompact", **EVENTS[client]}
    moment = next((m for m, called in known.items() if called.lower() == name.lower()), None)
    if name == "PreCompress" and fields.get("trigger") == "auto":
        moment = None  # Gemini sends this before every turn
    roots = fields.get("workspace_roots")
    root = str(roots[0]) if isinstance(roots, list) and roots else None
    event = Event(
        client=client,
        name=name,
        moment=moment,
        session=_text(fields, "conversation_id", "session_id", "sessionId") or None,
        # Cursor spells a Windows folder /c:/...
        folder=_text(fields, "cwd") or (root and re.sub(r"^/(?=\w:)", "", root)),
        emptied=moment == "start" and fields.get("source") in ("compact", "clear"),
        agent=_text(fields, "agent_id"),
        prompt=prompts.typed(_text(fields, "prompt")),
        tool=_text(fields, "tool_name", "toolName"),
        continued=bool(fields.get("stop_hook_active") or fields.get("loop_count")),
    )
    if tools != NATIVE and _is_saving(event.tool, tools):
        event.saved = moment == "tool" and not re.search(_FAILED, _result(fields))
        return event
    if isinstance(given := fields.get("tool_input"), dict):
        event.command = _text(given, "command")
    if moment == "failed" and event.command:
        event.error = _text(fields, "error", "error_message")[-_ERROR:]
    if moment == "tool":
        _read_tool(event, fields)
    if moment in ("tool", "failed") and event.tool and not re.search(_OWN, event.tool):
        event.outcome = _outcome(event, fields)
    return event


def _is_saving(tool: str, tools: Tools) -> bool:
    """A name such as `write` is also other servers', so there the server's name must match too."""
    server = "" if "mem" in tools.remember else f"(?:{tools.server}|byheart|^MCP)"
    return bool(re.search(f"{server}[-_:/]+{tools.remember}$", tool))


def _result(fields: dict[str, Any]) -> str:
    """Each client wraps a tool's reply in its own way, some as JSON inside a string."""
    found = [fields.get(key) for key in ("tool_response", "tool_output", "tool_result")]
    return msgspec.json.encode(found).decode()


def _outcome(event: Event, fields: dict[str, Any]) -> dict[str, Any]:
    """Of the call's arguments it takes only a program's name or a file's type."""
    if (event.client, event.tool) == ("codex", "Bash"):
        return {}  # Codex does not say whether the command worked
    given, response = (
        value if isinstance(value := fields.get(key), dict) else {}
        for key in ("tool_input", "tool_response")
    )
    details = value if isinstance(value := response.get("metadata"), dict) else {}
    signs = ("error", "isError", "is_error", "interrupted", "exit_code", "exit")
    failed = response.get("success") is False or any(map((details | response).get, signs))
    task = event.tool
    if program := re.match(r"[\w.-]{1,30}(?=\s|$)", _text(given, "command")):
        task += f" running {program[0]}"
    elif suffix := re.search(r"\.\w{1,8}$", _text(given, *_PATH_KEYS)):
        task += f" on a {suffix[0]} file"
    duration = fields.get("duration_ms", fields.get("duration"))
    return {
        "tool": event.tool,
        "task": task,
        "success": event.moment == "tool" and not failed,
        "duration_ms": round(duration) if isinstance(duration, int | float) else None,
    }


def _read_tool(event: Event, fields: dict[str, Any]) -> None:
    if own := re.search(_OWN, event.tool):
        event.seen = re.findall(r'"id\\*": ?\\*"([^"\\]+)', _result(fields))
        event.saved = own[1] == "remember" and bool(event.seen)
        return
    given = fields.get("tool_input")
    arguments = given if isinstance(given, dict) else {"command": given}
    script = _text(arguments, "command", "patchText", "input")
    paths = [_text(arguments, *_PATH_KEYS), *re.findall(_PATCHED, script)]
    if "*** Begin Patch" not in script:  # Codex reads files through the shell
        arguments_of_readers = " ".join(re.findall(_READER, script))
        words = (word.strip("'\"") for word in re.findall(_WORD, arguments_of_readers))
        paths += (w for w in words if os.path.isfile(os.path.join(event.folder or ".", w)))
    event.paths = list(dict.fromkeys(filter(None, paths)))[:_MOST_PATHS]


def reply(event: Event, text: str) -> bytes:
    specific: dict[str, str] = {"hookEventName": event.name}
    if event.client == "cursor":
        key = "followup_message" if event.moment == "stop" else "additional_context"
        return msgspec.json.encode({key: text})
    stop = event.moment == "stop"
    fields = {"decision": "block", "reason": text} if stop else {"additionalContext": text}
    if event.client == "vscode":  # its two agents look in different places
        return msgspec.json.encode(fields | {"hookSpecificOutput": specific | fields})
    return msgspec.json.encode(fields if stop else {"hookSpecificOutput": specific | fields})
