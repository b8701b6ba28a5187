"""One real team server for all these tests. Each has an organisation of its own on it."""

import os
import socket
import threading
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from byheart import settings
from byheart.cli.main import cli
from byheart.memory.core import Core
from byheart.remote import briefing, client, merge
from byheart.team import keys, members
from tests.support import git
from tests.web.process import serving

PROJECT = "example.com/acme/shop"


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("server")
    env = {"HOME": str(home), "BYHEART_HOME": str(home), "BYHEART_SEARCH": "keyword"}
    with (
        serving(home / "log", "--rate-limit", 0, env=env | {"BYHEART_DATABASE": ""}) as (_, url),
        closing(Core(replace(settings.load(home, "keyword"), database=None))) as core,
    ):
        yield url, core


class Member:
    """Speaks to the server directly, as another machine would."""

    def __init__(self, server, org, name, read_only=False):
        self.url, self._core = server
        self.org, self.name = org, name
        members.add(self._core, org, name)
        self.key = keys.create(self._core, org, name, read_only=read_only)

    def call(self, operation, /, **arguments):
        headers = {"Authorization": f"Bearer {self.key}", "Byheart-Project": PROJECT}
        url = f"{self.url}/v1/{operation}"
        response = httpx2.post(url, json=arguments, headers=headers, trust_env=False, timeout=60)
        assert response.status_code == 200, response.text
        return response.json()

    def share(self, text, **fields):
        return self.call("remember", text=text, scope="team", **fields)["id"]

    def texts(self, **arguments):
        return [memory["text"] for memory in self.call("recall", **arguments)["memories"]]

    def revoke(self):
        keys.revoke(self._core, self.org, self.name, self.key)


@pytest.fixture
def member(server):
    org = f"org{os.urandom(4).hex()}"
    return lambda name, **options: Member(server, org, name, **options)


@pytest.fixture
def ana(member):
    return member("ana")


@pytest.fixture
def ben(member):
    return member("ben")


class Relay(ThreadingHTTPServer):
    """Stands before the server and records what passes. `faults` spoil the next requests."""

    def __init__(self, target, tls=None):
        super().__init__(("127.0.0.1", 0), _Forward)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.target, self.url = target, f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        self.requests, self.faults = [], []
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()


class _Forward(BaseHTTPRequestHandler):
    def do_POST(self):
        relay, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        relay.requests.append(f"{self.path}\n{self.headers}{body.decode()}")
        fault = relay.faults.pop(0) if relay.faults else None
        if fault == "hang":
            relay.stopped.wait()
        elif isinstance(fault, tuple):
            self._reply(*fault)
        else:
            headers = [(k.encode(), v.encode("latin-1")) for k, v in self.headers.items()]
            url = relay.target + self.path
            answer = httpx2.post(url, content=body, headers=headers, trust_env=False, timeout=60)
            if fault == "lose the reply":
                self.connection.shutdown(socket.SHUT_RDWR)
            else:
                self._reply(answer.status_code, answer.content)

    def _reply(self, status, body, headers=()):
        self.send_response(status)
        for name, value in (("Content-Length", len(body)), *headers):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def new_relay(server):
    with ExitStack() as stack:

        def start():
            stack.callback((relay := Relay(server[0])).stop)
            return relay

        yield start


@pytest.fixture
def relay(new_relay):
    return new_relay()


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """A busy machine must not pass for a server that is down."""
    monkeypatch.setattr(briefing, "SECONDS", 60)
    monkeypatch.setattr(merge, "SECONDS", 60)
    monkeypatch.setattr(client, "_PAUSES", (0, 0))


def run(*words, key="", code=0):
    """The command, in this process."""
    done = CliRunner().invoke(cli, list(map(str, words)), key, catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.output


@pytest.fixture
def shop(repo):
    git(repo, "remote", "add", "origin", "git@example.com:acme/shop.git")
    return repo


@pytest.fixture
def mine(shop, relay, ana, open_memory):
    """Ana's machine, logged in for the shop."""
    run("login", relay.url, key=ana.key)
    relay.requests.clear()
    return open_memory()
