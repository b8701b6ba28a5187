from tests.login.conftest import run
from tests.support import commit, put

SAID = "The timeout is 30 seconds"


def test_team_memories_are_checked_against_the_callers_checkout(mine, shop, ben):
    put(shop / "client.py", "TIMEOUT = 30\n")
    commit(shop)
    id = mine.remember(SAID, files=["client.py"], scope="team").id
    assert "gone.py" in mine.remember("Another rule", files=["gone.py"], scope="team").note
    assert mine.show(id).stale == [] == mine.recall(stale=True).memories
    put(shop / "client.py", "TIMEOUT = 60\n")
    mine.revise(id, tags=["network"])
    for reply in (mine.recall("timeout"), mine.recall(stale=True, scope="team")):
        assert [(m.id, m.stale) for m in reply.memories] == [(id, ["client.py"])]
        assert "TIMEOUT = 60" in reply.memories[0].evidence and "`revise`" in reply.note
    assert "TIMEOUT = 60" in run("show", id)
    assert "stale" not in ben.call("recall", query="timeout")["memories"][0]
    mine.revise(id)
    assert mine.show(id).stale == []


def test_sharing_a_stale_memory_confirms_nothing(mine, shop):
    put(shop / "client.py", "TIMEOUT = 30\n")
    id = mine.remember(SAID, files=["client.py"]).id
    put(shop / "client.py", "TIMEOUT = 60\n")
    for scope in ("team", "project"):
        id = mine.revise(id, scope=scope).id
        assert mine.show(id).stale == ["client.py"]


def test_a_proposed_correction_shows_to_every_reader(mine, ben, member):
    id, cy = ben.share(SAID), member("cy")
    assert mine.show(id).proposal is None
    proposal = cy.call("revise", id=id, text="The timeout is a minute", reason="It grew")[
        "proposal"
    ]
    assert mine.recall("timeout").memories[0].proposal == proposal
    assert "correction proposed" in run("recall")
    cy.call("withdraw_proposal", id=proposal)
    assert mine.show(id).proposal is None
