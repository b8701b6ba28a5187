import pytest

from tests.support import cli, commit, git, posix_only, put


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


def files_of(repo):
    found = (path for path in repo.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path: path.read_bytes() for path in found}


@pytest.mark.parametrize(
    "present",
    [
        {},
        {"AGENTS.md": "# Ours\r\nKeep this.", "CLAUDE.md": "\ufeffMine\n\n\n"},
        {"AGENTS.md": "Ours\n".encode("utf-16"), ".claude/CLAUDE.md": "Mine"},
        {"AGENTS.md": "", "CLAUDE.md": "@AGENTS.md\n"},
        {".byheart.toml": 'memory_dir = "docs/memory"\n'},
        {".memento.toml": 'memory_dir = "notes"', "notes/a.md": "A memory\n"},
    ],
)
def test_undo_gives_back_the_bytes_that_init_found(repo, present):
    for name, text in present.items():
        put(repo / name, text)
    before = files_of(repo)
    cli("init")
    cli("init")
    cli("init", "--undo")
    assert files_of(repo) == before
    assert "nothing to undo" in cli("init", "--undo").stdout
    assert files_of(repo) == before


def test_undo_in_a_teammates_clone_keeps_what_people_wrote(repo, tmp_path):
    put(repo / "CLAUDE.md", "Mine\n")
    cli("init")
    commit(repo)
    git(tmp_path, "clone", "-q", repo, clone := tmp_path / "clone")
    cli("init", "--undo", cwd=clone)
    assert files_of(clone) == {clone / "CLAUDE.md": b"Mine\n"}
    put(repo / "AGENTS.md", b"Above\n\n" + (repo / "AGENTS.md").read_bytes() + b"\nBelow\n")
    put(repo / ".byheart.toml", 'memory_dir = "notes"\n')
    cli("init", "--undo")
    assert (repo / "AGENTS.md").read_bytes() == b"Above\n\nBelow\n"
    assert (repo / ".byheart.toml").exists()


def test_undo_of_mementos_init(repo):
    put(repo / "AGENTS.md", "Ours\r\n")
    cli("init", "--dialect", "memento")
    cli("init", "--dialect", "memento", "--undo")
    assert files_of(repo) == {repo / "AGENTS.md": b"Ours\r\n"}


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
