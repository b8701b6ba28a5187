"""Importing the stores and exports of other memory servers."""

import csv
import json
import sqlite3
from contextlib import closing

import pytest

from tests.importing import bring, has, links, stored, write
from tests.support import cli, cli_json, texts

pytestmark = pytest.mark.sqlite_only  # test_transfer.py imports into both databases

A, B, C = (f"{n}0000000-0000-4000-8000-00000000000a" for n in "abc")


def test_the_official_memory_server(memory, tmp_path):
    lines = [
        '{"type":"relation","from":"billing","to":"ledger","relationType":"calls"}',
        '{"type":"entity","name":"billing","entityType":"service","observations":["Retries",'
        '"Is slow"]}{"type":"entity","name":"ledger"}',
        '{"type":"entity","name":"bro',
        '{"type":"entity","observations":["Whose?"]}',
        '{"type":"relation","from":"billing","to":"gone","relationType":"depends_on"}',
    ]
    path = write(tmp_path, {"memory.json": "\n".join(lines)}) / "memory.json"
    reply = bring(path, "mcp-memory", code=1)
    assert sorted(item["place"] for item in reply["skipped"]) == ["memory.json:3", "memory.json:4"]
    assert set(stored()) == {
        *("billing: Retries", "billing: Is slow", "ledger"),
        *("billing calls ledger", "billing depends on gone"),
    }
    assert has(stored()["billing: Is slow"], tags=["service"], concepts=["billing"])
    assert links() == {("billing: Retries", "calls", "ledger")}


@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: {"results": rows, "next": None}])
def test_mem0(memory, tmp_path, wrap):
    rows = [
        {
            "id": A,
            "memory": "Prefers tabs",
            "metadata": None,
            "user_id": "pat",
            "hash": "9f",
            "categories": ["style"],
            "created_at": "2026-01-05T09:00:00-08:00",
            "updated_at": None,
        },
        {"id": B, "memory": "Is away", "user_id": "sam", "expiration_date": "2020-01-01"},
    ]
    bring(write(tmp_path, {"dump.json": wrap(rows)}) / "dump.json", "mem0")
    tabs, away = stored().values()
    assert has(tabs, at="2026-01-05T17:00:00Z", partition="pat", foreign_id=A, tags=["style"])
    assert tabs["metadata"] == {"hash": "9f"}
    assert has(away, state="archived", partition="sam")


def test_a_partial_dump_says_so(memory, tmp_path):
    page = {"count": 9, "next": "page=2", "results": [{"id": A, "memory": "One"}]}
    reply = bring(write(tmp_path, {"d.json": page}) / "d.json", "mem0", code=1)
    assert reply["imported"] == 1 and "next page" in reply["skipped"][0]["reason"]


def test_edits_on_either_side_make_no_second_memory(memory, tmp_path):
    def dump(text, day):
        row = {"id": A, "memory": text, "created_at": "2020-01-01", "updated_at": f"2020-01-0{day}"}
        return cli_json("import", write(tmp_path, {"d.json": [row]}) / "d.json")

    dump("First", 1)
    assert dump("Second", 2)["updated"] == 1
    assert dump("First", 1)["known"] == 1
    assert list(stored()) == ["Second"]
    memory.revise(A, text="Mine")
    dump("Second", 2)
    assert list(stored()) == ["Mine"]


def test_a_plain_id_from_two_sources_is_two_memories(memory, tmp_path):
    for text in ("Alpha", "Beta"):
        cli("import", write(tmp_path, {"a.csv": f"id,text,date\n1,{text},2020-01-01"}) / "a.csv")
    assert list(stored()) == ["Alpha", "Beta"]


def test_mcp_memory_service(memory, tmp_path):
    rows = [
        {"content": "Use port 8100", "content_hash": "9f2c", "tags": ["dev"], "embedding": [0.1]}
        | {"memory_type": "note", "metadata": {"a": 1}, "created_at": 1767600000.5},
        {"content": "Bare", "content_hash": "77", "memory_type": None, "created_at": None},
    ]
    export = {"export_metadata": {"total_memories": 2}, "memories": rows}
    bring(write(tmp_path, {"e.json": export}) / "e.json", "mcp-memory-service")
    port, bare = stored().values()
    assert has(port, kind="note", at="2026-01-05T08:00:00.500Z", metadata={"a": 1}, tags=["dev"])
    assert has(bare, kind="fact", foreign_id="77")


def test_mnemoverse_pages(memory, tmp_path):
    first = {"atom_id": A, "content": "Ship on Fridays", "domain": " Ops", "concepts": ["deploy"]}
    first |= {"valence": -0.5, "importance": 0, "provenance": {"agent_name": "scout"}}
    second = {"memory_id": B, "content": "Second", "domain": "general"}
    pages = [{"items": [first], "next_cursor": "x"}, {"items": [second], "next_cursor": None}]
    path = write(tmp_path, {"p.json": "\n".join(map(json.dumps, pages))}) / "p.json"
    assert bring(path, "mnemoverse")["imported"] == 2
    apart = write(tmp_path / "pages", {"b.json": pages[0], "a.json": pages[1]})
    assert has(cli_json("import", apart), known=2, skipped=[])
    line = stored()["Ship on Fridays"]
    assert has(line, partition=" Ops", concepts=["deploy"], valence=-0.5, importance=0)
    assert has(line, source="scout", foreign_id=A)


def test_a_lore_workspace(memory, tmp_path):
    common = {"ownerUserId": "u1", "scope": "shared", "createdAt": "2026-02-01T00:00:00Z"}
    export = {
        "manifest": {"format": "lore-workspace-v1"},
        "memories": [
            {"id": A, "content": "One", "version": 3} | common,
            {"id": B, "content": "Two"} | common,
        ],
        "links": [{"sourceMemoryId": A, "targetMemoryId": B, "kind": "explains", "weight": 0}],
    }
    bring(write(tmp_path, {"w.json": export}) / "w.json", "corespeed")
    assert has(stored()["One"], version=3, author="u1", metadata={"scope": "shared"})
    assert [(link.type, link.weight) for link in memory.show(A).links] == [("explains", 0)]


def ai_memory_tables():
    common = {"user_context": "default", "type": "decision", "importance_score": 0.0}
    common |= {"access_count": 4, "created_at": "2025-09-01 10:00:00.5+02", "content_hash": "ab"}
    common |= {"tags": ["a", "b c"], "deleted_at": None, "parent_id": None}
    memories = [
        common | {"id": A, "content": {"title": "Use\tRedis", "n": 1}},
        common | {"id": B, "content": "42", "parent_id": A},
        common | {"id": C, "content": "Gone", "deleted_at": "2025-09-02"},
    ]
    relations = [
        {"from_memory_id": A, "to_memory_id": to, "relation_type": "causes", "strength": 0.25}
        for to in (B, C)
    ]
    return {"memories": memories, "memory_relations": relations}


def as_postgres(row):
    cells = row | (
        {"content": json.dumps(row["content"]), "tags": '{a,"b c"}'} if "id" in row else {}
    )
    return [None if cell is None else str(cell) for cell in cells.values()]


@pytest.mark.parametrize("form", ["json", "sql", "csv"])
def test_ai_memory(memory, tmp_path, form):
    folder = tmp_path / "dump"
    folder.mkdir()
    dump = "--\n-- PostgreSQL database dump\n--\nCOPY public.other (a) FROM stdin;\nx\n\\.\n"
    for table, rows in ai_memory_tables().items():
        dump += f"COPY public.{table} ({', '.join(rows[0])}) FROM stdin;\n"
        for cells in map(as_postgres, rows):
            dump += "\t".join("\\N" if c is None else c.replace("\\", "\\\\") for c in cells) + "\n"
        dump += "\\.\n"
        if form == "csv":
            with (folder / f"{table}.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([rows[0], *map(as_postgres, rows)])
    write(folder, {"sql": {"d.sql": dump}, "json": {"d.json": ai_memory_tables()}}.get(form, {}))
    assert len(bring(folder, "ai-memory")["skipped"]) == 2
    (text, first), (_, second) = stored().items()
    assert json.loads(text) == {"title": "Use\tRedis", "n": 1}
    assert has(first, format="json", partition="default", tags=["a", "b c"], access_count=4)
    assert has(first, importance=0, at="2025-09-01T08:00:00.500Z", metadata={"content_hash": "ab"})
    assert has(second, text="42", format=None)
    assert links() == {(text, "causes", "42"), ("42", "child_of", text)}


def test_agent_memory_with_rows_only_in_its_journal(memory, repo, tmp_path):
    at = {"created_at": 1767600000000}
    common = {"confidence": 0.8, "access_count": 2, "metadata": None, "repo_path": None} | at
    tables = {
        "memories": [
            common
            | {"id": A, "content": "Uses Redis", "type": "fact", "scope": "repo"}
            | {"repo_path": str(repo)},
            common
            | {"id": B, "content": "Correction: Valkey", "type": "correction", "scope": "user"}
            | {"metadata": json.dumps({"linked_memory_id": A})},
        ],
        "corrections": [{"id": "c", "memory_id": A, "correction_text": "Valkey", "context": "PR"}],
        "preferences": [{"id": "p", "key": "style/format", "value": "bullets"} | at],
        "tool_outcomes": [
            {"id": "t", "tool_name": "grep", "task_summary": "Find Redis", "success": 0}
            | {"duration_ms": 0, "tokens_used": 7, "outcome_summary": "none"}
        ],
        "entities": [{"id": "e", "name": "Redis", "memory_ids": json.dumps([A, "gone"])}],
    }
    (folder := tmp_path / "agent #1").mkdir()
    with closing(sqlite3.connect(folder / "memories.db", isolation_level=None)) as source:
        source.execute("PRAGMA journal_mode = WAL")
        for table, rows in tables.items():
            source.execute(f"CREATE TABLE {table} ({', '.join(rows[0])})")
            source.executemany(f"INSERT INTO {table} VALUES (:{', :'.join(rows[0])})", rows)
        assert cli_json("import", folder / "memories.db", "--dry-run")["imported"] == 4
    bring(folder, "agent-memory")
    found = stored()
    assert has(found["Uses Redis"], scope="project", concepts=["Redis"], access_count=2)
    assert has(found["bullets"], kind="preference", key="style/format", at="2026-01-05T08:00:00Z")
    assert found["Correction: Valkey"]["metadata"]["context"] == "PR"
    assert links() == {("Correction: Valkey", "corrects", "Uses Redis")}
    outcome = {"tool": "grep", "success": False, "duration_ms": 0, "tokens": 7, "summary": "none"}
    assert has(found["Find Redis"], scope="outcome", kind="outcome", metadata=outcome)
    assert texts(memory.recall("redis", scope="all")) == ["Uses Redis"]
    other = {"BYHEART_HOME": str(tmp_path / "other")}
    cli("import", folder, "--scope", "user", env=other)
    assert stored(env=other)["Find Redis"]["scope"] == "outcome"


@pytest.mark.parametrize("format", ["mcp-memory", "ai-memory", "mnemoverse", "corespeed", "mem0"])
def test_fields_of_the_wrong_type_are_reported(memory, tmp_path, format):
    names = ["id", "name", "observations", "content", "memory", "metadata", "tags", "created_at"]
    names += ["from", "to", "provenance", "parent_id", "expiration_date", "is_compressed"]
    rows = [
        dict.fromkeys(names[:size], value)
        for value in (None, 1.5, True, [], [[1]], {"a": {}}, "x")
        for size in (8, None)
    ]
    path = write(tmp_path, {"odd.json": rows}) / "odd.json"
    reply = cli_json("import", path, "--format", format, code=1)
    assert {item["place"][:16] for item in reply["skipped"]} == {"odd.json:1 item "}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'{\n "results": [\n  {"memory": "x"},\n', "a.json:4"),
        ("a.xlsx", b"PK\x03\x04", "Save it as CSV"),
        ("a.dump", b"PGDMP", "pg_restore"),
        ("a.sql", b"INSERT INTO memories VALUES (1);", "--inserts"),
        ("a.db", b"SQLite format 3\0 and no more", "intact copy"),
        ("a.csv", b"a,b\n1,2", "no column named `text`"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert cause in cli("import", tmp_path / name, code=1).stderr


def test_an_unknown_format_lists_the_known_ones(tmp_path):
    assert "basic-memory, claude" in cli("import", tmp_path, "--format", "x", code=1).stderr
