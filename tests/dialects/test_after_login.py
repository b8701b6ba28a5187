"""Agent Memory, AI Memory and Memento on a machine that has logged in to a team server."""

import pytest
from mcp import MCPError

from tests.dialects import test_agent_memory as agent_memory
from tests.dialects import test_ai_memory as ai_memory
from tests.login import conftest as login

pytestmark = pytest.mark.sqlite_only
server, member, patient, shop = login.server, login.member, login.patient, login.shop
ana, ben = login.ana, login.ben


@pytest.fixture(params=[[], ["--private"]], ids=["shared", "private"])
def private(request, server, ana, shop):
    """Ana logs in here, in each of the two ways."""
    login.run("login", server[0], *request.param, key=ana.key)
    return bool(request.param)


@pytest.mark.parametrize("tests", [agent_memory, ai_memory], ids=["agent-memory", "ai-memory"])
def test_every_tool_has_the_same_effect_as_before_a_login(tests, private, ana, shop, connect):
    tests.test_every_tool_resource_and_prompt_has_its_effect(shop, connect)
    there = ana.texts(scope="all")
    login.run("logout")
    here = connect("native").json("recall", scope="all")["memories"]
    assert (bool(there), bool(here)) == (private, not private)


def test_contexts_stay_apart(private, ana, connect):
    ai = connect("ai-memory")
    own, other = (ai_memory.store(ai, "Likes tea", user_context=c) for c in ("default", "Ann"))
    assert (other["user_context"], other["source"]) == ("Ann", "test")
    assert ana.texts() == ["Likes tea"] * 2 * private
    assert ai_memory.ids(ai.json("memory_search", query="tea")) == [own["id"]]
    assert ai_memory.ids(ai.json("memory_list", user_context="Ann")) == [other["id"]]
    assert ai.json("memory_stats", user_context="Ann")["total_memories"] == 1
    assert ai.json("memory_delete", content_hash=other["content_hash"], user_context="Ann")[
        "success"
    ]
    assert ai.json("memory_list", user_context="Ann") == []
    assert ana.texts() == ["Likes tea"] * private


def test_a_team_memory_that_search_found_can_be_changed(private, ana, shop, connect):
    id = ana.share("Deploys freeze on Friday")
    ai, agent, memento = map(connect, ("ai-memory", "agent-memory", "memento"))
    [found] = ai_memory.ids(ai.json("memory_search", query="deploys"))
    assert ai.json("memory_update", id=found, updates={"tags": ["ops"]})["tags"] == ["ops"]
    assert ai.json("memory_preserve", memory_id=found)["preserved_until"] == "indefinite"
    assert ai.json("memory_decay_status", memory_id=found)["isPreserved"]
    assert agent_memory.ids(agent.text("recall", query="deploys", repo_path=str(shop))) == [found]
    assert agent.text("update_memory_confidence", memory_id=found, delta=-0.25).endswith("0.75")
    assert id in memento.text("search", query="freeze")
    assert "scope team" in memento.text("update", entry_id=id, status="done")
    shown = ana.call("show", id=id)
    assert (shown["tags"], shown["confidence"]) == (["ops", "preserved"], 0.75)
    assert (shown["preserved_until"], shown["status"]) == ("forever", "done")


def test_replies_tell_what_became_of_a_teammates_memory(private, ben, connect):
    id = ben.share("Lunch is at noon")
    ai, agent = connect("ai-memory"), connect("agent-memory")
    [found] = ai_memory.ids(ai.json("memory_search", query="lunch"))
    given = {"memory_id": found}
    for tool, others in (
        ("memory_update", {"id": id, "updates": {"tags": []}}),
        ("memory_preserve", given),
    ):
        with pytest.raises(MCPError, match="saved by ben, so nothing was changed"):
            ai.result(tool, **others)
    assert "`reason`" in agent.error("update_memory_confidence", delta=-0.5, **given)
    said = agent.text("update_memory_confidence", delta=-0.5, reason="It moved", **given)
    assert said.startswith("Proposed") and said.endswith("stays 1.00")
    said = agent.text("remember_correction", correction_text="It is at one", **given)
    assert ("linked to memory" if private else "with no link to memory") in said
    assert len(ben.call("list_proposals")["proposals"]) == 1
    assert ben.call("show", id=id)["version"] == 1
