"""The dashboard in Chromium: the local one, and the team server's."""

import re
import socket
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
import uvicorn
from msgspec.structs import replace
from playwright.sync_api import expect

from byheart import settings
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.memory.core import Core
from byheart.model.arguments import Import
from byheart.team import credentials, grants, members, passwords
from byheart.web import app
from tests.browsing import MARKUP, chromium, local_dashboard, serious_findings, tab
from tests.support import cli, make_repo, put, texts, write_lines
from tests.teams import join
from tests.test_hooks import context
from tests.test_learn_surfaces import say

pytestmark = [
    pytest.mark.sqlite_only,
    pytest.mark.slow,
]  # the tests without a browser cover both databases


@pytest.fixture(scope="module")  # Playwright's event loop must not outlive these tests
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, memory):
    with local_dashboard() as url, tab(browser) as page:
        page.goto(url)
        page.visit = lambda path: page.goto(url.rpartition("/")[0] + path)
        yield page


class Acme:
    def __init__(self, core, url):
        self.core, self.url = core, url
        for name in ("ana", "ben", "cal"):
            members.add(core, "acme", name)
        members.add(core, "acme", "root", admin=True)

    def run(self, member, operation, /, client="test", **arguments):
        caller = replace(members.require(self.core, "acme", member), client=client)
        return Api(self.core, caller).run(getattr(operations, operation.upper()), arguments)

    def propose(self, text, **where):
        """Ben proposes other words for a new memory of Ana's. Returns the memory's id."""
        id = self.run("ana", "remember", text=text, scope="team", **where).id
        self.run("ben", "revise", id=id, text=f"{text} Or not.", reason="It changed")
        return id

    def states(self):
        return sorted(p.state for p in self.run("ben", "list_proposals", closed=True).proposals)

    def sign_in(self, page, member, path=None):
        page.goto(f"{self.url}/password?token={passwords.create_link(self.core, 'acme', member)}")
        page.locator("[name=password]").fill("tall ladders lean")
        page.keyboard.press("Enter")
        page.wait_for_url(f"{self.url}/")
        if path:
            page.goto(self.url + path)


@pytest.fixture
def acme(home):
    with closing(Core(settings.load())) as core, socket.create_server(("127.0.0.1", 0)) as port:
        server = uvicorn.Server(uvicorn.Config(app.build(core), log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=([port],))
        thread.start()
        yield Acme(core, f"http://127.0.0.1:{port.getsockname()[1]}")
        server.should_exit = True
        thread.join()


@pytest.fixture
def window(browser):
    with tab(browser) as page:
        yield page


def button(page, name):
    return page.get_by_role("button", name=name)


def told(page, words):
    expect(page.locator("#toast")).to_contain_text(words)


def test_find_edit_and_undo(page, memory):
    id = memory.remember("We deploy on Tuesdays.").id
    memory.remember("The cache is cold.")
    page.reload()
    page.keyboard.press("/")
    page.keyboard.type("deploy")
    expect(page.locator("[data-item]")).to_have_count(1)
    expect(page).to_have_url(re.compile(r"/\?q=deploy$"))
    expect(page.locator(".why summary")).to_contain_text("keywords")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("e")
    page.get_by_label("Text").fill("We deploy on Fridays.")
    page.keyboard.press("Control+Enter")
    told(page, "Saved")
    expect(page.locator("ins")).to_have_text("Fridays")
    assert memory.show(id).text == "We deploy on Fridays."
    page.keyboard.press("u")
    told(page, "Undone")
    expect(page.locator(".prose")).to_have_text("We deploy on Tuesdays.")


def test_bulk_changes_and_erasing(page, memory):
    for text in ("One thing.", "Another thing."):
        memory.remember(text)
    page.reload()
    page.get_by_label("Select all").check()
    page.get_by_role("button", name="Archive").click()
    told(page, "Archived 2")
    expect(page.locator("[data-item]")).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    told(page, "Undone")
    page.keyboard.type("jp")
    told(page, "Pinned 1")
    page.keyboard.press("x")
    page.get_by_role("button", name="Erase").click()
    expect(page.locator("h1")).to_have_text("Erase 1 memory?")
    assert serious_findings(page) == []
    page.get_by_role("button", name="Erase for good").click()
    told(page, "Erased 1")
    assert texts(memory.recall()) == ["One thing."]


def test_a_refused_form_keeps_what_was_typed(page):
    page.keyboard.press("c")
    page.get_by_label("Text").fill(typed := "The token is ghp_" + "a1B2" * 9)
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast .error")).to_be_visible()
    expect(page.get_by_label("Text")).to_have_value(typed)
    assert "400" in page.problems.pop()


def test_one_key_resolves_a_conflict(page, memory):
    old, new = (memory.remember(f"The CI pipeline uses Node {n}.").id for n in (18, 22))
    page.visit("/review")
    expect(page.locator(".current del")).to_have_text("18")
    expect(page.locator(".current ins")).to_have_text("22")
    page.keyboard.press("n")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert memory.show(old).superseded_by == new


def test_one_key_says_that_a_sent_memory_did_not_help(page, memory):
    id = memory.remember(MARKUP, pin=True).id
    context("SessionStart")
    page.visit("/why")
    assert serious_findings(page) == []
    page.keyboard.press("n")
    expect(page.get_by_text("rated unhelpful 1")).to_be_visible()
    assert memory.show(id).unhelpful == 1


def test_one_key_saves_a_rule_that_was_said_twice(page, memory, repo):
    say(repo, "Use pnpm, not npm.", "Never use npm, only pnpm.")
    cli("learn")
    page.visit("/history")
    assert serious_findings(page) == []
    button(page, "Forget for good").first.click()
    assert "cannot be undone" in page.problems.pop()
    page.set_viewport_size({"width": 360, "height": 800})
    expect(page.get_by_role("link", name="History")).to_be_in_viewport(ratio=0.9)
    page.visit("/review")
    page.keyboard.press("y")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert texts(memory.recall(kind="preference")) == ["Never use npm, only pnpm."]


def test_clicking_through_the_graph(page, memory):
    cause = memory.remember("Sessions live in Redis.").id
    effect = memory.remember("Logins fail on restart.").id
    memory.remember("Our queue is Redis too.")
    cli("link", cause, effect)
    page.visit("/graph")
    graph = page.locator("svg.graph")
    views = [graph.get_attribute("viewBox")]
    page.keyboard.press("+")
    views.append(graph.get_attribute("viewBox"))
    corner = graph.bounding_box()
    page.mouse.move(corner["x"] + 5, corner["y"] + 5)
    page.mouse.down()
    page.mouse.move(corner["x"] + 60, corner["y"] + 40)
    page.mouse.up()
    views.append(graph.get_attribute("viewBox"))
    page.get_by_role("button", name="Fit").click()
    assert len(set(views)) == 3
    assert graph.get_attribute("viewBox") == views[0]
    page.locator(".entity", has_text="Redis").click()
    expect(page.locator(".central")).to_contain_text("Redis")
    page.locator(".memory", has_text="Logins fail").click()
    expect(page.locator(".tie")).to_contain_text("relates to")
    page.get_by_label("Show").select_option("Links only")
    expect(page.locator(".node")).to_have_count(2)
    page.locator(".central").click()
    expect(page.locator(".prose")).to_have_text("Logins fail on restart.")


def test_the_author_merges_a_proposal_and_another_member_cannot(browser, acme):
    id = acme.run("ana", "remember", text="We deploy on Tuesdays.", scope="team").id
    proposal = acme.run(
        "ben", "revise", id=id, text="We deploy daily.", reason="It changed"
    ).proposal
    with tab(browser) as page:
        acme.sign_in(page, "ben")
        page.goto(f"{acme.url}/review")
        expect(page.get_by_role("button", name="Merge")).to_have_count(0)
        withdraw = page.get_by_role("button", name="Withdraw")
        withdraw.evaluate("button => button.value = 'merge'")
        withdraw.click()
        told(page, "ana decides on this")
        assert "403" in page.problems.pop()
        acme.sign_in(page, "cal")
        page.goto(f"{acme.url}/review")
        expect(page.get_by_text("Nothing needs you")).to_be_visible()
        assert proposal not in page.content()
        assert acme.run("cal", "show", id=id).version == 1
        acme.sign_in(page, "ana")
        page.goto(f"{acme.url}/review")
        expect(page.locator("ins")).to_have_text("daily")
        page.keyboard.press("m")
        told(page, "Merged")
    assert acme.run("cal", "show", id=id).text == "We deploy daily."


def test_a_repeated_click_or_key_decides_one_proposal(window, acme):
    page = window
    for text in ("Deploys need a tag.", "The cache is cold.", "Lunch is late.", "We use pnpm."):
        acme.propose(text)
    acme.sign_in(page, "ana", "/review")
    waiting, box = page.locator("[data-item]"), button(page, "Merge").first.bounding_box()
    page.clock.install()
    page.clock.pause_at(
        datetime.now(UTC) + timedelta(hours=1)
    )  # so that a slow machine is no excuse
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.click(*middle)
    expect(waiting).to_have_count(3)
    page.mouse.click(*middle)
    for _ in range(3):
        page.clock.run_for(500)
        page.keyboard.press("m")
    page.clock.run_for(1000)
    page.mouse.down(click_count=2)  # the end of a slow double click
    page.mouse.up(click_count=2)
    page.keyboard.press("r")
    expect(waiting).to_have_count(2)
    page.keyboard.type("rrj")
    page.keyboard.press("r")  # moving to an item is looking at it
    expect(waiting).to_have_count(1)
    assert acme.states() == ["merged", "rejected", "rejected", "waiting"]


def test_a_repeated_key_archives_one_memory(page, memory):
    for text in ("One thing.", "Another thing.", "A third thing."):
        memory.remember(text)
    page.reload()
    page.clock.install()
    page.clock.pause_at(datetime.now(UTC) + timedelta(hours=1))
    page.keyboard.type("ja")
    told(page, "Archived 1")
    page.keyboard.press("a")
    expect(page.locator("[name=id]:checked")).to_have_count(0)
    assert len(memory.recall().memories) == 2


def test_a_new_memory_goes_where_the_filters_point(page, memory, tmp_path):
    memory.remember("The blog is static.", project=make_repo(tmp_path / "blog"))
    for n in range(45):
        memory.remember(f"Shop rule {n}.")
    page.reload()
    summary = page.locator("#results [role=status]")
    expect(summary).to_contain_text("46 memories")
    page.get_by_label("Search").fill("rule")
    expect(summary).to_contain_text("45 memories match")
    page.route("**/?*", lambda route: None)  # the results never come
    page.get_by_label("Project").select_option("blog")
    for name in ("Review", "Import and export"):
        assert "project=blog" in page.get_by_role("link", name=name).get_attribute("href")
    page.get_by_role("link", name="New memory").click()
    page.get_by_label("Text").fill("Posts are markdown.")
    button(page, "Save").click()
    told(page, "Saved")
    assert "Posts are markdown." in texts(memory.recall(project="blog", scope="project"))


def test_import_does_what_its_preview_said(page, memory, tmp_path):
    file = write_lines(
        tmp_path / "a.jsonl", [{"text": "One."}, {"text": "Two.", "project": "blog"}]
    )
    page.visit("/transfer")
    page.locator("[name=file]").set_input_files(file)
    button(page, "Preview").click()
    places = page.locator("#imported li")
    expect(places).to_have_text(
        [f"1 memory to the scope project, in {p}" for p in ("shop", "blog")]
    )
    page.get_by_label("Scope").select_option("user")
    expect(places).to_have_count(0)
    button(page, "Preview").click()
    expect(places).to_have_text("2 memories to the scope user")
    button(page, "Import").click()
    expect(page.locator("#imported")).to_contain_text("Imported 2")
    assert sorted(texts(memory.recall(scope="user"))) == ["One.", "Two."]


def test_days_are_the_browsers(browser, acme):
    for text, at in {
        "Evening": "2026-04-10T01:30Z",
        "Dated": "2026-04-09",
        "Next": "2026-04-10",
    }.items():
        acme.run("ana", "remember", text=text, at=at)
    with tab(browser, timezone_id="America/Phoenix") as page:
        acme.sign_in(page, "ana")
        expect(page.locator("time")).to_have_text(["2026-04-09", "2026-04-10", "2026-04-09"])
        page.goto(f"{acme.url}/?since=2026-04-09&until=2026-04-09")
        expect(page.locator(".words")).to_have_text(["Evening", "Dated"])


def test_a_proposal_from_its_making_to_its_outcome(window, acme):
    page, id = window, acme.propose("The shop ships by rail.", project="shop")
    doomed = acme.propose("The blog is static.", project="blog")
    acme.sign_in(page, "ana", "/review")
    waiting = page.locator("[data-item]")
    expect(waiting).to_contain_text(["in blog", "in shop"])
    page.get_by_label("Project").select_option("shop")
    expect(waiting).to_have_count(1)
    waiting.locator(".words").click()
    button(page, "Pin").click()
    told(page, "Pinned")
    expect(page.get_by_label("Proposals", exact=True)).to_contain_text("Or not.")
    button(page, "Merge").click()
    expect(page.locator(".prose")).to_have_text("The shop ships by rail. Or not.")
    assert acme.run("ben", "show", id=id).pinned

    acme.sign_in(page, "ben", f"/memory?id={doomed}")
    button(page, "Archive").click()
    told(page, "Fill in Reason")
    expect(page.get_by_label("Reason")).to_be_focused()
    assert "400" in page.problems.pop()
    button(page, "Erase").click()
    expect(page.locator("h1")).to_have_text("Erase 1 memory?")
    page.get_by_label("Reason").fill("It names a customer")
    button(page, "Propose to erase").click()
    told(page, "Proposed 1 change")
    acme.run("ana", "forget", ids=[doomed], erase=True)
    page.goto(f"{acme.url}/review")
    outcomes = page.get_by_label("What became of your proposals")
    expect(outcomes).to_contain_text("merged by ana")
    expect(outcomes).to_contain_text("2 proposals of yours ended when the memory was erased")


def test_an_admin_manages_members_and_keys_and_the_log_tells_each_once(window, acme):
    page = window
    acme.sign_in(page, "root", "/team?keys=cal")
    page.evaluate("window.confirm = () => true")
    row = page.get_by_label("Members").locator(".line")
    row.filter(has_text="cal").get_by_role("button", name="Remove").click()
    told(page, "Removed cal")
    expect(row.filter(has_text="cal")).to_have_count(0)

    page.get_by_label("Name of a new member").fill("acme/Dee")
    button(page, "Add member").click()
    lost = page.locator("#secret").text_content()
    row.filter(has_text="dee").get_by_role("button", name="New link").click()
    expect(page.locator("#secret")).not_to_have_text(lost)
    links = (lost, page.locator("#secret").text_content())
    assert [page.request.get(link).status for link in links] == [403, 200]

    page.get_by_label("Name of a new key").fill("Laptop")
    button(page, "New key").click()
    expect(page.get_by_label("Keys")).to_contain_text("no use recorded")
    bearer = {"Authorization": f"Bearer {page.locator('#secret').text_content()}"}
    assert page.request.post(f"{acme.url}/v1/status", headers=bearer).ok
    client = {"client_name": "Geminid Meteor Log", "redirect_uris": [f"{acme.url}/callback"]}
    client_id = page.request.post(f"{acme.url}/register", data=client).json()["client_id"]
    page.goto(f"{acme.url}/consent?client_id={client_id}&code_challenge=x")
    button(page, "Allow").click()
    expect(page.locator("h1")).to_have_text("There is no such page")  # the callback is made up
    assert "404" in page.problems.pop()
    code = parse_qs(urlsplit(page.url).query)["code"][0]
    grants.exchange(acme.core, credentials.find(acme.core, code, "code"))
    room = acme.run("root", "create_room", name="Launch")
    join(acme.core, "other/gus").join_room(
        code=acme.run("root", "invite_to_room", room=room.id).code
    )

    page.goto(f"{acme.url}/team")
    expect(page.get_by_label("Keys")).to_contain_text(re.compile("Laptop.*last used", re.S))
    expect(page.get_by_label("Connected apps")).to_contain_text("Geminid Meteor Log")
    rows = [" ".join(text.split()[2:]) for text in page.locator(".log tbody tr").all_inner_texts()]
    assert [re.sub(r"(key.created root) .*", r"\1", text) for text in rows[:9]] == [
        "other/gus room.joined Launch",
        "root room.invited Launch",
        "root room.created Launch",
        "root app.connected Geminid Meteor Log",
        "root key.created root",
        "root password.link_made dee",
        "root member.added dee",
        "root member.removed cal",
        "root password.set root",
    ]


@pytest.mark.parametrize("read_only", [True, False])
def test_a_reader_joins_a_room_and_is_offered_no_change(window, acme, read_only):
    page, room = window, acme.run("ana", "create_room", name="Launch")
    acme.run("ana", "remember", text="We launch in May.", scope=room.scope)
    members.add(acme.core, "acme", "rex", read_only=read_only)
    acme.sign_in(page, "rex", "/team")
    invite = acme.run("ana", "invite_to_room", room=room.id, role="read")
    page.get_by_label("Invite code").fill(invite.code)
    button(page, "Join").click()
    told(page, "Joined")
    page.goto(f"{acme.url}/?project=shop")
    expect(page.get_by_role("checkbox")).to_have_count(0)
    page.get_by_text("We launch in May.").click()
    expect(page.locator(".heading :is(a, button):visible")).to_have_text(["Graph"])


def test_the_graph_of_a_search_draws_what_relates_its_memories(page, memory):
    old = memory.remember("invoices are posted weekly").id
    memory.remember("invoices go out monthly", replaces=[old], tags=["billing"])
    memory.remember("late invoices get two reminders", tags=["billing"])
    memory.remember("totals of invoices round half up", files=["money.py#total"])
    memory.remember("never keep cents as floats in invoices", files=["money.py#Cents"])
    memory.remember("two reminders follow late invoices by post")
    page.visit("/graph?q=invoices")
    expect(page.locator(".tie")).to_have_text("replaces")
    assert sorted(page.locator(".entity text").all_text_contents()) == ["billing", "money.py"]
    assert page.locator(".similar").count() > 0
    ends = page.locator(".edge").evaluate_all("all => all.flatMap(e => Object.values(e.dataset))")
    assert len(set(ends)) == page.locator(".node").count() == 8


def test_errors_speak_to_a_person(page):
    for path, words in {
        "/memroy": "no such page",
        "/change": "no such page",
        "/graph?id=x": "Search the list",
    }.items():
        page.visit(path)
        expect(page.locator("main")).to_contain_text(words)
        page.problems.pop()
    page.visit("/?since=2026-02-01&until=2026-01-01")
    expect(page.locator(".notice")).to_have_text(
        "The first date is later than the second. Swap them."
    )


def test_every_page_keeps_markup_as_text_and_is_accessible(browser, acme, tmp_path):
    """The team server has every page that the local dashboard has."""
    marked = dict.fromkeys(("title", "kind", "reason", "client", "project"), MARKUP)
    marked |= {"tags": [MARKUP], "files": [MARKUP], "metadata": {MARKUP: MARKUP}, "pin": True}
    room = acme.run("root", "create_room", name=MARKUP, description=MARKUP)
    acme.run("ben", "join_room", code=acme.run("root", "invite_to_room", room=room.id, uses=2).code)
    links = "[a](javascript:alert(1)) ![b](http://127.0.0.1:1/b.png) <javascript:alert(1)>"
    text = f"{MARKUP} {links}\n\n|a|\n|-:|\n|b|\n\n```{MARKUP}\nc\n```"
    id = acme.run("root", "remember", text=text, scope=room.scope, **marked).id
    acme.run("root", "revise", id=id, status=MARKUP, text=text + MARKUP, client=MARKUP)
    acme.run("ben", "revise", id=id, text=MARKUP, tags=[MARKUP + "2"], reason=MARKUP)
    for version in (18, 22):
        other = acme.run("root", "remember", text=f"CI uses Node {version}.", **marked).id
    acme.run("root", "link", source=id, target=other, type=MARKUP)
    # A member's name cannot hold markup, but that of an imported author can.
    person = replace(members.require(acme.core, "acme", "root"), person=True)
    file = write_lines(tmp_path / "a.jsonl", [{"id": "x", "text": "Imported.", "author": MARKUP}])
    Api(acme.core, person).run(operations.IMPORT, Import(path=file))
    [theirs] = acme.run("root", "recall", query="imported").memories
    assert theirs.author == MARKUP
    client = {"client_id": "app", "client": MARKUP, "audience": acme.url, "request": {}}
    code = grants.allow(acme.core, person, read_only=True, **client)
    grants.exchange(acme.core, credentials.find(acme.core, code, "code"))
    paths = [f"/?q={MARKUP} imported", f"/memory?id={id}", f"/memory/edit?id={id}", "/review"]
    paths += ["/activity", f"/graph?id={id}", f"/transfer?tag={MARKUP}", "/team"]
    with tab(browser) as page:
        acme.sign_in(page, "root")
        client = {"client_name": MARKUP, "redirect_uris": [f"{acme.url}/callback"]}
        client_id = page.request.post(f"{acme.url}/register", data=client).json()["client_id"]
        paths.append(f"/consent?client_id={client_id}&code_challenge=x")
        for path in paths:
            page.goto(acme.url + path)
            expect(page.locator("[data-poll]")).to_have_count(0)
            require_markup_as_text(page)
            page.emulate_media(color_scheme="light")
            page.set_viewport_size({"width": 1200, "height": 800})
            assert serious_findings(page) == [], path
            page.emulate_media(color_scheme="dark")
            page.set_viewport_size({"width": 360, "height": 800})
            assert serious_findings(page) == [], path
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        for path in ("/?kind=fact", f"/memory?id={theirs.id}", f"/memory?id={id}"):
            page.goto(acme.url + path)
            require_markup_as_text(page)
        page.get_by_role("button", name="Erase").click()
        expect(page.locator("h1")).to_have_text("Erase 1 memory?")
        require_markup_as_text(page)


def require_markup_as_text(page):
    assert MARKUP in page.locator("main").text_content(), page.url
    planted = "main :is(img, script, [onerror], [href^='javascript'])"
    assert page.locator(planted).count() == 0, page.url


def test_pin_and_undo_leave_a_hand_written_file_as_it_was(page, memory, repo):
    written = b"# Ops\n## Releases\nWe release on Tuesdays.\n"
    path = put(repo / "docs/memory/process.md", written)
    page.visit(f"/memory?id={memory.recall().memories[0].id}")
    page.get_by_role("button", name="Pin", exact=True).click()
    told(page, "Pinned")
    assert b"**Pinned:** yes" in path.read_bytes()
    page.keyboard.press("u")
    told(page, "Undone")
    assert path.read_bytes() == written


def test_the_csv_export_imports_whole_into_a_new_store(page, memory, tmp_path):
    blog = make_repo(tmp_path / "blog")
    memory.remember("The blog is static.", project=str(blog))
    memory.remember("Prices are cents.", scope="repo")
    page.visit("/transfer")
    page.get_by_label("Everything of yours").check()
    with page.expect_download() as download:
        button(page, "CSV").click()
    download.value.save_as(tmp_path / "memory.csv")
    other = {"BYHEART_HOME": str(tmp_path / "other")}
    assert "Imported 2" in cli("import", "memory.csv", env=other, cwd=tmp_path).stdout
    assert "The blog is static." in cli("recall", env=other, cwd=blog).stdout
