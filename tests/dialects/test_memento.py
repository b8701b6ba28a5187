from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import memory_files, put

THEIRS = (
    "# Decisions\r\n\r\nA preamble.\r\n\r\n<!-- id: dec-007 -->\r\n## Use Postgres\r\n"
    "**Status:** active\r\n**Tags:** db\r\nIt has row locks.\r\n\r\n"
    "<!--id:dec-002-->\r\n## Use pnpm\r\n\r\nIt is strict.\r\n"
)


@pytest.mark.parametrize("caller", [None, "acme/pat"], ids=["files", "store"])
def test_every_tool_has_its_effect(repo, connect, caller):
    memento = connect("memento", caller)
    assert memento.text("read_all") == "memory is empty"
    created = memento.result(
        "write", type=" Tasks", title="Ship it", body="\nSoon.\n", tags=["a", "b"]
    )
    assert created.structured_content == {"result": "created task-001 in TASKS.md"}
    assert memento.text("write", type="bug", title="Leak", body="") == "created bug-001 in BUGS.md"
    assert memento.text("write", type="bug", title="Leak", body="") == "created bug-002 in BUGS.md"
    assert memento.text("log", body="Monday\nDid it.") == "created log-001 in SESSION_LOG.md"
    task = "<!-- id: task-001 -->\n## Ship it\n\n**Status:** active\n**Tags:** a, b\n\nSoon."
    assert memento.text("search", query=" SOON ") == f"<!-- file: TASKS.md -->\n{task}"
    assert memento.text("search", query="soon", file="BUGS.md") == "no matches for 'soon'"
    assert memento.text("search", query="lea").count("\n\n---\n\n<!-- file: BUGS.md -->\n") == 1
    changes = {"status": "done", "tags": [], "body": "Shipped."}
    assert memento.text("update", entry_id="task-001", **changes) == "updated task-001 in TASKS.md"
    assert memento.text("read_all").endswith(
        "<!-- file: SESSION_LOG.md -->\n\n<!-- id: log-001 -->\n## Monday\n\nDid it.\n\n"
        "<!-- file: TASKS.md -->\n\n<!-- id: task-001 -->\n## Ship it\n\n**Status:** "
        "done\n\nShipped."
    )
    assert "Soon." in connect("native", caller).text("show", id="task-001")
    assert len(list(repo.glob("docs/memory/*"))) == (0 if caller else 6)
    assert memento.unused() == set()


def test_each_error_has_its_text(repo, connect):
    memento = connect("memento")
    for tool, arguments, text in (
        ("search", {"query": " "}, "empty query"),
        ("search", {"query": "x", "file": "../a.md"}, "invalid file name: '../a.md'"),
        ("write", {"type": "", "title": "x", "body": ""}, "type is required"),
        ("write", {"type": "task", "title": " ", "body": ""}, "title is required"),
        ("update", {"entry_id": " "}, "entry_id is required"),
        ("update", {"entry_id": "dec-009"}, "entry not found: dec-009"),
        ("log", {"body": "\n \n"}, "empty body"),
    ):
        assert memento.error(tool, **arguments) == f"error: {text}"
    config = repo / ".memento.toml"
    for text, error in (
        ("memory_dir = ", f"cannot read {config}: "),
        ("memory_dir = 3", f"{config}: memory_dir must be a non-empty string"),
        ('memory_dir = "../out"', f"{config}: the memory folder is outside the project"),
    ):
        put(config, text)
        assert memento.error("log", body="x").startswith(f"error: {error}")


def test_a_teammates_file_keeps_every_other_byte(repo, monkeypatch, connect):
    put(repo / ".memento.toml", 'memory_dir = "notes"\n')
    file = put(repo / "notes/DECISIONS.md", THEIRS)
    put(repo / "notes/OLD.md", "<!-- id: dec-011 -->\n## Café".encode("latin-1"))
    monkeypatch.chdir(repo / "notes")
    memento = connect("memento")
    memento.text("update", entry_id="dec-007", status="done")
    body = "**Tags:** x\n<!-- id: dec-500 -->"
    assert "dec-012" in memento.text("write", type="decision", title="A\nB", body=body)
    assert "dec-013" in memento.text("write", type="decision", title="Next", body="")
    assert file.read_bytes().startswith(THEIRS.replace("active", "done").encode())
    assert b"\n" not in file.read_bytes().replace(b"\r\n", b"")
    shown = connect("native").json("show", id="dec-012")
    assert (shown["title"], shown["text"], shown["tags"]) == ("A B", body, [])
    assert "skipped notes/OLD.md" in memento.text("read_all")
    assert "skipped notes/OLD.md" in memento.error("update", entry_id="dec-011", status="done")
    assert memento.text("search", query="preamble").startswith("no matches")
    connect("native").json("forget", ids=["dec-002"])
    assert memento.text("search", query="pnpm").startswith("no matches")


def test_a_folder_outside_git_keeps_a_replaced_body(tmp_path, connect, monkeypatch):
    file = put(tmp_path / "anywhere/DECISIONS.md", THEIRS)
    monkeypatch.setenv("MEMENTO_ROOT", "~/../anywhere")
    connect("memento").text("update", entry_id="dec-007", body="It is fast.")
    assert file.read_bytes() == THEIRS.replace("It has row locks.", "It is fast.").encode()
    assert "row locks" in connect("native").text("recall", state="archived")
    assert "dec-008" in connect("memento").text("write", type="decision", title="x", body="")


@pytest.mark.parametrize("caller", [None, "acme/pat"], ids=["files", "store"])
def test_writers_at_once_get_different_ids(repo, connect, caller):
    memento = connect("memento", caller)
    with ThreadPoolExecutor(6) as pool:
        replies = set(pool.map(lambda n: memento.text("log", body=f"Entry {n}"), range(18)))
    assert len(replies) == memento.text("read_all").count("<!-- id:") == 18


def test_long_replies_keep_the_newest_and_say_what_is_missing(connect, tmp_path, monkeypatch):
    entries = (f"<!-- id: log-{n} -->\n## Day {n}\n\n{'word ' * 200}\n\n" for n in range(300))
    put(tmp_path / "m/SESSION_LOG.md", "".join(entries))
    put(tmp_path / "m/TASKS.md", "Short.")
    monkeypatch.setenv("MEMENTO_ROOT", str(tmp_path / "m"))
    memento = connect("memento")
    everything, found = memento.text("read_all"), memento.text("search", query="word")
    assert max(len(everything), len(found)) < 81_000
    assert "left out" in everything and "Day 299" in everything and everything.endswith("Short.")
    assert "more matches were left out" in found


def test_decisions_come_before_logs_and_the_limit_can_be_lifted(connect, tmp_path, monkeypatch):
    for name, count in {"DECISIONS": 250, "CONTRACTS": 50, "SESSION_LOG": 300}.items():
        entries = (f"<!-- id: {name}-{n} -->\n## T\n\n{'word ' * 40}\n\n" for n in range(count))
        put(tmp_path / f"m/{name}.md", "".join(entries))
    monkeypatch.setenv("MEMENTO_ROOT", str(tmp_path / "m"))
    memento = connect("memento")
    shown = memento.text("read_all")
    assert (shown.count("id: DECISIONS"), shown.count("id: CONTRACTS")) == (250, 50)
    assert "LOG-299" in shown and len(shown) < 81_000 and "MEMENTO_READ_LIMIT=0" in shown
    monkeypatch.setenv("MEMENTO_READ_LIMIT", "0")
    assert memento.text("read_all").count("<!-- id:") == 600
    monkeypatch.setenv("MEMENTO_READ_LIMIT", "lots")
    assert "must be a number" in memento.error("read_all")


def test_a_question_finds_an_entry_by_meaning(repo, models, connect):
    memento = connect("memento")
    memento.text("write", type="decision", title="Use Postgres", body="Orders are stored there.")
    found = memento.text("search", query="which database holds the orders?")
    assert found.startswith("<!-- file: DECISIONS.md -->\n<!-- id: dec-001 -->")


def test_members_have_their_own_numbers_and_never_the_servers_folder(
    tmp_path, connect, monkeypatch
):
    put(tmp_path / "m/DECISIONS.md", THEIRS)
    monkeypatch.setenv("MEMENTO_ROOT", str(tmp_path / "m"))
    first, second = (connect("memento", f"acme/{m}") for m in "ab")
    first.text("log", body="Private")
    assert second.text("read_all") == "memory is empty"
    assert "not found" in second.error("update", entry_id="log-001", title="Taken")
    assert "log-001" in second.text("log", body="Mine")


def test_a_mask_covers_only_the_secret_and_is_never_stored(repo, connect):
    url = "postgres://app:tulip@localhost/app"
    text = f"<!-- id: dec-001 -->\n## DB\nUse {url}\n\n<!-- id: dec-002 -->\nWe use tulip.\n"
    file = put(repo / "docs/memory/DECISIONS.md", text)
    memento = connect("memento")
    masked = "Use postgres://app:[a password in a URL]@localhost/app"
    for shown in (memento.text("read_all"), memento.text("search", query="tulip")):
        assert masked in shown and shown.endswith("We use tulip.")
    for tool, given in (
        ("update", {"entry_id": "dec-001", "body": f"{masked} in tests"}),
        ("update", {"entry_id": "dec-002", "title": masked}),
        ("write", {"type": "decision", "title": "Copy", "body": masked}),
        ("log", {"body": masked}),
    ):
        assert "[a password in a URL] is a mask" in memento.error(tool, **given)
    assert memory_files(repo) == [file] and file.read_text() == text
    memento.text("update", entry_id="dec-001", status="done")
    assert url in file.read_text()
    memento.text("update", entry_id="dec-001", body="Use $DATABASE_URL, and type [a password].")
    assert "Use $DATABASE_URL, and type [a password].\n" in file.read_text()
