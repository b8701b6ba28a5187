import json
import uuid

import pytest

from tests.support import cli, write_lines
from tests.teams import Agent
from tests.web.support import HELLO

FOREIGN = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
SHORT = {
    "search": "memory__search",
    "get": "memory__get",
    "list": "memory__list",
    "update": "memory__update",
    "delete": "memory__delete",
}
LONG = {verb: f"{name}_memory" for verb, name in SHORT.items()}


def remember(session, memory, **others):
    return session.data("memory__remember", memory=memory, **others)["id"]


def search(session, query):
    return [row["memory"] for row in session.data("memory__search", query=query)["results"]]


def merge(session, proposal):
    Agent(session.core, session.caller).in_browser.decide(id=proposal, merge=True)


def code(session, tool, **arguments):
    result = session.result(tool, **arguments)
    assert result.is_error
    return result.structured_content["error"]["code"]


def test_every_tool_has_its_effect_under_both_names(connect):
    cs, ben = connect("corespeed", "acme/ana"), connect("corespeed", "acme/ben")
    for word, names in (("Invoices", LONG), ("Parcels", SHORT)):
        saved = cs.result("memory__remember", memory=f"{word} go out daily", metadata={"n": 1})
        assert json.loads(saved.content[0].text) == saved.structured_content
        id = str(uuid.UUID(saved.structured_content["id"]))
        [hit] = cs.data(names["search"], query=word, limit=1)["results"]
        assert (hit["id"], hit["scope"], hit["metadata"]) == (id, "private", {"n": 1})
        assert search(ben, word) == []
        for count in range(2, 7):
            changed = cs.data(names["update"], memory_id=id, content=f"{word} go {count} times")
        assert (changed["version"], search(cs, word)) == (6, [f"{word} go 6 times"])
        assert code(cs, names["update"], id=id, memory="x", version=1) == "conflict"
        history = cs.data(names["get"], memoryId=id)["history"]
        assert sum("memory_before" in change for change in history) == 5
        assert [row["id"] for row in cs.data(names["list"])["memories"]] == [id]
        assert cs.data(names["delete"], id=id)["deleted"] and search(cs, word) == []
    assert cs.data("memory__restore_memory", id=id)["status"] == "restored"
    cs.data("memory__update", id=id, scope="shared")
    assert search(ben, "parcels") == ["Parcels go 6 times"]

    old, new = remember(cs, "CI uses Node 18"), remember(cs, "Builds run on the newest runtime")
    cs.data("memory__archive_memory", id=old, superseded_by=new)
    assert search(cs, "Node") == [] and cs.data("memory__get", id=old)["superseded_by"] == new
    first = cs.data("memory__list", limit=1)
    rest = cs.data("memory__list", cursor=first["next_cursor"])
    assert [row["id"] for row in first["memories"] + rest["memories"]] == [new, id]

    link = {"source_id": new, "target_id": id, "kind": "supports", "weight": 0.5}
    cs.data("memory__link", **link)
    assert link in cs.data("memory__list_links", id=id)["links"]
    assert ben.data("memory__list_links", id=id)["links"] == []
    assert cs.data("memory__unlink", source_id=new, target_id=id) == {"removed": 1}
    assert cs.data("memory__list_links", id=id)["links"] == []

    bens = remember(ben, "Lunch is at noon", scope="shared")
    proposal = cs.data("memory__archive_memory", id=bens, reason="It moved")["proposal_id"]
    assert cs.data("manage__approval_wait", approval_id=proposal)["status"] == "pending"
    cs.data("memory__withdraw_proposal", id=proposal)
    assert cs.data("memory__list_proposals")["proposals"] == []
    assert cs.data("manage__whoami").items() >= {"user": "ana", "organization": "acme"}.items()

    assert code(cs, "memory__clear_all_memory", confirm=False) == "invalid_input"
    cs.data("memory__delete", id=old, purge=True)
    assert code(cs, "memory__restore_memory", id=old) == "not_found"
    private = remember(ben, "My desk is by the window")
    cleared = cs.data("memory__clear_all_memory", confirm=True)
    assert cleared["status"] == "cleared" and "1 that you shared" in cleared["note"]
    assert cleared["deleted"] == 3  # with the deleted one, and the one that was shared from
    assert {row["id"] for row in ben.data("memory__list")["memories"]} == {id, bens, private}
    assert code(cs, "memory__restore_memory", id=new) == "not_found"
    assert cs.unused() == set()


def test_a_teammates_memory_changes_only_when_a_person_merges(connect, clock):
    ana, ben = connect("corespeed", "acme/ana"), connect("corespeed", "acme/ben")
    id = remember(ana, "Deploys freeze on Friday", scope="shared")

    def propose(tool, **arguments):
        reply = ben.data(tool, id=id, reason="It moved", **arguments)
        assert reply["status"] == "proposed"
        return reply["proposal_id"]

    def status(proposal):
        return ben.data("manage__approval_wait", approval_id=proposal)["status"]

    assert "`reason`" in ben.error("memory__update", id=id, memory="Deploys never freeze")
    update, delete = (
        propose("memory__update", memory="Deploys never freeze"),
        propose("memory__delete"),
    )
    assert search(ben, "deploys") == ["Deploys freeze on Friday"]
    assert len(ana.data("memory__list_proposals")["proposals"]) == 2
    merge(ana, update)
    assert search(ben, "deploys") == ["Deploys never freeze"]
    assert (status(update), status(delete)) == ("merged", "outdated")

    successor = remember(ben, "Releases wait for Monday", scope="shared")
    lapsing = propose("memory__archive_memory")
    clock.advance(days=31)
    assert status(lapsing) == "expired"
    retire = propose("memory__archive_memory", superseded_by=successor)
    merge(ana, retire)
    assert ana.data("memory__get", id=id)["superseded_by"] == successor


def test_a_likely_conflict_is_pointed_out_and_superseded_in_one_step(connect):
    cs = connect("corespeed")
    old = remember(cs, "CI uses Node 18")
    assert cs.data("memory__remember", memory="CI uses Node 20")["similar"][0]["id"] == old
    assert "`supersedes` names" in cs.error("memory__remember", memory="x", supersedes=[FOREIGN])
    remember(cs, "CI uses Node 22", supersedes=[old])
    assert sorted(search(cs, "CI Node")) == ["CI uses Node 20", "CI uses Node 22"]


@pytest.mark.sqlite_only
def test_a_long_memory_is_an_excerpt_in_a_search_and_whole_when_got(connect):
    cs = connect("corespeed")
    text = "Nothing much happened. " * 2000 + "The spare key is under the zinnia."
    id = remember(cs, text)
    [hit] = cs.data("memory__search", query="zinnia")["results"]
    assert hit["excerpt"] and "zinnia" in hit["memory"] and len(hit["memory"]) < 1300
    assert cs.data("memory__get", id=id)["memory"] == text


@pytest.mark.sqlite_only
def test_with_no_team_server_sharing_says_what_is_needed(connect):
    cs = connect("corespeed")
    assert "byheart login URL" in cs.error("memory__remember", memory="Ours", scope="shared")
    assert cs.data("memory__list")["memories"] == []


@pytest.mark.sqlite_only
def test_clearing_erases_every_private_memory_and_leaves_the_files(repo, connect):
    cs, native = connect("corespeed"), connect("native")
    remember(cs, "My desk is by the window")
    native.json("remember", text="The staging host is slow", scope="project")
    native.json("revise", id=native.json("remember", text="Tabs are banned")["id"], scope="repo")
    cleared = cs.data("memory__clear_all_memory", confirm=True)
    assert "1 in memory files" in cleared["note"]
    assert [row["memory"] for row in cs.data("memory__list")["memories"]] == ["Tabs are banned"]
    assert cs.data("memory__list", state="archived")["memories"] == []
    assert any("Tabs are banned" in path.read_text(encoding="utf-8") for path in repo.rglob("*.md"))


@pytest.mark.sqlite_only
def test_imported_ids_keep_working(tmp_path, connect):
    row = {"id": FOREIGN, "memory": "Parcels ship daily", "scope": "private"}
    cli("import", write_lines(tmp_path / "page.json", [{"memories": [row]}]), "--scope", "user")
    cs = connect("corespeed")
    assert cs.data("memory__search", query="parcels")["results"][0]["id"] == FOREIGN
    assert cs.data("memory__update", id=FOREIGN, memory="Parcels ship weekly")["id"] == FOREIGN


@pytest.mark.sqlite_only
def test_over_http_it_takes_its_key_header_and_lists_the_callers_pins(team):
    ana, ben, path = team.visitor(), team.member("acme/ben"), "/mcp/corespeed"

    def refusal():
        response = ana.rpc("tools/list", path=path)
        return response.status_code, response.json()["error"]["code"]

    assert refusal() == (401, "missing_authorization")
    ana.headers["x-api-key"] = "sk-cs-old"
    assert refusal() == (401, "invalid_api_key")
    ana.headers["x-api-key"] = team.member("acme/ana").key
    given = {"memory": "Answer briefly", "pinned": True, "scope": "shared"}
    saved = ana.mcp("tools/call", {"name": "memory__remember", "arguments": given}, path)
    told = ana.mcp("initialize", HELLO, path)["instructions"]
    assert f'[{saved["structuredContent"]["id"]}, team] "Answer briefly"' in told
    assert "briefly" not in ben.mcp("initialize", HELLO, path)["instructions"]
