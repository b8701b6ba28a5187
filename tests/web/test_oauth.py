import asyncio
import base64
import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2
import pytest
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from byheart.team import keys
from byheart.web.oauth_clients import Documents
from tests.web.support import PASSWORD

pytestmark = pytest.mark.both_databases

CALLBACK = "http://127.0.0.1:4000/callback"
VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode()[:-1]
DOCUMENT = "https://app.example.com/client.json"
PUBLIC = "93.184.215.14"  # never connected to: `Publisher` takes every request


def query_of(response):
    return dict(parse_qsl(urlsplit(response.headers["location"]).query))


class Publisher(httpx2.AsyncBaseTransport):
    """Stands for DNS and the internet. Whatever address is asked for, a loopback server answers."""

    def __init__(self):
        self.addresses, self.status, self.asked = [PUBLIC], 200, []
        self.document = {"client_id": DOCUMENT, "client_name": "App", "redirect_uris": [CALLBACK]}
        publisher = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response_only(publisher.status)
                self.send_header("Location", "/moved")
                self.end_headers()
                self.wfile.write(json.dumps(publisher.document).encode())

        self.server = HTTPServer(("127.0.0.1", 0), Handler)

    async def resolve(self, host):
        return self.addresses

    async def handle_async_request(self, request):
        names = request.headers["host"], request.extensions["sni_hostname"]
        self.asked.append((request.url.host, *names))
        url = f"http://127.0.0.1:{self.server.server_port}{request.url.path}"
        return await httpx2.AsyncHTTPTransport().handle_async_request(httpx2.Request("GET", url))


@pytest.fixture
def publisher():
    publisher = Publisher()
    with publisher.server:
        threading.Thread(target=publisher.server.serve_forever, args=(0.01,)).start()
        yield publisher
        publisher.server.shutdown()


@pytest.fixture
def team(start, publisher):
    return start(documents=Documents(publisher.resolve, publisher))


class Connector:
    """An OAuth client, step by step."""

    def __init__(self, team, id=None, **metadata):
        self.team, self.http = team, team.visitor()
        self.id = id or self.register(**metadata).json()["client_id"]

    def register(self, **metadata):
        given = {"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"} | metadata
        return self.http.post("/register", json=given)

    def ask(self, **changes):
        asked = {"client_id": self.id, "response_type": "code", "code_challenge": CHALLENGE}
        return self.http.get(f"/authorize?{urlencode(asked | {'state': 'a b&c'} | changes)}")

    def code(self, browser, **fields):
        allowed = browser.submit(self.ask().headers["location"], decision="allow", **fields)
        return query_of(allowed)["code"]

    def post(self, path, **fields):
        return self.http.post(path, data={"client_id": self.id} | fields)

    def exchange(self, code, **changes):
        fields = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER}
        return self.post("/token", **fields | changes).json()

    def refresh(self, tokens, **fields):
        token = tokens["refresh_token"]
        return self.post("/token", grant_type="refresh_token", refresh_token=token, **fields).json()

    def works(self, tokens):
        return self.team.visitor(tokens["access_token"]).post("/v1/recall").status_code == 200


@pytest.fixture
def browser(team, ana):
    return team.browser("acme/ana")


@pytest.fixture
def connector(team):
    return Connector(team, client_name="<b>Notes</b>")


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


@pytest.mark.parametrize(("document", "mode"), [(None, "legacy"), (DOCUMENT, "auto")])
def test_the_sdks_client_completes_the_flow(team, ana, browser, document, mode):
    ana.call("remember", text="Answer in Basque", pin=True)
    visitor, storage, answers = team.visitor(), Storage(), []

    async def open_in_browser(url):
        sign_in = visitor.get(visitor.get(url).headers["location"]).headers["location"]
        consent = visitor.submit(sign_in, name="acme/ana", password=PASSWORD).headers["location"]
        answers.append(query_of(visitor.submit(consent, decision="allow", write="on")))

    async def callback():
        return AuthorizationCodeResult(**answers.pop())

    async def connect():
        url, metadata = f"{team.url}/mcp", OAuthClientMetadata(redirect_uris=[CALLBACK])
        auth = OAuthClientProvider(
            url, metadata, storage, open_in_browser, callback, client_metadata_url=document
        )
        async with (
            httpx2.AsyncClient(transport=httpx2.ASGITransport(team.app), auth=auth) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            assert "Basque" in client.instructions
            await client.call_tool("remember", {"text": "Came through OAuth"})

    asyncio.run(connect())
    assert "Came through OAuth" in ana.recalled()
    assert (storage.client.client_id == DOCUMENT) == bool(document)


def test_consent_shows_the_scopes_and_can_be_denied(team, connector, browser):
    consent = connector.ask().headers["location"]
    page = browser.get(consent).text
    for shown in ("memory:read", "memory:write", "&lt;b&gt;Notes", "127.0.0.1", "acme/ana"):
        assert shown in page
    denied = query_of(browser.submit(consent, decision="deny"))
    assert denied == {"error": "access_denied", "state": "a b&c", "iss": team.url}
    changed = browser.submit(consent, decision="allow", redirect_uri="https://other.example.net/")
    assert changed.status_code == 400


def test_a_token_writes_only_if_that_was_asked_for_and_allowed(team, connector, browser):
    unticked = connector.exchange(connector.code(browser))
    consent = connector.ask(scope="memory:read offline_access").headers["location"]
    unasked = query_of(browser.submit(consent, decision="allow", write="on"))["code"]
    full = connector.exchange(connector.code(browser, write="on"))
    assert full["scope"] == "memory:read memory:write"
    narrowed = connector.refresh(full, scope="memory:read")
    for tokens in (unticked, connector.exchange(unasked), narrowed):
        assert tokens["scope"] == "memory:read"
        refused = team.visitor(tokens["access_token"]).post("/v1/remember", json={"text": "No"})
        assert refused.status_code == 403
    assert connector.refresh(unticked, scope="memory:write")["error"] == "invalid_scope"


def test_a_code_needs_its_verifier_and_client_and_works_once(team, connector, browser, clock):
    code, late = connector.code(browser), connector.code(browser)
    assert connector.exchange(code, code_verifier="w" * 50)["error"] == "invalid_grant"
    assert Connector(team).exchange(code)["error"] == "invalid_grant"
    tokens = connector.exchange(code)
    assert connector.works(tokens)
    assert connector.exchange(code)["error"] == "invalid_grant"
    assert not connector.works(tokens)
    clock.now = 2**52
    assert connector.exchange(late)["error"] == "invalid_grant"


def test_refresh_tokens_rotate_and_a_reuse_ends_the_grant(clock, start, connector, browser):
    first = connector.exchange(connector.code(browser))
    clock.advance(hours=1)
    assert not connector.works(first)
    second = Connector(start(), connector.id).refresh(first)
    assert connector.works(second)
    clock.advance(hours=50 / 3600)
    assert connector.works(connector.refresh(first))
    clock.advance(hours=11 / 3600)  # the grace runs from the first use
    assert connector.refresh(first)["error"] == "invalid_grant"
    assert not connector.works(second)
    assert connector.refresh(second)["error"] == "invalid_grant"


def test_refreshes_at_one_moment_all_work_and_leave_one_line(
    clock, start, team, connector, browser
):
    first = connector.exchange(connector.code(browser))
    clients = [Connector(replica, connector.id) for replica in (team, start()) * 2]
    with ThreadPoolExecutor(4) as pool:
        renewed = list(pool.map(lambda client: client.refresh(first), clients))
    assert all(map(connector.works, renewed))
    assert len([key for key in keys.list_all(team.core, "acme", "ana") if key.client]) == 1
    clock.advance(hours=1)
    assert connector.works(connector.refresh(renewed[2]))
    kept = connector.refresh(renewed[0])
    clock.advance(hours=0.1)
    assert connector.works(kept)
    assert connector.refresh(renewed[1])["error"] == "invalid_grant"
    assert not connector.works(kept)


def test_the_grace_does_not_outlive_a_revocation(connector, browser):
    first = connector.exchange(connector.code(browser))
    connector.post("/revoke", token=connector.refresh(first)["access_token"])
    assert connector.refresh(first)["error"] == "invalid_grant"


def test_spent_tokens_do_not_pile_up_without_end(connector, browser, monkeypatch):
    monkeypatch.setattr("byheart.team.credentials._MOST_OF_A_KIND", 3)
    tokens = connector.refresh(connector.refresh(connector.exchange(connector.code(browser))))
    assert "which is the limit" in json.dumps(connector.refresh(tokens))
    assert connector.works(tokens)


@pytest.mark.parametrize("by", ["access_token", "refresh_token", "the operator"])
def test_revocation_ends_both_tokens(team, connector, browser, by):
    tokens = connector.exchange(connector.code(browser))
    if by in tokens:
        Connector(team).post("/revoke", token=tokens[by])
        assert connector.works(tokens)
        assert connector.post("/revoke", token=tokens[by]).status_code == 200
    else:
        [grant] = [key for key in keys.list_all(team.core, "acme", "ana") if key.client]
        keys.revoke(team.core, "acme", "ana", grant.id)
    assert not connector.works(tokens)
    assert connector.refresh(tokens)["error"] == "invalid_grant"


def test_a_token_is_for_this_server_alone(start, team, connector, browser):
    other = "https://other.example.net"
    refused = query_of(connector.ask(resource=f"{other}/mcp"))
    assert (refused["error"], refused["iss"]) == ("invalid_target", team.url)
    code = connector.code(browser)
    assert connector.exchange(code, resource=other)["error"] == "invalid_target"
    tokens = connector.exchange(code, resource=f"{team.url}/mcp")
    assert connector.works(tokens)
    assert not Connector(start(public_url=other)).works(tokens)
    assert not connector.works({"access_token": tokens["refresh_token"]})


def test_a_token_cannot_let_another_client_in(team, connector, browser):
    agent = team.visitor(connector.exchange(connector.code(browser, write="on"))["access_token"])
    agent.cookies["byheart_session"] = agent.key
    assert agent.get(connector.ask().headers["location"]).headers["location"].startswith("/sign-in")


def test_redirects_must_be_safe_and_match_but_for_a_loopback_port(connector):
    for uri in ("javascript:alert(1)", "http://app.example.com/", "https://app.example.com/#x"):
        assert connector.register(redirect_uris=[uri]).json()["error"] == "invalid_redirect_uri"
    assert connector.register(redirect_uris=["cursor://app/callback"]).status_code == 201
    moved = connector.ask(redirect_uri="http://127.0.0.1:5123/callback")
    assert query_of(moved)["redirect_uri"] == "http://127.0.0.1:5123/callback"
    for uri in ("http://127.0.0.1:4000/other", "https://other.example.net/callback"):
        assert connector.ask(redirect_uri=uri).status_code == 400
    assert query_of(connector.ask(code_challenge_method="plain"))["error"] == "invalid_request"


def test_registrations_that_no_one_uses_do_not_pile_up(
    clock, team, connector, browser, monkeypatch
):
    monkeypatch.setattr("byheart.team.grants._MOST_UNUSED_CLIENTS", 1)
    connector.code(browser)
    unused = []
    for _ in range(3):
        clock.advance(hours=1)
        unused.append(Connector(team))
    assert [client.ask().status_code for client in unused] == [400, 302, 302]
    clock.advance(days=30)
    Connector(team)
    assert [client.ask().status_code for client in (connector, *unused)] == [302, 400, 400, 400]


@pytest.mark.sqlite_only
def test_a_document_is_fetched_from_the_address_that_was_checked(team, publisher):
    for _ in range(2):
        assert Connector(team, DOCUMENT).ask().status_code == 302
    assert publisher.asked == [(PUBLIC, "app.example.com", "app.example.com")]


@pytest.mark.sqlite_only
def test_a_document_is_not_fetched_from_a_private_address(team, publisher):
    connector = Connector(team, DOCUMENT)
    private = "127.0.0.1 10.1.2.3 192.168.0.9 169.254.7.7 100.64.0.1 0.0.0.0 224.0.0.9 ::1 fd00::1"
    wrapped = "::ffff:10.1.2.3 64:ff9b::a01:203 2002:a01:203::1 fe80::1"
    for address in f"{private} {wrapped}".split():
        for publisher.addresses in ([address], [PUBLIC, address]):
            assert "public address" in connector.ask().text
    publisher.addresses = [PUBLIC]
    for url in ("http://a.example/c", "https://a.example:8443/c", "https://u@a.example/c"):
        assert Connector(team, url).ask().status_code == 400
    assert publisher.asked == []


@pytest.mark.parametrize(
    ("status", "changes", "cause"),
    [
        (302, {}, "answered 302"),
        (200, {"client_name": "x" * 20_000}, "longer than"),
        (200, {"client_id": "https://other.example.net/c"}, "is not its URL"),
        (200, {"redirect_uris": 7}, "is not JSON with"),
        (200, {"redirect_uris": ["javascript:alert(1)"]}, "must be https"),
        (200, {"token_endpoint_auth_method": "client_secret_post"}, "must allow"),
    ],
)
@pytest.mark.sqlite_only
def test_a_bad_document_is_refused(team, publisher, status, changes, cause):
    publisher.status = status
    publisher.document |= changes
    refused = Connector(team, DOCUMENT).ask()
    assert refused.status_code == 400
    assert cause in refused.text
    assert len(publisher.asked) == 1
