import pytest

from tests.importing import exported
from tests.support import cli, cli_json, make_repo, texts, write_lines

pytestmark = pytest.mark.both_databases


@pytest.fixture
def lived_in(memory, open_memory, tmp_path):
    """A store with every state, scope and field in it."""
    old = memory.remember(
        "CI uses Node 18", at="2019-01-01T01:02:03.000004Z", tags=["ci"], pin=True
    ).id
    new = memory.remember("CI uses Node 22", replaces=old, reason="upgrade", files=["ci.yml"]).id
    memory.revise(new, text="CI uses Node 22\u2028 ✅\n", title="Node", status="done", confidence=0)
    memory.rate(new, True)
    memory.forget(memory.remember("Gone", scope="user", metadata={"a": [1, None]}).id)
    open_memory(session="chat").remember("Scratch", scope="session")
    open_memory(project=make_repo(tmp_path / "other", "h:a/other")).remember("Elsewhere")
    link = {"type": "link", "source": new, "target": old, "relation": "extends", "weight": 0.25}
    foreign = {
        "id": "m-1",
        "text": '{"a":1}',
        "format": "json",
        "partition": " Team ",
        "concepts": ["x"],
        "access_count": 3,
    }
    cli("import", write_lines(tmp_path / "more.jsonl", [link, foreign]))
    return memory


def test_export_and_import_lose_nothing(lived_in, tmp_path, open_memory):
    lines = exported()
    assert lines[0] == {"type": "byheart", "version": 1}
    assert all(("text" in line) != ("type" in line) for line in lines)
    path, env = write_lines(tmp_path / "all.jsonl", lines), {"BYHEART_HOME": str(tmp_path / "new")}
    planned = cli_json("import", path, "--dry-run", env=env)
    assert exported(env=env) == lines[:1]
    assert cli_json("import", path, env=env) == planned | {"dry_run": False}
    assert (planned["imported"], planned["links"]) == (6, 1)
    assert exported(env=env) == lines
    again = cli_json("import", path, env=env)
    assert (again["imported"], again["known"], again["links"]) == (0, 6, 0)
    assert open_memory(tmp_path / "new").recall("node") == lived_in.recall("node")


def test_export_takes_recalls_filters(lived_in):
    def found(*args):
        return [line["text"] for line in exported(*args) if "text" in line]

    assert found("--tag", "ci") == found("--until", "2020") == ["CI uses Node 18"]
    assert found("--scope", "user") == ["Gone"]
    assert found("--project", "other") == ["Elsewhere"]
    assert len(found("--all")) == 6


def test_a_later_edit_arrives_and_an_earlier_one_does_not(memory, tmp_path, open_memory):
    id, env = memory.remember("First").id, {"BYHEART_HOME": str(tmp_path / "new")}
    first = write_lines(tmp_path / "first.jsonl", exported())
    cli("import", first, env=env)
    memory.revise(id, text="Second")
    assert (
        cli_json("import", write_lines(tmp_path / "second.jsonl", exported()), env=env)["updated"]
        == 1
    )
    cli("import", first, env=env)
    shown = open_memory(tmp_path / "new").show(id)
    assert (shown.text, shown.history[0].was) == ("Second", {"text": "First"})


def test_import_needs_only_text_and_keeps_the_rest(memory, tmp_path):
    lines = [
        {"text": "Bare"},
        {"text": "Bare"},
        {"text": "Undated", "kind": "log"},
        {"id": "a", "text": "Old", "at": 1546300800, "superseded_by": "b", "mood": "fine"},
        {"id": "b", "text": "New", "tags": "x, y", "at": "2019-06-01"},
    ]
    path = write_lines(tmp_path / "in.jsonl", lines)
    assert [cli_json("import", path)["imported"] for _ in range(2)] == [4, 0]
    assert texts(memory.recall(until="2020")) == ["New"]
    old = memory.show("a")
    assert (old.at, old.metadata) == ("2019-01-01T00:00:00Z", {"mood": "fine"})
    assert old.current == memory.show("b").id
    assert texts(memory.recall(as_of="2019-03")) == ["Old"]


def test_a_cycle_of_replacements_is_refused(memory, tmp_path):
    lines = [
        {"id": "a", "text": "A", "superseded_by": "b"},
        {"id": "b", "text": "B", "superseded_by": "a"},
    ]
    assert "leads back" in cli("import", write_lines(tmp_path / "in.jsonl", lines), code=1).stderr
    assert memory.status().memories == 1


def test_each_bad_line_is_reported_with_its_place(tmp_path):
    path = tmp_path / "in.jsonl"
    bad = [
        b"{oops",
        b"[1]",
        b'{"txt":"x"}',
        b'{"text":""}',
        b'{"text":"\xff"}',
        b'{"text":["x","y"]}',
        b"[" * 99_999,
    ]
    path.write_bytes(b"\n".join([b'{"text":"First"}', *bad, b'{"text":"Last"}']))
    reply = cli_json("import", path, code=1)
    assert reply["imported"] == 2
    assert [item["place"] for item in reply["skipped"]] == [f"in.jsonl:{n}" for n in range(2, 9)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_files_as_windows_saves_them(memory, home, encoding):
    (home.parent / "in.jsonl").write_bytes(
        '{"text":"Café"}\r\n\r\n{"text":"完了"}'.encode(encoding)
    )
    cli("import", "~/in.jsonl")
    assert texts(memory.recall()) == ["完了", "Café"]


def test_files_that_cannot_be_imported(tmp_path):
    assert "Cannot read" in cli("import", tmp_path / "absent.jsonl", code=1).stderr
    newer = write_lines(
        tmp_path / "newer.jsonl", [{"type": "byheart", "version": 99}, {"text": "x"}]
    )
    assert "Upgrade" in cli("import", newer, code=1).stderr
    with (tmp_path / "huge.jsonl").open("wb") as file:
        file.truncate(2 * 1024**3 + 1)
    assert "2 GB" in cli("import", tmp_path / "huge.jsonl", code=1).stderr
    (tmp_path / "huge.jsonl").unlink()
    assert cli_json("status")["memories"] == 0
