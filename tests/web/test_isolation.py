"""Every route and every tool, called by everyone else with Ana's ids in hand.

The calls are derived from the application's routes and the tools' schemas, so a new one is covered
as soon as it exists.
"""

import itertools
import re

import pytest
from starlette.routing import Route

from byheart import dialects
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.dialects import dialect, uuids
from byheart.mcp import native
from byheart.model import parameters
from byheart.team import keys, members
from byheart.web import dialects as web_dialects
from byheart.web import pages
from tests.web.support import HELLO, form_actions

pytestmark = pytest.mark.both_databases

WORDS = {"private": "amberword", "team": "birchword", "room": "cedarword"}
"""Each is in Ana's memories of one reach, and in no request."""
MAY_READ = {
    "a teammate": {"team"},
    "an admin": {"team"},
    "another organisation": set(),
    "a room reader": {"room"},
}
SHUT_OUT = ("a removed member", "a revoked key", "nobody")
OPEN = ("/healthz", "/metrics", "/openapi.json", "/sign-in", "/sign-out", "/.well-known/")
OPEN += ("/api/v1/health", "/api/v1/openapi.json")
KEYED = ("/v1/", "/mcp", "/api/v1/memory/", "/api/v1/vault/")
SERVED = {f"/v1/{operation.name}": operation for operation in operations.SERVED}
RELAYED = {f"/v1/mnemoverse/{reply.__name__}": reply for reply, _ in web_dialects._ROUTES.values()}
UNKNOWN = "z000000000"
_IDS = r"(^|_)ids?$|Ids?$|^(source|target|replaces|supersedes|superseded_by)$"


class World:
    def __init__(self, team):
        self.team, self.ana = team, team.member("acme/ana")
        self.room = self.ana.call("create_room", name="den")["id"]
        self.invite = self.ana.call("invite_to_room", room="den", role="read", uses=99)["code"]
        self.scopes = {"private": "user", "team": "team", "room": "room:den"}
        self.ids = {reach: self.save(reach, scope=scope) for reach, scope in self.scopes.items()}
        self.save("private", scope="project", project="shop")
        self.ana.call("link", source=self.ids["private"], target=self.ids["team"])
        self.ana.call("prefer", key="lantern", value=WORDS["private"])
        entry = {"alias": "lantern", "location": f"in the safe, under {WORDS['private']}"}
        Api(team.core, members.require(team.core, "acme", "ana")).run(operations.VAULT_ADD, entry)

    def save(self, reach, **where):
        word = WORDS[reach]
        fields = {"text": f"The lantern is by the {word}", "tags": [word], "pin": True}
        return self.ana.call("remember", **fields, **where)["id"]

    def enter(self, who):
        """Their agent and their browser. The other organisation's member is called Ana too."""
        if who == "nobody":
            return self.team.visitor(), self.team.visitor()
        name = "other/ana" if who in ("another organisation", "a room reader") else "acme/ben"
        agent = self.team.member(name, admin=who != "a teammate")
        browser = self.team.browser(name)
        if who in ("a room reader", *SHUT_OUT):
            agent.call("join_room", code=self.invite)
        if who == "a removed member":
            members.remove(self.team.core, "acme", "ben")
        if who == "a revoked key":
            keys.revoke(self.team.core, "acme", "ben", agent.key)
            browser = agent
        return agent, browser

    def as_ana_sees_it(self):
        seen = {reach: self.ana.call("show", id=id) for reach, id in self.ids.items()}
        for reach in ("team", "room"):  # readers may rate and link these
            seen[reach] = [seen[reach][field] for field in ("text", "state", "version")]
        del seen["private"]["fading"]
        seen["own"] = [self.ana.recalled(scope=s, project="shop") for s in ("user", "project")]
        rooms = self.ana.call("list_rooms")["rooms"]
        return seen | {"rooms": [(room["role"], room["archived"]) for room in rooms]}

    def arguments(self, schema, id, scope):
        """A call that aims at this memory, or else at its scope."""
        aimed = {"room": self.room, "member": "acme/ana", "project": "shop", "reason": "Because"}
        aimed |= {"scope": scope, "query": "lantern", "text": "The lantern is by the door"}
        aimed |= {"room_id": self.room, "seeds": ["lantern"], "concepts": ["lantern", "door"]}
        aimed |= {"domain": f"xroom:{self.room}" if scope.startswith("room:") else "general"}
        plain = {"string": "lantern", "integer": 1, "number": 1, "boolean": True, "object": {}}
        given, properties = {}, schema.get("properties", {})
        for name, about in properties.items():
            if "session" in name.lower() or (name == "source" and "target" not in properties):
                continue  # not a memory's id
            if name != "room_id" and re.search(_IDS, name):
                given[name] = [id] if about.get("type") == "array" else id
            elif name == "scope" and "enum" in about:  # a dialect's own words
                given[name] = about["enum"][-1]
            elif name in aimed:
                given[name] = aimed[name]
            elif name in schema.get("required", ()):
                usual = plain.get(about.get("type"), [{"text": "A lantern", "replaces": [id]}])
                given[name] = about.get("enum", [usual])[0]
        if "id" in given:
            given.pop("scope", None)
        return given

    def variants(self, schema, reaches):
        calls = [self.arguments(schema, self.ids[reach], self.scopes[reach]) for reach in reaches]
        required = (*schema.get("required", ()), "query")
        calls.append({name: value for name, value in calls[0].items() if name in required})
        return [call for number, call in enumerate(calls) if call not in calls[:number]]


def schema_of(operation):
    return parameters.schema(operation.arguments, advanced=False)


def over_mcp(world, agent, path, catalogue, reaches):
    yield "initialize", agent.rpc("initialize", HELLO, path)
    for tool in catalogue.tools:
        for given in world.variants(tool.listing["inputSchema"], reaches):
            call = {"name": tool.listing["name"], "arguments": given}
            yield call["name"], agent.rpc("tools/call", call, path)
    for prompt in catalogue.prompts:
        given = {argument["name"]: "lantern" for argument in prompt.listing["arguments"]}
        call = {"name": prompt.listing["name"], "arguments": given}
        yield call["name"], agent.rpc("prompts/get", call, path)
    for resource in catalogue.resources:
        template = resource.listing.get("uri") or resource.listing["uriTemplate"]
        for uri in {re.sub(r"\{\w+\}", world.ids[reach], template) for reach in reaches}:
            yield uri, agent.rpc("resources/read", {"uri": uri}, path)


def as_any_route(world, visitor, route, reaches):
    visitor.cookies["byheart_csrf"] = "token"
    for reach in reaches:
        path = re.sub(r"\{.*?\}", world.ids[reach], route.path)
        query = {"id": world.ids[reach], "scope": world.scopes[reach], "q": "lantern"}
        form = {"csrf": "token", "action": "erase", "sure": "1", "text": "Changed", "reason": "So"}
        for method in route.methods - {"HEAD"}:
            if method == "GET":
                yield path, visitor.get(path)
                yield path, visitor.get(path, params=query)
            elif route.path != "/sign-out":  # which would end the visit
                yield path, visitor.request(method, path, data=query | form)


def as_mnemoverse_route(world, agent, route, reaches):
    [method] = route.methods - {"HEAD"}
    name = f"{method} {route.path.removeprefix(web_dialects.BASE)}"
    reply = RELAYED.get(route.path) or web_dialects._ROUTES[name][0]
    for given in world.variants(dialect.schema(reply.__annotations__["args"]), reaches):
        yield route.path, agent.request(method, _filled(route.path, given), json=given)


def _filled(path, given):
    return re.sub(r"\{(\w+).*?\}", lambda name: given[name[1]], path)


def calls(world, agent, browser, route, reaches):
    if route.path in SERVED:
        for given in world.variants(schema_of(SERVED[route.path]), reaches):
            yield route.path, agent.post(route.path, json=given)
    elif route.path.startswith(("/v1/", web_dialects.BASE)) and route.path not in OPEN:
        yield from as_mnemoverse_route(world, agent, route, reaches)
    elif route.path == "/mcp/{dialect}":
        for name in dialects.NAMES:
            yield from over_mcp(world, agent, f"/mcp/{name}", dialects.catalogue(name), reaches)
    elif route.path == "/mcp":
        yield from over_mcp(world, agent, "/mcp?tools=all", native.catalogue("all"), reaches)
    elif route.path == "/mcp/":
        yield route.path, agent.rpc("initialize", HELLO, route.path)
    else:
        yield from as_any_route(world, browser, route, reaches)


@pytest.fixture
def world(team):
    return World(team)


@pytest.fixture
def routes(team):
    found = [route for route in team.app.routes if route is not pages.STATIC]
    assert all(isinstance(route, Route) for route in found)
    assert set(SERVED) <= {route.path for route in found}
    return found


@pytest.mark.parametrize("who", MAY_READ)
def test_a_member_reads_only_what_is_shared_with_them_and_changes_nothing(world, routes, who):
    agent, browser = world.enter(who)
    before, read = world.as_ana_sees_it(), {"agent": set(), "browser": set()}
    for route in routes:
        for name, response in calls(world, agent, browser, route, list(WORDS)):
            assert response.status_code < 500, name
            assert "internal error" not in response.text, name
            reaches = {reach for reach, word in WORDS.items() if word in response.text}
            assert reaches <= MAY_READ[who], name
            sent = f"{response.request.url} {response.request.read()}"
            if (private := world.ids["private"]) not in sent:
                assert private not in response.text, name
                assert uuids.encode(private) not in response.text, name
            read["agent" if "authorization" in response.request.headers else "browser"] |= reaches
            if who == "a room reader" and "leave" in name:
                agent.call("join_room", code=world.invite)
    assert read == {"agent": MAY_READ[who], "browser": MAY_READ[who]}
    assert world.as_ana_sees_it() == before


@pytest.mark.parametrize("who", MAY_READ)
def test_no_button_of_any_form_changes_what_is_not_ones_own(world, routes, who):
    """A person who is an admin may change the team, and settle what was shared with it."""
    agent, browser = world.enter(who)
    why = {"reason": "Because"}
    proposal = world.team.member("acme/pam").call("revise", id=world.ids["team"], text="No", **why)
    [key] = keys.list_all(world.team.core, "acme", "ana")
    aimed = why | {"csrf": browser.cookies["byheart_csrf"], "sure": "1", "to": "user"}
    aimed |= {"room": world.room, "member": "ana", "proposal": proposal["proposal"]}
    targets = [world.ids["private"], world.ids["room"], list(world.ids.values())]
    spared = {"off", "leave_room"}  # which would blunt the attempts after them
    if who == "an admin":
        spared |= {"remove", "revoke"}
        aimed["proposal"], targets[-1] = UNKNOWN, targets[:2]
    else:
        targets.append(world.ids["team"])
    before, pressed = world.as_ana_sees_it(), set()
    for path, actions in form_actions(browser, routes).items():
        ids = [key.id] if path.startswith("/team") else targets
        for action, id in itertools.product(sorted(actions - spared), ids):
            response = browser.post(path, data=aimed | {"action": action, "id": id})
            assert response.status_code < 500, (path, action)
            reaches = {reach for reach, word in WORDS.items() if word in response.text}
            assert reaches <= MAY_READ[who], (path, action)
            pressed.add(action)
    assert pressed >= {"erase", "move", "newer", "merge", "promote", "archive_room", "end_invites"}
    assert world.as_ana_sees_it() == before
    assert "pam" in [
        waiting["proposer"] for waiting in world.ana.call("list_proposals")["proposals"]
    ]
    agent.call("join_room", code=world.invite)


@pytest.mark.parametrize("who", MAY_READ)
def test_a_hidden_id_is_answered_like_an_unknown_one(world, who):
    agent, _ = world.enter(who)
    compared = set()
    for operation in operations.SERVED:
        for reach in set(WORDS) - MAY_READ[who]:
            ids, path = (world.ids[reach], UNKNOWN), f"/v1/{operation.name}"
            given = [world.arguments(schema_of(operation), id, "user") for id in ids]
            if given[0] != given[1]:
                hidden, unknown = (agent.post(path, json=arguments) for arguments in given)
                assert hidden.status_code == unknown.status_code, path
                assert hidden.text.replace(*ids) == unknown.text, path
                compared.add(operation.name)
    assert compared >= {"remember", "show", "revise", "forget", "rate", "link", "walk", "get"}


@pytest.mark.parametrize("who", SHUT_OUT)
def test_without_a_live_credential_every_route_refuses(world, routes, who):
    agent, browser = world.enter(who)
    before = world.as_ana_sees_it()
    for route in routes:
        for name, response in calls(world, agent, browser, route, ["team"]):
            assert not any(word in response.text for word in WORDS.values()), name
            if route.path.startswith(KEYED):
                assert response.status_code == 401, name
            elif not route.path.startswith(OPEN):
                sent_away = response.headers.get("location", "").startswith("/sign-in")
                assert sent_away or response.status_code in (400, 401, 403), name
    assert world.as_ana_sees_it() == before


def test_anas_own_key_opens_no_page(world, routes):
    before, agent = world.as_ana_sees_it(), world.team.visitor(world.ana.key)
    agent.cookies["byheart_session"] = agent.key
    for route in routes:
        if not route.path.startswith((*KEYED, *OPEN)):
            for name, response in as_any_route(world, agent, route, ["private"]):
                assert response.status_code >= 300, name
                assert "byheart_session" not in response.headers.get("set-cookie", ""), name
    assert world.as_ana_sees_it() == before
