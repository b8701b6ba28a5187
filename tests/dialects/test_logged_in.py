"""The two dialects that share, on a machine that has logged in to a team server."""

import pytest

from tests.login import conftest as login

pytestmark = pytest.mark.sqlite_only
server, member, patient, shop = login.server, login.member, login.patient, login.shop


@pytest.fixture
def ben(server, member, shop):
    """Ana has logged in here, and Ben is elsewhere."""
    login.run("login", server[0], key=member("ana").key)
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
