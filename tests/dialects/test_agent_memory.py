import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.support import cli, cli_json, make_repo, put

FOREIGN = "7c9e6679-7425-40de-944b-e07fc1f90ae7"


def ids(text):
    return re.findall(r"\[([0-9a-f-]{36})\]", text)


def remember(agent, content, **others):
    return ids(agent.text("remember", content=content, **others))[0]


def test_every_tool_resource_and_prompt_has_its_effect(repo, connect):
    agent = connect("agent-memory")
    assert agent.text("recall", query="tabs") == "No matching memories found."
    assert agent.text("recall_recent") == "No recent memories."
    assert agent.text("reflect").startswith("Not enough memories")
    said = agent.text("remember", content="I prefer tabs to spaces.", metadata={"by": "me"})
    [tabs] = ids(said)
    assert (
        said == f"Remembered [{tabs}] type=fact scope=user confidence=0.8\nLearned 1 preference(s)."
    )
    wrong = remember(agent, "The `Billing` service uses Redis", type="code_pattern", scope="repo")
    for access in (0, 1):
        assert re.fullmatch(
            rf"1\. \[{tabs}\] \(score=0\.\d{{3}}, type=fact, scope=user, confidence=0\.8, "
            rf"access={access}\)\nI prefer tabs to spaces\.",
            agent.text("recall", query="tabs"),
        )
    for narrower in ({"type": "workflow"}, {"scope": "repo"}, {"min_confidence": 0.9}):
        assert ids(agent.text("recall", query="tabs", **narrower)) == []
    assert agent.text("recall_recent", limit=1) == f"1. [{tabs}] fact | I prefer tabs to spaces."
    assert (
        agent.resource("memory://recent")[0].items()
        >= {"id": tabs, "metadata": {"by": "me"}}.items()
    )

    graph = agent.text("get_knowledge_graph", query="redis")
    assert "- Redis (technology)" in graph and "- Billing --[uses]--> Redis" in graph
    assert f"Memories (1):\n- [{wrong}]" in graph

    said = agent.text(
        "remember_correction",
        correction_text="Do not use that cache",
        original_content="Billing Redis",
    )
    fix = ids(said)[0]
    assert (
        said
        == f"Correction recorded [{fix}] linked to memory [{wrong}]. Extracted 2 preference(s)."
    )
    found = agent.text("recall", query="billing redis")
    assert ids(found) == [fix, wrong] and "confidence=0.65" in found
    assert "correction/avoid_pattern" in agent.text("get_preferences", prefix="correction/")
    assert "linked" not in agent.text(
        "remember_correction", correction_text="It is blue", original_content="the sky is green"
    )
    moved = agent.text("update_memory_confidence", memory_id=wrong, delta=-1, reason="gone")
    assert moved == f"Updated confidence for [{wrong}] by -1. New confidence: 0.00"

    for value, confidence in (("vim", 0.9), ("helix", 0.5), ("helix", 0.7)):
        said = agent.text("set_preference", key="Editor", value=value, confidence=confidence)
    assert said.endswith("]: Editor = helix")
    assert (
        agent.text("get_preferences", key="Editor")
        == "1. Editor = helix (confidence=0.70, sources=0)"
    )
    rows = {row["key"]: row for row in agent.resource("memory://preferences")}
    assert (rows["Editor"]["id"], rows["user/preference"]["source_memory_ids"]) == (
        ids(said)[0],
        [tabs],
    )
    context = agent.prompt("memory-context", task="tabs", repo_path=str(repo)).content.text
    assert context.startswith("Relevant memories:\n- I prefer tabs to spaces.\n\nLearned pref")
    assert "- user/preference: tabs to spaces" in context

    assert agent.text("get_tool_recommendations", task="x").startswith("No tool history available")
    for tool, success in (("grep", True), ("find", False)):
        outcome = {"task_summary": "search source text", "duration_ms": 40, "tokens_used": 9}
        said = agent.text("remember_tool_outcome", tool_name=tool, success=success, **outcome)
        assert said.endswith(f"] for {tool}.")
    assert re.match(
        r"1\. grep \(score=0\.\d\d\)\n   100% historical success, avg 9 tokens, avg 40ms, task "
        r"pattern match\n2\. find",
        agent.text("get_tool_recommendations", task="search source text"),
    )

    remember(agent, "The build needs Node 22.", confidence=0.9)
    newer = remember(agent, "The build  needs Node 22")
    apart = remember(agent, "Build needs Node 22", repo_path="/srv/other")
    opposite = remember(agent, "The build does not need Node 22")
    reflected = agent.text("reflect")
    assert "Merged memories: 1\nNew preferences: " in reflected and "Low confidence: 1" in reflected
    assert "last 7 days: 50%" in reflected
    found = agent.text("recall", query="build node")
    assert set(ids(found)) == {newer, apart, opposite} and "confidence=0.9" in found
    stats = agent.resource("memory://stats")
    assert (stats["memories"], stats["corrections"]) == (7, 2)
    assert stats["entities"] >= 3 and stats["relations"] >= 1
    assert agent.unused() == set()


def test_a_repository_has_its_own_memories_and_the_users(repo, tmp_path, connect):
    agent, other = connect("agent-memory"), str(make_repo(tmp_path / "other"))
    everywhere = remember(agent, "Deploys need a review")
    here, there, gone = (
        remember(agent, "Deploys go by script", scope="repo", repo_path=path)
        for path in (str(repo), other, "/no/such/repo")
    )
    twin = remember(agent, "Deploys go by script", scope="repo", repo_path="/no/other")
    connect("native").json("remember", text="Deploys are secret there", project=other)
    assert set(ids(agent.text("recall", query="deploys"))) == {everywhere, here, there, gone, twin}
    assert set(ids(agent.text("recall", query="deploys", repo_path=str(repo)))) == {
        everywhere,
        here,
    }
    assert set(ids(agent.text("recall_recent", repo_path="/no/such/repo/"))) == {everywhere, gone}


def test_errors_and_other_members(connect):
    first, second = (connect("agent-memory", f"acme/{m}") for m in "ab")
    id = remember(first, "I prefer Redis")
    first.text(
        "remember_tool_outcome", tool_name="t", task_summary="x", success=True, duration_ms=1
    )
    for tool, arguments in {
        "update_memory_confidence": {"delta": -1},
        "remember_correction": {"correction_text": "No"},
    }.items():
        assert second.error(tool, memory_id=id, **arguments) == "Error: Memory not found"
    assert second.resource("memory://preferences") == second.resource("memory://recent") == []
    assert second.text("get_tool_recommendations", task="x").startswith("No tool history")
    assert second.text("get_knowledge_graph", query="redis").startswith("Entities (0):")
    [issue] = json.loads(second.error("recall", query="x", limit=51).removeprefix("Error: "))
    assert issue["path"] == ["limit"]


def test_its_database_is_offered_until_it_is_imported(repo, tmp_path, serve, connect):
    put(repo / ".env", 'AGENT_MEMORY_DIR="../old store"\nAGENT_MEMORY_LOG_LEVEL=debug # all\n')
    (folder := tmp_path / "old store").mkdir()
    with closing(sqlite3.connect(folder / "memories.db")) as database, database:
        database.execute("CREATE TABLE preferences (id, key, value)")
        database.execute("CREATE TABLE memories (id, content, type, scope, confidence)")
        database.execute(
            "INSERT INTO memories VALUES (?, 'Uses pnpm', 'fact', 'session', 0.5)", [FOREIGN]
        )
    with (tmp_path / "log").open("wb") as log:
        server = serve("--dialect", "agent-memory", stderr=log, env={"OPENAI_API_KEY": "unused"})
        server.result("recall_recent")
    assert "old store/memories.db'" in server.greeting["instructions"].replace("\\", "/")
    logged = (tmp_path / "log").read_text(encoding="utf-8")
    assert "[debug] recall_recent: done" in logged and "models use text-embedding-3-small" in logged
    cli("import", folder)
    assert "import" not in serve("--dialect", "agent-memory").greeting["instructions"]
    agent = connect("agent-memory")
    assert re.match(rf"1\. \[{FOREIGN}\] .* scope=session", agent.text("recall", query="pnpm"))
    assert agent.text("update_memory_confidence", memory_id=FOREIGN, delta=0.25).endswith("0.75")


def test_a_change_of_confidence_changes_nothing_else(repo, connect):
    agent, native = connect("agent-memory"), connect("native")
    file = put(repo / "pay.py", "RATE = 1\n")
    id = native.json("remember", text="The rate is 1", files=["pay.py"])["id"]
    put(file, "RATE = 20\n")
    agent.text("update_memory_confidence", memory_id=id, delta=-0.25)
    assert native.json("show", id=id)["stale"]
    native.json("remember", text="The rate is 20", replaces=[id])
    assert agent.text("update_memory_confidence", memory_id=id, delta=-0.25).endswith("0.50")
    assert native.json("show", id=id)["state"] == "superseded"


def test_preferences_are_not_cut_to_the_size_of_a_native_reply(connect):
    agent = connect("agent-memory")
    for n in range(12):
        agent.text("set_preference", key=f"guide/{n}", value=f"Rule {n}. " * 250)
    assert len(agent.text("get_preferences").splitlines()) == 12


@pytest.mark.parametrize(
    "value",
    [
        "Result<T, E> types",
        "dict[str, list[tuple[int, int]]] hints",
        "`a, b = b, a` swaps",
        "files under 1,000 lines",
        "ruff, mypy and pytest",
        "'last, first' names",
        "small tools (e.g. jq, rg)",
    ],
)
def test_a_preference_keeps_the_commas_that_end_no_phrase(connect, value):
    agent = connect("agent-memory")
    agent.text("remember_correction", correction_text=f"Actually, I prefer {value}, as you know.")
    assert f"user/preference = {value} (" in agent.text("get_preferences")


def test_an_imported_preference_is_listed_once(connect, tmp_path):
    taught = {
        "user/preference": ("I prefer tabs.", "tabs", "fact"),
        "user/avoid": ("Don't use semicolons.", "use semicolons", "fact"),
        "correction/style/format": ("Correction: use bullets", "bullets", "correction"),
        "correction/user/preference": ("I prefer Result<T, E> types.", "Result<T", "correction"),
    }
    with closing(sqlite3.connect(tmp_path / "memories.db")) as db, db:
        db.execute("CREATE TABLE memories (id, content, type, scope)")
        db.execute("CREATE TABLE preferences (id, key, value, source_memory_ids)")
        for n, (key, (said, value, kind)) in enumerate(taught.items()):
            db.execute("INSERT INTO memories VALUES (?, ?, ?, 'user')", (f"m{n}", said, kind))
            db.execute(
                "INSERT INTO preferences VALUES (?,?,?,?)", (f"p{n}", key, value, f'["m{n}"]')
            )
    cli("import", tmp_path / "memories.db")
    listed = connect("agent-memory").text("get_preferences")
    assert sorted(re.findall(r"\. (\S+) = .*sources=1", listed)) == sorted(taught)
    assert len(listed.splitlines()) == 4 and "= Result<T, E> types" in listed


def test_two_folders_keep_new_memories_apart_and_share_the_old(connect, tmp_path, monkeypatch):
    connect("native").json("remember", text="Redis is shared", scope="user")
    agent, saved = connect("agent-memory"), {}
    names = {"Work": str(tmp_path / "work"), "Home": "~/play", "Unset": ""}
    for name, folder in [*names.items()] * 2:
        monkeypatch.setenv("AGENT_MEMORY_DIR", folder)
        id = remember(agent, "The same words")
        assert saved.setdefault(name, id) == id
        remember(agent, f"I prefer `{name}` with Redis.")
        agent.text("set_preference", key="editor", value=name)
        outcome = {"task_summary": "search", "success": True, "duration_ms": 1}
        agent.text("remember_tool_outcome", tool_name=name, **outcome)
    assert not cli_json("tidy", "--scope", "user")["found"]["repeats"]
    for name, folder in names.items():
        monkeypatch.setenv("AGENT_MEMORY_DIR", folder)
        for reply in (
            agent.text("recall", query="redis"),
            agent.text("recall_recent"),
            agent.text("get_preferences"),
            agent.text("get_knowledge_graph", query="redis"),
            agent.text("get_tool_recommendations", task="search"),
        ):
            assert set(re.findall("Work|Home|Unset", reply)) == {name}
        assert "Redis is shared" in agent.text("recall", query="redis")
        assert f"editor = {name}" in agent.text("get_preferences")
    assert "not found" in agent.error("update_memory_confidence", memory_id=saved["Work"], delta=1)
