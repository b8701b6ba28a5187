import json

import pytest

from byheart.errors import InvalidInput, NotAllowed, NotFound, SecretRefused, StoreError
from tests.login.conftest import run
from tests.support import every_byte, memory_files, put, texts

pytestmark = pytest.mark.sqlite_only

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def run_json(*words):
    return json.loads(run(*words, "--json"))


def test_only_shared_scopes_are_sent(mine, shop, relay, ana, ben, home):
    run("init")
    for scope in (None, "user", "project", "repo"):
        id = mine.remember(f"Amberword {scope}", scope=scope).id
        mine.revise(id, tags=["amber"])
        mine.rate(id, True)
        mine.recall("amberword", scope=scope or "user")
    assert relay.requests == []
    assert memory_files(shop)
    file = put(shop / "src" / "pay.py", "pass\n")
    mine.remember("Birchword", scope="team", project=shop, files=[str(file)])
    mine.remember("Everywhere", scope="team", project="*")
    [shared] = ben.call("recall", query="birchword")["memories"]
    assert (shared["files"], shared["source"]) == (["src/pay.py"], "python")
    assert ben.texts(project="another") == ["Everywhere"]
    assert str(shop) not in "".join(relay.requests)
    ana.call("remember", text="Saved from a web client")
    assert "Saved from a web client" not in texts(mine.recall(limit=20))
    assert mine.status().scopes == {"project": 2, "user": 1, "repo": 1, "team": 2}
    assert b"Birchword" not in every_byte(home)


def test_one_ranking_by_words(mine, ben):
    mine.remember("The staging database is restored every night")
    mine.remember("Backups are kept in the vault")
    ben.share("Staging database backups run at midnight")
    ben.share("The staging site has a banner")
    found = mine.recall("staging database backups")
    assert texts(found)[:2] == [
        "Staging database backups run at midnight",
        "The staging database is restored every night",
    ]
    assert (found.memories[0].author, found.match, found.note) == ("ben", "strong", None)
    assert texts(mine.recall("staging database restored"))[0].endswith("every night")
    assert mine.recall("giraffe").match == "none"


def test_one_ranking_by_meaning(mine, models, open_memory, ben):
    memory = open_memory()
    memory.remember("Releases are announced in the company newsletter")
    memory.remember("The office dog is called Biscuit")
    ben.share("Never ship releases on a Friday or before a holiday")
    ben.share("The office printer is on the second floor")
    assert texts(memory.recall("which weekday is bad for releases?"))[0].startswith("Never")
    assert texts(memory.recall("name of the office pet"))[0].endswith("Biscuit")


@pytest.mark.parametrize(("query", "padding", "limit"), [(None, 0, 3), ("lantern", 190, 20)])
def test_pages_give_each_memory_once(mine, ben, query, padding, limit):
    items = [
        {"text": f"Lantern {n} " + "word " * padding, "at": f"{2000 + n}-01-01", "scope": "team"}
        for n in range(26)
    ]
    ben.call("remember_many", items=[item for n, item in enumerate(items) if n % 3])
    for item in items[::3]:
        mine.remember(item["text"], at=item["at"])
    pages = [mine.recall(query, limit=limit)]
    while pages[-1].cursor:
        pages.append(mine.recall(query, limit=limit, cursor=pages[-1].cursor))
    numbers = [int(text.split()[1]) for page in pages for text in texts(page)]
    assert len(pages) > 1
    assert (sorted(numbers, reverse=True) if query else numbers) == list(range(26))[::-1]
    assert all(sum(map(len, texts(page))) < 16_000 for page in pages)
    with pytest.raises(InvalidInput, match="cursor"):
        mine.recall(query, cursor="nonsense")


def test_the_servers_ids_work_like_local_ones(mine, ana):
    here, there = mine.remember("Here").id, mine.remember("There", scope="team").id
    assert mine.revise(there, text="Over there").version == 2
    assert mine.show(there).history[0].was == {"text": "There"}
    assert run_json("revert", there, 1)["version"] == 3
    other = mine.remember("Beyond", scope="team").id
    run("link", there, other)
    assert "Beyond" in run("walk", there)
    assert "cannot reach" in run("link", here, there, code=1)
    assert "2 memories" in run("tidy", "--scope", "team")
    rated = mine.rate([there, "z000000000", here], True)
    assert (rated.rated, rated.missing) == ([there, here], ["z000000000"])
    gone = mine.forget([there, "z000000000", here])
    assert (gone.forgotten, gone.missing) == ([there, here], ["z000000000"])
    assert ana.call("show", id=there)["state"] == "archived"
    with pytest.raises(NotFound):
        mine.show("z000000000")


def test_a_teammates_memory_gets_proposals(mine, relay, ben):
    id = ben.share("CI uses Node 18")
    for refused in ({}, {"scope": "user", "reason": "Upgraded"}):
        with pytest.raises((InvalidInput, NotAllowed), match="ben"):
            mine.remember("Amberword", replaces=id, **refused)
    with pytest.raises(NotAllowed, match="ben"):
        mine.revise(id, scope="user")
    assert "Amberword" not in "".join(relay.requests)
    assert mine.remember("CI uses Node 22", replaces=id, reason="Upgraded").result == "proposed"
    assert mine.revise(id, text="CI uses Node 20", reason="Upgraded").result == "proposed"
    assert mine.forget(id, reason="Outdated").proposed == [id]
    assert texts(mine.recall()) == ["CI uses Node 18"]
    waiting = mine.status().proposals
    assert {p.action for p in waiting} == {"replace", "revise", "forget"}
    run("withdraw-proposal", waiting[0].id)
    assert len(run_json("list-proposals")["proposals"]) == 2
    ben.call("revise", id=id, text="CI uses Node 24")
    assert [p.state for p in mine.status().closed_proposals] == ["outdated"] * 2


def test_sharing_taking_back_and_erasing(mine, ben, home):
    long = "Cedarword " * 3000
    private = mine.remember("Amberword draft", tags=["ci"], kind="task").id
    mine.revise(private, text=long, status="open")
    shared = mine.revise(private, scope="team").id
    seen = ben.call("show", id=shared)
    assert (seen["tags"], seen["kind"], seen["status"]) == (["ci"], "task", "open")
    assert "Amberword" not in json.dumps(seen)
    assert [memory.id for memory in mine.recall().memories] == [shared]
    mine.forget(shared, erase=True)
    assert b"Cedarword" not in every_byte(home)

    back = mine.revise(mine.remember(long, scope="team").id, scope="user").id
    assert ben.texts(state="archived") + ben.texts() == []
    assert mine.show(back, offset=len(long) - 10).text == "Cedarword "


def test_a_memory_replaces_one_on_the_other_side(mine, ben):
    run("init")
    old = [mine.remember("Node 16", scope="repo").id, mine.remember("Node 18", pin=True).id]
    shared = mine.remember("Node 20", scope="team", replaces=old).id
    assert [(m.text, m.pinned) for m in mine.recall().memories] == [("Node 20", True)]
    assert "archived" in mine.remember("Node 22", replaces=shared).note
    assert (texts(mine.recall()), ben.texts()) == (["Node 22"], [])
    with pytest.raises(NotFound, match="z000000000"):
        mine.remember("Node 24", replaces="z000000000")


def test_rooms(mine, ben):
    run("create-room", "den")
    ben.call("join_room", code=run_json("invite-to-room", "den")["code"])
    ben.call("create_room", name="attic")
    run("join-room", ben.call("invite_to_room", room="attic")["code"])
    id = mine.remember("The lantern is in the den", scope="room:den").id
    assert ben.texts(scope="room:den") == texts(mine.recall(scope="room:den")) != []
    assert texts(mine.recall("lantern")) == []
    run("attach-room", "den")
    assert [memory.scope for memory in mine.recall("lantern").memories] == ["room:den"]
    assert sorted(mine.status().rooms) == ["attic", "den"]
    assert mine.remember("It is lit", scope="room:den", replaces=id).result == "saved"


def test_a_batch_goes_to_both_sides(mine, ben):
    items = [{"text": "Mine"}, {"text": "Ours", "scope": "team"}, {"scope": "team"}]
    results = json.loads(run("remember-many", json.dumps(items), "--json", code=1))["results"]
    assert [item["result"] for item in results] == ["saved", "saved", "failed"]
    assert (ben.texts(), texts(mine.recall())) == (["Ours"], ["Ours", "Mine"])


def test_private_memory_follows_the_user(mine, relay, ana, ben, tmp_path, monkeypatch, open_memory):
    earlier = mine.remember("From before", scope="user").id
    run("login", relay.url, "--private")
    mine.remember("In the shop")
    open_memory(session="one").remember("Only now", scope="session")
    run("prefer", "style/tone", "plain")
    assert (ana.texts(), ben.texts()) == (["plain", "In the shop"], [])
    assert "style/tone = plain" in run("preferences")
    mine.revise(earlier, scope="user")
    assert texts(mine.recall(scope="user")) == ["plain", "From before"]
    monkeypatch.setenv("BYHEART_HOME", str(tmp_path / "laptop"))
    run("login", ana.url, "--private", key=ana.key)
    assert texts(open_memory().recall()) == ["plain", "In the shop", "From before"]
    relay.stop()
    assert "Saved on this machine" in mine.remember("On a train").note
    assert texts(mine.recall()) == ["On a train"]


def test_a_lost_reply_does_not_double_a_save(mine, relay, ben):
    relay.faults += ["lose the reply", (502, b"Bad gateway")]
    assert mine.remember("The build broke", scope="team", kind="log").result == "saved"
    assert (len(relay.requests), ben.texts()) == (3, ["The build broke"])
    relay.faults += ["lose the reply"] * 3
    with pytest.raises(StoreError, match="Perhaps not saved"):
        mine.remember("The build is mended", scope="team")


def test_no_secret_is_sent(mine, relay):
    id = mine.remember("Shared", scope="team").id
    for call in (
        lambda: mine.remember(f"Use {TOKEN}", scope="team"),
        lambda: mine.remember("Fine", scope="team", metadata={"token": TOKEN}),
        lambda: mine.revise(id, title=TOKEN),
        lambda: mine.forget(id, reason=TOKEN),
        lambda: mine.recall(TOKEN, scope="team"),
    ):
        with pytest.raises(SecretRefused):
            call()
    run("create-room", "den", "--description", TOKEN, code=1)
    assert "not asked" in mine.recall(f"why is {TOKEN} refused?").note
    assert len(relay.requests) == 1


def test_when_the_server_is_down(mine, relay):
    id = mine.remember("Deploys need a ticket").id
    relay.stop()
    found = mine.recall("deploys")
    assert (texts(found), found.cursor) == (["Deploys need a ticket"], None)
    assert "left out" in found.note
    assert (mine.status().memories, relay.url in mine.status().note) == (1, True)
    for call in (
        lambda: mine.remember("Deploys freeze", scope="team"),
        lambda: mine.revise(id, scope="team"),
    ):
        with pytest.raises(StoreError, match=r"^Not saved.*cannot be reached"):
            call()
    assert texts(mine.recall()) == ["Deploys need a ticket"]
    assert mine.forget(id).forgotten == [id]


def test_a_move_carries_every_field_there_and_back(mine, ana, tmp_path):
    line = {
        "text": "concise",
        "title": "style",
        "kind": "preference",
        "key": "style",
        "status": "kept",
    }
    line |= {"partition": "work", "concepts": ["tone"], "format": "json", "scope": "user"}
    run("import", put(tmp_path / "a.jsonl", json.dumps(line)))
    [before] = [row for row in mine.export() if "text" in row]
    there = mine.revise(before["id"], scope="team").id
    sent = ana.call("get", ids=[there])["memories"][there]
    back = mine.revise(there, scope="user").id
    [kept] = [row for row in mine.export() if row.get("id") == back]
    del line["scope"]
    assert line.items() <= sent.items() and line.items() <= kept.items()


def test_a_memory_is_superseded_by_one_on_the_other_side(mine, ben):
    private, shared = mine.remember("Deploy on Tuesday").id, ben.share("Deploy on Friday")
    mine.revise(private, superseded_by=shared)
    assert (mine.show(private).state, mine.show(private).superseded_by) == ("superseded", shared)
    own, newer = mine.remember("Use npm", scope="team").id, mine.remember("Use pnpm").id
    mine.revise(own, superseded_by=newer)
    assert ben.call("show", id=own)["state"] == "archived" and newer not in str(
        ben.call("show", id=own)
    )
    with pytest.raises(NotFound):
        mine.revise(newer, superseded_by="nosuchid00")
    assert mine.show(newer).state == "active"


def test_stats_cover_both_sides(mine, ben):
    mine.remember("Here", tags=["a"])
    ben.share("There", tags=["a", "b"])
    counts = run_json("stats")
    assert (counts["memories"], counts["tags"]) == (2, {"a": 2, "b": 1})


def test_an_applications_user_has_no_part_in_the_login(mine, relay, ben):
    shared = ben.share("Amberword is the team's")
    user = mine.for_user("ann")
    id = user.remember("Amberword is Ann's").id
    assert texts(user.recall("amberword")) == ["Amberword is Ann's"]
    with pytest.raises(NotFound):
        user.show(shared)
    with pytest.raises((InvalidInput, NotAllowed)):
        user.revise(id, scope="team")
    assert relay.requests == []
    assert texts(mine.recall("amberword")) == ["Amberword is the team's"]


def test_the_start_of_an_id_reaches_the_server(mine, ben):
    id = mine.remember("Deploys are on Tuesdays", scope="team").id
    assert mine.show(id[:6]).id == id
    assert mine.forget(id[:6]).forgotten == [id]


def test_rooms_and_proposals_have_a_command_each(mine, ben):
    assert "room:launch  owner" in run("rooms", "create", "launch")
    code = run("rooms", "invite", "launch", "--role", "read").split()[-1]
    ben.call("join_room", code=code)
    assert "/ben (read)" in run("rooms", "list")
    assert "name: launch" in run("list-rooms")
    assert run("proposals", "list") == "There are no proposals.\n"
    ben.share("The banner is green")
    [theirs] = mine.recall("banner").memories
    proposal = mine.revise(theirs.id, text="The banner is blue", reason="Repainted").proposal
    listed = run("proposals", "list")
    assert "New text: The banner is blue" in listed and "shop, by ana" in listed
    assert run("proposals", "withdraw", proposal) == f"Withdrew {proposal}.\n"
    assert run("forget", theirs.id, "--reason", "Gone").startswith("Proposed to archive")
