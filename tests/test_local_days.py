"""People and agents see the days of their own time zone. ISO times keep their meaning."""

import time

import pytest

from byheart import InvalidInput
from tests.support import cli, cli_json, posix_only, texts

pytestmark = posix_only


@pytest.fixture
def zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    with monkeypatch.context() as monkeypatch:
        yield move_to
    time.tzset()


@pytest.mark.parametrize(
    ("name", "at", "day"),
    [
        ("America/Los_Angeles", "2026-04-10T01:30:00Z", "2026-04-09"),
        ("Pacific/Auckland", "2026-04-09T20:00:00Z", "2026-04-10"),
        ("America/Los_Angeles", "2026-04-09", "2026-04-09"),
        ("America/Los_Angeles", "0001-01-01T00:00:01Z", "0001-01-01"),
    ],
)
def test_a_memory_shows_its_local_day(repo, zone, name, at, day):
    zone(name)
    id = cli_json("remember", "Uses pnpm", "--at", at)["id"]
    assert f"project  {day}" in cli("show", id).stdout
    assert cli_json("show", id)["at"].startswith(at)


def test_words_are_local_and_iso_is_not(memory, zone, clock):
    zone("America/Los_Angeles")
    clock.set("2026-03-09T18:30:00-07:00")  # a Monday, the day after the clocks changed
    moments = {
        "today": "2026-03-09T00:10:00-07:00",
        "late": "2026-03-08T23:50:00-07:00",
        "early": "2026-03-08T00:10:00-08:00",
        "saturday": "2026-03-07T23:50:00-08:00",
        "monday": "2026-03-02T00:10:00-08:00",
        "old": "2026-03-01T23:50:00-08:00",
    }
    for text, at in moments.items():
        memory.remember(text, at=at)
    names = list(moments)
    expected = {"today": 1, "yesterday": 3, "7d": 4, "20 hours ago": 2, "Last Week": 5, "2w": 6}
    expected["in the last 7 days"] = 4
    for since, count in (expected | {"saturday": 4, "March 8": 3, "2026-03-09": 2}).items():
        assert texts(memory.recall(since=since)) == names[:count], since
    assert texts(memory.recall(since="yesterday", until="yesterday")) == ["late", "early"]
    for day in ("2026-03-08", "2026-03-09"):
        memory.remember(day, at=day)
    assert texts(memory.recall(since="yesterday", until="yesterday"))[2:] == ["2026-03-08"]
    with pytest.raises(InvalidInput, match="last week"):
        memory.recall(since="a while back")


def test_yesterday_in_a_query_is_local(memory, zone, clock):
    zone("America/Los_Angeles")
    clock.set("2026-04-09T18:30:00-07:00")
    memory.remember("Deployed api", at="2026-04-09T10:00:00-07:00")
    memory.remember("Deployed web", at="2026-04-08T10:00:00-07:00")
    memory.remember("Deployed cli", at="2026-04-09")
    assert texts(memory.recall("deployed yesterday"))[0] == "Deployed web"


@pytest.mark.sqlite_only
def test_an_agent_gets_the_same_instant_in_local_time(serve):
    server = serve(env={"TZ": "America/Los_Angeles"}, process=True)
    for at in ("2026-04-10T01:30:00Z", "2026-04-09"):
        server.call("remember", text=f"Deployed at {at}", at=at, metadata={"at": at})
    evening, dated = server.call("recall")["memories"]
    assert (evening["at"], dated["at"]) == ("2026-04-09T18:30:00-07:00", "2026-04-09T00:00:00Z")
    assert evening["metadata"] == {"at": "2026-04-10T01:30:00Z"}
