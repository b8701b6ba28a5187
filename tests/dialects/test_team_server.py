"""Every dialect at /mcp/NAME, called by members who must not reach each other's memories."""

import re
from functools import partial

import pytest

from tests.dialects import test_agent_memory, test_ai_memory
from tests.dialects.support import DIALECTS

PRIVATE = "Payroll is signed by Quillfeather"
_PLAIN = {"number": 0.5, "integer": 1, "boolean": True, "object": {"tags": ["taken"]}}


def filled(schema, id):
    """Arguments that name ana wherever a tool takes an id or a label, and else fit the schema."""
    arguments = {}
    for name, details in schema.get("properties", {}).items():
        if re.search(r"(^|_)ids?$", name):
            arguments[name] = [id] if details["type"] == "array" else id
        elif name in ("user_context", "domain", "repo_path", "workspace"):
            arguments[name] = "ana"
        elif name in schema.get("required", ()) or name in ("query", "confirm"):
            text = details.get("enum", ["payroll"])[0]
            arguments[name] = (_PLAIN | {"string": text, "array": [text]})[details["type"]]
    return arguments


def every_request(visitor, path, id):
    def listed(method, key):
        reply = visitor.rpc(method, path=path).json()
        return [] if reply.get("error", {}).get("code") == -32601 else reply["result"][key]

    for tool in visitor.mcp("tools/list", path=path)["tools"]:
        arguments = filled(tool["inputSchema"], id)
        yield "tools/call", {"name": tool["name"], "arguments": arguments}
    for prompt in listed("prompts/list", "prompts"):
        needed = {a["name"]: "payroll" for a in prompt.get("arguments", ()) if a.get("required")}
        yield "prompts/get", {"name": prompt["name"], "arguments": needed}
    templates = listed("resources/templates/list", "resourceTemplates")
    for resource in listed("resources/list", "resources") + templates:
        uri = resource.get("uri") or re.sub(r"\{\w+\}", id, resource["uriTemplate"])
        yield "resources/read", {"uri": uri}


@pytest.mark.parametrize("stranger", ["acme/ben", "other/ana"])
@pytest.mark.parametrize("name", DIALECTS)
def test_no_call_reaches_another_members_memory(team, name, stranger):
    ana, other, path = team.member("acme/ana"), team.member(stranger, admin=True), f"/mcp/{name}"
    id = ana.call("remember", text=PRIVATE, pin=True)["id"]
    search = {"name": DIALECTS[name].recall, "arguments": {"query": "payroll"}}
    assert PRIVATE in ana.rpc("tools/call", search, path).text
    by_uuid = {"name": "memory_read", "arguments": {"query": "payroll"}}
    [item] = ana.mcp("tools/call", by_uuid, "/mcp/mnemoverse")["structuredContent"]["items"]
    team.core.activity.flush()
    before = ana.call("show", id=id) | {"fading": 1}
    requests = [("tools/call", search), *every_request(other, path, item["memory_id"])]
    for method, params in requests:
        response = other.rpc(method, params, path)
        assert response.status_code == 200
        assert "Quillfeather" not in response.text, params
        assert "internal error" not in response.text.lower(), params
    assert ana.call("show", id=id) | {"fading": 1} == before


def test_a_teammates_shared_memory_is_found_but_not_changed(team):
    ana, ben = team.member("acme/ana"), team.member("acme/ben")
    id = ana.call("remember", text=PRIVATE, scope="team")["id"]

    def call(dialect, tool, **arguments):
        return ben.rpc("tools/call", {"name": tool, "arguments": arguments}, f"/mcp/{dialect}").text

    assert PRIVATE in call("memento", "read_all")
    assert "nothing was changed" in call("memento", "update", entry_id=id, body="x")
    assert "nothing was changed" in call("ai-memory", "memory_update", id=id, updates={"tags": "x"})
    assert "proposed instead" in call("ai-memory", "memory_delete", id=id)
    assert "linked" in call(
        "agent-memory", "remember_correction", correction_text="x", memory_id=id
    )
    shown = ana.call("show", id=id)
    assert (shown["version"], shown["state"], shown["links"]) == (1, "active", [])


@pytest.mark.parametrize("tests", [test_agent_memory, test_ai_memory], ids=["agent", "ai"])
def test_every_tool_has_the_same_effect_for_a_member(tests, repo, connect, both_databases):
    member = partial(connect, caller="acme/ana")
    tests.test_every_tool_resource_and_prompt_has_its_effect(repo, member)
