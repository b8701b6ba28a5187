import hashlib
import uuid

import pytest
from mcp import MCPError

from tests.support import cli, make_repo, write_lines

FOREIGN = "7c9e6679-7425-40de-944b-e07fc1f90ae7"


def store(ai, content, **others):
    given = {"type": "fact", "source": "test", "confidence": 0.9} | others
    return ai.json("memory_store", content=content, **given)


def ids(rows):
    return [row.get("memory", row)["id"] for row in rows]


def test_every_tool_resource_and_prompt_has_its_effect(repo, connect):
    ai = connect("ai-memory")
    content = {"title": "Ledger", "z": [1, {"deep": "Invoices use Postgres"}]}
    first = store(ai, content, tags=["db", "数据库"], importance_score=0)
    compact = b'{"title":"Ledger","z":[1,{"deep":"Invoices use Postgres"}]}'
    assert (first["content"], first["importance_score"]) == (content, 0)
    assert first["content_hash"] == hashlib.sha256(compact).hexdigest()
    assert (first["user_context"], first["state"], first["decay_score"]) == ("default", "active", 1)
    a = str(uuid.UUID(first["id"]))
    assert store(ai, content).items() >= {"id": a, "access_count": 1}.items()
    b = store(ai, "Backups run nightly", type="decision", relate_to=[a])["id"]
    item = {"content": {"said": "hello"}, "type": "conversation", "source": "s", "confidence": 1}
    batch = ai.json("memory_batch", memories=[item | {"tags": ["s1"]}, {"content": "no type"}])
    assert (batch["stored"], batch["failed"]) == (1, 1)
    assert "`type`" in batch["details"]["failed"][0]["error"]
    [c] = ids(batch["details"]["success"])

    [hit] = ai.json("memory_search", query="invoices postgres", include_relations=True)
    assert (hit["content"], hit["relations"][0]["from_memory_id"]) == (content, b)
    assert hit["similarity_score"] >= 0.7
    assert ai.json("memory_search", query="invoices", type="decision") == []
    assert ids(ai.json("memory_list")) == [c, b, a]
    assert ids(ai.json("memory_list", limit=1, offset=1)) == [b]
    assert ids(ai.json("memory_list", tags=["数据库", "s1"])) == [c, a]

    quiet = ai.json("memory_update", id=a, updates={"source": "wiki"}, preserve_timestamps=True)
    assert (quiet["source"], quiet["updated_at"]) == ("wiki", first["updated_at"])
    changed = ai.json("memory_update", id=a, updates={"tags": ["sql"], "confidence": 0.5})
    assert (changed["tags"], changed["confidence"]) == (["sql"], 0.5)
    assert changed["updated_at"] != first["updated_at"]

    ends = {"from_memory_id": b, "to_memory_id": a}
    made = ai.json("memory_relate", **ends, relation_type="causes", strength=0)
    assert (made["relation_type"], made["strength"]) == ("causes", 0)
    assert ai.json("memory_get_relations", memory_id=a) == [made]
    assert ai.resource("memory://relationships") == [made]
    start, reached = ai.json("memory_traverse", start_memory_id=a)
    assert "relationFromParent" not in start
    assert (reached["depth"], reached["path"], reached["relationFromParent"]) == (
        1,
        [a, b],
        "causes",
    )
    assert ids(ai.json("memory_graph_search", query="nightly backups")) == [b, a]
    assert ids(ai.json("memory_graph_search", start_memory_id=a, relation_types=["follows"])) == [a]
    assert ai.json("memory_graph_analysis", memory_id=a, user_context="default") == {
        "inDegree": 1,
        "outDegree": 0,
        "totalConnections": 1,
        "relationTypes": {"causes": 1},
    }
    stats = ai.json("memory_stats")
    assert (stats["total_memories"], stats["total_relationships"]) == (3, 1)
    assert ai.resource("memory://stats") == stats
    assert ai.resource("memory://types") == ["conversation", "decision", "fact"]
    assert ai.resource("memory://tags") == ["s1", "sql"]
    assert ai.json("memory_unrelate", from_memory_id=a, to_memory_id=b) == {"success": False}
    assert ai.json("memory_unrelate", **ends) == {"success": True}
    assert ai.json("memory_get_relations", memory_id=a) == []

    assert not ai.json("memory_decay_status", memory_id=b)["isPreserved"]
    assert ai.json("memory_preserve", memory_id=b)["preserved_until"] == "indefinite"
    assert ai.json("memory_decay_status", memory_id=b)["isPreserved"]

    assert '- "Backups run nightly"' in ai.prompt("load-context", task="backups").content.text
    summary = ai.prompt("memory-summary", topic="backups")
    assert summary.role == "assistant"
    assert "1. [decision] (confidence: 0.9)\n   Tags: preserved" in summary.content.text
    assert '{"said":"hello"}' in ai.prompt("conversation-context", session_id="s1").content.text

    alike = [
        store(ai, f"Parcels leave the Leeds depot by road van {w}")
        for w in ("daily", "early", "sealed")
    ]
    assert (
        ai.text("memory_consolidate", threshold=0.6)
        == "Consolidated 1 clusters, archived 3 memories"
    )
    assert [cluster["count"] for cluster in ai.resource("memory://clusters")] == [3]
    assert ai.json("memory_stats")["clustered_memories"] == 3
    merged = ids(ai.json("memory_list", type="merged"))
    assert ai.json("memory_batch_delete", ids=[*merged, *ids(alike), FOREIGN])["deleted"] == 1
    assert ai.resource("memory://clusters") == []
    assert ai.json("memory_delete", content_hash=first["content_hash"])["success"]
    assert not ai.json("memory_delete", id=a)["success"]
    assert ids(ai.json("memory_list")) == [c, b]
    assert store(ai, content)["id"] != a
    assert ai.unused() == set()


@pytest.mark.parametrize("threshold", [0.35, 0.7])
def test_the_guides_own_queries_find_what_they_are_meant_to(connect, threshold):
    ai = connect("ai-memory")
    python = {"preference_type": "programming_language", "language": "Python"}
    liked = store(ai, python, type="preference")["id"]
    talk = store(ai, {"topic": "Sharding", "outcome": "Postponed"}, type="conversation")["id"]
    store(ai, "The office closes at six")
    for query, found in {
        "user name preferences personal details": [liked],
        "user preferences name personal information": [liked],
        "recent conversation previous discussion": [talk],
        "conversation about rotating kubernetes certificates": [],
    }.items():
        assert ids(ai.json("memory_search", query=query, threshold=threshold)) == found
    assert ai.json("memory_search", query="recent conversation", user_context="other") == []


def test_consolidating_merges_loses_nothing_and_is_undone_at_once(connect):
    ai, native = connect("ai-memory"), connect("native")
    said = "Parcels leave the Leeds depot by road van "
    alike = [store(ai, said + w, tags=[w], type="preference") for w in ("daily", "early", "sealed")]
    theirs = native.json("remember", text=said + "today")["id"]
    other = store(ai, "Vans are leased")["id"]
    ends = {"from_memory_id": other, "to_memory_id": alike[1]["id"]}
    ai.json("memory_relate", **ends, relation_type="supports")
    before = ai.json("memory_list")
    assert ai.text("memory_consolidate", threshold=0.6).endswith("1 clusters, archived 3 memories")
    assert ai.text("memory_consolidate", threshold=0.6).endswith("0 clusters, archived 0 memories")

    [merged] = ai.json("memory_list", type="merged")
    assert merged["content"] == {"merged": [memory["content"] for memory in alike]}
    assert merged["tags"] == ["daily", "early", "sealed"]
    found = ids(ai.json("memory_search", query="parcels Leeds depot"))
    assert merged["id"] in found and set(found).isdisjoint(ids(alike))
    assert ids(ai.json("memory_search", query="user preferences")) == [merged["id"]]
    assert ai.json("memory_get_relations", memory_id=other)[0]["to_memory_id"] == merged["id"]
    assert native.json("show", id=theirs).get("state", "active") == "active"

    [listed] = native.json("recall", kind="merged")["memories"]
    cli(*native.json("show", id=listed["id"])["metadata"]["undo"].split()[1:])
    assert ai.json("memory_list") == before


def test_a_clear_match_passes_the_documented_threshold(models, connect):
    ai = connect("ai-memory")
    liked = store(ai, {"text": "User prefers TypeScript over JavaScript for all projects"})["id"]
    store(ai, {"text": "The office closes at six on Fridays"})
    query = "what programming language does the user prefer"
    assert ids(ai.json("memory_search", query=query, threshold=0.7)) == [liked]
    assert ai.json("memory_search", query="how do volcanoes form") == []


def test_contexts_are_apart_and_hold_in_every_project(repo, tmp_path, monkeypatch, connect):
    ai = connect("ai-memory")
    own, other = (store(ai, "Likes green tea", user_context=c)["id"] for c in ("default", "Ann"))
    assert ids(ai.json("memory_search", query="green tea")) == [own]
    assert ids(ai.json("memory_list", user_context="Ann")) == [other]
    assert ai.json("memory_list", user_context="ann") == []
    assert ai.json("memory_traverse", start_memory_id=other, user_context="Bo") == []
    ai.json("memory_delete", content_hash=hashlib.sha256(b"Likes green tea").hexdigest())
    monkeypatch.chdir(make_repo(tmp_path / "other"))
    assert ids(connect("ai-memory").json("memory_list", user_context="Ann")) == [other]


def test_parents_are_followed_only_on_request_and_failed_links_are_reported(connect):
    ai = connect("ai-memory")
    parent = store(ai, "Parent")["id"]
    child = store(ai, "Child", parent_id=parent, relate_to=[{"memory_id": FOREIGN}])
    assert (child["parent_id"], child["failed_relations"][0]["memory_id"]) == (parent, FOREIGN)
    assert ids(ai.json("memory_traverse", start_memory_id=parent)) == [parent]
    for start, name in ((parent, "parent_of"), (child["id"], "child_of")):
        nodes = ai.json("memory_traverse", start_memory_id=start, include_parent_links=True)
        assert nodes[1]["relationFromParent"] == name


def test_an_unused_memory_fades_and_is_still_found(clock, connect):
    ai = connect("ai-memory")
    plain, kept = store(ai, "Plain note")["id"], store(ai, "Kept", tags=["Important"])["id"]
    clock.advance(days=2000)
    assert ai.json("memory_decay_status", memory_id=plain)["state"] == "expired"
    assert ai.json("memory_decay_status", memory_id=kept)["decayScore"] == 0.95
    assert ids(ai.json("memory_search", query="plain note")) == [plain]


def test_an_imported_row_keeps_its_id_and_hash(tmp_path, connect):
    row = {"id": FOREIGN, "user_context": "default", "content": {"a": "tea"}, "content_hash": "ab"}
    cli("import", write_lines(tmp_path / "rows.jsonl", [row]), "--format", "ai-memory")
    ai = connect("ai-memory")
    assert ids(ai.json("memory_list")) == [FOREIGN]
    assert ai.json("memory_update", id=FOREIGN, updates={"tags": ["x"]})["content_hash"] == "ab"


def test_failures_are_protocol_errors(connect):
    with pytest.raises(MCPError, match="Invalid parameters: confidence: ") as raised:
        store(connect("ai-memory"), "x", confidence=2)
    assert raised.value.code == -32602


def test_no_id_reaches_another_member(connect):
    first, second = (connect("ai-memory", f"acme/{m}") for m in "ab")
    row, own = store(first, "Private", tags=["t"]), store(second, "Mine")["id"]
    id = row["id"]
    for tool, arguments in {
        "memory_update": {"id": id, "updates": {"tags": []}, "preserve_timestamps": True},
        "memory_relate": {"from_memory_id": own, "to_memory_id": id, "relation_type": "causes"},
        "memory_preserve": {"memory_id": id},
        "memory_decay_status": {"memory_id": id},
        "memory_graph_analysis": {"memory_id": id},
    }.items():
        with pytest.raises(MCPError, match="Memory not found"):
            second.result(tool, **arguments)
    assert second.json("memory_traverse", start_memory_id=id) == []
    assert second.json("memory_batch_delete", ids=[id])["deleted"] == 0
    assert not second.json("memory_delete", content_hash=row["content_hash"])["success"]
    assert second.resource("memory://tags") == []
    assert first.json("memory_list")[0]["tags"] == ["t"]
