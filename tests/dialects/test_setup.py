import json
import re
import shlex
from functools import partial
from pathlib import Path

import pytest

from byheart.clients import launch
from tests.dialects.support import DIALECTS
from tests.support import cli, put
from tests.test_hooks import answer


@pytest.fixture(autouse=True)
def no_trial_save(monkeypatch):
    """It starts a server for each setup, and is tested with plain setup."""
    monkeypatch.setattr(launch, "save_and_recall", lambda *_: None)


def set_up(*args):
    return cli("setup", *args, "--yes").stdout


def read(name):
    return (Path.home() / name).read_text(encoding="utf-8")


def servers():
    return json.loads(read(".claude.json"))["mcpServers"]


@pytest.mark.parametrize("name", DIALECTS)
def test_entry_rules_and_approvals_use_the_dialects_names(name):
    tools = DIALECTS[name]
    set_up("claude-code", "codex", "--dialect", name)
    assert "is up to date" in set_up("claude-code")
    assert servers()[tools.server]["args"][-3:] == ["serve", "--dialect", name]
    for rules in (read(".claude/rules/byheart.md"), set_up("--print-rules", "--dialect", name)):
        assert f"Call `{tools.recall}`" in rules and f"Call `{tools.remember}`" in rules
    allowed = json.loads(read(".claude/settings.json"))["permissions"]["allow"]
    assert f"mcp__{tools.server}__{tools.recall}" in allowed
    assert not [tool for tool in allowed if "delete" in tool or "clear" in tool]
    assert f"[mcp_servers.{tools.server}.tools.{tools.recall}]" in read(".codex/config.toml")


@pytest.mark.parametrize("native", [{}, {"byheart": {"command": "byheart", "args": ["serve"]}}])
def test_it_takes_the_originals_place_and_gives_it_back(native):
    original = {"memory": {"command": "npx", "args": ["mcp-ai-memory"], "env": {"A": "1"}}} | native
    config = put(Path.home() / ".claude.json", json.dumps({"mcpServers": original}))
    set_up("claude-code", "--dialect", "ai-memory")
    [(name, entry)] = servers().items()
    assert (name, entry["args"][-1], entry["env"]["A"]) == ("memory", "ai-memory", "1")
    put(config, json.dumps({"mcpServers": servers(), "edited": True}))
    set_up("claude-code", "--remove")
    assert servers() == original


def test_another_server_of_that_name_stays():
    other = {"command": "npx", "args": ["@modelcontextprotocol/server-memory"]}
    put(Path.home() / ".claude.json", json.dumps({"mcpServers": {"memory": other}}))
    set_up("claude-code", "--dialect", "ai-memory")
    assert servers()["memory"] == other
    set_up("claude-code", "--dialect", "memento")
    assert servers()["byheart"]["args"][-3:] == ["serve", "--dialect", "memento"]


def test_here_also_writes_mementos_config_and_protocol_once(repo):
    agents = put(repo / "AGENTS.md", "# Ours\n")
    set_up("claude-code", "--dialect", "memento", "--here", "--dry-run")
    assert not (repo / ".memento.toml").exists()
    for _ in range(2):
        set_up("claude-code", "--dialect", "memento", "--here")
    assert (repo / ".memento.toml").read_bytes() == b'memory_dir = "docs/memory"\n'
    assert agents.read_bytes().startswith(b"# Ours\n\n")
    assert agents.read_bytes().count(b"## Memory Protocol (Memento)") == 1


def test_init_does_what_mementos_does_even_outside_git():
    for outcome in ("Created", "Unchanged"):
        done = cli("init", "--dialect", "memento")
        assert done.stdout.split()[:4] == [outcome, ".memento.toml", outcome, "AGENTS.md"]
    assert read(".memento.toml") == 'memory_dir = "docs/memory"\n'
    assert read("AGENTS.md").count("## Memory Protocol (Memento)") == 1


@pytest.mark.parametrize("name", DIALECTS)
def test_the_reminder_knows_the_dialects_tool(name):
    tools = DIALECTS[name]
    set_up("claude-code", "--dialect", name, "--remind")
    [group] = json.loads(read(".claude/settings.json"))["hooks"]["PostToolUse"]
    words = shlex.split(group["hooks"][0]["command"])
    flags, tool = words[words.index("--remind") :], f"mcp__{tools.server}__{tools.remember}"
    assert re.search(group["matcher"], tool)

    def reminder(session, tool, reply):
        say = partial(answer, "claude-code", *flags, session_id=session)
        say(hook_event_name="PostToolUse", tool_name=tool, tool_response=reply)
        say(hook_event_name="PostToolUse", tool_name="Edit", tool_input={"file_path": "a.py"})
        return json.dumps(say(hook_event_name="Stop"))

    assert reminder("saved", tool, "Stored") == "{}"
    assert f"`{tools.remember}`" in reminder("failed", tool, {"isError": True})
    assert f"`{tools.remember}`" in reminder("another server", "mcp__files__write", "Written")


@pytest.mark.parametrize(
    ("name", "entry"),
    {
        "mnemoverse": {"command": "npx", "args": ["-y", "@mnemoverse/mcp-memory-server@latest"]},
        "corespeed": {
            "type": "http",
            "url": "https://corespeed.example/mcp",
            "headers": {"a": "b"},
        },
    }.items(),
)
def test_a_hosted_service_gives_way_and_comes_back(name, entry):
    put(Path.home() / ".claude.json", json.dumps({"mcpServers": {name: entry}}))
    set_up("claude-code", "--dialect", name)
    [(key, ours)] = servers().items()
    assert (key, ours["type"], ours["args"][-1]) == (name, "stdio", name)
    assert not ours.keys() & {"url", "headers"}
    set_up("claude-code", "--remove")
    assert servers() == {name: entry}
