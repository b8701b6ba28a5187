import pytest

from tests.support import cli, posix_only, put


def test_init_keeps_what_is_there_and_is_safe_to_repeat(repo):
    agents = put(repo / "AGENTS.md", "# Ours\r\nKeep this.")
    put(repo / ".memento.toml", 'memory_dir = "notes"')
    cli("init")
    written = agents.read_bytes()
    assert written.startswith(b"# Ours\r\nKeep this.\r\n\r\n")
    assert (
        cli("setup", "--print-rules").stdout.removesuffix("\n").replace("\n", "\r\n").encode()
        in written
    )
    assert (repo / ".byheart.toml").read_bytes() == b'memory_dir = "notes"\n'
    assert (repo / "CLAUDE.md").read_bytes() == b"@AGENTS.md\n"
    assert cli("init").stdout.count("Unchanged") == 3
    put(agents, written.replace(b"## Memory", b"## Older rules") + b"After.")
    cli("init")
    assert agents.read_bytes() == written + b"After."


@posix_only
def test_init_adds_no_pointer_to_a_link(repo):
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    cli("init")
    assert (repo / "CLAUDE.md").is_symlink() and b"@AGENTS" not in (repo / "AGENTS.md").read_bytes()


@pytest.mark.parametrize("command", ["init", "check"])
def test_both_need_a_repository(command):
    assert "git init" in cli(command, code=1).stderr


def test_check_passes_what_byheart_wrote(memory, repo):
    put(repo / "a.py", "one")
    old = memory.remember("See [the code](../../../a.py)", scope="repo").id
    memory.remember("<!-- id: x -->\n<<<<<<< HEAD", scope="repo", replaces=old, files=["a.py"])
    assert cli("check").stdout == "Checked 2 memories: 0 problems.\n"
    put(repo / "a.py", "two")
    assert "Stale anchor: a.py has changed" in cli("check", code=1).stdout


def test_check_names_each_problem_by_file_and_line(repo, home):
    key = "ghp_" + "a1B2c3D4e5" * 4
    lines = {
        "<!-- id: a -->": None,
        "**Date:** last week": "`Date` is ignored",
        "**Superseded-by:** nowhere": "Dangling link",
        "Read [this](gone.md), not `[that](code.md)` or [it](https://example.com)": "gone.md",
        "<!--  id: a -->": "already used",
        "**Files:** gone.py": "Stale anchor",
        "Text": None,
        "<!-- id: two words -->": "marker is broken",
        "<!-- id: empty -->": "is empty",
        "<!-- id: key -->": None,
        f"Use {key}": "GitHub token",
    }
    put(repo / "docs/memory/a.md", "\n".join(lines))
    put(repo / "web/docs/memory/b.md", "x\n<<<<<<< HEAD\n")
    expected = [(f"docs/memory/a.md:{n}: ", c) for n, c in enumerate(lines.values(), 1) if c]
    expected.append(("web/docs/memory/b.md:2: ", "conflict markers"))
    output = cli("check", code=1).stdout
    for line, (place, cause) in zip(output.splitlines(), expected, strict=True):
        assert line.startswith(place) and cause in line
    assert key not in output and not home.exists()
