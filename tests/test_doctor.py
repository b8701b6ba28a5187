import json
import sqlite3
from contextlib import closing

import pytest

from byheart import settings
from byheart.memory import health, hook_log
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from tests.test_setup import read, run, user, write  # noqa: F401

pytestmark = pytest.mark.usefixtures("user")


def findings(code=1):
    found = json.loads(run("doctor", "--json", code=code))["findings"]
    assert all(finding["problem"] and finding["fix"] for finding in found)
    return {(finding["subject"], finding["check"]) for finding in found}


def edit_entry(path, **fields):
    data = read(path)
    data["mcpServers"]["byheart"] |= fields
    write(path, json.dumps(data))


def test_after_setup_only_codex_needs_the_user(home):
    run("setup", "claude-code", "codex", "opencode", "--yes")
    assert findings() == {("codex", "hooks-untrusted")}
    with (home.parent / ".codex/config.toml").open("a", encoding="utf-8") as config:
        for event in ("session_start", "user_prompt_submit", "post_tool_use"):
            key = f"{home.parent / '.codex/hooks.json'}:{event}:0:0"
            config.write(f"[hooks.state.'{key}']\ntrusted_hash = 'sha256:0'\n")
    assert "problem" not in run("doctor")


def test_each_silent_failure_of_a_client_is_named(repo, home):
    folder = home.parent
    run("setup", "claude-code", "gemini", "vscode", "--yes")
    run("setup", "cursor", "--yes", "--here")
    (folder / ".cursor").mkdir()
    (folder / ".codex").mkdir()
    write(folder / ".config/opencode/opencode.json", "{")
    edit_entry(folder / ".claude.json", command=str(folder / "gone/byheart"))
    edit_entry(folder / ".gemini/settings.json", env={"BYHEART_HOME": str(folder / "other")})
    edit_entry(folder / ".copilot/mcp-config.json", disabled=True)
    (folder / ".gemini/GEMINI.md").unlink()
    (folder / ".copilot/hooks/byheart.json").unlink()
    rules = repo / ".cursor/rules/byheart.mdc"
    write(rules, rules.read_text(encoding="utf-8").replace("true", "false"))
    assert findings() - {("cursor", "dead-command")} == {  # `byheart` may not be on the PATH
        ("claude-code", "dead-command"),
        ("codex", "not-registered"),
        ("opencode", "config"),
        ("clients", "different-stores"),
        ("gemini", "rules-missing"),
        ("cursor", "rules-not-always-on"),
        ("vscode", "disabled"),
        ("vscode", "hooks-missing"),
    }
    run("setup", "cursor", "--yes", "--here")
    assert rules.read_text(encoding="utf-8").startswith("---\nalwaysApply: true\n---\n\n<!--")


def test_each_silent_failure_of_the_store_is_named(memory, home, monkeypatch):
    memory.remember("Saved with no model")
    monkeypatch.delenv("BYHEART_SEARCH")
    for _ in range(3):
        hook_log.write(home, "codex", "Gave up")
    with closing(Core(settings.load(), "never")) as core:
        for client, event in (("zed", "connect"), ("codex", "connect"), ("codex", "recall")):
            core.activity.count(Caller(client=client), event)
        found = health.examine(core, Caller(read_only=True))
    assert {(finding.subject, finding.check) for finding in found} == {
        ("key", "read-only"),
        ("search", "no-model"),
        ("search", "backlog"),
        ("zed", "never-called"),
        ("hooks", "hooks-failing"),
    }


def test_damage_deep_in_the_store_is_found(memory, home):
    memory.remember("Something")
    memory.close()
    with closing(sqlite3.connect(home / "memory.db")) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'changes'")
    with (home / "memory.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"junk" * 1024)
    assert ("store", "damaged-store") in findings()
