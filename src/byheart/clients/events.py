"""Each client's hook events: what it calls them, what it sends, and the reply it understands."""

import os
import re
from collections.abc import Mapping
from typing import Literal

import msgspec
from msgspec import Struct

from byheart.clients import tool_calls
from byheart.clients.tool_calls import Fields, ToolCall, text_of
from byheart.errors import InvalidInput
from byheart.model import prompts
from byheart.model.agent_rules import Tools
from byheart.model.caller import announced_folder

Moment = Literal[
    "start", "subagent", "delegate", "prompt", "command", "tool", "failed", "compact", "stop"
]

DELEGATING_TOOL = "invoke_agent"
"""Gemini's. Its subagents' events name no agent, so they are known by coming during this call."""

_COMMON: dict[Moment, str] = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "tool": "PostToolUse",
}
_COMMAND: dict[Moment, str] = {"command": "PreToolUse"}
_FAILED: dict[Moment, str] = {"failed": "PostToolUseFailure"}
_STOP: dict[Moment, str] = {"stop": "Stop"}

# A client has `prompt` and `command` only if those hooks can add context, `compact` only if no
# start follows, and `subagent` only if no prompt does.
EVENTS: dict[str, dict[Moment, str]] = {
    "claude-code": _COMMON | _COMMAND | _FAILED | _STOP | {"subagent": "SubagentStart"},
    "codex": _COMMON | _COMMAND | _STOP,
    "cursor": {
        "start": "sessionStart",
        "tool": "postToolUse",
        "failed": "postToolUseFailure",
        "compact": "preCompact",
        "stop": "stop",
    },
    "vscode": _COMMON | _COMMAND | _FAILED | _STOP | {"compact": "PreCompact"},
    "gemini": {
        "start": "SessionStart",
        "prompt": "BeforeAgent",
        "delegate": "BeforeTool",
        "tool": "AfterTool",
        "compact": "PreCompress",
        "stop": "AfterAgent",
    },
    "opencode": _COMMON,
    "devin": _COMMON | _STOP | {"compact": "PostCompaction"},
}


class Event(Struct, kw_only=True):
    client: str
    name: str
    moment: Moment | None
    session: str | None
    folder: str
    agent: str = ""
    """The id of the subagent whose event this is."""
    emptied: bool = False
    """The conversation has just lost its context."""
    prompt: str = ""
    tool: ToolCall = msgspec.field(default_factory=ToolCall)
    finished: bool = False
    """The turn came to its own end: it was not aborted, and no hook has kept it going."""

    @property
    def occasion(self) -> str:
        """For a person, and the same for every client."""
        if self.moment != "tool":
            return "start" if self.moment == "subagent" else str(self.moment)
        if self.tool.command:
            return "failed command" if self.tool.failed else "command"
        return "file" if self.tool.paths else "tool"


def read(client: str, fields: Fields, tools: Tools, variables: Mapping[str, str]) -> Event:
    """`variables` are the hook's, with its working directory as PWD."""
    client = _sender(client, fields, variables)
    if client not in EVENTS:
        raise InvalidInput(f"--client must be one of: {', '.join(EVENTS)}.")
    name = text_of(fields, "hook_event_name", "hookEventName")
    if not name and "agent_id" not in fields:  # Copilot starts a subagent without one
        raise InvalidInput("The event has no `hook_event_name`.")
    moment = _moment(client, name, fields)
    agent = text_of(fields, "agent_id")
    event = Event(
        client=client,
        name=name,
        moment=moment,
        # Copilot gives a subagent a session of its own.
        session=text_of(fields, "parent_agent_id", "conversation_id", "session_id", "sessionId")
        or None,
        folder=_folder(fields, variables),
        agent=agent,
        emptied=moment == "start" and fields.get("source") in ("compact", "clear"),
        prompt="" if agent else prompts.typed(text_of(fields, "prompt")),
        finished=moment == "stop" and _is_finished(fields),
    )
    if moment in ("command", "delegate"):
        event.tool = tool_calls.before(fields)
    elif moment in ("tool", "failed"):
        event.moment = "tool"
        event.tool = tool_calls.after(
            client, fields, event.folder, tools, failed=moment == "failed"
        )
    if moment == "command" and not event.tool.command:
        event.moment = None
    return event


def _sender(client: str, fields: Fields, variables: Mapping[str, str]) -> str:
    """Cursor, Devin and Copilot also run the hooks that were written for Claude Code."""
    if client != "claude-code":
        return client
    if "cursor_version" in fields:
        return "cursor"
    if "cwd" not in fields and "DEVIN_PROJECT_DIR" in variables:
        return "devin"
    # Claude Code sets the second variable, and inherits the first if Copilot started it.
    copilot = "COPILOT_CLI" in variables and "CLAUDECODE" not in variables
    return "vscode" if copilot or ("timestamp" in fields and "prompt_id" not in fields) else client


def _moment(client: str, name: str, fields: Fields) -> Moment | None:
    if name == "PreCompress" and fields.get("trigger") == "auto":
        return None  # Gemini sends this before every turn
    known: dict[Moment, str] = {"compact": "PreCompact", **EVENTS[client]}
    return next((m for m, called in known.items() if called.lower() == name.lower()), None)


def _folder(fields: Fields, variables: Mapping[str, str]) -> str:
    roots = fields.get("workspace_roots")
    root = str(roots[0]) if isinstance(roots, list) and roots else ""
    # Cursor spells a Windows folder /c:/...
    named = text_of(fields, "cwd") or re.sub(r"^/(?=\w:)", "", root)
    named = named or announced_folder(variables) or "."
    return os.path.abspath(os.path.join(variables["PWD"], named))


def _is_finished(fields: Fields) -> bool:
    if fields.get("stop_hook_active") or fields.get("loop_count"):
        return False
    # Cursor's field, Copilot's, and what Gemini sends for a turn that never got to an answer.
    ending = text_of(fields, "status", "stop_reason")
    unanswered = fields.get("prompt_response") == "[no response text]"
    return ending in ("", "completed", "end_turn") and not unanswered


def reply(event: Event, text: str) -> bytes:
    if event.client == "cursor":
        key = "followup_message" if event.moment == "stop" else "additional_context"
        return msgspec.json.encode({key: text})
    # Only Claude Code takes context at the end of a turn.
    blocks = event.moment == "stop" and event.client != "claude-code"
    fields = {"decision": "block", "reason": text} if blocks else {"additionalContext": text}
    specific = {"hookSpecificOutput": {"hookEventName": event.name} | fields}
    if event.client == "vscode":  # where it looks depends on the agent and on the event
        return msgspec.json.encode({**fields, **specific})
    return msgspec.json.encode(fields if blocks else specific)
