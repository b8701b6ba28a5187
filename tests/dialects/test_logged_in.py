"""The two dialects that share, on a machine that has logged in to a team server."""

import re

import pytest

from tests.login import conftest as login
from tests.support import git

pytestmark = pytest.mark.sqlite_only
server, member, patient, shop = login.server, login.member, login.patient, login.shop
new_relay, relay, ana = login.new_relay, login.relay, login.ana


def log_in(relay, ana, *flags):
    login.run("login", relay.url, *flags, key=ana.key)


def listed(session, **arguments):
    return [row["memory"] for row in session.data("memory__list", **arguments)["memories"]]


@pytest.fixture
def ben(relay, ana, member, shop):
    """Ana has logged in here, and Ben is elsewhere."""
    log_in(relay, ana)
    return member("ben")


def test_mnemoverse_uses_the_servers_rooms_and_keeps_its_domains_here(ben, connect):
    ana = connect("mnemoverse")
    room = ana.data("memory_create_room", name="Launch")
    there = {"domain": room["address"]}
    ben.call("join_room", code=ana.data("memory_invite_to_room", room_id=room["room_id"])["code"])
    ana.save("Launch is in May", concepts=["launch", "dates"], **there)
    ana.save("My launch speech is weak")
    assert ben.texts(scope="room:Launch") == ["Launch is in May"]
    ben.call("remember", text="Launch needs a banner", scope="room:Launch")
    ben.share("The launch budget is fixed")

    def contents(tool, **arguments):
        return {item["content"]: item["memory_id"] for item in ana.data(tool, **arguments)["items"]}

    in_room = contents("memory_read", query="launch", **there)
    assert in_room == contents("memory_list_recent", **there)
    assert in_room.keys() == {"Launch is in May", "Launch needs a banner"}
    assert len(ana.data("memory_graph", seeds=["dates"], **there)["edges"]) == 1
    connect("native").json("attach_room", room="Launch")
    others = contents("memory_read", query="launch")
    assert others.keys() == {"My launch speech is weak", "The launch budget is fixed"}
    rated = ana.data("memory_feedback", memory_ids=[*others.values(), "none"], outcome=1)
    assert (rated["updated_count"], rated["avg_valence"]) == (2, 0.2)
    assert ana.data("memory_delete_domain", confirm=True, **there) == {"deleted": 1}
    assert ben.texts(scope="room:Launch") == ["Launch needs a banner"]


def test_corespeed_shares_and_proposes_through_the_server(ben, connect):
    ana = connect("corespeed")
    ana.save("Deploys freeze on Friday", scope="shared")
    private = ana.data("memory__remember", memory="Deploys make me nervous")["id"]
    assert ben.texts(query="deploys") == ["Deploys freeze on Friday"]
    assert ana.data("memory__update", id=private, scope="shared")["scope"] == "shared"
    assert len(ben.texts(query="deploys")) == 2
    ben.share("Lunch is at noon")
    [hit] = ana.data("memory__search", query="lunch")["results"]
    change = {"id": hit["id"], "memory": "Lunch is at one", "reason": "It moved"}
    proposal = ana.data("memory__update", **change)["proposal_id"]
    assert [waiting["id"] for waiting in ben.call("list_proposals")["proposals"]] == [proposal]
    assert ana.data("manage__approval_wait", approval_id=proposal)["status"] == "pending"


def test_mnemoverse_supersedes_a_team_memory(ben, ana, connect):
    ana.share("Deploys freeze on Friday")
    ben.share("Lunch is at noon")
    here = connect("mnemoverse")
    bens, own = (item["memory_id"] for item in here.data("memory_list_recent")["items"])
    assert here.resource(f"memory://item/{own}")["content"] == "Deploys freeze on Friday"
    assert here.save("Deploys freeze on Thursday", supersedes=[own]).startswith("Stored")
    assert ben.texts() == ["Lunch is at noon"]
    assert "Friday" not in (found := here.find("deploys")) and "Thursday" in found
    refused = here.error("memory_write", content="Lunch is at one", supersedes=[bens])
    assert "API error 403" in refused and "ben" in refused


def test_mnemoverse_sends_nothing_private_to_the_team(ben, relay, connect):
    here = connect("mnemoverse")
    here.save("My speech is weak", concepts=["speech", "stagefright"], domain="worries")
    assert "My speech is weak" in here.find("speech")
    sent = "".join(relay.requests)
    assert "speech" in sent and not re.search("weak|stagefright|worries", sent)


def test_after_a_private_login_both_save_on_the_server(relay, ana, shop, connect):
    here = connect("mnemoverse")
    for text in ("Basil wants sun", "Mint wants shade"):
        here.save(text, domain="garden", concepts=["herbs", "light"])
    log_in(relay, ana, "--private")
    connect("corespeed").save("My desk is by the window")
    here.save("Deploys need a review", domain="ops", concepts=["deploys", "herbs"])
    assert ana.texts() == ["Deploys need a review", "My desk is by the window"]

    stats = here.data("memory_stats")
    assert (stats["memory_count"], stats["domains"]) == (4, ["garden", "general", "ops"])
    assert len(here.data("memory_graph", seeds=["herbs"])["edges"]) == 2
    assert "need a review" in here.find("deploys", domain="ops")
    assert 'Did you mean "ops"' in here.find("deploys", domain="Ops")
    words, cursor = [], None
    for _ in range(4):
        page = here.data("memory_list_recent", limit=1, cursor=cursor)
        words += [item["content"].split()[0] for item in page["items"]]
        cursor = page["next_cursor"]
        assert cursor is None or re.fullmatch(r"[\w=-]+", cursor)
    assert (words, cursor) == (["Deploys", "My", "Mint", "Basil"], None)
    assert here.data("memory_delete_domain", domain="ops", confirm=True) == {"deleted": 1}
    assert ana.texts() == ["My desk is by the window"]


@pytest.mark.parametrize("flags", [(), ("--private",)])
def test_corespeed_clears_the_private_memories_of_both_sides(flags, relay, ana, shop, connect):
    here = connect("corespeed")
    here.save("My desk is by the window")
    ana.call("remember", text="My review is in April", scope="user")
    ana.call("forget", ids=[ana.call("remember", text="The staging host is slow")["id"]])
    ana.share("Deploys freeze on Friday")
    log_in(relay, ana, *flags)
    cleared = here.data("memory__clear_all_memory", confirm=True)
    assert (cleared["status"], cleared["deleted"]) == ("cleared", 3)
    assert "1 that you shared" in cleared["note"]
    assert ana.texts(scope="all") == listed(here) == ["Deploys freeze on Friday"]
    assert ana.texts(scope="all", state="archived") == listed(here, state="archived") == []


def test_corespeed_says_when_a_clear_did_not_reach_the_server(
    ben, ana, relay, connect, tmp_path, monkeypatch
):
    here = connect("corespeed")
    here.save("My desk is by the window")
    ana.call("remember", text="My review is in April", scope="user")
    relay.faults.append((503, b""))
    cleared = here.data("memory__clear_all_memory", confirm=True)
    assert (cleared["status"], cleared["deleted"]) == ("partial", 1)
    assert relay.url in cleared["note"]

    (other := tmp_path / "other").mkdir()
    git(other, "init")
    monkeypatch.chdir(other)
    cleared = connect("corespeed").data("memory__clear_all_memory", confirm=True)
    assert cleared["status"] == "partial" and "not used here" in cleared["note"]
    assert ana.texts() == ["My review is in April"]


@pytest.mark.parametrize("scope", ["private", "shared"])
def test_corespeeds_idempotency_key_holds_on_the_server(scope, relay, ana, shop, connect):
    log_in(relay, ana, "--private")
    here, given = connect("corespeed"), {"scope": scope, "idempotency_key": "one"}
    first, again = (here.data("memory__remember", memory="Lunch is at noon", **given) for _ in "12")
    assert first == again and first["status"] == "saved"
    assert "idempotency key" in here.error("memory__remember", memory="Tea is at four", **given)
    assert ana.texts() == ["Lunch is at noon"]


@pytest.mark.parametrize("flags", [(), ("--private",)])
def test_what_corespeed_shares_reaches_every_project(flags, relay, ana, member, shop, connect):
    log_in(relay, ana, *flags)
    here = connect("corespeed")
    moved, old = (
        here.data("memory__remember", memory=text)["id"]
        for text in ("Deploys freeze on Friday", "Lunch is at noon")
    )
    here.data("memory__update", id=moved, scope="shared")
    new = here.data("memory__remember", memory="Lunch is at one", scope="shared", supersedes=[old])
    shared = ["Lunch is at one", "Deploys freeze on Friday"]
    assert member("ben").texts(project="example.com/acme/other") == listed(here) == shared
    assert here.data("memory__get", id=old)["superseded_by"] == new["id"]
