import json
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from byheart.clients import jsonc, known, launch
from byheart.model import agent_rules
from byheart.model.client_names import TITLES, canonical
from byheart.version import VERSION
from tests import support
from tests.support import posix_only

pytestmark = pytest.mark.sqlite_only

ALL = list(TITLES)
JSON = """\
// mine
{
\t"zebra": [1, 2,], /* unknown to byheart */
\t"mcpServers": {"other": {"command": "x"}},
\t"mcp": {
\t\t"other": {"type": "local", "command": ["x"]} // the last
\t},
\t"permissions": {"allow": ["Read", "mcp__byheart__recall"]},
\t"hooks": {
\t\t"SessionStart": [
\t\t\t{"hooks": [{"type": "command", "command": "echo one"}]},
\t\t\t{"hooks": [{"type": "command", "command": "echo two"}]}
\t\t]
\t},
\t"name": "Đường \\u00e9"
}"""
TOML = """\
model = "x" # mine

[mcp_servers.other]
command = 'x'

# about the next table
[tui]
theme = "dark"
"""
SAMPLES = {".json": JSON, ".toml": TOML, ".md": "# Mine\n\nBe brief.\n"}


def run(*args, **options):
    done = support.cli(*args, **options)
    return done.stdout + done.stderr


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def read(path):
    return jsonc.loads(path.read_text(encoding="utf-8"))


def snapshot(folder):
    paths = (p for p in folder.rglob("*") if not {".byheart", ".git"} & set(p.parts))
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.fixture
def user(home, monkeypatch):
    """A home with no client on the PATH. The slow closing check has tests of its own."""
    monkeypatch.setattr(known.Client, "installed", _by_folder)
    monkeypatch.setattr(launch, "save_and_recall", lambda *args: None)
    monkeypatch.setattr(os, "fsync", lambda file: None)
    monkeypatch.delenv("COPILOT_HOME", raising=False)
    return home.parent


def _by_folder(client):
    return any(isinstance(sign, Path) and sign.exists() for sign in client.signs)


def fill(repo=None, encoding="utf-8", newline="\n"):
    """Gives every client files that hold the user's own settings."""
    for client in known.clients(known.Machine.current(), repo):
        for path in filter(None, (client.servers, client.rules, client.hooks, client.approvals)):
            if not path.name.startswith("byheart"):
                write(path, SAMPLES[path.suffix].replace("\n", newline), encoding)


@pytest.mark.parametrize("system", ["Linux", "Darwin", "Windows"])
@pytest.mark.parametrize("form", [None, ("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_setup_then_remove_gives_back_every_byte(user, monkeypatch, system, form):
    monkeypatch.setattr("platform.system", lambda: system)
    if form:
        fill(None, *form)
    before = snapshot(user)
    run("setup", *ALL, "--yes", "--remind")
    after = snapshot(user)
    desktop = {"Linux": ".config", "Darwin": "Library/Application Support", "Windows": "APPDATA"}
    assert after[user / desktop[system] / "Claude/claude_desktop_config.json"]
    assert all(
        after[c.servers] != before.get(c.servers) for c in known.clients(known.Machine.current())
    )
    assert run("setup", *ALL, "--yes").count("is up to date") == 8
    assert snapshot(user) == after
    run("setup", "--remove", "--yes")
    assert snapshot(user) == before


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_remove_keeps_what_the_user_changed_since(user, newline):
    fill(newline=newline)
    before = snapshot(user)
    run("setup", *ALL, "--yes")
    for path, data in before.items():
        if data:
            path.write_bytes(path.read_bytes().replace(b"ine", b"ine, edited"))
    run("setup", "--remove", "--yes")
    assert snapshot(user) == {p: d and d.replace(b"ine", b"ine, edited") for p, d in before.items()}


def test_remove_works_without_the_record_of_setup(user, home):
    fill()
    run("setup", *ALL, "--yes")
    (home / "setup/receipts.json").unlink()
    run("setup", "--remove", "--yes")
    left = {p: data for p, data in snapshot(user).items() if data}
    assert not any(
        re.search(rb'"byheart"|byheart[:. ]|_rate', data.replace(b"to byheart", b""))
        for data in left.values()
    )
    assert left[user / ".codex/config.toml"] == TOML.encode()


def test_the_users_settings_survive_and_are_backed_up(user, home):
    fill()
    run("setup", "claude-code", "codex", "--yes")
    text = (user / ".claude/settings.json").read_text(encoding="utf-8")
    assert all(part in text for part in ("// mine", "/* unknown", "// the last", "Đường \\u00e9"))
    data = jsonc.loads(text)
    assert list(data) == list(jsonc.loads(JSON))
    commands = [group["hooks"][0]["command"] for group in data["hooks"]["SessionStart"]]
    assert commands[:2] == ["echo one", "echo two"] and "hook --client claude-code" in commands[2]
    allowed = data["permissions"]["allow"]
    assert "mcp__byheart__remember" in allowed and "mcp__byheart__forget" not in allowed
    assert "Stop" not in data["hooks"]
    config = (user / ".codex/config.toml").read_text(encoding="utf-8")
    entry = tomllib.loads(config)["mcp_servers"]["byheart"]
    assert config.startswith(TOML) and os.path.isabs(entry["command"])
    assert entry["env"]["BYHEART_HOME"] == str(home) and "forget" not in entry["tools"]
    assert TOML.encode() in [path.read_bytes() for path in (home / "setup").iterdir()]


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "uvx", "args": ["byheart@latest", "serve", "--project", "shop"]},
        {"command": "python3", "args": ["-m", "byheart", "serve", "--project", "shop"]},
        {"command": "sh", "args": ["-c", "byheart serve --project shop"]},
        {"command": "C:\\Tools\\byheart.exe", "args": ["serve", "--project", "shop"]},
    ],
)
def test_a_hand_written_entry_is_updated_and_comes_back(user, entry):
    text = json.dumps({"mcpServers": {"memory": entry | {"env": {"A": "1"}}}})
    path = write(user / ".claude.json", text)
    hook = {"hooks": [{"type": "command", "command": c} for c in ("uvx byheart hook", "ls")]}
    hooks = write(user / ".claude/settings.json", json.dumps({"hooks": {"SessionStart": [hook]}}))
    run("setup", "--yes")
    [(name, new)] = read(path)["mcpServers"].items()
    assert name == "memory" and new["env"]["A"] == "1"
    assert [new["command"], *new["args"]] == [*launch.running(), "serve", "--project", "shop"]
    assert json.dumps(read(hooks)["hooks"]["SessionStart"]).count("hook") == 3  # two are keys
    assert "mcp__memory__remember" in read(hooks)["permissions"]["allow"]
    for _ in range(2):
        run("setup", "--remove", "--yes")
        assert path.read_text(encoding="utf-8") == text


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "x" } }\n',
        'mcp_servers.other.command = "x"',
        '[mcp_servers]\nm = { command = "byheart", args = ["serve"] } # mine\n',
        '[mcp_servers."byheart"] # mine\ncommand = "o"\n[t]\n[mcp_servers.byheart.env]\nA = "1"\n',
    ],
)
def test_every_way_to_write_toml(user, text):
    path = write(user / ".codex/config.toml", text)
    run("setup", "--yes")
    changed = path.read_text(encoding="utf-8")
    ours = [e for e in tomllib.loads(changed)["mcp_servers"].values() if e["command"] != "x"]
    assert [entry["command"] for entry in ours] == [launch.running()[0]]
    assert changed.count("# mine") == text.count("# mine")
    write(path, "a = 1\n" + changed)
    run("setup", "--remove", "--yes")
    assert tomllib.loads(path.read_text(encoding="utf-8")) == {"a": 1, **tomllib.loads(text)}


@pytest.mark.parametrize("flags", [[], ["--remove"]])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".codex/config.toml", "[section\n"),
        (".codex/hooks.json", '{"a": 1'),
        (".codex/hooks.json", "[]"),
    ],
)
def test_a_file_that_does_not_parse_is_named_and_left(user, name, text, flags):
    path = write(user / name, text)
    assert str(path) in run("setup", "codex", "cursor", "--yes", *flags, code=1)
    assert snapshot(user / ".codex") == {path: text.encode()}
    assert (user / ".cursor/mcp.json").exists() == (not flags)


@posix_only
def test_a_symlinked_dotfile_stays_a_link_with_its_mode(user):
    real = write(user / "dotfiles/claude.json", "{}")
    real.chmod(0o600)
    (user / ".claude.json").symlink_to(real)
    run("setup", "--yes")
    assert (user / ".claude.json").is_symlink() and real.stat().st_mode & 0o777 == 0o600
    assert "byheart" in read(real)["mcpServers"]


def test_nothing_changes_without_a_yes(user):
    (user / ".cursor").mkdir()
    before = snapshot(user)
    assert '"serve"' in run("setup", "--dry-run")
    assert "mcp.json" in run("setup", input="n\n", code=1)
    assert "--yes" in run("setup", input="", code=1)
    assert snapshot(user) == before and not (user / ".byheart").exists()
    assert run("setup", input="\n").count("Go ahead?") == 1
    assert snapshot(user).keys() - before.keys() == {
        user / ".cursor" / n for n in ("mcp.json", "hooks.json")
    }


def test_here_is_fit_to_commit(repo, user):
    run("setup", *ALL, "--here", "--yes")
    assert not snapshot(user)
    texts = {p.relative_to(repo).as_posix(): d.decode() for p, d in snapshot(repo).items() if d}
    assert not any(str(repo.parent) in text or sys.prefix in text for text in texts.values())
    assert texts[".cursor/rules/byheart.mdc"].startswith("---\nalwaysApply: true\n---\n")
    assert texts[".devin/rules/byheart.md"].startswith("---\ntrigger: always_on\n---\n")
    assert texts["AGENTS.md"].count(agent_rules.long()) == 1
    run("setup", "codex", "vscode", "--here", "--remove", "--yes")
    assert (repo / "AGENTS.md").exists() and (repo / ".mcp.json").exists()  # others read them
    run("setup", "--here", "--remove", "--yes")
    assert not snapshot(repo)


def test_the_rules_of_init_are_neither_doubled_nor_removed(repo, user):
    run("init")
    before = snapshot(repo)
    run("setup", "codex", "--here", "--yes")
    assert snapshot(repo)[repo / "AGENTS.md"] == before[repo / "AGENTS.md"]
    run("setup", "--here", "--remove", "--yes")
    assert snapshot(repo) == before


@posix_only
def test_here_writes_nothing_outside_the_repository(repo, user):
    (repo / "AGENTS.md").symlink_to(write(user / "notes.md", "mine"))
    assert "outside" in run("setup", "codex", "--here", "--yes", code=1)
    assert (user / "notes.md").read_bytes() == b"mine"


def test_the_rules_go_where_they_are_read_and_hide_nothing(user):
    override = write(user / ".codex/AGENTS.override.md", "Mine\n")
    write(user / ".claude/CLAUDE.md", "Mine\n")
    run("setup", "codex", "opencode", "--yes")
    assert agent_rules.long() in override.read_text(encoding="utf-8")
    folder = user / ".config/opencode"
    assert not (folder / "AGENTS.md").exists()
    assert read(folder / "opencode.json")["instructions"] == [str(folder / "byheart.md")]


def test_a_windows_path_with_a_space_stays_one_word():
    line = launch.join(["C:\\Users\\Pat Example\\byheart.exe", "hook"], "Windows")
    assert line == 'C:/Users/"Pat Example"/byheart.exe hook'
    assert launch.split(line) == ["C:/Users/Pat Example/byheart.exe", "hook"]


def test_with_no_client_it_still_checks_and_prints_an_entry(home):
    output = support.cli("setup", env={"PATH": str(home)}).stdout
    assert "Saved and recalled" in output and "not on your PATH" in output
    entry = json.loads(output[output.index("{") : output.rindex("}") + 1])["mcpServers"]["byheart"]
    assert entry["args"][-1] == "serve"
    assert support.cli_json("status")["memories"] == 0


def test_the_check_fails_for_a_dead_command(home, monkeypatch):
    monkeypatch.setattr(launch, "running", lambda: (sys.executable, "-c", "exit('broken')"))
    assert "could not save and recall: broken" in run("setup", "cursor", "--yes", code=1)


@posix_only
@pytest.mark.slow
def test_the_commands_outlive_a_cache_and_need_no_path(home, tmp_path, memory):
    cache = tmp_path / "cache"
    write(cache / "CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55")
    venv.create(cache / "env", symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(cache / "env")}))
    write(packages / "rest.pth", f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
    command = [cache / "env/bin/python", "-m", "byheart", "setup", "claude-code", "--yes"]
    subprocess.run(command, check=True, capture_output=True)
    cache.rename(tmp_path / "cleaned")
    memory.remember("Đường → 完了 ✅", pin=True)
    write(Path("byheart/__init__.py"), "raise SystemExit('the project has a module of that name')")
    line = read(home.parent / ".claude/settings.json")["hooks"]["SessionStart"][0]["hooks"][0]
    event = b'{"hook_event_name": "SessionStart"}'
    options = {"input": event, "env": {"PATH": "/nowhere"}, "capture_output": True}
    done = subprocess.run(["/bin/sh", "-c", line["command"]], **options)
    assert "Đường → 完了 ✅" in done.stdout.decode()
    assert read(home.parent / ".claude.json")["mcpServers"]["byheart"]["command"].startswith(
        str(home)
    )


_VALUES = st.recursive(
    st.none() | st.integers(2, 5) | st.sampled_from(["", "//", '"/*', "é"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@settings(max_examples=300)
@given(_VALUES, _VALUES, st.sampled_from([None, 2]), st.sampled_from([" // c\n", " /* c */ "]))
def test_a_rewrite_holds_the_new_value_and_the_outer_comments(old, new, indent, comment):
    text = json.dumps({"a": old, "z": old}, indent=indent).replace(",", "," + comment)
    value = {"a": new, "n": new}
    changed = jsonc.rewrite(text, value)
    assert jsonc.loads(changed) == value and comment.strip() in changed


def test_the_optional_hooks_come_and_go(user):
    def events():
        return read(user / ".claude/settings.json")["hooks"].keys()

    run("setup", "claude-code", "--yes", "--remind", "--outcomes", "--no-approve")
    assert {"Stop", "PostToolUseFailure"} < events()
    assert "permissions" not in read(user / ".claude/settings.json")
    run("setup", "claude-code", "--yes", "--no-remind")
    assert "Stop" not in events() and "PostToolUseFailure" in events()


def test_the_rules_follow_the_names_of_the_tools():
    tools = agent_rules.Tools(
        recall="find", remember="keep", rate=None, replaces=None, scopes=False
    )
    for text in (
        agent_rules.long(tools),
        agent_rules.short(tools),
        agent_rules.setup_prompt("Cursor", tools),
    ):
        assert "`find`" in text and "`keep`" in text and "`rate`" not in text
    assert len(agent_rules.short().splitlines()[0]) <= 240
    assert "alwaysApply" in agent_rules.setup_prompt("cursor")
    assert "Custom instructions" in agent_rules.setup_prompt("ChatGPT")
    assert agent_rules.long() in run("setup", "--print-rules")


def test_clients_have_one_name():
    given = ["codex-mcp-client", "cursor-vscode", "Visual Studio Code", "claude-ai", "zed"]
    assert [*map(canonical, given)] == ["codex", "cursor", "vscode", "claude-desktop", "zed"]
    for name in ("gemini-cli-mcp-client", "GeminiCLI/0.9 (linux)", "gemini-cli-mcp-client-notes"):
        assert canonical(name) == "gemini"
    others = ["Geminid Meteor Log", "Gemini Horoscopes", "Cursory", "Devine", "Codex of Recipes"]
    assert [*map(canonical, others)] == others


def test_it_offers_to_import_what_other_tools_left(user, open_memory):
    (user / ".cursor").mkdir()
    write(user / "basic-memory/deploys.md", "# Deploys\n\nThey happen on Tuesdays.\n")
    assert "--import" in run("setup", "--dry-run")
    run("setup", "gemini", "--yes")
    assert open_memory().status().memories == 0
    run("setup", input="i\n")
    assert "Tuesdays" in open_memory().recall("deploys").memories[0].text


def test_the_manifests_agree_with_the_release_and_with_setup(repo, user):
    plugin, server = (read(support.ROOT / n) for n in (".claude-plugin/plugin.json", "server.json"))
    assert plugin["version"] == server["version"] == server["packages"][0]["version"] == VERSION
    readme = (support.ROOT / "README.md").read_text(encoding="utf-8")
    assert f"mcp-name: {server['name']} " in readme  # the registry's proof of ownership
    run("setup", "claude-code", "--here", "--yes")
    assert plugin["hooks"] == read(repo / ".claude/settings.json")["hooks"]


@support.posix_only
def test_the_hook_before_a_command_succeeds_even_where_byheart_is_missing(repo, user):
    """Copilot reads both files, and refuses the command otherwise."""
    run("setup", "claude-code", "vscode", "--here", "--yes")
    [group] = read(repo / ".claude/settings.json")["hooks"]["PreToolUse"]
    [flat] = read(repo / ".github/hooks/byheart.json")["hooks"]["PreToolUse"]
    for line in (group["hooks"][0]["command"], flat["bash"]):
        subprocess.run(line, shell=True, env={"PATH": str(repo)}, check=True)
