"""The dashboard in Chromium: the local one, and the team server's."""

import re
import socket
import threading
from contextlib import closing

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
from tests.support import cli, texts, write_lines
from tests.test_hooks import context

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

    def sign_in(self, page, member):
        page.goto(f"{self.url}/password?token={passwords.create_link(self.core, 'acme', member)}")
        page.locator("[name=password]").fill("tall ladders lean")
        page.keyboard.press("Enter")
        page.wait_for_url(f"{self.url}/")


@pytest.fixture
def acme(home):
    with closing(Core(settings.load())) as core, socket.create_server(("127.0.0.1", 0)) as port:
        server = uvicorn.Server(uvicorn.Config(app.build(core), log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=([port],))
        thread.start()
        yield Acme(core, f"http://127.0.0.1:{port.getsockname()[1]}")
        server.should_exit = True
        thread.join()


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
