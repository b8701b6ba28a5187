import json
import re
import uuid

import pytest
from mcp import MCPError

from tests.support import cli, write_lines
from tests.teams import join

FOREIGN = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
MINUTE = r"\d{4}-\d\d-\d\d \d\d:\d\dZ"


def write(session, content, **others):
    reply = session.data("memory_write", content=content, **others)
    assert reply["stored"], reply
    return reply["memory_id"]


def read(session, query, **others):
    return ids(session.data("memory_read", query=query, **others))


def ids(reply):
    return [item["memory_id"] for item in reply["items"]]


def test_every_tool_resource_and_prompt_has_its_effect(connect):
    ana, guest = connect("mnemoverse", "acme/ana"), connect("mnemoverse", "other/gil")
    assert "empty so far" in ana.find("invoices")
    stored = ana.text("memory_write", content="Invoices use Postgres", concepts=["billing", "db"])
    a = str(uuid.UUID(re.fullmatch(r"Stored \(importance: 1\.00\)\. ID: (\S+)", stored)[1]))
    b = write(ana, "Invoices are backed up nightly", concepts=["db", "backups"], domain="ops")

    hit = rf'1\. Invoices are backed up nightly \(db, backups\) @"ops" .*· {MINUTE}\n   id: {b}'
    assert re.fullmatch(rf"{hit}\n   Domain: ops\n\n\(\d+ms\)", ana.find("invoices", domain="ops"))
    assert read(ana, "invoices postgres") == read(ana, "invoices postgres", domain="")
    assert read(ana, "invoices", order_by="recency") == [b, a]
    assert read(ana, "invoices", domain="general") == [a]
    assert read(ana, "invoices", until="2020-01-01") == []
    assert "in the future" in ana.find("invoices", since="2999-01-01")

    page = ana.data("memory_list_recent", limit=1)
    rest = ana.text("memory_list_recent", cursor=page["next_cursor"])
    assert ids(page) == [b] and re.fullmatch(r"[\w=-]{1,512}", page["next_cursor"])
    assert re.match(rf"1\. \[{MINUTE}\] Invoices use Postgres \(billing, db\)", rest)
    assert rest.endswith(f"id: {a}\n   Domain: general\n\n(end of feed — nothing older)")

    first, second = read(ana, "invoices")
    for _ in range(5):
        bad = ana.text("memory_feedback", memory_ids=[first, FOREIGN], outcome=-1)
        good = ana.data("memory_feedback", atom_ids=[second], outcome=1)
    assert bad.startswith("Rating sent: -1 (unhelpful). 1 memory") and FOREIGN in bad
    assert good["updated_count"] == 1 and good["avg_valence"] > 0.5
    assert read(ana, "invoices") == [second, first]
    assert "No feedback was" in ana.text("memory_feedback", memory_ids=[FOREIGN], outcome=1)

    near, far = (ana.data("memory_graph", seeds=["Billing"], depth=depth) for depth in (1, 2))
    assert [(e["source"], e["target"], e["count"]) for e in near["edges"]] == [("billing", "db", 1)]
    assert far["nodes"][0] == {"concept": "db", "degree": 2} and far["min_weight_applied"] == 0.05
    assert ana.data("memory_graph", seeds=["db"], limit=1)["truncated"]
    assert ana.data("memory_graph", seeds=["db"], min_weight=0.9)["edges"] == []
    assert '1. "billing" — "db" (weight: 0.50' in ana.text("memory_graph", seeds=["billing"])

    room = ana.data("memory_create_room", name="Launch", description="With Gil")
    assert room["address"] == f"xroom:{room['room_id']}" and room["room_id"].startswith("room_")
    invite = ana.data("memory_invite_to_room", room_id=room["room_id"])
    assert invite["code"].startswith("mnvr_") and invite["code"] in invite["share_message"]
    assert guest.text("memory_join_room", code=invite["code"]).startswith(
        'Joined "Launch" (read_write).'
    )
    shared = write(guest, "Invoices go out on launch day", domain=room["address"])
    assert read(ana, "invoices", domain=room["address"]) == [shared]
    assert shared not in read(ana, "invoices") and room["address"] in ana.find("launch day")
    assert '- "Launch" (owner, read_write)' in ana.text("memory_list_rooms")

    stats = ana.text("memory_stats")
    assert stats.startswith("Memories: 2 (2 episodes, 0 prototypes)\nAssociations: 2 ")
    assert 'Domains: "general", "ops"' in stats and "Account: acme/ana" in stats
    cli("vault", "add", "pay", "env:PAY", "--context", "Refunds", "--member", "acme/ana")
    assert ana.text("vault_list").endswith("\n- pay — Refunds")
    assert guest.data("vault_list") == {"secrets": []}

    item = {"memory_id": a, "content": "Invoices use Postgres", "domain": "general"}
    assert ana.resource(f"memory://item/{a}") == item
    native = connect("native", ana.caller)
    written = {ana.resource(f"memory://item/{id}")["content"] for id in (a, b)}
    own_ids = {m["id"] for m in native.json("recall")["memories"] if m["text"] in written}
    assert len(own_ids) == 2
    assert ana.data("memory_delete", atom_id=a) == {"deleted": 1}
    for hidden in (a, shared, FOREIGN):
        with pytest.raises(MCPError) as raised:
            ana.resource(f"memory://item/{hidden}")
        assert raised.value.code == -32002
    assert "confirm" in ana.error("memory_delete_domain", domain="ops", confirm=False)
    assert ana.data("memory_delete_domain", domain="ops", confirm=True) == {"deleted": 1}
    assert read(ana, "invoices") == []
    archived = native.json("recall", state="archived")["memories"]
    assert {memory["id"] for memory in archived} == own_ids

    assert 'memory_read for "tax"' in ana.prompt("recall", topic="tax").content.text
    assert '"Gil"' in ana.prompt("what_do_you_know", subject="Gil").content.text
    asked = ana.prompt("save_insight", insight="Ship small", domain="ops").content.text
    assert '"ops"' in asked and asked.endswith("Ship small")
    cursor, any_host = (ana.prompt("setup_memory", host=h).content.text for h in (" Cursor", "x"))
    assert "alwaysApply" in cursor and "AGENTS.md" not in cursor and "`memory_write`" in cursor
    assert all(place in any_host for place in ("~/.claude/CLAUDE.md", "Settings", "AGENTS.md"))
    assert "give `memory_feedback` that room's address" in cursor
    assert ana.unused() == {"memory_join_room"}  # which the guest called


def test_a_read_names_the_rooms_that_it_skipped(connect):
    ana, alone = connect("mnemoverse", "acme/ana"), connect("mnemoverse")
    address = ana.data("memory_create_room", name="Ops")["address"]
    for session in (ana, alone):
        write(session, "Invoices use Postgres", domain="ops")
    for reply in (ana.find("invoices"), ana.find("zebras"), ana.text("memory_list_recent")):
        assert f'Skipped: "Ops" ({address})' in reply
    assert "Skipped" not in ana.find("invoices", domain=address) + alone.find("invoices")
    assert 'Postgres @"ops"' in alone.find("invoices") and "Domain:" not in alone.find("invoices")


def test_only_a_true_repeat_is_refused_and_a_correction_retires_the_old_fact(connect):
    session = connect("mnemoverse")
    old = write(session, "The request timeout is 30 seconds")
    repeat = session.text("memory_write", content="The request timeout is 30 seconds")
    assert repeat.startswith("NOT STORED") and old in repeat
    write(session, "The request timeout is 30 seconds", domain="staging")
    assert "Use `memory_read`" in session.error("memory_write", content="x", supersedes=[FOREIGN])
    new = session.data("memory_write", content="The request timeout is 90 seconds")
    assert new["stored"] and 0 < new["importance"] < 0.5 and old in new["reason"]
    assert write(session, "The request timeout is 90 seconds", supersedes=[old]) == new["memory_id"]
    assert read(session, "request timeout", domain="general") == [new["memory_id"]]


def test_domains_match_exactly_and_a_lookalike_is_pointed_out(connect):
    session = connect("mnemoverse")
    plain = write(session, "Deploys freeze on Friday", domain="ops")
    stray = session.data("memory_write", content="Deploys need a review", domain="Ops\u200b")
    assert r'"Ops\u200b" is separate from "ops"' in stray["reason"]
    assert read(session, "deploys", domain="ops") == [plain]
    assert 'Did you mean "' in session.find("deploys", domain="ops ")
    assert "stray space" in session.save("Logs are kept a week", domain="logs ")


def test_top_k_is_a_cap_and_diversity_spreads_it(connect):
    session = connect("mnemoverse")
    for day in ("Monday", "Tuesday", "Friday"):
        write(session, f"Backups run on {day}", concepts=["backups", "storage"])
    other = write(session, "Restoring old backups needs the second person's written approval")
    assert len(found := read(session, "backups", top_k=2)) == 2 and other not in found
    assert other in read(session, "backups", top_k=2, diversity=0.9)


def test_an_author_is_left_out_by_the_name_shown_or_as_me(connect):
    cursor, codex = (connect("mnemoverse", client=name) for name in ("cursor", "codex"))
    by_cursor, by_codex = write(cursor, "Lint with ruff"), write(codex, "Lint before a commit")
    assert '[by "codex"]' in cursor.find("lint")
    assert read(cursor, "lint", exclude_author="codex") == [by_cursor]
    assert ids(cursor.data("memory_list_recent", exclude_author="me")) == [by_codex]


@pytest.mark.sqlite_only
def test_both_forms_of_a_reply_are_bounded_and_pages_miss_nothing(connect):
    session = connect("mnemoverse")
    saved = [write(session, f"Ledger {n} " + "entry " * 1600) for n in range(12)]
    result = session.result("memory_read", query="ledger", top_k=500)
    assert "more did not fit" in result.content[0].text
    assert max(len(result.content[0].text), len(json.dumps(result.structured_content))) < 96_000
    listed, page = [], {"next_cursor": None}
    while not listed or page["next_cursor"]:
        page = session.data("memory_list_recent", limit=100, cursor=page["next_cursor"])
        assert len(json.dumps(page)) < 42_000
        listed += ids(page)
    assert listed == saved[::-1]


def test_a_rooms_reader_only_reads_and_clearing_spares_what_others_wrote(connect):
    ana, ben, gil = (connect("mnemoverse", name) for name in ("acme/ana", "acme/ben", "other/gil"))
    room = ana.data("memory_create_room", name="Launch")
    id, there = room["room_id"], {"domain": room["address"]}
    anas = write(ana, "Launch is in May", concepts=["launch", "dates"], **there)
    assert re.search("API error 40[34]", gil.error("memory_read", query="launch", **there))
    for guest, scope in ((ben, "read_write"), (gil, "read")):
        code = ana.data("memory_invite_to_room", room_id=id, scope=scope)["code"]
        assert guest.data("memory_join_room", code=code)["scope"] == scope
    rex = connect("mnemoverse", join(ana.core, "acme/rex", read_only=True).caller)
    code = ana.data("memory_invite_to_room", room_id=id, scope="read")["code"]
    assert rex.data("memory_join_room", code=code)["scope"] == "read"
    assert len(gil.data("memory_graph", seeds=["launch"], **there)["edges"]) == 1
    assert "API error 403" in gil.error("memory_write", content="Launch is off", **there)
    assert "API error 403" in gil.error("memory_feedback", memory_ids=[anas], outcome=1, **there)
    assert "API error 403" in ben.error("memory_invite_to_room", room_id=id)
    bens = write(ben, "Launch needs a banner", **there)
    assert read(ben, "launch", exclude_author="me", **there) == [anas]
    assert "proposed" in ben.save("Launch is in June", supersedes=[anas], **there)
    assert ana.data("memory_delete_domain", confirm=True, **there) == {"deleted": 1}
    assert read(gil, "launch", **there) == [bens]


@pytest.mark.sqlite_only
def test_with_no_team_server_rooms_say_what_is_needed(connect):
    session = connect("mnemoverse")
    for message in (
        session.error("memory_create_room", name="Launch"),
        session.error("memory_invite_to_room", room_id="room_1"),
        session.error("memory_join_room", code="mnvr_1"),
        session.error("memory_write", content="Launch is in May", domain="xroom:room_1"),
    ):
        assert message.startswith("Mnemoverse: ") and "Mnemoverse API error 400: {" in message
        assert "byheart login URL" in message and "byheart team serve" in message
    assert "byheart login URL" in session.text("memory_list_rooms")


@pytest.mark.sqlite_only
def test_imported_ids_and_domains_keep_working(tmp_path, connect):
    item = {"atom_id": FOREIGN, "content": "Parcels ship daily", "domain": "ops", "concepts": ["a"]}
    cli("import", write_lines(tmp_path / "page.json", [{"items": [item]}]), "--scope", "user")
    session = connect("mnemoverse")
    assert read(session, "parcels", domain="ops") == [FOREIGN]
    assert session.data("memory_feedback", memory_ids=[FOREIGN], outcome=1)["updated_count"] == 1
    new = write(session, "Parcels ship weekly", domain="ops", supersedes=[FOREIGN])
    assert read(session, "parcels") == [new]


@pytest.mark.sqlite_only
def test_the_default_relevance_lets_other_words_through_and_nothing_else(models, connect):
    session = connect("mnemoverse")
    id = write(session, "The user prefers dark themes in every editor")
    assert read(session, "what colour scheme do they like?") == [id]
    assert read(session, "boiling point of mercury") == []
