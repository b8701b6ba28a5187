"""Two team servers on one database, while one is killed and the database crashes."""

import itertools
import socket
import subprocess
import threading
from contextlib import ExitStack, suppress

import httpx2
import pytest

from benchmarks.postgres import Cluster
from tests.support import BYHEART, eventually, member_key

pytestmark = pytest.mark.postgres_only


def start_replica(stack):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*BYHEART, "team", "serve", "--port", str(port), "--rate-limit", "0"]
    process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
    stack.callback(process.kill)
    return process, f"http://127.0.0.1:{port}"


class Writers:
    """Each save is sent to one replica after the other until it is acknowledged."""

    def __init__(self, client, urls):
        self.client, self.urls = client, urls
        self.acknowledged, self.answered_by, self.statuses = {}, set(), set()
        self.stopping = threading.Event()
        self.threads = [threading.Thread(target=self.write, args=(n,)) for n in range(4)]

    def write(self, writer):
        for number in itertools.count():
            text = f"Writer {writer} made note {number}."
            # A log entry is never `known`, so only the key can keep a retry from doubling it.
            body, key = {"text": text, "kind": "log"}, {"Idempotency-Key": f"{writer}-{number}"}
            for attempt in itertools.count(number):
                if self.stopping.wait(0.02 * (attempt > number)):
                    return
                url = self.urls[attempt % 2]
                with suppress(httpx2.TransportError):
                    reply = self.client.post(f"{url}/v1/remember", json=body, headers=key)
                    self.statuses.add(reply.status_code)
                    if reply.is_success:
                        self.acknowledged[text] = reply.json()["id"]
                        self.answered_by.add(url)
                        break

    def await_saves(self, count):
        wanted = len(self.acknowledged) + count
        eventually(lambda: len(self.acknowledged) >= wanted)

    def stop(self):
        self.stopping.set()
        for thread in self.threads:
            thread.join()


def test_no_acknowledged_save_is_lost_or_doubled_and_service_resumes(monkeypatch):
    with ExitStack() as stack:
        cluster = stack.enter_context(Cluster(fsync="off"))
        monkeypatch.setenv("BYHEART_DATABASE", cluster.url("postgres"))
        key = member_key("acme", "ann")
        (victim, first), (_, survivor) = start_replica(stack), start_replica(stack)
        client = stack.enter_context(
            httpx2.Client(headers={"Authorization": f"Bearer {key}"}, timeout=60, trust_env=False)
        )
        writers = Writers(client, [first, survivor])
        for thread in writers.threads:
            thread.start()
        stack.callback(writers.stop)

        eventually(lambda: len(writers.answered_by) == 2)
        writers.await_saves(20)
        victim.kill()
        writers.await_saves(20)
        cluster.crash()
        eventually(lambda: 503 in writers.statuses)
        assert client.get(f"{survivor}/healthz").status_code == 503
        cluster.start()
        writers.await_saves(20)
        writers.stop()

        stored, page = [], {"cursor": None}
        while True:
            arguments = {"limit": 100, "cursor": page["cursor"]}
            page = client.post(f"{survivor}/v1/recall", json=arguments).raise_for_status().json()
            stored += [(memory["text"], memory["id"]) for memory in page["memories"]]
            if not page.get("cursor"):
                break
    assert set(writers.acknowledged.items()) <= set(stored)
    assert len(dict(stored)) == len(stored)
    assert writers.statuses == {200, 503}
