"""Importing markdown: decision records, notes and instruction files. And finding them."""

import re

import pytest

from byheart.formats import discovery
from tests.importing import bring, has, links, stored, write
from tests.support import DATA, cli, cli_json, needs_data, posix_only

pytestmark = pytest.mark.sqlite_only  # test_transfer.py imports into both databases


def by_file():
    return {line["foreign_id"][:4]: line for line in stored().values()}


@needs_data
def test_the_govuk_records(memory):
    folder = DATA / "adr" / "govuk-aws"
    assert has(bring(folder, "adr"), imported=38, links=2, skipped=[])
    found = by_file()
    for path in folder.iterdir():
        text = path.read_text(encoding="utf-8")
        title, date = re.match(r"# \d+\. (.*?)\s+Date: (\S+)", text).groups()
        status = re.search(r"## Status\s+(.*?)\s*(?: by |\n)", text)[1].lower()
        assert has(found[path.name[:4]], title=title, at=f"{date}T00:00:00Z", status=status)
    assert {name for name, line in found.items() if line["state"] != "active"} == {"0004"}
    assert has(found["0004"], state="superseded", superseded_by=found["0015"]["id"])


@needs_data
def test_the_madr_records(memory):
    reply = bring(DATA / "adr" / "madr", "adr")
    assert [item["place"] for item in reply["skipped"]] == ["adr-template.md", "index.md"]
    found = by_file()
    assert len(found) == 19
    assert {name: line["status"] for name, line in found.items() if "status" in line} == {
        "0003": "on hold"
    }
    assert found["0008"]["title"] == "Add Status Field"
    assert "Use badge" not in found["0008"]["text"]
    assert "Use badge" in found["0008"]["metadata"]["options"]


@needs_data
def test_questions_find_the_right_record(smart):
    for name in ("govuk-aws", "madr"):
        cli("import", DATA / "adr" / name)
    ranks = []
    for question, title in {
        "Which cloud provider hosts us?": "Hosting Platforms",
        "How do we run Redis?": "Use Elasticache for Redis",
        "Where do we buy SSL certificates?": "Use ACM for SSL",
        "What replaces MongoDB?": "Mongo Replacement by DocumentDB",
        "Which licence does MADR have?": "Dual License the Work",
        "Which character starts a list item?": "Use Asterisk as List Marker",
        "How are placeholders marked in the template?": "Use Curly Braces",
        "How do load balancers check an app's health?": "ALB Health Checks",
        "Do we run our own database servers?": "Use RDS",
        "How are record files named?": "Use Dashes in Filenames",
    }.items():
        found = [memory.title.startswith(title) for memory in smart.recall(question).memories]
        ranks.append(found.index(True) + 1 if True in found else None)
    assert ranks.count(1) >= 6 and sum(rank in (1, 2, 3) for rank in ranks) >= 9, ranks


RECORDS = {
    "0001-a.md": "# 1. A\nDate: 1 March 2025\n## Status\nAccepted\n\n"
    "Superceded by [5. E](0005-e.md)\n## Decision\nAlpha",
    "0002-b.md": '---\nstatus: "superseded by ADR-0005"\ndate: 2025-03-02\n---\n# B\n'
    "## Decision Outcome\nBeta",
    "0003-c.md": "# 2FA\n\n* Status: rejected\n* Date: 2025-03-03\n\n## Decision Outcome\nGamma",
    "0004-d.md": "# 4. D\nDate: 2025-03-04\n## STATUS\nAccepted\n## Decision\nDelta",
    "0005-e.md": "# 5. E\nDate: 2025-03-05\n## Status\nAccepted\n\n"
    "Supercedes [4. D](0004-d.md)\n## Decision\nEpsilon",
    "0006-template-engine.md": "# 6. F\nDate: 2025-03-06\n## Status\nProposed\n\n"
    "Supersedes [5. E](0005-e.md)\n## Decision\nZeta",
    "0000-template.md": "# Title\n## Decision\n",
    "README.md": "# Records",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_way_to_state_a_records_standing(memory, tmp_path, encoding):
    (folder := tmp_path / "adr").mkdir()
    for name, text in RECORDS.items():
        newline = "\n" if encoding == "utf-8" else "\r\n"
        (folder / name).write_text(text, encoding=encoding, newline=newline)
    bring(folder, "adr")
    found = by_file()
    assert [line["at"][:10] for line in found.values()] == [f"2025-03-0{n}" for n in range(1, 7)]
    for name in ("0001", "0002", "0004"):
        assert has(found[name], state="superseded", superseded_by=found["0005"]["id"])
    assert has(found["0003"], state="archived", title="2FA", text="## Decision Outcome\nGamma")
    assert [(m.title, m.status) for m in memory.recall().memories] == [
        ("F", "proposed"),
        ("E", "accepted"),
    ]


def test_a_record_that_was_superseded_since_is_retired(memory, tmp_path):
    folder = write(tmp_path / "adr", {"0004-d.md": RECORDS["0004-d.md"]})
    bring(folder, "adr")
    write(folder, {"0005-e.md": RECORDS["0005-e.md"]})
    assert has(bring(folder, "adr"), imported=1, updated=1)
    assert memory.show("0004-d.md").current == memory.show("0005-e.md").id


def test_a_bad_file_is_named_and_the_others_arrive(memory, tmp_path):
    conflict = "# X\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n"
    folder = write(tmp_path / "adr", {"0004-d.md": RECORDS["0004-d.md"], "0007.md": conflict})
    (folder / "0008.md").write_bytes(b"# Caf\xe9")
    reply = bring(folder, "adr", code=1)
    assert [item["place"] for item in reply["skipped"]] == ["0007.md:2", "0008.md"]
    assert reply["imported"] == 1


def test_basic_memory(memory, tmp_path):
    queue = (
        "---\npermalink: queue\n---\n---\ntitle: Queue: jobs\ntags: infra, ops\n"
        "created: 2025-01-02T03:04:05Z\nowner: no\n---\n# Queue\nRuns at night.\n"
        "- [decision] Jobs retry twice #load (test)\n- [x] Done\n- [00:12] Hello\n- [a](b) c\n"
        '- "depends on" [[Redis Cache]]\n- uses [[Nowhere]]\n'
        "```\n- [fact] Code [[Redis Cache]]\n```"
    )
    folder = write(tmp_path / "notes", {"q.md": queue, "db/redis-cache.md": "- [tech] Version 7"})
    reply = bring(folder, "basic-memory")
    assert [item["place"] for item in reply["skipped"]] == ["q.md:17"]
    prose, fact, version = stored().values()
    assert has(version, text="Version 7", title="redis-cache", tags=["tech"])
    assert has(fact, kind="decision", title="Queue: jobs", tags=["infra", "ops", "load"])
    assert has(fact, at="2025-01-02T03:04:05Z", metadata={"permalink": "queue", "owner": "no"})
    assert all(part in prose["text"] for part in ("night", "[x]", "[00:12]", "(b)", "Nowhere"))
    assert links() == {(prose["text"], "depends on", "Version 7")}


def test_claude_codes_memory(memory, tmp_path):
    files = {
        "MEMORY.md": "# Index\n- [Test DB](test-db.md) — real\n" + "\n" * 250 + "- Port is 81",
        "test-db.md": "---\nname: test-db\ndescription: Tests need Postgres\nmetadata:\n"
        "  type: feedback\n  modified: 2026-08-01T10:00:00.000Z\n---\nDo not mock it.",
        "role.md": "---\nname: role\ntype: user\n---\nWorks on billing.",
        "old.md": "Builds take an hour.",
    }
    bring(write(tmp_path / "memory", files), "claude-memory")
    found = stored()
    assert set(found) == {"Port is 81", "Do not mock it.", "Works on billing.", files["old.md"]}
    mock = found["Do not mock it."]
    assert has(mock, title="Tests need Postgres", at="2026-08-01T10:00:00Z", tags=["feedback"])
    assert (mock["scope"], found["Works on billing."]["scope"]) == ("project", "user")


def test_a_repositorys_instructions_and_records(memory, repo):
    write(repo.parent, {"outside.md": "Not this."})
    files = {
        "CLAUDE.md": "@AGENTS.md\n\n<!-- hidden -->\n\nSee @docs/1.md, not `@docs/code.md`.\n\n"
        "@../outside.md",
        "AGENTS.md": "# Build\n- Run make check\n  - twice\n- No npm\n\n"
        "Release:\n\n1. Tag\n2. Push",
        "web/AGENTS.md": "Use Vite.",
        ".cursor/rules/ts.mdc": "---\ndescription:\nglobs: *.ts,*.{tsx,mts}\nalwaysApply: false\n"
        "---\nUse named exports.",
        ".claude/rules/api.md": "---\npaths:\n  - src/api/**\n---\n# API\nValidate input.",
        ".cursorrules": "Be brief.",
        "docs/code.md": "Nor this.",
        "node_modules/x/AGENTS.md": "Nor that.",
        ".adr-dir": "records\n",
        "records/0004-d.md": RECORDS["0004-d.md"],
    } | {f"docs/{n}.md": f"Hop {n}\n\n@{n + 1}.md" for n in range(1, 6)}
    write(repo, files)
    cli("init")
    reply = bring(repo, "instructions, adr")
    assert [item["place"] for item in reply["skipped"]] == ["outside.md"]
    assert {text: line.get("title") for text, line in stored().items()} == {
        "See @docs/1.md, not `@docs/code.md`.": None,
        "Run make check\n- twice": "Build",
        "No npm": "Build",
        "Release:\n\n1. Tag\n2. Push": "Build",
        "Use Vite.": "(for web/)",
        "Use named exports.": "(for *.ts, *.{tsx,mts})",
        "Validate input.": "API (for src/api/**)",
        "Be brief.": None,
        "## Decision\nDelta": "D",
    } | {f"Hop {n}": None for n in range(1, 5)}


@posix_only
def test_a_linked_file_is_read_once(memory, repo):
    (write(repo, {"AGENTS.md": "No npm"}) / "CLAUDE.md").symlink_to("AGENTS.md")
    assert has(cli_json("import", repo), imported=1, known=0)


def test_discovery_finds_what_import_then_reads(memory, home, repo, tmp_path, monkeypatch):
    user = home.parent
    assert discovery.find(user, repo) == []
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(claude := tmp_path / "claude"))
    monkeypatch.setenv("MEMORY_FILE_PATH", str(user / "graph.jsonl"))
    auto = f"projects/{re.sub('[^A-Za-z0-9]', '-', str(repo))}/memory"
    write(claude, {"CLAUDE.md": "Everywhere", f"{auto}/MEMORY.md": "- Auto"})
    write(repo, {"AGENTS.md": "Here", "doc/adr/0004-d.md": RECORDS["0004-d.md"]})
    files = {
        "graph.jsonl": '{"type":"entity","name":"Graph"}',
        ".basic-memory/config.json": {"projects": {"a": {"path": "~/work"}, "b": "/absent"}},
        "work/a.md": "Note",
    }
    write(user, files)
    found = discovery.find(user, repo)
    assert found == [
        (user / "graph.jsonl", "mcp-memory"),
        (user / "work", "basic-memory"),
        (claude / auto, "claude-memory"),
        (claude, "instructions"),
        (repo, "instructions"),
        (repo / "doc/adr", "adr"),
    ]
    for path, format in found:
        assert cli_json("import", path, "--format", format)["imported"] == 1
    assert stored()["Everywhere"]["scope"] == "user"
