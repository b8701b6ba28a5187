import json
import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

from byheart import dialects
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.errors import StoreError
from byheart.model import limits
from byheart.team import members
from byheart.web.monitoring import JsonLines
from tests.support import every_byte
from tests.web.support import HELLO, error_of

pytestmark = pytest.mark.both_databases


def test_rest_and_mcp_give_the_same_reply(ana):
    ana.call("remember", text="Deploys freeze on Fridays → 金曜")
    reply = ana.call("recall", query="deploys")
    assert [memory["text"] for memory in reply["memories"]] == ["Deploys freeze on Fridays → 金曜"]
    assert ana.tool("recall", query="deploys")["structuredContent"] == reply


def test_each_path_lists_its_own_tools(ana):
    def names(path):
        return [tool["name"] for tool in ana.mcp("tools/list", path=path)["tools"]]

    assert names("/mcp") == [operation.name for operation in operations.CORE]
    assert "walk" in names("/mcp?tools=all")
    for name in dialects.NAMES:
        assert names(f"/mcp/{name}") == [t.listing["name"] for t in dialects.catalogue(name).tools]
    assert error_of(ana.rpc("tools/list", path="/mcp/nope")) == (404, "not_found")
    assert ana.get("/mcp").status_code == 405


def test_instructions_hold_the_callers_own_pins(team, ana):
    ana.call("remember", text="Answer in Basque", pin=True)
    assert "Basque" in ana.mcp("initialize", HELLO)["instructions"]
    assert "Basque" not in team.member("acme/ben").mcp("initialize", HELLO)["instructions"]


def test_a_header_names_the_project(ana):
    ana.headers["Byheart-Project"] = "shop"
    assert not ana.tool("remember", text="The shop uses pnpm")["isError"]
    assert ana.recalled() == ["The shop uses pnpm"]
    ana.headers["Byheart-Project"] = "blog"
    assert ana.recalled() == []
    assert ana.recalled(project="shop") == ["The shop uses pnpm"]
    garbled = ana.post("/v1/recall", headers={"Byheart-Project": "x" * 5000})
    assert error_of(garbled) == (400, "invalid_input")


def test_with_memory_off_the_tools_go_and_the_data_stays(team, ana):
    ana.call("remember", text="Kept all along", pin=True)
    operator = members.operator(team.core, "acme")
    members.turn_memory(team.core, operator, False)
    for path in ("/mcp", *(f"/mcp/{name}" for name in dialects.NAMES)):
        assert ana.mcp("tools/list", path=path)["tools"] == []
    assert "Kept" not in ana.mcp("initialize", HELLO)["instructions"]
    assert "turned memory off" in ana.tool("recall")["content"][0]["text"]
    assert error_of(ana.post("/v1/recall")) == (403, "not_allowed")
    members.turn_memory(team.core, operator, True)
    assert ana.recalled() == ["Kept all along"]


def test_a_read_only_key_is_told_how_to_write(team):
    reader = team.member("acme/ana", read_only=True)
    assert reader.recalled() == []
    refused = reader.post("/v1/remember", json={"text": "No"})
    assert refused.status_code == 403
    assert "memory:write" in refused.text
    result = reader.tool("remember", text="No")
    assert result["isError"]
    assert "memory:write" in result["content"][0]["text"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "memory.example.com", "Origin": "https://memory.example.com"}, 200),
        ({"Host": "localhost:9", "Origin": "https://localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "rebound.example.net"}, 421),
        ({"Host": "memory.example.com@rebound.example.net"}, 421),
        ({"Origin": "https://other.example.net"}, 403),
        ({"Origin": "http://memory.example.com"}, 403),
        ({"Host": "localhost:9", "Origin": "https://localhost:10"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
@pytest.mark.sqlite_only
def test_host_and_origin_are_checked(start, headers, status):
    ana = start(public_url="https://memory.example.com").member("acme/ana")
    ana.headers.update(headers)
    assert ana.post("/v1/recall").status_code == ana.rpc("ping").status_code == status


@pytest.mark.sqlite_only
def test_bad_bodies_are_refused_and_the_longest_text_is_not(ana):
    for body in (b"[]", b"{", b"\xff", b'{"text":"\\ud800"}', b'{"text":' + b"[" * 9999):
        assert error_of(ana.post("/v1/remember", content=body)) == (400, "invalid_input")
    assert ana.post("/v1/remember", content=b" " * 17 * 2**20).status_code == 413
    assert error_of(ana.post("/v1/show", json={"id": "nope"})) == (404, "not_found")
    assert error_of(ana.get("/v1/recall")) == (405, "wrong_method")
    half = {"text": "Ship it \ud83d"}
    call = {"id": 1, "method": "tools/call", "params": {"name": "remember", "arguments": half}}
    for path, body in (("/v1/remember", half), ("/mcp", call)):
        assert "half of an emoji" in ana.post(path, content=json.dumps(body)).text
    escaped = json.dumps({"text": "é" * limits.TEXT})
    assert ana.post("/v1/remember", content=escaped).status_code == 200


@pytest.mark.parametrize("tools", ["core", "all"])
@pytest.mark.sqlite_only
def test_the_openapi_document_fits_a_custom_gpt(team, tools):
    document = team.visitor().get(f"/openapi.json?tools={tools}").json()
    offered = operations.tools(tools)
    posts = [path["post"] for path in document["paths"].values()]
    assert [post["operationId"] for post in posts] == [operation.name for operation in offered]
    assert len(posts) <= 30 or tools == "all"
    assert all(20 < len(post["description"]) <= 300 for post in posts)
    assert document["servers"] == [{"url": team.url}]

    def check(schema):
        assert schema.get("type") != "object" or "properties" in schema
        if isinstance(reference := schema.get("$ref"), str):
            assert reference.rpartition("/")[2] in document["components"]["schemas"]
        return schema

    json.loads(json.dumps(document), object_hook=check)


def test_the_rate_limit_is_each_members_and_says_when_to_return(start, clock):
    team = start(rate_limit=2)
    ana, ben, stranger = team.member("acme/ana"), team.member("acme/ben"), team.visitor()
    assert [stranger.post("/v1/recall").status_code for _ in range(3)] == [401, 401, 429]
    assert [ana.post("/v1/recall").status_code for _ in range(3)] == [200, 200, 429]
    refused = ana.rpc("ping")
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "30")
    assert ben.recalled() == []
    clock.advance(hours=30 / 3600)
    assert ana.recalled() == []


def retry(visitor, operation, **arguments):
    return visitor.post(f"/v1/{operation}", json=arguments, headers={"Idempotency-Key": "first"})


def test_a_retried_save_takes_effect_once_on_any_replica(start, team, ana, clock):
    elsewhere = start().visitor(ana.key)
    saved = retry(ana, "remember", text="Ran the job", kind="log").json()
    clock.advance(hours=1)
    assert retry(elsewhere, "remember", kind="log", text="Ran the job").json() == saved
    assert ana.recalled() == ["Ran the job"]
    assert error_of(retry(ana, "remember", text="Another")) == (400, "invalid_input")
    assert retry(team.member("acme/ben"), "remember", text="Another").json()["result"] == "saved"


def test_retries_that_overlap_save_once(start, ana):
    visitors = [start().visitor(ana.key) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda v: retry(v, "remember", text="Ran", kind="log"), visitors))
    assert len({reply.json()["id"] for reply in replies}) == 1
    assert ana.recalled() == ["Ran"]


def test_a_save_whose_answer_was_lost_is_not_doubled(ana, clock, monkeypatch):
    def save_then_fail(*call, run=Api.run, **options):
        run(*call, **options)
        raise StoreError("The connection broke.")

    with monkeypatch.context() as patch:
        patch.setattr(Api, "run", save_then_fail)
        lost = retry(ana, "remember", text="Ran", kind="log")
    assert (lost.status_code, lost.headers["Retry-After"]) == (503, "5")
    clock.advance(hours=1)
    assert retry(ana, "remember", text="Ran", kind="log").json()["result"] == "saved"
    assert ana.recalled() == ["Ran"]


@pytest.mark.sqlite_only
def test_neither_a_key_nor_erased_text_stays_in_the_store(ana, home):
    old = ana.call("remember", text="The staging timeout is 30 quillseconds")["id"]
    reply = retry(ana, "remember", text="The staging timeout is 90 quillseconds").json()
    assert reply["similar"]
    ana.call("forget", ids=[old, reply["id"]], erase=True)
    assert b"quillseconds" not in every_byte(home)
    assert ana.key.encode() not in every_byte(home)


def test_a_bug_is_logged_by_its_place_and_not_its_text(ana, caplog, monkeypatch):
    def fail(api, operation, given, **options):
        logging.getLogger("mcp").warning("Could not handle %s", given)
        raise KeyError(given["text"])

    monkeypatch.setattr(Api, "run", fail)
    caplog.set_level(logging.INFO, "byheart")
    assert error_of(ana.post("/v1/remember?x=quill", json={"text": "quill"})) == (500, "internal")
    assert ana.tool("remember", text="quill")["isError"]
    lines = [json.loads(JsonLines().format(record)) for record in caplog.records]
    assert [line["error"] for line in lines if "stack" in line] == ["KeyError"] * 2
    assert "quill" not in str(lines)


def test_health_follows_the_store(team, monkeypatch):
    def fail():
        raise StoreError("The store at /somewhere is damaged.")

    assert team.visitor().get("/healthz").json() == {"status": "ok"}
    monkeypatch.setattr(team.core.store, "read", fail)
    down = team.visitor().get("/healthz")
    assert (down.status_code, down.json()) == (503, {"status": "unavailable"})
    refused = team.visitor("any").post("/v1/recall")
    assert error_of(refused) == (503, "unavailable")
    assert "/somewhere" not in refused.text
