import inspect
import json

import msgspec
import pytest

import byheart
from tests.support import every_byte, texts


def size(reply):
    return len(msgspec.json.encode(reply).decode())


def test_the_package_exports_only_open_results_and_errors():
    for name in set(byheart.__all__) - {"open", "open_async", "Byheart", "AsyncByheart"}:
        assert issubclass(getattr(byheart, name), (msgspec.Struct, byheart.ByheartError))


@pytest.mark.sqlite_only
def test_each_method_takes_the_arguments_of_its_tool(memory, serve):
    tools = serve("--tools", "all").request("tools/list")["result"]["tools"]
    for tool in tools[:7]:
        taken = inspect.signature(getattr(memory, tool["name"])).parameters
        assert set(taken) == set(tool["inputSchema"].get("properties", ()))


def test_a_memory_reads_back_as_given(memory):
    text = "  Đường → 完了 ✅\r\n\ttabs; 'quotes' \"too\" -- DROP TABLE memories  "
    id = memory.remember(text, title="T", kind="Decision", tags=["é"], at="2019-03-01").id
    shown = memory.show(id)
    assert (shown.text, shown.title, shown.kind, shown.tags) == (text, "T", "decision", ["é"])
    assert (shown.at, shown.scope, shown.source) == ("2019-03-01T00:00:00Z", "project", "python")
    assert len(id) == 10


def test_a_list_leaves_out_default_fields(memory):
    memory.remember("Plain")
    [listed] = json.loads(msgspec.json.encode(memory.recall()))["memories"]
    assert set(listed) == {"id", "text", "kind", "scope", "at", "source"}


def test_a_repeat_is_known_and_still_applies_its_arguments(memory):
    old = memory.remember("CI uses Node 18").id
    first = memory.remember("CI uses Node 22", tags=["ci"])
    repeats = [memory.remember("CI uses Node 22") for _ in range(50)]
    assert {(reply.id, reply.result) for reply in repeats} == {(first.id, "known")}
    assert memory.show(first.id).version == 1
    memory.remember(
        "CI uses Node 22", tags=["node"], files=["ci.yml"], pin=True, replaces=[old, first.id]
    )
    [kept] = memory.recall().memories
    assert (kept.id, kept.tags, kept.files, kept.pinned) == (
        first.id,
        ["ci", "node"],
        ["ci.yml"],
        True,
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"text": "Timeout is 30 s"}, {"text": "Timeout is 90 s"}),
        ({"text": "Use the cache in tests"}, {"text": "Do not use the cache in tests"}),
        ({"text": "Same words"}, {"text": "Same words", "title": "A title"}),
        ({"text": "Same words"}, {"text": "Same words", "scope": "user"}),
        (
            {"text": "Done", "kind": "log", "at": "2026-01-01"},
            {"text": "Done", "kind": "log", "at": "2026-01-02"},
        ),
    ],
)
def test_likeness_never_drops_a_save(smart, first, second):
    earlier = smart.remember(**first)
    later = smart.remember(**second)
    assert (later.result, smart.status().memories) == ("saved", 2)
    if first.get("kind") != "log":
        assert [other.id for other in later.similar] == [earlier.id]


def test_a_replacement_retires_the_old_fact_and_takes_its_pin(memory):
    old = memory.remember("CI uses Node 18", pin=True).id
    new = memory.remember("CI uses Node 22", replaces=old, reason="upgrade").id
    [hit] = memory.recall("CI Node 18").memories
    assert (hit.id, hit.pinned) == (new, True)
    shown = memory.show(old)
    assert (shown.state, shown.superseded_by, shown.current) == ("superseded", new, new)
    assert (shown.history[0].action, shown.history[0].reason) == ("superseded", "upgrade")
    with pytest.raises(byheart.InvalidInput, match=new):
        memory.revise(old, text="CI uses Node 20")


def test_an_outdated_id_leads_to_the_end_of_its_chain(memory):
    first = memory.remember("Port 1").id
    second = memory.remember("Port 2", replaces=first).id
    third = memory.remember("Port 3", replaces=first).id
    assert texts(memory.recall()) == ["Port 3"]
    assert memory.show(first).current == third
    memory.forget(second, erase=True)
    assert memory.show(first).superseded_by == third


def test_replacing_an_unknown_id_saves_nothing(memory):
    with pytest.raises(byheart.NotFound, match="nosuchid"):
        memory.remember("New", replaces=["nosuchid"])
    assert memory.status().memories == 0


def test_a_replacement_with_less_reach_says_so(memory):
    old = memory.remember("Prefers tabs", scope="user").id
    assert "scope: user" in memory.remember("Prefers spaces", replaces=old).note


@pytest.mark.parametrize("query", [None, "region"])
def test_as_of_answers_what_was_true_then(memory, query):
    old = memory.remember("The region is Dublin", at="2024-01-10").id
    memory.remember("The region is Paris", at="2025-06-01T09:00:00Z", replaces=old)
    assert texts(memory.recall(query, as_of="2023-12-31")) == []
    assert texts(memory.recall(query, as_of="2025-05-31")) == ["The region is Dublin"]
    assert texts(memory.recall(query, as_of="2025-06-01T09:00:00Z")) == ["The region is Paris"]


def test_every_version_is_kept(memory):
    id = memory.remember("Version 1").id
    for number in range(2, 7):
        assert memory.revise(id, text=f"Version {number}", reason="why").version == number
    assert [change.was.get("text") for change in memory.show(id).history] == [
        *(f"Version {number}" for number in range(5, 0, -1)),
        None,
    ]
    assert texts(memory.recall("6")) == ["Version 6"]
    assert texts(memory.recall("5")) == []


def test_revise_changes_only_what_is_given_and_can_clear(memory):
    id = memory.remember("Ship it", title="Task", tags=["a"], kind="task").id
    memory.revise(id, status="done")
    [hit] = memory.recall("ship").memories
    assert (hit.title, hit.tags, hit.status) == ("Task", ["a"], "done")
    memory.revise(id, title="", tags=[], status="", scope="user")
    [hit] = memory.recall("ship").memories
    assert (hit.title, hit.tags, hit.status, hit.scope) == ("", [], "", "user")
    with pytest.raises(byheart.InvalidInput, match="`text` is empty"):
        memory.revise(id, text=" ")


def test_if_version_guards_against_a_lost_update(memory):
    id = memory.remember("One").id
    memory.revise(id, text="Two", if_version=1)
    with pytest.raises(byheart.VersionConflict, match="version 2"):
        memory.revise(id, text="Three", if_version=1)
    assert memory.show(id).text == "Two"


def test_forget_archives_and_revise_restores(memory):
    id = memory.remember("Keep the lockfile").id
    reply = memory.forget([id, "nosuchid"])
    assert (reply.forgotten, reply.missing) == ([id], ["nosuchid"])
    assert memory.recall("lockfile").match == "none"
    assert texts(memory.recall("lockfile", state="archived")) == ["Keep the lockfile"]
    memory.revise(id, state="active")
    assert texts(memory.recall("lockfile")) == ["Keep the lockfile"]


def test_ids_that_do_not_exist(memory):
    for call in (memory.show, lambda id: memory.revise(id, text="x")):
        with pytest.raises(byheart.NotFound, match="recall"):
            call("nosuchid")
    id = memory.remember("Here").id
    rated = memory.rate([id, "nosuchid"], True)
    assert (rated.rated, rated.missing) == ([id], ["nosuchid"])
    assert memory.forget("nosuchid", erase=True).missing == ["nosuchid"]


@pytest.mark.sqlite_only
def test_erase_leaves_no_byte_behind(smart, open_memory, home):
    other = open_memory()
    doomed = []
    for number in range(300):
        smart.remember(f"Filler {number} zebr{number} " + "padding " * (number % 9))
        if number % 60 == 0:
            doomed.append(
                smart.remember(f"zebrafirst {number}", title="zebratitle", tags=["zebratag"]).id
            )
            smart.revise(doomed[-1], text=f"zebrasecond {number} " * 400, reason="zebrareason")
    assert other.recall("zebrasecond").memories[0].id in doomed
    assert b"zebrafirst" in every_byte(home)
    assert "git" in smart.forget(doomed, erase=True).note
    assert b"zebra" not in every_byte(home)
    assert not {hit.id for hit in other.recall("zebrasecond").memories} & set(doomed)
    assert other.recall("zebr120").memories[0].text.startswith("Filler 120")


def test_a_session_is_private_to_its_conversation_and_lasts_a_day(repo, open_memory, clock):
    first, second = open_memory(session="one"), open_memory(session="two")
    id = first.remember("Working on the cart bug", scope="session").id
    assert second.recall("cart", scope="all").memories == []
    clock.advance(hours=23)
    assert first.recall("cart").memories[0].id == id
    clock.advance(hours=2)
    assert first.recall("cart").memories == []
    assert first.show(id).state == "archived"
    with pytest.raises(byheart.InvalidInput, match="conversation"):
        open_memory().remember("No conversation here", scope="session")


@pytest.mark.parametrize("query", [None, "note"])
def test_filters_apply_before_the_limit(memory, query):
    memory.remember(
        "An old note about many other things", tags=["DB"], kind="decision", at="2019-05-05"
    )
    for number in range(250):
        memory.remember(f"note {number}")
    for where in ({"tags": "db"}, {"kind": "decision"}, {"until": "2019"}):
        reply = memory.recall(query, limit=1, **where)
        assert ([hit.tags for hit in reply.memories], reply.cursor) == ([["DB"]], None)


@pytest.mark.parametrize("query", [None, "note"])
def test_pages_give_every_match_once_within_the_budget(memory, query):
    saved = {memory.remember(f"note {n} " + "word " * 200, at="2026-01-01").id for n in range(60)}
    seen, cursor, omitted = [], None, 0
    while True:
        reply = memory.recall(query, limit=25, cursor=cursor)
        assert size(reply) <= 16_000
        seen += [hit.id for hit in reply.memories]
        omitted += reply.omitted
        if not (cursor := reply.cursor):
            break
    assert sorted(seen) == sorted(saved)
    assert omitted


def test_a_long_text_comes_back_as_its_passage_and_whole_by_id(memory):
    filler = 'Nothing "much" happens here.\n' * 700
    text = filler + "The flux capacitor needs recalibration. " + filler
    id = memory.remember(text).id
    [hit] = memory.recall("flux capacitor").memories
    assert hit.excerpt and "flux capacitor" in hit.text and len(hit.text) <= 1200
    assert text[hit.offset :].startswith(hit.text)
    pieces, offset = [], 0
    while offset is not None:
        page = memory.show(id, offset=offset)
        assert size(page) <= 16_000
        pieces.append(page.text)
        offset = page.next_offset
    assert "".join(pieces) == text


@pytest.mark.parametrize(
    ("where", "found"),
    [
        ({"since": "2026-04-10T05:00:00Z"}, True),
        ({"since": "2026-04-10T14:00:00+09:00"}, True),
        ({"since": "2026-04-10T14:31:00+09:00"}, False),
        ({"until": "2026-04-10"}, True),
        ({"until": "2026-04-09"}, False),
        ({"since": "2026-04", "until": "2026-04"}, True),
        ({"since": "2026/4/11"}, False),
        ({"until": "2026-04-10 05:29"}, False),
    ],
)
def test_times_compare_as_instants(memory, where, found):
    memory.remember("Late evening", at="2026-04-09T22:30:00-07:00")
    assert bool(memory.recall(**where).memories) is found
