"""What users stored with the release opens whole, and takes new saves."""

import shutil

import pytest

from tests.release.comparing import losses, lost_fields
from tests.release.conftest import FORMAT, read_json, read_lines, replay
from tests.release.machine import DAY, MADE_IN, submit
from tests.release.story import PASSWORD
from tests.support import git, put

SQLITE = FORMAT / "sqlite"


@pytest.mark.parametrize("part", ["personal", "dialects", "team"])
@pytest.mark.both_databases
def test_a_store_shows_what_it_showed(part, machine, fixture):
    assert replay(machine, fixture / f"{part}.jsonl") == []
    assert git(machine.shop, "status", "--porcelain") == ""


@pytest.mark.both_databases
def test_a_login_still_reaches_its_server(machine, fixture):
    machine.log_in(fixture)
    assert replay(machine, fixture / "login.jsonl") == []
    id = machine.command("remember", "Saved after the upgrade", "--scope", "team")["id"]
    assert machine.command("show", id)["author"] == "ana"


@pytest.mark.both_databases
def test_a_store_takes_changes_ten_years_on(machine, facts):
    machine.now += 3653 * DAY
    ids = facts["personal"]

    def call(name, **arguments):
        return machine.tool("native", name, **arguments)

    def found(query):
        return [memory["id"] for memory in call("recall", query=query)["memories"]]

    assert call("show", id=ids["session"])["state"] == "archived"
    assert call("show", id=ids["car"])["fading"] == 1 > call("show", id=ids["task"])["fading"]
    again = call("remember", text="The shop installs packages with pnpm")
    assert (again["result"], again["id"]) == ("known", ids["pnpm"])
    new = call("remember", text="The shop installs packages with bun", replaces=[ids["pnpm"]])["id"]
    assert found("installs packages") == [new]
    assert call("show", id=ids["npm"])["current"] == new
    call("revert", id=ids["task"], version=1)
    assert call("show", id=ids["task"])["text"] == "Move the invoices"
    call("revise", id=ids["archived"], state="active")
    assert found("staging") == [ids["archived"]]
    call("revise", id=ids["stale"])
    assert call("show", id=ids["stale"])["stale"] == []
    put(machine.shop / "cart.py", "def total(items):\n    return sum(items) + shipping(items)\n")
    assert call("show", id=ids["anchored"])["stale"] == ["cart.py#total"]
    call("revise", id=ids["entry"], text="Orders are kept in two databases")
    entry = call("show", id=ids["entry"])
    assert "two databases" in (machine.shop / entry["path"]).read_text("utf-8")
    call("prefer", key="style/indent", value="either")
    assert [p["value"] for p in call("preferences", key="style/indent")["preferences"]] == [
        "either"
    ]
    assert found("refunds") == [ids["full"]]
    call("forget", ids=[ids["full"]], erase=True)
    assert (found("refunds"), call("show", id=ids["task"])["links"]) == ([], [])

    ben = facts["keys"]["ben"]
    id = machine.rest(ben, "remember", text="Deploys thaw on Mondays", scope="team")["id"]
    recalled = machine.rest(facts["keys"]["ana"], "recall", query="deploys")["memories"]
    assert {memory["id"] for memory in recalled} == {id, facts["team"]["freeze"]}
    assert machine.rest(ben, "list_proposals")["proposals"] == []
    assert machine.refusal(facts["keys"]["access_token"], "status") == [401, "unauthenticated"]


@pytest.mark.both_databases
def test_passwords_sessions_grants_and_proposals_go_on(machine, facts):
    keys, returning, browser = facts["keys"], machine.visitor(), machine.visitor()
    assert returning.get("/team").status_code != 200
    returning.cookies.update(keys["cookies"])
    assert returning.get("/team").status_code == 200
    assert submit(browser, "/sign-in", name="acme/ana", password=PASSWORD).status_code == 303
    proposal = {"proposal": facts["team"]["proposal"], "action": "merge"}
    submit(browser, "/review", "/review/decide", button=proposal)
    merged = machine.rest(keys["ben"], "show", id=facts["team"]["waiting"])
    assert merged["text"] == "The rota for waiting is daily"
    renewal = {name: keys[name] for name in ("client_id", "refresh_token")}
    tokens = machine.visitor().post("/token", data=renewal | {"grant_type": "refresh_token"}).json()
    assert machine.rest(tokens["access_token"], "status")["member"] == "acme/ana"


@pytest.mark.both_databases
def test_the_vectors_are_used_as_they_are(machine, facts, pulled_models):
    machine.variables = {"BYHEART_SEARCH": "fast", "BYHEART_MODELS": str(pulled_models)}
    status = machine.command("status")
    assert (status["pending"], status["search"]) == (0, "fast")
    best = machine.command("recall", "which vehicle do I drive?")["memories"][0]
    assert best["id"] == facts["personal"]["car"]


@pytest.mark.both_databases
def test_a_store_restores_as_a_backup(new_machine, database, tmp_path):
    machine = new_machine(database, read_json(SQLITE / "facts.json")["time"])
    machine.unpack(SQLITE)
    machine.run("restore", shutil.move(machine.home / "memory.db", tmp_path / "backup.db"))
    assert replay(machine, SQLITE / "personal.jsonl") == []
    assert replay(machine, SQLITE / "team.jsonl") == []


@pytest.mark.both_databases
def test_a_memory_folder_opens_in_a_new_store(new_machine, database):
    machine = new_machine(database, read_json(SQLITE / "facts.json")["time"])
    machine.clone(SQLITE / "shop")
    assert replay(machine, SQLITE / "folder.jsonl") == []
    assert git(machine.shop, "status", "--porcelain") == ""


@pytest.mark.both_databases
def test_an_export_comes_back_whole(new_machine, database):
    machine = new_machine(database, read_json(SQLITE / "facts.json")["time"])
    machine.clone(SQLITE / "shop")
    machine.run("import", SQLITE / "export.jsonl")
    old, new = _private(read_lines(SQLITE / "export.jsonl")), _private(machine.ask("export"))
    assert (len(old) > 25, new.keys()) == (True, old.keys())
    assert list(losses(old, new)) == []


def _private(lines):
    """By id, with each project's name. The files, not an export, are the truth for scope repo."""
    names = {line["id"]: line["name"] for line in lines if line.get("type") == "project"}
    return {
        line["id"]: line | {"project": names.get(line.get("project"))}
        for line in lines
        if "text" in line and line["scope"] != "repo"
    }


def test_the_fixtures_name_no_folder_but_their_own():
    files = [path for path in FORMAT.rglob("*") if path.is_file() and path.name != "README.md"]
    data = b"".join(path.read_bytes() for path in files)
    assert MADE_IN.encode() in data
    data = data.replace(f"{MADE_IN}/home".encode(), b"").replace(b"/tmp/byheart-", b"")
    assert [top for top in (b"/tmp/", b"/home/", b"/Users/", b"/root/") if top in data] == []


@pytest.mark.parametrize(
    ("new", "values", "fields"),
    [
        ({"id": "a", "tags": [{"n": 1, "more": 2}], "pinned": True, "more": 1}, 0, 0),
        ({"id": "b", "tags": [{"n": 2}], "pinned": True}, 2, 0),
        ({"tags": [{}], "pinned": True}, 2, 2),
        ({"id": "a", "tags": [], "pinned": 1}, 2, 2),
    ],
)
def test_the_comparison_sees_losses_and_allows_additions(new, values, fields):
    old = {"id": "a", "tags": [{"n": 1}], "pinned": True}
    assert (len(list(losses(old, new))), len(list(lost_fields(old, new)))) == (values, fields)
