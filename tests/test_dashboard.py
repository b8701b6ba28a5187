"""The local dashboard over HTTP, as a browser without scripts uses it."""

import html
import json
import re
import socket
import subprocess
import threading

import pytest

from byheart.features import health, review
from tests.browsing import Visitor, listed, local_dashboard, pages_from, shown_and_exported
from tests.support import BYHEART, cli, eventually, every_byte, make_repo, memory_files, put

PAGES = ("/", "/memory", "/memory/edit", "/review", "/graph", "/activity", "/transfer", "/export")
PAGES += ("/history",)
FORMS = ("/memory/save", "/change", "/undo", "/review/settle", "/import")
FORMS += ("/history/forget", "/review/rule")


@pytest.fixture
def url(memory):
    with local_dashboard() as url:
        yield url


@pytest.fixture
def ui(url):
    with Visitor(url) as visitor:
        visitor.read(url)
        yield visitor


def settled(ui, path):
    return eventually(lambda: "data-poll" not in (page := ui.read(path)) and page)


def test_the_command_prints_the_address_that_signs_in(memory):
    memory.remember("We deploy on Tuesdays.")
    command = [*BYHEART, "ui", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            with Visitor(url) as visitor:
                response = visitor.get(url)
        finally:
            process.terminate()
    assert "We deploy on Tuesdays." in response.text
    assert "token" not in str(response.url)


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("ui", "--no-browser", "--port", taken.getsockname()[1], code=1)
    assert "--port" in done.stderr


def test_nothing_is_served_without_the_token(url):
    with Visitor(url) as stranger:
        assert stranger.get("/open?token=wröng").status_code == 401
        assert {stranger.get(path).status_code for path in PAGES} == {401}
        assert {stranger.post(path).status_code for path in FORMS} == {401}


def test_a_change_must_come_from_our_own_page(ui, memory):
    id = memory.remember("We deploy on Tuesdays.").id
    for path in FORMS:
        ui.submit(path, 403, csrf="wrong", action="archive", id=id)
    fields = {"csrf": ui.cookies["byheart_csrf"], "action": "archive", "id": id}
    for headers in ({"Origin": "http://127.0.0.1:1"}, {"Sec-Fetch-Site": "same-site"}):
        assert ui.post("/change", data=fields, headers=headers).status_code == 403
    assert memory.show(id).state == "active"
    assert ui.get("/", headers={"Host": "other.example"}).status_code == 400
    assert "default-src 'none'" in ui.get("/").headers["content-security-policy"]
    assert 'id="onward" href="/"' in ui.submit("/change", action="pin", id=id, back="//x.example")


def test_search_ranks_as_recall_does_and_is_not_counted_as_use(ui, memory):
    for text in ("Deploys need a tag.", "We deploy the shop on Tuesdays.", "Tuesdays are quiet."):
        memory.remember(text)
    page = ui.read("/", q="deploy on Tuesdays")
    assert listed(page) == [m.id for m in memory.recall("deploy on Tuesdays").memories] != []
    assert "<dt>keywords</dt>" in page
    assert "No client has saved" in ui.read("/activity")  # the library writes its counts later


def test_filters(ui, memory, tmp_path):
    other = make_repo(tmp_path / "blog")
    task = memory.remember("Renew the certificate.", kind="task", tags=["ops"], at="2020-03-01").id
    mine = memory.remember("I like tabs.", scope="user", at="2021-01-01").id
    blog = memory.remember("The blog is static.", project=other, at="2022-01-01").id
    gone = memory.remember("Renew the lease.").id
    memory.revise(task, status="done")
    memory.forget([gone])
    for query, expected in [
        ({}, [blog, mine, task]),
        ({"project": "shop"}, [mine, task]),
        ({"scope": "project"}, [blog, task]),
        ({"scope": "project", "project": "blog"}, [blog]),
        ({"kind": "task"}, [task]),
        ({"tag": "ops"}, [task]),
        ({"status": "done"}, [task]),
        ({"status": "done", "q": "renew"}, [task]),
        ({"status": "open", "q": "renew"}, []),
        ({"state": "archived"}, [gone]),
        ({"since": "2020-06-01", "until": "2021-06-01"}, [mine]),
    ]:
        assert listed(ui.read("/", **query)) == expected, query


@pytest.mark.parametrize("start", ["/", "/?scope=project", "/?q=note", "/?q=note&scope=project"])
def test_paging_shows_each_memory_once(ui, start):
    lines = "".join(json.dumps({"text": f"Note {n}."}) + "\n" for n in range(90))
    assert "Imported 90" in ui.submit("/import", files={"file": ("notes.jsonl", lines)})
    seen = [id for page in pages_from(ui.read, start) for id in listed(page)]
    assert len(seen) == len(set(seen)) == 90


@pytest.mark.parametrize(
    ("fields", "name", "value"),
    [
        ({"action": "pin"}, "pinned", True),
        ({"action": "archive"}, "state", "archived"),
        ({"action": "move", "to": "user"}, "scope", "user"),
        ({"action": "move", "to": "repo"}, "scope", "repo"),
    ],
)
def test_a_bulk_change_is_undone(ui, memory, repo, fields, name, value):
    ids = [memory.remember(text).id for text in ("We use pnpm.", "CI is slow.")]
    before = [getattr(memory.show(id), name) for id in ids]
    outcome = ui.submit("/change", id=[*ids, "unknown"], **fields)
    assert "2 memories. 1 failed" in outcome
    assert [getattr(memory.show(id), name) for id in ids] == [value, value]
    assert "Versions" in ui.read("/memory", id=ids[0])
    ui.undo(outcome)
    assert [getattr(memory.show(id), name) for id in ids] == before
    assert not memory_files(repo)


def test_undoing_a_move_returns_a_memory_to_its_own_project(ui, memory, tmp_path):
    id = memory.remember("The blog is static.", project=make_repo(tmp_path / "blog")).id
    ui.undo(ui.submit("/change", action="move", to="user", id=id))
    assert memory.show(id).project == "blog"


def test_restoring_a_replaced_memory_is_undone(ui, memory):
    old = memory.remember("CI uses Node 18.").id
    new = memory.remember("CI uses Node 22.", replaces=[old]).id
    assert "CI uses Node 22." in ui.read("/memory", id=old)
    outcome = ui.submit("/change", action="restore", id=old)
    assert memory.show(old).state == "active"
    ui.undo(outcome)
    assert memory.show(old).superseded_by == new


def test_an_edit_sends_only_what_changed_and_never_overwrites_a_later_one(ui, memory):
    text = "First line\r\n" + "word " * 5000
    id = memory.remember(text, tags=["a, b"]).id
    form = {"id": id, "text": text, "tags": "a, b", "kind": "fact", "scope": "project"}
    outcome = ui.submit("/memory/save", version=1, title="Long", **form)
    assert memory.show(id).history[0].was == {"title": ""}
    assert "version 2" in ui.submit("/memory/save", 409, version=1, title="Other", **form)
    memory.revise(id, text="Short now.")
    ui.undo(outcome, 409)
    assert "<ins>Short now.</ins>" in ui.read("/memory", id=id)


def test_adding_is_undone_and_a_secret_is_refused(ui, memory):
    outcome = ui.submit("/memory/save", text="We use pnpm.", kind="decision", tags="js, ci")
    [saved] = memory.recall().memories
    assert (saved.kind, saved.tags, saved.source) == ("decision", ["js", "ci"], "dashboard")
    ui.undo(outcome)
    assert not memory.recall().memories
    key = "ghp_" + "a1B2" * 9
    assert key not in ui.submit("/memory/save", 400, text=f"The token is {key}")


def test_erasing_asks_first_and_leaves_nothing(ui, memory, home):
    id = memory.remember("The zanzibar plan.").id
    assert "cannot be undone" in ui.submit("/change", action="erase", id=id)
    assert memory.show(id)
    assert 'name="undo"' not in ui.submit("/change", action="erase", id=id, sure="yes")
    assert b"zanzibar" not in every_byte(home)


def test_import_previews_and_export_filters(ui, memory):
    upload = {"file": ("../my notes.csv", "text,kind\nWe use pnpm.,decision\nCI is slow.,fact\n")}
    assert "Would import 2" in ui.submit("/import", files=upload, dry_run="yes")
    assert not memory.recall().memories
    ui.submit("/import", files=upload)
    lines = map(json.loads, ui.read("/export", format="jsonl", kind="decision").splitlines())
    assert [line["text"] for line in lines if "text" in line] == ["We use pnpm."]
    assert "CI is slow." in ui.read("/export", format="csv")
    assert "CI is slow." in ui.read("/export", format="md")


@pytest.mark.parametrize(("action", "active"), [("newer", [1]), ("older", [0]), ("both", [0, 1])])
def test_a_conflict_is_settled_and_comes_back_with_undo(ui, memory, action, active):
    ids = [memory.remember(f"The CI pipeline uses Node {n}.").id for n in (18, 22)]
    assert listed(settled(ui, "/review")) == ids
    outcome = ui.submit("/review/settle", action=action, id=ids)
    assert {m.id for m in memory.recall().memories} == {ids[n] for n in active}
    assert "Nothing needs you" in settled(ui, "/review")
    ui.undo(outcome)
    assert listed(settled(ui, "/review")) == ids


def test_repeats_stale_anchors_and_faded_memories(clock, ui, memory, repo):
    faded = memory.remember("Lunch is at noon.").id
    clock.advance(days=1000)
    put(repo / "app.py", "one")
    stale = memory.remember("The app starts slowly.", files=["app.py"]).id
    first = memory.remember("The cache is cold.").id
    second = memory.remember("Cache is cold", tags=["perf"]).id
    assert ">unchanged<" in ui.read("/memory", id=stale)
    put(repo / "app.py", "another")
    assert ">changed or gone<" in ui.read("/memory", id=stale)
    assert listed(settled(ui, "/review")) == [first, second, stale, faded]
    ui.submit("/review/settle", action="merge", id=[first, second])
    ui.submit("/review/settle", action="confirm", id=stale)
    ui.submit("/review/settle", action="keep", id=faded)
    assert (memory.show(first).tags, memory.show(second).superseded_by) == (["perf"], first)
    assert "Nothing needs you" in settled(ui, "/review")


@pytest.mark.sqlite_only
def test_a_reworded_repeat_is_offered_but_not_a_look_alike_or_a_log(models, ui, smart):
    same = (
        "Catalog background jobs run on Celery.",
        "Catalog's background jobs are run by Celery.",
    )
    ids = [smart.remember(text).id for text in same]
    smart.remember("Ledger background jobs run on Quartz.")
    for text in ("Deployed the storefront to staging.", "The storefront was deployed to staging."):
        smart.remember(text, kind="log")
    assert listed(settled(ui, "/review")) == ids
    ui.submit("/review/settle", action="both", id=ids)
    assert "Nothing needs you" in settled(ui, "/review")


def test_review_does_not_wait_for_a_survey_and_drops_what_has_gone(ui, memory, monkeypatch):
    monkeypatch.setattr(review, "_IN_PROCESS", 0)  # as in a large store
    ids = [memory.remember(f"The CI pipeline uses Node {n}.").id for n in (18, 22)]
    assert listed(settled(ui, "/review")) == ids
    with review._one_at_a_time:
        memory.forget([ids[0]], erase=True)
        ui.submit("/review/settle", action="again")
        page = ui.read("/review")
    assert "in the background" in page
    assert "Node" not in page
    assert "Nothing needs you" in settled(ui, "/review")


def test_activity_does_not_wait_for_the_checks(ui, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(health, "CHECKS", [lambda core, caller: release.wait(120) and []])
    assert "Nothing is remembered yet" in (page := ui.read("/activity"))
    assert "checking…" in page
    release.set()
    assert "No client was found." in settled(ui, "/activity")


def test_activity_counts_each_client(ui, serve):
    server = serve(client="codex-mcp-client")
    server.call("remember", text="We use pnpm.", pin=True)
    server.call("recall")
    server.call("recall")
    server.process.stdin.close()
    server.process.wait()
    page = ui.read("/activity", days=7)
    assert re.search(r"Codex</td>\s*<td>1</td><td>2</td>", page)
    assert "We use pnpm." in page
    assert "Codex: 2</title>" in page


def test_activity_counts_the_memories_that_were_saved(ui, serve):
    server = serve("--tools", "all", client="codex-mcp-client")
    secret = "The token is ghp_" + "a1B2" * 9
    for text in ("We use pnpm.", "We use pnpm."):
        server.call("remember", text=text)
    items = [{"text": text} for text in (*(f"Rule {n}." for n in range(10)), "Rule 1.", secret)]
    for _ in range(2):
        server.call("remember_many", items=items)
    server.process.stdin.close()
    server.process.wait()
    upload = {"file": ("a.csv", "text\n" + "".join(f"Note {n}.\n" for n in range(10)))}
    ui.submit("/import", files=upload, dry_run="yes")
    for _ in range(2):
        ui.submit("/import", files=upload)
        ui.submit("/memory/save", text="CI is slow.", kind="fact")
    ui.submit("/memory/save", 400, text=secret, kind="fact")
    page = ui.read("/activity")
    assert re.findall(r"(\w+)</td>\s*<td>(\d+)</td><td>0</td>", page) in (
        [("Codex", "11"), ("dashboard", "11")],
        [("dashboard", "11"), ("Codex", "11")],
    )
    assert len(shown_and_exported(ui.read, "")[0]) == 22


def entry(folder, text):
    return put(folder / "docs/memory/decisions.md", f"<!-- id: dec-001 -->\n## Choice\n\n{text}\n")


def link_around(page, words):
    """The address of the link that holds these words."""
    pattern = rf'href="([^"]*)"(?:(?!</a>).)*?{words}'
    return html.unescape(re.findall(pattern, page, re.S)[0])


@pytest.mark.sqlite_only
@pytest.mark.parametrize("folder", ["", "theme"])
def test_another_projects_entry_is_current_and_its_buttons_work(ui, repo, tmp_path, folder):
    blog = make_repo(tmp_path / "blog")
    others = {entry(place, "Use Postgres.") for place in {repo, blog} - {blog / folder}}
    file = entry(blog / folder, "Use Jekyll.")
    for place in (blog, blog / folder):
        cli("recall", "--project", place)
    for tool, path in {"Hugo": "/", "Astro": "/export?format=jsonl"}.items():
        entry(blog / folder, f"Use {tool} today.")
        assert f"Use {tool} today." in ui.read(path)
    file.write_text("<!-- id: dec-001 -->\n## Use Eleventy\n", encoding="utf-8")
    centred = ui.read(link_around(ui.read("/graph"), "Use Eleventy"))
    assert "Use Eleventy" in ui.read(link_around(centred, "Use Eleventy"))

    entry(blog / folder, "Use Pelican.")
    page = ui.read(link_around(ui.read("/"), "Use Pelican."))
    assert "Use Pelican." in page
    assert "Use Pelican.</textarea>" in ui.read(link_around(page, "Edit<"))
    button = dict(re.findall(r'name="(id|project)" value="([^"]*)"', page))
    [row] = [row for row in ui.read("/").split("<article") if "Pelican" in row]
    ticked = dict(re.findall(r'checkbox" name="([^"]*)" value="([^"]*)"', row))
    before = {path: path.read_bytes() for path in others}
    for fields in (button, ticked):
        outcome = ui.submit("/change", action="archive", **fields)
        assert "Archived 1 memory." in outcome
        assert "Pelican" not in ui.read("/")
        ui.undo(outcome)
        assert "Pelican" in ui.read("/")
    ui.submit("/memory/save", text="Use Hexo.", title="Choice", kind="decision", **button)
    assert "Use Hexo." in file.read_text(encoding="utf-8")
    asked = ui.submit("/change", action="erase", **ticked)
    doomed = dict(re.findall(r'name="(id[^"]*)" value="([^"]*)"', asked))
    assert "Erased 1" in ui.submit("/change", action="erase", sure="yes", **doomed)
    assert "Hexo" not in ui.read("/")
    assert {path: path.read_bytes() for path in others} == before


@pytest.mark.parametrize("inside", [True, False])
def test_an_export_holds_what_its_list_shows(memory, repo, tmp_path, monkeypatch, inside):
    blog = make_repo(tmp_path / "blog")
    for project, scope, count in [(repo, "project", 45), (blog, "project", 3), (None, "user", 2)]:
        for n in range(count):
            memory.remember(f"Note {n} of {count}.", scope=scope, project=project, kind="log")
    for project in (repo, blog):
        id = memory.remember(f"A note in {project.name}.", scope="repo", project=project).id
    memory.revise(id, status="done")
    memory.remember("It starts slowly.", files=["src/"])
    memory.forget([memory.remember("An old note.").id])
    if not inside:
        monkeypatch.chdir(tmp_path)
    with local_dashboard() as url, Visitor(url) as ui:
        ui.read(url)
        for query, count in {
            "": 53,
            "q=note": 52,
            "q=src/app.py&project=shop": 1,
            "q=note&status=done": 1,
            "status=done": 1,
            "state=archived": 1,
            "scope=project": 49,
            "scope=repo": 2,
            "scope=user": 2,
            "scope=session": 0,
            "project=blog": 6,
        }.items():
            shown, exported = shown_and_exported(ui.read, query)
            assert (len(shown), shown) == (count, exported), query
        assert "An old note." in ui.read("/export", format="csv", everything="on", project="blog")


def test_a_page_shows_no_digests_of_files(ui, memory, repo):
    put(repo / "app.py", "one")
    id = memory.remember("The app starts slowly.").id
    memory.revise(id, files=["app.py"])
    page = ui.read("/memory", id=id)
    assert "<dt>files</dt>" in page
    assert "<dt>anchors</dt>" not in page


def test_bad_addresses_get_an_explanation(ui, memory):
    id = memory.remember("We use `pnpm`.").id
    names = "id q entity project scope state cursor since status offset format days".split()  # noqa: SIM905
    for path in ("/", "/memory", "/graph", "/export"):
        for name in names:
            for value in ("\0", "9" * 30):
                assert ui.get(path, params={"id": id, name: value}).status_code < 500, (path, name)
    for undo in ("", "{", '[{"operation": "tidy", "arguments": {}}]'):
        ui.submit("/undo", 400, undo=undo)
    ui.submit("/change", 400, action="pin")
    ui.submit("/import", 400)
