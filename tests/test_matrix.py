"""Every tool has the same effect locally, after `login --private`, and on the team server.

Each script runs once in each place. Its replies, and all that is stored at its end, must be equal.
"""

import json
import re
from contextlib import ExitStack, suppress
from itertools import pairwise
from uuid import uuid4

import httpx2
import pytest

from tests import teams
from tests.support import Server, cli, make_repo
from tests.web.process import serving

PROJECT = "example.com/acme/shop"
CLIENT = "codex"
TEAM_TOOLS = re.compile(r"room|proposal|^manage__")
"""These need a team, so they have no local run."""


def native(call):
    first = call("remember", text="Deploy with Docker on Tuesdays", tags=["ops"], pin=True)["id"]
    second = call("remember", text="Redis holds the Docker queue", kind="decision", scope="user")
    second = second["id"]
    call("remember", text="Deploy with Docker on Tuesdays")
    call("remember_many", items=[{"text": "Lint first"}, {"text": "Lint first."}, {"text": ""}])
    call("revise", id=first, text="Deploy with Docker on Fridays", reason="Moved", if_version=1)
    call("revert", id=first, version=1)
    call("rate", ids=[first], helpful=True)
    call("preserve", id=second)
    call("link", source=first, target=second, type="supports", weight=0.5)
    call("walk", id=first)
    call("show", id=first)
    call("entities", query="Docker")
    call("alias", name="k8s", means="Kubernetes")
    call("prefer", key="indent", value="tabs")
    call("preferences")
    call("record_outcome", tool="make", task="Build the shop", success=True)
    call("recommend_tools", task="Build the shop")
    call("recall", query="Docker Tuesdays")
    call("recall", limit=2, cursor=call("recall", limit=2)["cursor"])
    call("tidy")
    call("tidy", undo=call("tidy", apply=True)["run"])
    call("unlink", source=first, target=second)
    third = call("remember", text="Valkey holds the queue", replaces=[second])["id"]
    call("forget", ids=[first], reason="Old")
    call("forget", ids=[third], erase=True)
    call.refused("show", id=third)
    call("stats")
    call("vault_list")
    status = call("status")
    for place in ("store", "member", "server"):  # these say where the call went
        status.pop(place, None)


def native_team(call, teammate):
    call("create_room", name="launch", description="The spring launch")
    teammate.join_room(code=call("invite_to_room", room="launch")["code"])
    call("attach_room", room="launch")
    call("remember", text="We launch in May", scope="room:launch")
    call("recall", query="launch")
    call("remove_from_room", room="launch", member=teammate.caller.full_name)
    call("archive_room", room="launch")
    teammate.create_room(name="garden")
    call("join_room", code=teammate.invite_to_room(room="garden").code)
    call("list_rooms")
    call("leave_room", room="garden")
    theirs = teammate.save("Freeze on Fridays", "team")
    proposal = call("revise", id=theirs, text="Freeze on Mondays", reason="Moved")["proposal"]
    call("list_proposals")
    call("withdraw_proposal", id=proposal)


def agent_memory(call):
    call("remember", content="Hotfixes skip the Docker queue", scope="user", confidence=0.8)
    call("remember", content="The shop runs on PostgreSQL", type="fact", metadata={"a": 1})
    call("recall", query="Hotfixes")
    id = call.id_of("Hotfixes skip")
    call("update_memory_confidence", memory_id=id, delta=-0.1)
    call("remember_correction", correction_text="Hotfixes wait their turn", memory_id=id)
    call("recall_recent")
    call("get_knowledge_graph", query="PostgreSQL")
    call("set_preference", key="style/tone", value="plain")
    call("get_preferences")
    call("remember_tool_outcome", tool_name="sed", task_summary="Edit", success=True, duration_ms=1)
    call("get_tool_recommendations", task="Edit")
    call("reflect")


def ai_memory(call):
    def item(text):
        return {"content": {"text": text}, "type": "fact", "source": "chat", "confidence": 0.9}

    within = {"user_context": "travel"}
    call("memory_store", **item("Lisbon has trams"), tags=["city"], **within)
    parent = call.id_of("Lisbon has trams")
    call("memory_store", **item("The hotel is small"), parent_id=parent, **within)
    child = call.id_of("The hotel is small")
    call("memory_batch", memories=[item("Porto has bridges"), {}], **within)
    pair = {"from_memory_id": parent, "to_memory_id": child}
    call("memory_update", id=child, updates={"tags": ["bed"]})
    call("memory_relate", relation_type="supports", **pair)
    call("memory_search", query="Lisbon trams", include_relations=True, **within)
    call("memory_list", **within)
    call("memory_get_relations", memory_id=parent)
    call("memory_traverse", start_memory_id=parent, **within)
    call("memory_graph_search", query="Lisbon trams", **within)
    call("memory_graph_analysis", memory_id=parent, **within)
    call("memory_preserve", memory_id=parent)
    call("memory_decay_status", memory_id=parent)
    call("memory_consolidate", **within)
    call("memory_stats", **within)
    call("memory_unrelate", **pair)
    call("memory_delete", id=child)
    call("memory_batch_delete", ids=[call.id_of("Porto has bridges")])


def corespeed(call):
    for text in ("My desk is by the window", "My review is in March", "My bike is red"):
        call("memory__remember", memory=text, metadata={"from": "chat"})
    desk, review, bike = map(call.id_of, ("My desk", "My review", "My bike"))
    for suffix in ("", "_memory"):
        call(f"memory__search{suffix}", query="review")
        call(f"memory__list{suffix}", limit=2)
        call(f"memory__update{suffix}", id=review, memory=f"My review is in April{suffix}")
        call(f"memory__get{suffix}", id=review)
    call("memory__link", source_id=desk, target_id=review)
    call("memory__list_links", id=desk)
    call("memory__unlink", source_id=desk, target_id=review)
    call("memory__archive_memory", id=desk)
    call("memory__restore_memory", id=desk)
    call("memory__remember", memory="My desk is by the door", supersedes=[desk], reason="Moved")
    call("memory__delete", id=review)
    call("memory__delete_memory", id=bike, purge=True)
    call("memory__list", state="archived")
    call("memory__clear_all_memory", confirm=True)
    call("memory__remember", memory="A fresh start", pinned=True)


def corespeed_team(call, teammate):
    del call("manage__whoami")["store"]  # it says where the call went
    call.refused("manage__approval_wait", approval_id="none")
    call("memory__remember", memory="Standups are at nine", scope="shared")
    theirs = teammate.save("Freeze on Fridays", "team")
    call("memory__update_memory", id=theirs, memory="Freeze on Mondays", reason="Moved")
    call("memory__list_proposals")
    call("memory__withdraw_proposal", id=teammate.list_proposals().proposals[0].id)


def memento(call):
    call("write", type="decision", title="Queue", body="Redis holds the queue.", tags=["ops"])
    call("write", type="task", title="Upgrade", body="Move to the next release.")
    call("update", entry_id="dec-001", status="superseded")
    call("log", body="Read the notes.")
    call("search", query="Redis")
    call("read_all")


def mnemoverse(call):
    call("memory_write", content="Basil wants sun", concepts=["plants", "sun"], domain="garden")
    call("memory_write", content="Thyme wants little", concepts=["plants"], domain="garden")
    call("memory_write", content="Knives stay sharp", domain="kitchen")
    basil, thyme = call.id_of("Basil"), call.id_of("Thyme")
    call("memory_read", query="basil")
    call("memory_feedback", memory_ids=[basil], outcome=1)
    call("memory_graph", seeds=["plants"])
    call("memory_write", content="Basil wants shade", domain="garden", supersedes=[basil])
    call("memory_list_recent")
    stats = call("memory_stats")
    del stats["identity"], stats["store"]  # these say where the call went
    call("vault_list")
    call("memory_delete", atom_id=thyme)
    call("memory_delete_domain", domain="kitchen", confirm=True)


def mnemoverse_team(call, teammate):
    room = call("memory_create_room", name="launch")["room_id"]
    call("memory_invite_to_room", room_id=room)
    teammate.create_room(name="garden")
    call("memory_join_room", code=teammate.invite_to_room(room="garden").code)
    call("memory_list_rooms")


SCRIPTS = {
    "native": (native, native_team),
    "agent-memory": (agent_memory, None),
    "ai-memory": (ai_memory, None),
    "corespeed": (corespeed, corespeed_team),
    "memento": (memento, None),
    "mnemoverse": (mnemoverse, mnemoverse_team),
}


class Place(ExitStack):
    """A new user, with a laptop, a checkout and an organisation of their own."""

    def __init__(self, where, catalogue, server, folder):
        super().__init__()
        self.where, self.catalogue, self.replies = where, catalogue, []
        url, core = server
        self.org = f"org{uuid4().hex[:8]}"
        self.member, self.teammate = (teams.join(core, f"{self.org}/{n}") for n in ("me", "ben"))
        self.laptop = {
            "env": {"BYHEART_HOME": folder / where / "home"},
            "cwd": make_repo(folder / where / "shop", f"https://{PROJECT}.git"),
        }
        key, is_native = self.member.key(), catalogue == "native"
        if where == "server":
            self.url = f"{url}/mcp?tools=all" if is_native else f"{url}/mcp/{catalogue}"
            headers = {"Authorization": f"Bearer {key}", "Byheart-Project": PROJECT}
            headers |= {"Accept": "application/json, text/event-stream", "User-Agent": CLIENT}
            self.http = self.enter_context(httpx2.Client(headers=headers, trust_env=False))
            self.request = self._post
            return
        if where == "logged in":
            cli("login", url, "--private", input=key, **self.laptop)
        words = ("--tools", "all") if is_native else ("--dialect", catalogue)
        client = Server(*words, client=CLIENT, **self.laptop)
        self.callback(client.end)
        self.request = client.request

    def _post(self, method, params=None):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        return self.http.post(self.url, json=message, timeout=120).json()

    def _call(self, tool, arguments, failed):
        result = self.request("tools/call", {"name": tool, "arguments": arguments})["result"]
        assert result.get("isError", False) == failed, (self.where, tool, result)
        reply = result.get("structuredContent") or result["content"][0]["text"]
        with suppress(ValueError, TypeError):
            reply = json.loads(reply)
        self.replies.append((tool, reply))
        return reply

    def __call__(self, tool, /, **arguments):
        return self._call(tool, arguments, failed=False)

    def refused(self, tool, /, **arguments):
        self._call(tool, arguments, failed=True)

    def on_laptop(self):
        return [json.loads(line) for line in cli("export", **self.laptop).stdout.splitlines()]

    def stored(self):
        exports = (self.on_laptop(), self.member.export(), self.member.export(scope="team"))
        return [line for lines in exports for line in lines[1:]]

    def id_of(self, words):
        [id] = (line["id"] for line in self.stored() if words in line.get("text", ""))
        return id

    def tools(self):
        return {tool["name"] for tool in self.request("tools/list")["result"]["tools"]}

    def effects(self):
        """Each reply and each stored line, without what is random or names the place."""
        lines = sorted(self.stored(), key=lambda line: line.get("created_at", ""))
        if self.catalogue == "memento":
            lines = sorted(map(_entry, filter(lambda line: "text" in line, lines)), key=str)
        for line in lines:  # a server has no such folder
            if line.get("metadata", {}).pop("agent_memory_dir", None) and not line["metadata"]:
                del line["metadata"]
        projects = [line for line in lines if line.get("type") == "project"]
        steps = [*self.replies, *(("stored", line) for line in lines if line not in projects)]
        ids = {}
        steps = [(tool, _normalised(reply, ids)) for tool, reply in steps]
        text = json.dumps(steps).replace(self.org, "ORG")
        # A laptop knows a project by an id and its folder's name, and a server by its origin.
        for name in (*(line["id"] for line in projects), PROJECT):
            text = text.replace(name, "shop")
        for number, id in enumerate(ids):
            text = text.replace(id, f"ID{number}")
        return json.loads(text)


def _entry(line):
    """What Memento's file entry in a checkout shares with its row on a server, which has none."""
    kept = ("text", "kind", "title", "status", "tags", "state")
    return {"entry": line.get("foreign_id", line["id"])} | {name: line.get(name) for name in kept}


_ID = re.compile(r"[0-9a-z]{10}")
_ID_IN_PROSE = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:bhr|mnvr|room)_\w{10,}")
_ID_FIELD = re.compile(r"(^|_)(id|ids|run|code|proposal)$")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|\+00:00)?")
# Uses are written in the background, so a count of them depends on the clock.
_MEASURED = {"cursor", "next_cursor", "access_count"}


def _normalised(value, ids, field=""):
    """Notes in `ids` each id that it meets."""
    match value:
        case dict():
            return {name: _normalised(inner, ids, name) for name, inner in value.items()}
        case list():
            return [_normalised(inner, ids, field) for inner in value]
        case _ if value not in (None, "") and field in _MEASURED:
            return field
        case str():
            if _ID_FIELD.search(field) and _ID.fullmatch(value):
                ids.setdefault(value)
            ids.update(dict.fromkeys(_ID_IN_PROSE.findall(value)))
            return _TIME.sub("TIME", value)
        case int() | float() if value > 1e9:
            return "TIME"
        case float():
            return round(value, 3)  # scores fade by the microsecond
    return value


def differences(one, other, path=""):
    if isinstance(one, dict) and isinstance(other, dict):
        for name in one | other:
            yield from differences(one.get(name, ...), other.get(name, ...), f"{path}.{name}")
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for number, pair in enumerate(zip(one, other, strict=True)):
            yield from differences(*pair, f"{path}[{number}]")
    elif one != other:
        yield f"{path}: {one!r} != {other!r}"


def require_same(*places):
    effects = {
        place.where: {f"{n} {tool}": reply for n, (tool, reply) in enumerate(place.effects())}
        for place in places
    }
    found = [
        f"{one} / {other} {difference}"
        for one, other in pairwise(effects)
        for difference in differences(effects[one], effects[other])
    ]
    assert not found, "\n".join(found)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("server")
    env = {"HOME": str(home), "BYHEART_HOME": str(home), "BYHEART_SEARCH": "keyword"}
    with (
        serving(home / "log", "--rate-limit", 0, env=env | {"BYHEART_DATABASE": ""}) as (_, url),
        teams.open_core(home, "keyword") as core,
    ):
        yield url, core


@pytest.fixture
def place(server, tmp_path):
    with ExitStack() as stack:
        yield lambda *args: stack.enter_context(Place(*args, server, tmp_path))


@pytest.mark.parametrize("catalogue", SCRIPTS)
def test_each_tool_does_the_same_in_every_place(place, catalogue):
    places = [place(where, catalogue) for where in ("local", "logged in", "server")]
    for one in places:
        SCRIPTS[catalogue][0](one)
        left = one.tools() - {tool for tool, _ in one.replies}
        assert not {
            tool for tool in left if not (SCRIPTS[catalogue][1] and TEAM_TOOLS.search(tool))
        }
    require_same(*places)
    on_laptop = {line["scope"] for line in places[1].on_laptop() if "text" in line}
    assert on_laptop <= {"outcome", "repo"}


@pytest.mark.parametrize("catalogue", [name for name in SCRIPTS if SCRIPTS[name][1]])
def test_each_team_tool_does_the_same_logged_in_and_on_the_server(place, catalogue):
    places = [place(where, catalogue) for where in ("logged in", "server")]
    for one in places:
        SCRIPTS[catalogue][1](one, one.teammate)
        assert {tool for tool, _ in one.replies} >= set(filter(TEAM_TOOLS.search, one.tools()))
    require_same(*places)
