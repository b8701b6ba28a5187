"""The environment's proxy is for other machines. Every proxy here is a stand-in on loopback."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

import pytest

from byheart import network
from tests import stand_ins
from tests.stand_ins import use
from tests.support import cli, cli_json

ELSEWHERE = "http://embeddings.invalid/v1"


@contextmanager
def proxy(handle):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            handle(self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def socks_to(port):
    """Whatever host it is asked for, it connects to this port on loopback."""

    def pipe(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    def handle(client):
        for answer in (b"\5\0", b"\5\0\0\1" + bytes(6)):
            client.recv(512)
            client.sendall(answer)
        with socket.create_connection(("127.0.0.1", port)) as server:
            threading.Thread(target=pipe, args=(server, client), daemon=True).start()
            pipe(client, server)

    return handle


@pytest.fixture(autouse=True)
def no_exceptions(monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(("variable", "scheme"), [("http_proxy", "http"), ("ALL_PROXY", "socks4")])
def test_an_endpoint_on_this_machine_is_never_reached_through_a_proxy(api, variable, scheme):
    seen = []
    with proxy(seen.append) as address:
        env = {variable: f"{scheme}://{address}"}
        use(api, env=env)
        cli("remember", "This project uses pnpm", env=env)
    assert (seen, cli_json("status")["pending"]) == ([], 0)


def test_every_spelling_of_this_machine():
    here = [
        "localhost",
        "LOCALHOST.",
        "127.1",
        "127.8.8.8",
        "[::1]",
        "[::ffff:127.0.0.1]",
        "0.0.0.0",
    ]
    assert all(network.is_loopback(f"http://{host}:1/v1") for host in here)
    assert not any(network.is_loopback(f"http://{h}") for h in ("localhost.invalid", "192.0.2.1"))


def test_a_socks_proxy_carries_requests_to_another_machine(api):
    api.url = ELSEWHERE
    with proxy(socks_to(api.server_port)) as address:
        use(api, env={"all_proxy": f"socks5h://{address}"})
    assert api.requests


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # httpcore leaves its socket open
@pytest.mark.parametrize("scheme", ["socks5", "socks"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(monkeypatch, scheme):
    monkeypatch.setattr("byheart.search.models.endpoint._ATTEMPTS", 1)
    with proxy(lambda client: client.recv(512) and client.sendall(b"nonsense")) as address:
        env = {"all_proxy": f"{scheme}://pat:{stand_ins.KEY}@{address}"}
        error = cli("models", "use", "small", "--url", ELSEWHERE, env=env, code=1).stderr
    assert "proxy" in error and stand_ins.KEY not in error
