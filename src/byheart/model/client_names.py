"""One name for each client, whatever it calls itself over MCP."""

import re

TITLES = {
    "claude-code": "Claude Code",
    "claude-desktop": "Claude Desktop",
    "codex": "Codex",
    "cursor": "Cursor",
    "vscode": "VS Code",
    "gemini": "Gemini CLI",
    "opencode": "OpenCode",
    "devin": "Devin",
}
KNOWN = (*TITLES, "cli", "python")
"""With byheart's own command and library."""

_BEGINNINGS = {
    "claude-code": ("claudecode",),
    "claude-desktop": ("claudeai", "claudedesktop"),
    "codex": ("codex",),
    "cursor": ("cursor",),
    "vscode": ("vscode", "visualstudiocode", "githubcopilot", "copilot"),
    "gemini": ("gemini",),
    "opencode": ("opencode",),
    "devin": ("devin", "windsurf"),
}


# What clients put after their name. Any other word makes it another program's.
_ENDING = (
    r"(?:mcp|client|cli|rs|tui|exec|vscode|ide|editor|desktop|app|agent|chat|insiders|next|dev"
    r"|code|assist|sdk|v?\d++)*+"
)


def canonical(name: str) -> str:
    """The name that `byheart setup` uses for this client. Any other stays as it is."""
    # A version, a platform or the name of the server may follow.
    own = re.split(r"[/(]|-mcp-client-", name.lower(), maxsplit=1)[0]
    letters = "".join(filter(str.isalnum, own))
    for ours, beginnings in _BEGINNINGS.items():
        if re.fullmatch(f"(?:{'|'.join(beginnings)}){_ENDING}", letters):
            return ours
    return name
