"""Where each client keeps its servers, rules, hooks and approvals, on each system."""

import os
import platform
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from byheart.settings import expand


class Machine(Struct, frozen=True):
    system: str
    home: Path
    variables: Mapping[str, str]

    @classmethod
    def current(cls) -> "Machine":
        return cls(platform.system(), Path.home(), os.environ)

    def folder(self, variable: str, default: str) -> Path:
        return expand(self.variables.get(variable) or self.home / default)

    @property
    def applications(self) -> Path:
        """Where desktop applications keep their settings."""
        if self.system == "Windows":
            return self.folder("APPDATA", "AppData/Roaming")
        if self.system == "Darwin":
            return self.home / "Library/Application Support"
        return self.folder("XDG_CONFIG_HOME", ".config")


class Client(Struct, kw_only=True):
    """One client's files: the user's, or one repository's."""

    name: str
    signs: tuple[Path | str, ...] = ()
    """Folders, and names of programs, that show that it is installed."""
    servers: Path | None
    servers_key: str = "mcpServers"
    entry: dict[str, Any] = {}
    """What a server's entry needs beside its command."""
    variables: dict[str, str] = {}
    """What the entry must put in the server's environment."""
    rules: Path | None = None
    frontmatter: str = ""
    """The line that keeps a rule file always on."""
    lists_rules: bool = False
    """Whether it reads the rule file only if its config names it."""
    hooks: Path | None = None
    hook_style: Literal["nested", "bare", "cursor", "copilot", "plugin"] = "nested"
    matcher: str = ""
    """The tools that run a command or read or edit a file, and byheart's own."""
    approvals: Path | None = None
    approval_style: Literal["permissions", "entry", "policy"] = "permissions"
    advice: str = ""
    """What is left for the user to do after setup."""

    def installed(self) -> bool:
        return any(s.exists() if isinstance(s, Path) else shutil.which(s) for s in self.signs)


_STDIO = {"type": "stdio"}


def _claude_code(machine: Machine, repo: Path | None) -> Client:
    user = machine.folder("CLAUDE_CONFIG_DIR", ".claude")
    state = machine.folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"
    folder = repo / ".claude" if repo else user
    return Client(
        name="claude-code",
        signs=(user, state, "claude"),
        servers=repo / ".mcp.json" if repo else state,
        entry=_STDIO,
        rules=folder / "rules/byheart.md",
        hooks=folder / "settings.json",
        matcher="^(Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit|mcp__.*__(recall|remember|show))$",
        approvals=folder / "settings.json",
    )


def _claude_desktop(machine: Machine, repo: Path | None) -> Client:
    folder = machine.applications / "Claude"
    if machine.system == "Windows":  # the Store's build has a private copy of that folder
        packages = machine.folder("LOCALAPPDATA", "AppData/Local") / "Packages"
        folder = min(packages.glob("Claude_*/LocalCache/Roaming/Claude"), default=folder)
    return Client(
        name="claude-desktop",
        signs=(folder,),
        servers=None if repo else folder / "claude_desktop_config.json",
    )


def _codex(machine: Machine, repo: Path | None) -> Client:
    user = machine.folder("CODEX_HOME", ".codex")
    folder = repo / ".codex" if repo else user
    override = (repo or user) / "AGENTS.override.md"  # it hides AGENTS.md
    overridden = not repo and override.is_file() and override.stat().st_size
    return Client(
        name="codex",
        signs=(user, "codex"),
        servers=folder / "config.toml",
        servers_key="mcp_servers",
        rules=override if overridden else override.with_name("AGENTS.md"),
        hooks=folder / "hooks.json",
        matcher="^(Bash|apply_patch|mcp__.*__(recall|remember|show))$",
        approvals=folder / "config.toml",
        approval_style="entry",
        advice="Codex skips new hooks until you trust them: start it and type /hooks.",
    )


def _cursor(machine: Machine, repo: Path | None) -> Client:
    folder = (repo or machine.home) / ".cursor"
    return Client(
        name="cursor",
        signs=(machine.home / ".cursor", "cursor", "cursor-agent"),
        servers=folder / "mcp.json",
        entry=_STDIO,
        variables={"CURSOR_PROJECT_DIR": "${workspaceFolder}"},  # it starts servers in `~`
        rules=folder / "rules/byheart.mdc" if repo else None,
        frontmatter="alwaysApply: true",
        hooks=folder / "hooks.json",
        hook_style="cursor",
    )


def _vscode(machine: Machine, repo: Path | None) -> Client:
    user = machine.folder("COPILOT_HOME", ".copilot")
    folder = repo / ".github" if repo else user
    return Client(
        name="vscode",
        signs=(user, machine.applications / "Code", machine.home / ".vscode", "code", "copilot"),
        servers=repo / ".mcp.json" if repo else user / "mcp-config.json",
        entry=_STDIO if repo else _STDIO | {"tools": ["*"]},
        rules=folder / "instructions/byheart.instructions.md",
        frontmatter='applyTo: "**"',
        hooks=folder / "hooks/byheart.json",
        hook_style="copilot",
    )


def _gemini(machine: Machine, repo: Path | None) -> Client:
    user = machine.folder("GEMINI_CLI_HOME", "") / ".gemini"
    folder = repo / ".gemini" if repo else user
    return Client(
        name="gemini",
        signs=(user, "gemini"),
        servers=folder / "settings.json",
        rules=(repo or user) / "GEMINI.md",
        hooks=folder / "settings.json",
        matcher="^(run_shell_command|invoke_agent|read_file|write_file|replace|mcp_.*_(recall|remember|show))$",
        approvals=None if repo else user / "policies/byheart.toml",
        approval_style="policy",
        advice="Gemini CLI starts servers only in folders that you trust.",
    )


def _opencode(machine: Machine, repo: Path | None) -> Client:
    user = machine.folder("XDG_CONFIG_HOME", ".config") / "opencode"
    folder = repo or user
    commented, agents = folder / "opencode.jsonc", folder / "AGENTS.md"
    # OpenCode reads the user's CLAUDE.md only while it has no AGENTS.md, so none is made then.
    borrowed = not repo and not agents.exists() and (machine.home / ".claude/CLAUDE.md").exists()
    return Client(
        name="opencode",
        signs=(user, "opencode"),
        servers=commented if commented.exists() else folder / "opencode.json",
        servers_key="mcp",
        entry={"type": "local"},
        rules=user / "byheart.md" if borrowed else agents,
        lists_rules=borrowed,
        hooks=(repo / ".opencode" if repo else user) / "plugins/byheart.js",
        hook_style="plugin",
    )


def _devin(machine: Machine, repo: Path | None) -> Client:
    windows = machine.system == "Windows"
    user = (machine.applications if windows else machine.home / ".config") / "devin"
    folder = repo / ".devin" if repo else user
    return Client(
        name="devin",
        signs=(user, "devin"),
        servers=folder / "mcp_config.json",
        rules=folder / ("rules/byheart.md" if repo else "AGENTS.md"),
        frontmatter="trigger: always_on" if repo else "",
        hooks=folder / ("hooks.v1.json" if repo else "config.json"),
        hook_style="bare" if repo else "nested",
        approvals=folder / "config.json",
    )


_CLIENTS = (_claude_code, _claude_desktop, _codex, _cursor, _vscode, _gemini, _opencode, _devin)


def clients(machine: Machine, repo: Path | None = None) -> list[Client]:
    """All of them, with the repository's files if one is given, else the user's."""
    return [describe(machine, repo) for describe in _CLIENTS]
