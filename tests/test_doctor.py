import json
import os
import sqlite3
import sysconfig
from contextlib import closing

import pytest

from byheart.features import health
from tests.support import cli, posix_only
from tests.teams import join
from tests.test_setup import read, run, user, write  # noqa: F401

pytestmark = [pytest.mark.usefixtures("user"), pytest.mark.sqlite_only]


def findings(code=1):
    found = json.loads(run("doctor", "--json", code=code))["findings"]
    assert all(finding["problem"] and finding["fix"] for finding in found)
    return {(finding["subject"], finding["check"]) for finding in found}


def edit_entry(path, **fields):
    data = read(path)
    data["mcpServers"]["byheart"] |= fields
    write(path, json.dumps(data))


# What Codex 0.177.3 wrote when it was told to trust `byheart hook --client codex`.
TRUSTED = {
    "post_tool_use": "b73263023f03da23c3dec701589117d1acc0ca46d9742aada7159963f5738f67",
    "pre_tool_use": "1774322ffa3dd31b88dc8d2b31be3320c3212be0dc6191232019874e4526247c",
    "session_start": "df06d95bd5602110b08fc9b0379dc6f80f7d035a7f98380fa3302f1ccf7e0da6",
    "user_prompt_submit": "1869ab747ccb9f1194c4a06a42cf360d5740a6eebb3c68de856784fe677e04dd",
}


def test_after_setup_only_codex_needs_the_user(repo, home, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    run("setup", "claude-code", "opencode", "--yes")
    run("setup", "codex", "--here", "--yes")
    config = write(home.parent / ".codex/config.toml", "")
    assert findings() == {("codex", "hooks-untrusted")}
    states = (
        f"[hooks.state.'{repo / '.codex/hooks.json'}:{event}:0:0']\ntrusted_hash = 'sha256:{hash}'"
        for event, hash in TRUSTED.items()
    )
    write(config, "\n".join(states))
    assert "problem" not in run("doctor")
    run("setup", "codex", "--here", "--yes", "--remind")
    assert "SessionStart" in run("doctor", code=1)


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


def test_each_silent_failure_of_the_store_is_named(memory, serve, monkeypatch):
    memory.remember("Saved with no model")
    for _ in range(3):
        cli("hook", "--client", "codex", input="not JSON")
    zed, codex = (serve(client=client) for client in ("zed", "codex"))
    zed.call("status")
    codex.call("recall")
    for server in (zed, codex):
        server.process.stdin.close()
        server.process.wait()
    monkeypatch.delenv("BYHEART_SEARCH")
    assert findings() == {
        ("clients", "not-registered"),
        ("search", "no-model"),
        ("search", "backlog"),
        ("zed", "never-called"),
        ("hooks", "hooks-failing"),
    }


def test_a_caller_who_may_only_read_is_told(core):
    found = health.examine(core, join(core, "acme/ci", read_only=True).caller)
    assert [(finding.subject, finding.check) for finding in found] == [("key", "read-only")]


def test_damage_deep_in_the_store_is_found(memory, home):
    memory.remember("Something")
    memory.close()
    with closing(sqlite3.connect(home / "memory.db")) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'changes'")
    with (home / "memory.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"junk" * 1024)
    assert ("store", "damaged-store") in findings()


@pytest.mark.parametrize(
    ("place", "marker", "warned"),
    [
        ("Dropbox (Personal)/notes", None, True),
        ("OneDrive - Example", None, True),
        ("Library/CloudStorage/GoogleDrive-pat", None, True),
        ("Library/Mobile Documents/com~apple~CloudDocs", None, True),
        ("work/notes", "work/.stfolder", True),
        ("Dropbox-clone", ".dropbox", False),
    ],
)
def test_a_store_in_a_synced_folder(tmp_path, monkeypatch, place, marker, warned):
    if marker:
        (tmp_path / marker).mkdir(parents=True)
    monkeypatch.setenv("BYHEART_HOME", str(tmp_path / place / "byheart"))
    assert (("store", "shared-folder") in findings()) == warned


@posix_only
@pytest.mark.parametrize(
    ("mounts", "warned"),
    [
        ("/dev/sda on / type ext4 (rw)\nfiles:/home on {home.parent} type nfs4 (rw)", True),
        ("/dev/disk1 on / (apfs, local)\n//pat@files/pat on {home.parent} (smbfs, nodev)", True),
        ("files:/ on / type nfs (rw)\n/dev/sda on {home.parent} type ext4 (rw)", False),
        ("/dev/sda on / type ext4 (rw)\nfiles:/ on {home}2 type nfs (rw)", False),
    ],
)
def test_a_store_on_a_network_drive(home, tmp_path, monkeypatch, mounts, warned):
    listing = mounts.format(home=home.resolve())
    write(tmp_path / "bin/mount", f"#!/bin/sh\necho '{listing}'\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    assert (("store", "shared-folder") in findings()) == warned


def test_old_hooks_are_named_until_setup_runs_again(home):
    run("setup", "claude-code", "opencode", "--yes")
    data = read(path := home.parent / ".claude/settings.json")
    data["hooks"]["PostToolUse"][0]["matcher"] = "^(Read|Edit)$"
    write(path, json.dumps(data))
    plugin = home.parent / ".config/opencode/plugins/byheart.js"
    write(plugin, plugin.read_text(encoding="utf-8").replace("bash|", ""))
    assert findings() == {("claude-code", "hooks-outdated"), ("opencode", "hooks-outdated")}
    run("setup", "--yes")
    assert "problem" not in run("doctor")
