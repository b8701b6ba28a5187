"""The team server's dashboard: proposals, and what each role may see and do."""

import html
import re

import pytest

from tests.browsing import listed, shown_and_exported
from tests.support import eventually
from tests.web.support import PASSWORD

pytestmark = pytest.mark.both_databases


class Person:
    def __init__(self, team, name, **rights):
        self.agent, self.browser = team.member(name, **rights), team.browser(name)

    def read(self, path, expect=200, **query):
        response = self.browser.get(path, params=query or None)
        assert response.status_code == expect, response.text
        return response.text

    def post(self, path, expect=200, files=None, **fields):
        fields["csrf"] = self.browser.cookies["byheart_csrf"]
        response = self.browser.post(path, data=fields, files=files)
        assert response.status_code == expect, response.text
        return response.text

    def save(self, text, **arguments):
        return self.agent.call("remember", text=text, **arguments)["id"]

    def review(self):
        return eventually(lambda: "data-poll" not in (page := self.read("/review")) and page)


@pytest.fixture
def ana(team):
    return Person(team, "acme/ana")


@pytest.fixture
def ben(team):
    return Person(team, "acme/ben")


@pytest.fixture
def root(team):
    return Person(team, "acme/root", admin=True)


def field(page, name):
    return html.unescape(re.findall(f'name="{name}" value="([^"]*)"', page)[0])


def secret(page):
    return html.unescape(re.findall(r'id="secret">([^<]*)', page)[0])


def test_an_edit_of_a_teammates_memory_is_a_proposal_that_no_key_decides(ana, ben, root):
    id = ana.save("We deploy on Tuesdays.", scope="team")
    assert "reason" in ben.post("/change", 400, action="archive", id=id)
    assert "Proposed 1 change" in ben.post("/change", action="archive", id=id, reason="Old")
    proposal = field(ana.review(), "proposal")
    ana.agent.get("/sign-in")
    fields = {"csrf": ana.agent.cookies["byheart_csrf"], "action": "merge", "proposal": proposal}
    assert ana.agent.post("/review/decide", data=fields).status_code == 401
    root.post("/review/decide", action="reject", proposal=proposal)
    ana.post("/review/decide", 409, action="merge", proposal=proposal)
    assert ana.agent.recalled() == ["We deploy on Tuesdays."]


def test_settling_a_conflict_with_a_teammates_memory_proposes_and_copies_nothing(ana, ben):
    old = ana.save("The CI pipeline uses Node 18.", scope="team")
    new = ben.save("The CI pipeline uses Node 22.", scope="team")
    page = ben.review()
    assert listed(page) == [old, new]
    ben.post("/review/settle", action="newer", id=[old, new], reason=field(page, "reason"))
    ana.post("/review/decide", action="merge", proposal=field(ana.review(), "proposal"))
    assert ana.agent.recalled() == ["The CI pipeline uses Node 22."]


@pytest.mark.parametrize("project", [None, "shop"])
def test_ones_own_team_memories_stay_in_their_project(ana, project):
    ids = [ana.save(f"CI uses Node {n}.", scope="team", project=project) for n in (18, 22)]
    ana.post("/review/settle", action="newer", id=ids)
    assert ana.agent.call("show", id=ids[0])["superseded_by"] == ids[1]
    moved = ana.post("/change", action="move", to="user", id=ids[1])
    ana.post("/undo", undo=field(moved, "undo"))
    shown = ana.agent.call("show", id=ids[1])
    assert (shown["scope"], shown["project"]) == ("team", project)


def test_an_admin_sees_no_private_memory_on_any_page(ana, root):
    ids = [ana.save(f"The zanzibar pipeline uses Node {n}.", pin=True) for n in (18, 22)]
    assert listed(ana.review()) == ids
    pages = [root.read(path) for path in ("/", "/graph", "/activity", "/team")]
    pages += [root.review(), root.read("/", q="pipeline"), root.read("/export", format="jsonl")]
    pages += [root.read(path, 404, id=ids[0]) for path in ("/memory", "/memory/edit", "/graph")]
    pages.append(root.post("/change", action="erase", id=ids))
    assert "zanzibar" not in "".join(pages)


def test_keys_are_made_for_oneself_and_revoked_by_their_holder_or_an_admin(team, ana, ben, root):
    agent = team.visitor(secret(ana.post("/team/keys", action="create", read_only="on")))
    assert agent.post("/v1/remember", json={"text": "No."}).status_code == 403
    page = ana.read("/team")
    assert agent.key not in page
    ben.read("/team", 403, keys="ana")
    ben.post("/team/keys", 403, action="revoke", member="ana", id=listed(page)[0])
    for id in listed(root.read("/team", keys="ana")):
        root.post("/team/keys", action="revoke", member="ana", id=id)
    assert agent.post("/v1/recall", json={}).status_code == 401
    assert "key.revoked" in root.read("/team")


def test_only_an_admin_manages_members_and_never_gets_into_an_existing_account(team, ana, root):
    assert not re.search("Audit log|Storage|Add member", ana.read("/team"))
    for action in ("add", "promote", "demote", "remove", "off"):
        ana.post("/team/members", 403, action=action, member="root")
    link = secret(root.post("/team/members", action="add", member="dee"))
    assert team.visitor().submit(link, password=PASSWORD).status_code == 303
    team.member("acme/eve")  # who has a key, and never signed in
    for member in ("dee", "eve", "ana"):
        root.post("/team/members", 403, action="link", member=member)
    assert "ORG/" not in root.post("/team/members", 400, action="add", member="other/dee")
    root.post("/team/members", 403, action="remove", member="root")
    root.post("/team/members", action="promote", member="ana")
    assert "Audit log" in ana.read("/team")
    root.post("/team/members", 400, action="add", member="ana")
    root.post("/team/members", action="remove", member="ana")
    root.post("/team/members", 400, action="add", member="ana")
    ana.read("/team", 303)


def test_memory_is_turned_off_and_on_again(root):
    root.save("We deploy on Tuesdays.")
    root.post("/team/members", action="off")
    for path in ("/", "/review", "/graph", "/activity"):
        assert 'href="/team"' in root.read(path, 403)
    assert "Turn memory on" in root.read("/team")
    root.post("/team/members", action="on")
    assert "Tuesdays" in root.read("/")


def test_rooms_and_invites(team, ana):
    guest = Person(team, "other/gus")
    ana.post("/team/rooms", action="create_room", name="Launch")
    invite = {"action": "invite_to_room", "room": "Launch", "role": "read", "uses": 2}
    code = secret(ana.post("/team/rooms", **invite))
    guest.post("/team/rooms", action="join_room", code=code)
    assert re.search("other/gus.*1 use left", ana.read("/team"), re.S)
    ana.post("/memory/save", text="We launch in May.", kind="fact", scope="room:Launch")
    assert "acme/ana" in guest.read("/", scope="room:Launch")
    guest.post("/team/rooms", 403, action="end_invites", room="Launch")
    ana.post("/team/rooms", action="end_invites", room="Launch")
    guest.post("/team/rooms", action="leave_room", room="Launch")
    guest.post("/team/rooms", 404, action="join_room", code=code)
    guest.read("/", 404, scope="room:Launch")


def test_an_export_holds_what_its_list_shows(ana, ben):
    ana.agent.call("create_room", name="den")
    ana.save("A note in the room.", scope="room:den")
    ana.agent.call("remember_many", items=[{"text": f"Note {n}."} for n in range(41)])
    ana.agent.call("revise", id=ana.save("A note of the shop.", project="shop"), status="done")
    ben.save("A private note.")
    for project in (None, "shop", "blog"):
        ben.save(f"The team's note for {project}.", scope="team", project=project)
    for query, count in {
        "": 46,
        "q=note": 46,
        "status=done": 1,
        "scope=team": 3,
        "scope=room:den": 1,
        "project=shop": 45,
        "project=shop&scope=team": 2,
    }.items():
        shown, exported = shown_and_exported(ana.read, query)
        assert (len(shown), shown) == (count, exported), query


@pytest.mark.parametrize("who", ["ana", "ben", "root"])
def test_merging_repeats_by_two_authors_keeps_all_tags_and_files(request, ana, ben, root, who):
    first = ana.save("The cache is cold.", scope="team", tags=["ops"])
    second = ben.save("Cache is cold", scope="team", tags=["perf"], files=["cache.py"])
    person = request.getfixturevalue(who)
    person.post("/review/settle", action="merge", id=[first, second], reason="Repeats")
    if who != "root":
        root.post("/review/decide", action="merge", proposal=field(root.review(), "proposal"))
    [kept] = ana.agent.call("recall")["memories"]
    assert (kept["id"], kept["tags"], kept["files"]) == (first, ["ops", "perf"], ["cache.py"])
    assert ana.agent.call("show", id=second)["superseded_by"] == first


def test_activity_counts_no_proposal_as_a_save(ana, ben):
    id = ana.save("We deploy on Tuesdays.", scope="team")
    instead = {"text": "We deploy on Fridays.", "scope": "team", "reason": "It moved"}
    assert ben.agent.call("remember", replaces=[id], **instead)["result"] == "proposed"
    saves = [re.findall(r"</td>\s*<td>(\d+)</td><td>0<", p.read("/activity")) for p in (ana, ben)]
    assert saves == [["1"], []]


def test_an_upload_is_imported_for_its_sender_alone(ana, ben):
    ana.post("/import", files={"file": ("a.jsonl", '{"text": "We use pnpm."}\n')})
    assert (ana.agent.recalled(), ben.agent.recalled()) == (["We use pnpm."], [])
