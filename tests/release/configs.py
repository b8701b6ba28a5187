"""The clients' files, before and after `setup`."""

import json

from tests.release.machine import MADE_IN
from tests.support import make_repo, put

CLIENTS = [
    "claude-code",
    "claude-desktop",
    "codex",
    "cursor",
    "vscode",
    "gemini",
    "opencode",
    "devin",
]
SETUPS = {
    "user": CLIENTS,
    "repository": [*CLIENTS, "--here"],
    "optional-hooks": [*CLIENTS, "--remind", "--outcomes"],
    "dialect": [*CLIENTS, "--dialect", "mnemoverse"],
}
_OTHER = {"mcpServers": {"other": {"command": "other"}}}
_HOOK = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
OWN = {
    "home/.claude.json": json.dumps(_OTHER, indent=2) + "\n",
    "home/.claude/settings.json": json.dumps(_HOOK, indent=2) + "\n",
    "home/.codex/config.toml": '# Mine\nmodel = "small"\n',
    "home/.codex/AGENTS.md": "Be brief.\n",
    "shop/.mcp.json": json.dumps(_OTHER, indent=2) + "\n",
    "shop/AGENTS.md": "Run the tests.\n",
}
"""What the user had before."""
RECEIPTS = "home/.byheart/setup/receipts.json"


def lay_out(machine, files):
    make_repo(machine.shop)
    machine.variables = {"BYHEART_HOME": "", "COPILOT_HOME": ""}  # so each is at its default
    for name, text in files.items():
        put(machine.root / name, text.replace(MADE_IN, str(machine.root)))


def gather(machine):
    """The clients' files, and no file of byheart's home or of git."""
    return {
        path.relative_to(machine.root).as_posix(): path.read_text("utf-8")
        for path in sorted(machine.root.rglob("*"))
        if path.is_file() and not {".git", ".byheart"} & set(path.parts)
    }
