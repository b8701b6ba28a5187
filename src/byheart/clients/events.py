"""What each client calls the moments of a conversation. Setup registers these; hooks read them."""

from typing import Literal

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
