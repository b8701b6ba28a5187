"""An import keeps what a file means: lead-ins, headings, fields, dates and standing."""

import json

import pytest

from byheart.formats import adr, instructions, reading
from byheart.repo import entries
from tests.importing import bring, has, links, stored, write
from tests.support import cli, cli_json, make_repo, put, texts, write_lines
from tests.test_hooks import context

pytestmark = pytest.mark.sqlite_only

PICTURE = "data:image/png;base64," + "iVBORw0KGgoAAAANSUhEUg+/" * 2000


def statements(tmp_path, text):
    found = instructions.read(put(tmp_path / "CLAUDE.md", text))
    return [f"{item.line.get('title', '')}: {item.line['text']}" for item in found]


@pytest.mark.parametrize(
    "lead",
    [
        *("**Do not**\n", "**Do not**\n\n", "__Do not__\n\n", "*Do not*\n", "Do not\n", "DO NOT\n"),
        *(
            "Do not:\n",
            "**Do not:**\n",
            "Do not…\n",
            "Do not：\n",
            "❌ **Do not**\n",
            "### Do not\n",
        ),
        *("> **Do not**\n\n", "<b>Do not</b>\n\n", "<h3>Do not</h3>\n\n", "- Do not:\n"),
        *("1. **Do not**\n", "Do not do any of the following.\n\n", "Be kind.\n**Do not**\n"),
        *("- **Do not**\n", "> Do not do any of these\n\n", "**Do not**\n\n---\n\n"),
        "<details>\n<summary>Do not</summary>\n\n",
        "**Do not**\n\nThese break the build.\n\n",
        "**Do not**\n\n**In git**\n",
        "Do not:\n\nIn git:\n",
        "Do not:\n### In git\n",
        "Do not:\n\n```\ngit push -f\n```\n\n",
        "A long preamble goes here. " * 20 + "Do not do these things:\n",
    ],
)
@pytest.mark.parametrize("others", [1, 30])
def test_every_item_keeps_its_lead_in(tmp_path, lead, others):
    bullets = "- Delete the tags of a release\n" * others + "- Rebase shared branches\n"
    found = statements(tmp_path, f"## Git\n\n{lead}{bullets}\n## Tests\n- Run them")
    [rebase] = [text for text in found if "Rebase" in text]
    assert "do not" in rebase.lower().partition("rebase")[0] and len(rebase) < 450
    assert found[-1] == "Tests: Run them"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Do**\n- Pull\n**Do not**\n- Rebase", ["Do: Pull", "Do not: Rebase"]),
        ("Do\n* Pull\nDon't\n* Rebase", ["Do: Pull", "Don't: Rebase"]),
        ("- Do:\n- Pull\n- Never:\n- Rebase", ["Do: Pull", "Never: Rebase"]),
        ("**Never**\n- Rebase\n\nRun the tests.", ["Never: Rebase", ": Run the tests."]),
        ("**Never**\n\nRebase.\n\nForce.", ["Never: Rebase.", "Never: Force."]),
        ("Never:\n\nRebase.\n\nForce.", ["Never: Rebase.", "Never: Force."]),
        ("Never:\n\nRebase.\n\nStack:\nGo", ["Never: Rebase.", ": Stack:\nGo"]),
        ("Never do this:\n\n**Git**\n- Rebase", ["Never do this / Git: Rebase"]),
        ("- **Go**\n- **Rust**\n- C too", [": **Go**", ": **Rust**", ": C too"]),
        ("Never\n\n• Rebase\n\n• Force", ["Never: Rebase", "Never: Force"]),
        ("<never_do>\n- Rebase\n</never_do>\n- Pull", ["never do: Rebase", ": Pull"]),
        ("We support:\n- Linux\n- macOS", [": We support:\n\n- Linux\n- macOS"]),
        ("**Always run the tests first**", [": **Always run the tests first**"]),
        (
            '<div align="center">\n\n[![CI](a.svg)](b) ![](c.png)\n\n</div>\n\n<br>\n\n---\n\n'
            f"- [Usage](#usage)\n- [ ]\n\n![]({PICTURE})\n\nUse `<br>`.",
            [": Use `<br>`."],
        ),
    ],
)
def test_a_lead_in_ends_where_a_reader_would_end_it(tmp_path, text, expected):
    assert statements(tmp_path, text) == expected


def test_a_hook_sends_a_rule_with_its_lead_in(memory, repo):
    cli("import", put(repo / "CLAUDE.md", "**Do not**\n- Rebase shared branches\n- Commit logs"))
    sent = context("UserPromptSubmit", prompt="rebase the shared branches")
    assert "Do not: Rebase shared branches" in sent


NOTES = f"""\
# Roadmap

**Date**: 2026-07-30 · **Status**: active

## Not built yet
### Billing
- Refunds by card

## Freight
**Date:** 2021-04-02, updated 2023-01-09 | **Owner:** logistics
**Decision:** Ship freight by rail.
**Status:** accepted for the northern routes, and still
under review for the rest

It is cheaper. ![A map]({PICTURE})

## Diagram
<img src="{PICTURE}" width="9">
<img src='data:image/svg+xml;utf8,<svg width="9"><text x="1">A sketch</text></svg>'>

---
"""


@pytest.mark.parametrize("where", ["docs/memory", "notes"])
def test_sections_keep_their_headings_and_their_words(memory, repo, where):
    path = put(repo / where / "roadmap.md", NOTES)
    if where == "notes":
        assert has(bring(path, "markdown"), skipped=[], warnings=[])
    billing, freight = stored().values()
    assert has(billing, title="Roadmap / Not built yet / Billing", text="- Refunds by card")
    assert has(billing, at="2026-07-30T00:00:00Z", status="active")
    assert has(freight, at="2021-04-02T00:00:00Z", metadata=None)
    assert (
        freight["status"] == "accepted for the northern routes, and still under review for the rest"
    )
    said = "**Owner:** logistics\n**Decision:** Ship freight by rail.\n\nIt is cheaper. A map"
    assert texts(memory.recall("rail")) == [said]


def record(tmp_path, text, name="0007-cache.md"):
    put(tmp_path / "adr/0012-other.md", "# Other\nStatus: accepted\n## Decision\nOther")
    put(tmp_path / "adr" / name, text)
    return next(item for item in adr.read(tmp_path / "adr") if item.place == name).line


@pytest.mark.parametrize(
    ("head", "status", "state"),
    [
        ("## Status: REJECTED", "rejected", "archived"),
        ("### Status\n❌ **Rejected**", "rejected", "archived"),
        ("## Status — Rejected (2024-01-02)", "rejected", "archived"),
        ("## 1. Current status\nDenied", "denied", "archived"),
        ("**Status** Won't do", "won't do", "archived"),
        ("<b>Status:</b> No longer valid", "no longer valid", "archived"),
        ("📌 `Status`: `archived`", "archived", "archived"),
        ("## Status\nAccepted\n\nThis decision was reverted by ADR-12.", "reverted", "archived"),
        ("## Status\nThis ADR has been superseded by ADR 12", "superseded", "superseded"),
        ("Status: Accepted; alternatives were rejected.", "accepted", None),
        ("**Status**\n\nWithdrawn", "withdrawn", "archived"),
        ("## Status\nReverted by [12](0012-other.md)", "reverted", "archived"),
        ("## Status\nAccepted\n\nReverted by ADR-12", "reverted", "archived"),
        ("Status: Accepted, later rolled back", "rolled back", "archived"),
        ("Status: accepted\n\n> Reverted by commit 9f86d08", "reverted", "archived"),
        ("Status: ~~Accepted~~ Deprecated", "deprecated", "archived"),
        ("**Status:** Accepted in the spring, and\nreverted by ADR-12", "reverted", "archived"),
        ("|||\n|-|-|\n|Status|Approved|\n|Superseded by:|ADR-12|", "superseded", "superseded"),
        ("|||\n|-|-|\n|Status|Approved|\n|Superseded by:|N/A|", "approved", None),
        ("| Status | Date |\n|--|--|\n| Rejected | 2024-06-01 |", "rejected", "archived"),
        ("Status: Accepted (rejected options: Redis)", "accepted", None),
        ("Status: Accepted, superseded in part by ADR-12", "accepted", None),
    ],
)
def test_a_records_standing(tmp_path, head, status, state):
    line = record(tmp_path, f"# 7. Cache\n\n{head}\n\n## Decision\nUse Memcached.")
    assert has(line, title="Cache", status=status, state=state, text="## Decision\nUse Memcached.")


@pytest.mark.parametrize(
    "head",
    [
        "Date: 2024-06-01, updated 2025-01-09",
        "**Date**: Updated 1 June 2024",
        "## Date - the 1st of June, 2024",
        "## Status\n**ACCEPTED** (2024-06-01)",
        "**ACCEPTED** (June 1st, 2024)",
        "**Status**: active · **Date**: 2024-06-01",
        "- Date: TBD\n- Status: Accepted, 2024-06-01; amended 2025-01-09",
    ],
)
def test_a_record_has_its_first_date(memory, tmp_path, head):
    cli("import", put(tmp_path / "0007-cache.md", f"# Cache\n{head}\n## Decision\nUse it."))
    assert has(stored()["## Decision\nUse it."], at="2024-06-01T00:00:00Z", state="active")


def test_the_reason_under_a_status_is_text(memory, tmp_path):
    cli("import", put(tmp_path / "cache.md", "# Cache\n## Status: REJECTED\n\nIt lost writes."))
    assert has(stored()["It lost writes."], state="archived", kind="decision")
    late = "# A\n## Status\nAccepted\n## Decision\nUse it.\n\n**Update:** Reverted by ADR-12"
    assert has(record(tmp_path, late), state="archived")


def test_words_of_standing_in_a_records_text_are_text(tmp_path):
    text = "Decided on Postgres.\n\n- Rejected: MySQL\n- `deprecated/` holds the rest"
    assert has(record(tmp_path, f"# Database\n{text}"), text=text, state=None)


def test_a_file_of_decisions(memory, tmp_path):
    text = (
        "# Decision log\n**Status:** active\n## Decision 1\n**Status:** Rejected\n\nSlow.\n"
        "## Decision 2\n**Superseded by:** none\n**Files:**\n- Create: a.sql"
    )
    cli("import", put(tmp_path / "DECISIONS.md", text))
    states = {text: line["state"] for text, line in stored().items()}
    assert states == {"Slow.": "archived", "**Files:**\n- Create: a.sql": "active"}


def test_records_with_a_prefix_and_a_table_are_one_memory_each(memory, repo):
    def written(status, supersedes):
        return (
            f"# Title\n<!-- advice -->\n| | |\n|-|-|\n| Date | May, 2026 |\n| Scope | API |\n"
            f"| Status | {status} |\n| Authors | Pat |\n| Supersedes | {supersedes} |\n"
            f"| Other docs: | none |\n\n## What\n{status} ![][image1]\n\n[image1]: <{PICTURE}>\n"
        )

    files = {
        "ODH-ADR-0000-template.md": written("Template", "N/A"),
        "ODH-ADR-0001-email-template.md": written("Draft", "N/A"),
        "ops/ODH-ADR-Ops-0001-a.md": written("Review", "N/A"),
        "ops/ODH-ADR-Ops-0002-b.md": written("Approved", "ADR-0001"),
        "k8s-adr-NNNN-title.md": written("Template", "N/A"),
        "CONTRIBUTING.md": "# Be kind\nPlease.",
    }
    write(repo / "architecture-decision-records", files)
    assert has(bring(repo, "adr"), imported=3, warnings=[])
    found = {text.removeprefix("Scope: API\n\n## What\n"): line for text, line in stored().items()}
    assert has(
        found["Draft"], state="active", at="2026-05-01T00:00:00Z", metadata={"authors": "Pat"}
    )
    assert has(found["Review"], superseded_by=found["Approved"]["id"])


def test_what_a_release_read_wrongly_is_mended_and_not_repeated(memory, repo, tmp_path):
    rules = {"source": "instructions", "metadata": {"file": "CLAUDE.md"}, "title": "Git"}
    steps = "Before a release:\n\n" + "\n".join(f"- Test the step number {n}" for n in range(20))
    section = {"id": entries.section_id("notes.md", "Billing", 1), "title": "Billing"}
    released = [rules | {"text": "Rebase"}, rules | {"text": steps}, section | {"text": "By card"}]
    table = "| Date | 2021-04-02 |\n|-|-|\n| Status | Rejected |\n\n## Decision\nUse it."
    released.append({"id": "0007-cache.md", "source": "adr", "title": "Cache", "text": table})
    cli("import", write_lines(tmp_path / "released.jsonl", released))
    files = {
        "CLAUDE.md": f"# Git\n**Do not**\n- Rebase\n\n{steps}",
        "notes.md": "## Not built\n### Billing\n**Plan:** Refunds\n\nBy card",
        "0007-cache.md": f"# Cache\n{table}",
    }
    for name, text in files.items():
        assert has(cli_json("import", put(repo / name, text)), imported=0, updated=1)
    found = stored()
    assert found.pop("## Decision\nUse it.")["state"] == "archived"
    titles = {text: line["title"] for text, line in found.items()}
    refunds = "**Plan:** Refunds\n\nBy card"
    assert titles == {"Rebase": "Git / Do not", steps: "Git", refunds: "Not built / Billing"}


def test_a_bad_optional_field_costs_only_itself(memory, tmp_path):
    rows = [
        "text,date,confidence,pinned,state,scope,project,superseded_by,tags",
        "Blank,n/a,N/A,-,unknown,none,n/a,n/a,n/a",
        'Worded,"2021-04-02, updated 2023-01-09",,,,',
        "Odd,soon,high,maybe,done,global",
        f"Moved,,,,,,{tmp_path / 'gone/blog'}",
    ]
    reply = cli_json("import", put(tmp_path / "a.csv", "\n".join(rows)))
    assert reply["skipped"] == [] and [w["place"] for w in reply["warnings"]] == ["a.csv:4"] * 5
    found = stored()
    assert has(found["Blank"], metadata=None, state="active", tags=None)
    assert texts(memory.recall(project="blog")) == ["Moved"]
    assert found["Worded"]["at"] == "2021-04-02T00:00:00Z"
    assert sorted(found["Odd"]["metadata"].values()) == ["done", "global", "high", "maybe", "soon"]


def test_relatives_of_the_official_memory_server(memory, tmp_path):
    observations = [
        {"text": "Retries", "timestamp": "2025-06-26T18:45:00Z", "durability": "permanent"},
        {"content": "Is slow", "createdAt": 1767600000000},
        {"text": f"Looks like {PICTURE}", "timestamp": "n/a"},
        "Is old",
    ]
    lines = [
        {"type": "_aim", "source": "mcp-knowledge-graph"},
        {"type": "entity", "name": "api", "createdAt": "2024-01-01", "observations": observations},
        {"type": "entity", "data": {"name": "db", "entity_type": "store"}},
        {"type": "relation", "from_entity": "api", "to_entity": "db", "relation_type": "uses"},
    ]
    bring(put(tmp_path / "memory.jsonl", "\n".join(map(json.dumps, lines))), "mcp-memory")
    found = stored()
    dates = [found[f"api: {text}"]["at"][:10] for text in ("Retries", "Is slow", "Is old")]
    assert dates == ["2025-06-26", "2026-01-05", "2024-01-01"] and "api: Looks like" in found
    assert found["api: Retries"]["metadata"] == {"durability": "permanent"}
    assert links() == {("api: Retries", "uses", "db (store)")}


@pytest.mark.parametrize("others", [{}, {"AGENTS.md": "Be brief."}])
def test_other_tools_folders_are_offered(memory, repo, others):
    banks = {"memory-bank/progress.md": "# Done\nLogin", ".serena/memories/style.md": "Tabs"}
    write(repo, banks | others)
    said = cli("import", ".").stderr
    assert list(stored()) == list(others.values())
    for folder in ("memory-bank", ".serena/memories"):
        assert f"`byheart import {(repo / folder).as_posix()}`" in said
        assert cli_json("import", folder)["imported"] == 1
    assert not reading.offer(repo / "memory-bank")


@pytest.mark.parametrize("format", ["csv", "markdown"])
def test_an_export_of_several_projects_imports_whole(memory, repo, tmp_path, format):
    clones = [repo, make_repo(tmp_path / "api"), make_repo(tmp_path / "b/api")][
        : 2 + (format == "csv")
    ]
    for number, clone in enumerate(clones):
        memory.remember(f"Port {number}", project=str(clone))
    memory.remember("New", replaces=memory.remember("Old", scope="user").id, scope="user")
    path = put(tmp_path / f"memory.{format[:3]}", cli("export", "--format", format).stdout)
    other = {"env": {"BYHEART_HOME": str(tmp_path / "other")}, "cwd": tmp_path}
    reply = cli_json("import", path, "--format", format, **other)
    assert has(reply, imported=len(clones) + 2, skipped=[], warnings=[])
    assert has(cli_json("import", path, "--format", format, **other), imported=0)
    for number, clone in enumerate(clones):
        found = cli_json("recall", **other | {"cwd": clone})["memories"]
        assert {hit["text"] for hit in found} == {f"Port {number}", "New"}
