"""Callers who wait for a lock keep no one else waiting."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import psycopg
import pytest

from byheart import settings
from byheart.memory.core import Core
from byheart.model.caller import acting_as
from byheart.team import keys, members
from byheart.web.dialects import BASE
from tests.support import eventually
from tests.web.support import PASSWORD, Visitor

pytestmark = pytest.mark.both_databases

SAVES = {
    "rest": lambda who, text: who.post("/v1/remember", json={"text": text}),
    "mcp": lambda who, text: who.rpc(
        "tools/call", {"name": "remember", "arguments": {"text": text}}
    ),
    "dialect": lambda who, text: who.post(f"{BASE}/memory/write", json={"content": text}),
    "dashboard": lambda who, text: who.post(
        "/memory/save",
        data={"text": text, "kind": "fact", "scope": "user", "csrf": who.cookies["byheart_csrf"]},
    ),
}


@pytest.fixture
def server(team):
    """Every visitor shares one event loop, and so one set of threads, as on a real server."""
    first, arrived = team.visitor(), []

    async def counting(scope, receive, send):
        arrived.append(scope["path"])
        await team.app(scope, receive, send)

    def visitor(name):
        members.add(team.core, *name.split("/"))
        headers = {"Authorization": f"Bearer {keys.create(team.core, *name.split('/'))}"}
        made = Visitor(counting, team.url, headers=headers, follow_redirects=False)
        made.portal = first.portal
        return made

    visitor.arrived = arrived
    return visitor


@contextmanager
def waiting(server, organisations, calls):
    """Other replicas hold these organisations' locks, while the calls are under way."""
    with ThreadPoolExecutor(len(calls)) as threads:
        with ExitStack() as locks:
            for org in organisations:
                core = locks.enter_context(closing(Core(settings.load())))
                with acting_as((org, "other")):
                    locks.enter_context(core.store.write())
            server.arrived.clear()
            pending = [threads.submit(*call) for call in calls]
            eventually(lambda: len(server.arrived) >= len(calls))
            yield
            assert not any(call.done() for call in pending)
        assert all(call.result().status_code < 400 for call in pending)


@pytest.mark.parametrize("way", SAVES)
def test_sixty_saves_that_wait_stop_no_one_else(team, server, database, way):
    ana, bob, zoe = map(server, ("acme/ana", "acme/bob", "zeta/zoe"))
    zoe.call("remember", text="Deploys run on Fridays.")
    if way == "dashboard":
        ana.submit(team.link("acme/ana"), password=PASSWORD)
    with waiting(server, ["acme"], [(SAVES[way], ana, f"Note {n}") for n in range(60)]):
        for _ in range(3):
            assert zoe.recalled(query="deploys") == ["Deploys run on Fridays."]
            assert "Fridays" in str(zoe.tool("recall", query="deploys"))
            assert zoe.get("/healthz").status_code == 200
        assert bob.recalled(query="note") == []
        if database:  # SQLite has one lock for all
            zoe.call("remember", text="Logs are JSON.")
    assert ana.call("status")["memories"] == 60


@pytest.mark.postgres_only
def test_more_waiting_organisations_than_connections_stop_no_other(server):
    names = [f"org{n}" for n in range(10)]
    calls = [(SAVES["rest"], server(f"{name}/ana"), "A note") for name in names]
    zoe = server("zeta/zoe")
    with waiting(server, names, calls):
        for n in range(3):
            zoe.call("remember", text=f"Deploy {n} ran.")
        assert len(zoe.recalled(query="deploy")) == 3


@pytest.mark.postgres_only
def test_a_sign_in_that_waits_for_one_organisation_stops_no_other(team, server, database):
    ana, zoe = server("acme/ana"), server("zeta/zoe")
    link = team.link("acme/ana")
    with (
        waiting(server, ["acme"], [(lambda: ana.submit(link, password=PASSWORD),)]),
        psycopg.connect(database, autocommit=True) as watcher,
    ):
        eventually(lambda: watcher.execute("SELECT 1 FROM pg_locks WHERE NOT granted").rowcount)
        zoe.call("remember", text="Logs are JSON.")
