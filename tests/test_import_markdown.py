"""Memento's files, the markdown export, and imports that touch the scope `repo`."""

from tests.importing import bring, exported, has, stored, write
from tests.support import cli, cli_json, git, make_repo, texts, write_lines

RECORDS = {
    "0001-a.md": "# 1. A\n## Status\nSuperseded by [2. B](0002-b.md)\n## Decision\nAlpha",
    "0002-b.md": "# 2. B\nDate: 2025-03-02\n## Status\nAccepted\n## Decision\nBeta",
}


def test_memento_folders_with_the_same_ids(memory, tmp_path):
    files = {
        "DECISIONS.md": "Preamble\n\n<!-- id: dec-001 -->\n## Use Redis\n\n**Status:** done\n"
        "**Tags:** one, two\n\nIt is fast.\n<!--id:dec-002-->\n## No body\n",
        "SESSION_LOG.md": "<!-- id: log-001 -->\n## Monday\nFixed CI.",
        "TASKS.md": "",
    }
    bring(write(tmp_path / "a", files), "memento")
    redis, bare, log = stored().values()
    assert has(redis, title="Use Redis", text="It is fast.", status="done", tags=["one", "two"])
    assert has(redis, kind="decision", foreign_id="dec-001", scope="project")
    assert (bare["text"], log["kind"]) == ("No body", "log")
    other = {"DECISIONS.md": "<!-- id: dec-001 -->\n## Use Redis\n\nIt is cheap."}
    assert bring(write(tmp_path / "b", other), "memento")["imported"] == 1


def test_plain_markdown_is_read_by_section(memory, tmp_path):
    bring(
        write(tmp_path, {"a.md": "# Ops\n## Deploy\nOn Monday.\n## Logs\nKept."}) / "a.md",
        "markdown",
    )
    assert {text: line["title"] for text, line in stored().items()} == {
        "On Monday.": "Ops / Deploy",
        "Kept.": "Ops / Logs",
    }


def test_the_markdown_export_imports_again(memory, tmp_path):
    old = memory.remember("Old", at="2019-01-01", scope="user", metadata={"scope": "theirs"}).id
    text = "**Tags:** x\n<!-- id: fake -->\n```\n## ✅ [[a]]\n"
    memory.remember(text, title="A: b #", tags=["a,b"], kind="task", replaces=old, pin=True)
    memory.forget(memory.remember("Gone").id)
    page = cli("export", "--format", "markdown").stdout
    other = {"BYHEART_HOME": str(tmp_path / "other")}
    path = write(tmp_path, {"memory.md": page}) / "memory.md"
    assert has(cli_json("import", path, env=other), imported=3, format="markdown")
    assert cli("export", "--format", "markdown", env=other).stdout == page
    assert list(stored(env=other)) == ["Old", text, "Gone"]
    assert has(cli_json("import", path), imported=0, known=3)


def test_an_import_into_the_repository_reaches_teammates(memory, repo, tmp_path, open_memory):
    folder = write(tmp_path / "adr", RECORDS)
    bring(folder, "adr", "--scope", "repo")
    assert len(list((repo / "docs/memory/decision").iterdir())) == 2
    cli("check")
    teammate = open_memory(tmp_path / "other")
    [current], [old] = teammate.recall().memories, teammate.recall(state="superseded").memories
    assert (current.title, current.at[:10], old.superseded_by) == ("B", "2025-03-02", current.id)
    other = {"BYHEART_HOME": str(tmp_path / "other")}
    assert has(cli_json("import", folder, "--scope", "repo", env=other), imported=0, updated=0)
    git(repo, "clean", "-qfd")
    assert cli_json("import", folder, "--scope", "repo")["imported"] == 2


def test_the_repository_may_be_another_one(memory, repo, tmp_path):
    other = make_repo(tmp_path / "api")
    bring(write(tmp_path / "adr", RECORDS), "adr", "--scope", "repo", "--project", other)
    assert (other / "docs/memory").is_dir() and not (repo / "docs").exists()


def test_private_instructions_stay_out_of_the_repository(memory, repo):
    write(repo, {"CLAUDE.md": "Ours", "CLAUDE.local.md": "Mine\n\n@more.md", "more.md": "Also"})
    cli("import", repo, "--scope", "repo")
    scopes = {text: line["scope"] for text, line in stored().items()}
    assert scopes == {"Ours": "repo", "Mine": "project", "Also": "project"}


def test_exported_repo_memories_write_no_file_unasked(memory, repo, tmp_path):
    write(repo, {"docs/memory/TASKS.md": "<!-- id: task-001 -->\n## T\n\nBy hand"})
    memory.remember("Saved", scope="repo")
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Remember")
    lines = exported()
    later = {"tags": ["new"], "version": 9, "updated_at": "2999-01-01", "history": []}
    edited = [line | later if "text" in line else line for line in lines]
    for home in ("", str(tmp_path / "same checkout")):
        path = write_lines(tmp_path / "edited.jsonl", edited)
        reply = cli_json("import", path, env={"BYHEART_HOME": home} if home else None)
        assert has(reply, imported=0, updated=0, known=2)
    git(repo, "switch", "-q", "--detach", "HEAD~")
    other = {"BYHEART_HOME": str(tmp_path / "no files")}
    cli("import", write_lines(tmp_path / "all.jsonl", lines), env=other)
    assert [line["scope"] for line in stored(env=other).values()] == ["project"] * 2
    assert git(repo, "status", "--porcelain") == "" and texts(memory.recall()) == []


def test_a_memory_folder_is_copied_only_from_another_repository(memory, repo, tmp_path):
    files = {"docs/memory/TASKS.md": "<!-- id: task-001 -->\n## T\n\nOurs", "README.md": "Shop"}
    assert has(bring(write(repo, files), "memento"), imported=0, known=1)
    other = write(make_repo(tmp_path / "api"), {"docs/memory/a.md": "Theirs"})
    assert bring(other, "markdown")["imported"] == 1


def test_notes_and_records_in_a_repository_of_their_own(memory, tmp_path):
    assert bring(write(make_repo(tmp_path / "adr"), RECORDS), "adr")["imported"] == 2
    files = {"AGENTS.md": "Be brief.", "a.md": "- [fact] One", "b.md": "- [fact] Two"}
    assert bring(write(tmp_path / "notes", files), "basic-memory")["imported"] == 3


def test_a_text_file_is_prose_unless_it_holds_records(memory, tmp_path):
    files = {"markdown": "A note.", "jsonl": '{"text": "A line"}', "csv": "text\ttags\nA row\tx"}
    for format, text in files.items():
        assert bring(write(tmp_path, {"a.txt": text}) / "a.txt", format)["imported"] == 1
