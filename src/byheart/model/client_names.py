"""One name for each client, whatever it calls itself over MCP."""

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

# The first that fits wins: Cursor, for one, says `cursor-vscode`.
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


def canonical(name: str) -> str:
    """The name that `byheart setup` uses for this client. Any other stays as it is."""
    letters = "".join(filter(str.isalnum, name.lower()))
    return next((ours for ours, starts in _BEGINNINGS.items() if letters.startswith(starts)), name)
