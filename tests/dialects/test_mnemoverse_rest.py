"""Mnemoverse's routes and ChatGPT actions on the team server."""

import re

import jsonschema
import pytest


class Api:
    def __init__(self, team, name, **rights):
        self.visitor, self.key = team.visitor(), team.member(name, **rights).key

    def __call__(self, route, status=200, /, **body):
        method, path = route.split()
        headers = {"X-Api-Key": self.key}
        response = self.visitor.request(method, f"/api/v1{path}", json=body, headers=headers)
        assert response.status_code == status, response.text
        return response.json()

    def read(self, query, **others):
        return [i["content"] for i in self("POST /memory/read", query=query, **others)["items"]]


def test_every_route_has_its_effect(team):
    api, guest = Api(team, "acme/ana"), Api(team, "other/gil")
    assert api.visitor.get("/api/v1/health").json()["database"] is True
    given = {"content": "Invoices use Postgres", "concepts": ["invoices", "db"], "domain": "a/b"}
    id = api("POST /memory/write", **given, metadata={"n": 1}, external_ref="one")["atom_id"]
    assert (
        api("POST /memory/write", **given, metadata={"n": 1}, external_ref="one")["atom_id"] == id
    )
    items = [{"content": "The db is backed up nightly", "concepts": ["db"]}, {}, given]
    batch = api("POST /memory/write-batch", items=items)
    assert (batch["total_count"], batch["stored_count"]) == (3, 1)
    assert "`content`" in batch["results"][1]["error"] and id in batch["results"][2]["reason"]

    found = api("POST /memory/read", query="invoices")
    hit, associated = found["items"]
    assert hit.items() >= (given | {"atom_id": id, "metadata": {"n": 1}}).items()
    assert hit["provenance"] == {"agent_name": None, "is_external": False}
    assert hit["relevance"] >= 0.7 > associated["relevance"]
    assert (found["query_concepts"], found["expanded_concepts"]) == (["invoices"], ["db"])
    for narrowing in ({"include_associations": False}, {"min_relevance": 0.7}, {"top_k": 1}):
        assert api.read("invoices", **narrowing) == [given["content"]]
    assert api.read("zebra", concepts=["postgres"]) == [given["content"]]

    rated = api("POST /memory/feedback", atom_ids=[id], outcome=1, query_concepts=["billing"])
    assert (rated["updated_count"], rated["coactivation_edges"]) == (1, 2)
    assert api(f"GET /memory/atoms/{id}")["valence"] == rated["avg_valence"] > 0
    assert len(api("POST /memory/graph", seeds=["billing"])["edges"]) == 2
    stats = api("GET /memory/stats")
    assert (stats["total_atoms"], stats["domains"]) == (2, ["a/b", "general"])
    assert api("GET /vault/secrets") == {"secrets": []}

    room = api("POST /memory/rooms", name="Launch")
    invite = api(f"POST /memory/rooms/{room['room_id']}/invites", scope="read")
    guest("POST /memory/rooms/join", code=invite["code"])
    assert guest("GET /memory/rooms") == [room | {"role": "member", "scope": "read"}]
    assert guest(f"DELETE /memory/atoms/{id}", 404)["code"] == "NOT_FOUND"
    assert guest("DELETE /memory/domain/a/b")["deleted"] == 0

    assert api("DELETE /memory/domain/a/b")["deleted"] == 1
    [left] = api("POST /memory/recent")["items"]
    assert api(f"DELETE /memory/atoms/{left['atom_id']}")["deleted"] == 1
    assert api("POST /memory/recent") == {"items": [], "next_cursor": None}


@pytest.mark.sqlite_only
def test_failures_have_the_originals_shape(team):
    api = Api(team, "acme/ana", read_only=True)
    unsigned = api.visitor.get("/api/v1/memory/stats")
    assert unsigned.status_code == 401
    for body in (
        unsigned.json(),
        api("POST /memory/write", 403, content="x"),
        api("POST /memory/read", 400, query="x", top_k=501),
        api("POST /memory/recent", 400, cursor="made up"),
    ):
        assert body.keys() == {"code", "message", "requestId", "retryable", "details"}
        assert body["retryable"] is False


@pytest.mark.sqlite_only
def test_the_four_actions_work_as_their_document_says(team):
    ana = team.member("acme/ana")
    document = team.visitor().get("/api/v1/openapi.json").json()
    actions = {
        action["operationId"]: (method, document["servers"][0]["url"] + path, action)
        for path, methods in document["paths"].items()
        for method, action in methods.items()
    }

    def act(name, **body):
        method, url, action = actions.pop(name)
        assert len(action["description"]) <= 300
        if body:
            jsonschema.validate(
                body, action["requestBody"]["content"]["application/json"]["schema"]
            )
        return ana.request(method, url, json=body or None).json()

    id = act("writeMemory", content="Invoices use Postgres")["atom_id"]
    assert act("readMemory", query="invoices")["items"][0]["atom_id"] == id
    assert act("giveFeedback", atom_ids=[id], outcome=-1)["updated_count"] == 1
    assert act("getMemoryStats")["avg_valence"] < 0
    assert not actions and ana.recalled() == ["Invoices use Postgres"]


@pytest.mark.sqlite_only
def test_a_machine_of_the_release_still_asks_about_a_room(team):
    api = Api(team, "acme/ana")
    domain = api("POST /memory/rooms", name="Launch")["address"]

    def ask(name, **body):
        headers, given = {"Authorization": f"Bearer {api.key}"}, {"domain": domain} | body
        return api.visitor.post(f"/v1/mnemoverse/{name}", json=given, headers=headers).json()

    first, second = (
        ask("write", content=text, concepts=["launch", "dates"])["atom_id"]
        for text in ("Launch is in May", "The banner comes in April")
    )
    assert ask("read", query="banner")["items"][0]["atom_id"] == second
    cursor = ask("recent", limit=1)["next_cursor"]
    assert re.fullmatch(r"\d+_\d+", cursor)
    assert ask("recent", cursor=cursor)["items"][0]["atom_id"] == first
    assert ask("recent", cursor="x")["error"]["code"] == "invalid_input"
    assert ask("feedback", memory_ids=[first, "none"], outcome=1)["missing"] == ["none"]
    assert ask("graph", seeds=["launch"])["edges"][0]["count"] == 2
    assert ask("delete_domain")["deleted"] == 2
