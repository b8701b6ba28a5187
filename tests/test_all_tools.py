"""What `serve --tools all` adds: the graph, preferences, outcomes and batches."""

import json
from itertools import permutations

import pytest

from tests.support import cli, cli_json, write_lines


@pytest.fixture
def server(repo, serve):
    return serve("--tools", "all")


def save(server, *texts, **fields):
    results = server.call("remember_many", items=[{"text": text, **fields} for text in texts])
    return [result["id"] for result in results["results"]]


def test_a_batch_has_a_result_for_each_item(server):
    items = [
        {"text": "One"},
        {"text": "One"},
        {"txt": "x"},
        {"text": "key ghp_" + "a1B2" * 9},
        {"text": "Two"},
    ]
    reply = server.call("remember_many", items=json.dumps(items))
    assert [item["result"] for item in reply["results"]] == [
        "saved",
        "known",
        "failed",
        "failed",
        "saved",
    ]
    assert "a1B2" not in json.dumps(reply)
    assert cli_json("remember-many", "-", input='[{"text": "Three"}]')["failed"] == 0
    assert server.call("stats")["memories"] == 3


def test_links_and_walks(server):
    a, b, c, d = save(server, *"ABCD")
    server.call("revise", id=d, kind="error")
    for source, target, type, weight in [
        (a, b, "causes", 0.9),
        (a, c, "supports", 0.4),
        (b, d, "Blocks", 1),
        (d, a, "causes", 0.1),
    ]:
        server.call("link", source=source, target=target, type=type, weight=weight)

    def walk(**options):
        return "".join(
            node["memory"]["text"] for node in server.call("walk", id=a, **options)["nodes"]
        )

    assert (walk(), walk(order="depth"), walk(depth=0)) == ("ABCD", "ABDC", "A")
    assert (walk(direction="out", depth=1), walk(direction="in")) == ("ABC", "ADB")
    assert (walk(types="supports"), walk(kinds="fact"), walk(min_weight=0.5)) == (
        "AC",
        "ABC",
        "ABD",
    )
    start = server.call("walk", id=a)["nodes"][0]
    assert (start["links_in"], start["links_out"]) == (1, 2)
    assert "itself" in server.error("link", source=a, target=a)
    assert server.call("unlink", source=b, target=a) == {"removed": 0}
    assert server.call("unlink", source=a, target=b) == {"removed": 1}
    server.call("forget", ids=c, erase=True)
    assert [link["source"] for link in server.call("show", id=a)["links"]] == [d]
    assert "blocks" in cli("walk", a).stdout


@pytest.mark.parametrize("order", ["breadth", "depth"])
def test_a_walk_on_a_dense_cyclic_graph_stays_within_its_bounds(server, tmp_path, order):
    names = [f"n{number}" for number in range(60)]
    links = ({"type": "link", "source": a, "target": b} for a, b in permutations(names, 2))
    cli(
        "import",
        write_lines(tmp_path / "in.jsonl", [*({"id": n, "text": n} for n in names), *links]),
    )
    for limit, count in ((10, 10), (1000, 60)):
        reply = server.call("walk", id="n0", order=order, depth=5, limit=limit)
        assert (
            len({node["memory"]["id"] for node in reply["nodes"]}) == len(reply["nodes"]) == count
        )
        assert max(node["depth"] for node in reply["nodes"]) <= 5
        assert reply["truncated"] is (limit == 10)


def test_entities_are_tied_to_memories_and_to_each_other(server):
    [first] = save(
        server, "The `CartService` uses Redis, configured in src/cart/config.py.", tags=["caching"]
    )
    save(server, "Redis is watched by the Platform Team.", "Unrelated: builds use Gradle.")
    reply = server.call("entities", query="cartservice")
    types = {entity["name"]: entity["type"] for entity in reply["entities"]}
    assert types == {
        "CartService": "symbol",
        "Redis": "technology",
        "src/cart/config.py": "file",
        "caching": "concept",
    }
    assert reply["entities"][0]["memories"] == [first]
    assert reply["relations"][0] == {
        "source": "CartService",
        "relation": "uses",
        "target": "Redis",
        "count": 1,
    }
    assert "Platform Team  (name" in cli("entities", "CartService", "--depth", 2).stdout
    server.call("forget", ids=first)
    assert server.call("entities", query="CartService")["entities"] == []


def test_preferences_gather_and_a_stated_one_wins(server):
    def held(**options):
        return {
            (p["key"], p["value"]) for p in server.call("preferences", **options)["preferences"]
        }

    save(
        server,
        "I prefer tabs to spaces.",
        "I prefer dark themes",
        "Never use force push.",
        "Keep it brief",
    )
    save(server, "The build never finishes under a minute, like last year")
    assert held() == {
        ("user/preference", "tabs to spaces"),
        ("user/preference", "dark themes"),
        ("user/avoid", "force push"),
        ("style/verbosity", "concise"),
    }
    save(server, "Correction: I prefer spaces to tabs", kind="correction")
    assert held(prefix="user/p") == {
        ("user/preference", "spaces to tabs"),
        ("user/preference", "dark themes"),
    }
    for value in ("chatty", "detailed"):
        server.call("prefer", key="style/verbosity", value=value)
    save(server, "Please be concise")
    assert held(key="style/verbosity") == {("style/verbosity", "detailed")}
    assert "style/verbosity = detailed  (stated" in cli("preferences").stdout


def test_tools_are_recommended_by_smoothed_outcomes_on_similar_tasks(models, repo, serve):
    server = serve("--tools", "all")
    search = "search the code for a function name"
    for number in range(100):
        server.call("record_outcome", tool="grep", task=search, success=number >= 5, duration_ms=40)
    server.call("record_outcome", tool="lucky", task=search, success=True, tokens=10)
    for _ in range(10):
        server.call("record_outcome", tool="browser", task="open a web page", success=True)

    def ranked(task):
        return server.call("recommend_tools", task=task)["tools"]

    tools = ranked("find where a function is defined in the source")
    assert [tool["tool"] for tool in tools] == ["grep", "lucky", "browser"]
    assert (tools[0]["tries"], tools[0]["success_rate"], tools[0]["mean_ms"]) == (100, 0.95, 40)
    assert ranked("visit a website")[0]["tool"] == "browser"
    assert server.call("recall", query=search, scope="all")["memories"] == []
    assert server.call("status")["memories"] == 0


def test_resources_and_prompts(repo, serve):
    server = serve()
    id = server.call("remember", text="I prefer pnpm", tags=["js"])["id"]

    def read(uri):
        return json.loads(
            server.request("resources/read", {"uri": uri})["result"]["contents"][0]["text"]
        )

    def prompt(name, **arguments):
        reply = server.request("prompts/get", {"name": name, "arguments": arguments})
        return (
            reply["result"]["messages"][0]["content"]["text"]
            if "result" in reply
            else reply["error"]["message"]
        )

    listed = {
        entry["name"]: read(entry["uri"])
        for entry in server.request("resources/list")["result"]["resources"]
    }
    assert (listed["stats"]["kinds"], listed["tags"]) == ({"fact": 1}, {"js": 1})
    assert (
        listed["recent"]["memories"][0]["id"]
        == listed["preferences"]["preferences"][0]["sources"][0]
        == id
    )
    assert read(f"memory://item/{id}")["text"] == "I prefer pnpm"
    assert (
        "no memory"
        in server.request("resources/read", {"uri": "memory://item/x"})["error"]["message"]
    )
    assert "I prefer pnpm" in prompt("load_context", task="install with pnpm")
    assert "I prefer pnpm" in prompt("summarize", topic="pnpm")
    assert "alwaysApply" in prompt("setup_memory", host="cursor")
    assert "`topic`" in prompt("summarize")
