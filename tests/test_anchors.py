import json
import re

import pytest

from tests.support import cli, commit, git, make_repo, put, texts

pytestmark = pytest.mark.sqlite_only  # the files decide here, not the database

CART = """\
LIMIT = 3

class Cart:
    @property
    def total(self):
        return 100

    def other(self):
        return 200
"""
SOURCES = {
    "a.py#Cart.total": CART,
    "a.py#total": CART,
    "a.py#RATE": "RATE = (\n100\n)\nOTHER = 200\n",
    "a.ts#total": "import total from 'x';\nexport function total(\n  a,\n) {\n  return 100;\n}\n"
    "total(200);\n",
    "a.js#Cart.total": "class Cart {\n  async total() {\n    return 100;\n  }\n  b() { 200 }\n}\n",
    "a.js#total": "const total = () => {\n  return 100;\n};\nconst other = 200;\n",
    "a.go#Cart.Total": "type Cart int\nfunc (c Cart) Total() {\n\tf(100)\n}\nvar x = 200\n",
    "a.rs#total": "pub fn total() -> u8 {\n    100\n}\nfn other() -> u8 { 200 }\n",
    "a.c#total": "int total(void)\n{\n  return 100;\n}\nint b() {\n  return total(200);\n}\n",
    "a.rb#total": "def total\n  100\nend\n\ndef other\n  200\nend\n",
    "a.yml#build": "jobs:\n  build:\n    timeout: 100\n  test:\n    timeout: 200\n",
    "a.toml#lint": "[tool.lint]\nwidth = 100\n\n[other]\nwidth = 200\n",
    "a.md#set-up": "## Set up\n```\n# x\n```\n100\n## Other\n200\n",
}


def stale(memory):
    return memory.recall().memories[0].stale


@pytest.mark.parametrize("scope", ["project", "user", "session", "repo"])
def test_a_change_makes_it_stale_until_it_is_confirmed(repo, open_memory, scope):
    memory, path = open_memory(session="one"), put(repo / "src/cart.py", CART)
    id = memory.remember("Totals are in cents", files=[str(path), "later.py"], scope=scope).id
    assert (memory.show(id).files, stale(memory)) == (["src/cart.py", "later.py"], [])
    put(path, CART.replace("\n", "\r\n"))
    assert stale(memory) == []
    put(path, CART + "# more\n")
    assert stale(memory) == []
    put(path, CART.replace("100", "101"))
    assert memory.recall("cents").memories[0].stale == memory.show(id).stale == ["src/cart.py"]
    memory.revise(id)
    assert stale(memory) == []
    path.unlink()
    assert stale(memory) == ["src/cart.py"]


@pytest.mark.parametrize(("anchor", "source"), SOURCES.items(), ids=list(SOURCES))
def test_only_a_change_to_the_symbol_counts(memory, repo, anchor, source):
    path = put(repo / anchor.split("#")[0], source)
    memory.remember("About it", files=[anchor])
    put(path, "\n\n" + source.replace("200", "201"))
    assert stale(memory) == []
    for changed in (source.replace("100", "101"), "\n"):
        put(path, changed)
        assert stale(memory) == [anchor]


@pytest.mark.parametrize("how", ["moved", "staged", "committed"])
def test_a_rename_is_followed(memory, repo, how):
    put(repo / "cart.py", CART)
    commit(repo)
    id = memory.remember("Totals are in cents", files=["cart.py#total"]).id
    for old, new in (("cart.py", "bag.py"), ("bag.py", "basket.py")):
        (repo / old).rename(repo / new)
        if how != "moved":
            commit(repo) if how == "committed" else git(repo, "add", "-A")
    assert (memory.show(id).files, stale(memory)) == (["basket.py#total"], [])
    if how != "moved":
        put(repo / "basket.py", CART.replace("100", "101"))
        assert stale(memory) == ["basket.py#total"]
    assert texts(memory.recall("what about basket.py?")) == ["Totals are in cents"]
    memory.revise(id)
    assert (memory.show(id).files, stale(memory)) == (["basket.py#total"], [])


def test_a_file_that_always_had_the_same_content_is_no_rename(memory, repo):
    for name in ("a.py", "b.py"):
        put(repo / name, CART)
    commit(repo)
    memory.remember("About it", files=["a.py"])
    (repo / "a.py").unlink()
    assert stale(memory) == ["a.py"]


def test_hashes_travel_in_the_file(memory, repo, tmp_path, open_memory):
    put(repo / "cart.py", CART)
    memory.revise(memory.remember("About it", files=["cart.py"]).id, scope="repo")
    teammate = open_memory(tmp_path / "teammate")
    assert stale(teammate) == []
    put(repo / "cart.py", "changed")
    assert stale(teammate) == ["cart.py"]


def test_the_same_path_in_another_project_is_another_file(memory, repo, tmp_path, open_memory):
    put(repo / "cart.py", CART)
    id = memory.remember("About it", files=["cart.py"], scope="user").id
    other = open_memory(project=put(make_repo(tmp_path / "other") / "cart.py", "other").parent)
    assert stale(other) == []
    other.revise(id, pin=True)
    assert stale(memory) == []


def test_a_file_outside_the_repository_is_only_a_label(memory, repo):
    path = put(repo.parent / "outside.txt", "one")
    memory.remember("About it", files=["../outside.txt", str(path)])
    put(path, "two")
    assert stale(memory) == []


def test_a_query_that_names_a_path_puts_its_memories_first(memory, repo):
    put(repo / "src/cart.py", CART)
    anchored = {
        memory.remember(f"Rule {n}", files=[file]).id
        for n, file in enumerate(["src/cart.py", "src/cart.py#total", "src/"])
    }
    others = {memory.remember(f"Fix cart rounding {n}", tags=["x"]).id for n in range(5)}
    seen, cursor = [], None
    while cursor or not seen:
        reply = memory.recall(f"fix cart rounding in {repo}/src/cart.py:12", limit=3, cursor=cursor)
        seen, cursor = seen + [m.id for m in reply.memories], reply.cursor
    assert set(seen[:3]) == anchored and sorted(seen[3:]) == sorted(others)
    assert not anchored & {m.id for m in memory.recall("src/cart.py", tags=["x"]).memories}
    memory.forget(anchored.pop())

    def sent_at(path):
        event = {
            "hook_event_name": "PostToolUse",
            "tool_name": "Read",
            "tool_input": {"file_path": str(path)},
        }
        said = cli("hook", "--client", "claude-code", input=json.dumps(event)).stdout
        return set(re.findall(r"- \[(\w+),", said))

    assert sent_at(repo / "src/cart.py") == anchored
    assert sent_at("cart.py") == set()


def test_revert_brings_back_the_anchors_with_the_files(memory, repo):
    put(repo / "a.py", "a = 1")
    put(repo / "b.py", "b = 1")
    id = memory.remember("The rule", files=["a.py"]).id
    memory.revise(id, files=["b.py"])
    put(repo / "a.py", "a = 2")
    cli("revert", id, 1)
    shown = memory.show(id)
    assert (shown.files, shown.stale) == (["a.py"], ["a.py"])
    assert all("anchors" not in change.was for change in shown.history)


CLIENT = """\
def connect(host):
    timeout = 30
    retries = 3
    check(host)
    return dial(host, timeout, retries)
"""
SAID = "connect has a timeout of 30 seconds"
RESTYLED = {
    "a.py": (
        "def total(a):\n    return f(a, 'x', 100)\n",
        'from typing import Any\n\ndef total(\n  a: Any,\n) -> int:\n  """Sum."""\n'
        '  return f(  # total\n    a, "x", 100,\n  )\n',
    ),
    "a.ts#total": (
        "export function total(a) { return f(a, 'x', 100) }\n",
        "/** total */\nexport function total(\n  a: number,\n): number {\n  // total\n"
        '  return f(\n    a,\n    "x",\n    100,\n  );\n}\n',
    ),
    "a.go#Cart.Total": (
        "package a\nfunc (c Cart) Total() int { return f(1, 100) }\n",
        "package a\n// Total\nfunc (c Cart) Total() int {\n"
        "\t/* total */\n\treturn f(\n1,\n100,\n)\n}\n"
        "func (b Bag) Total() int { return 7 }\n",
    ),
    "a.rs#Cart::total": (
        "impl Cart { fn total() -> u8 { 100 } }\n",
        "impl Cart {\n    /// total\n    fn total() -> u8 {\n        100 // total\n    }\n}\n",
    ),
    "A.java#A.total": (
        "class A { int total() { return 100; } }\n",
        "class A {\n  int total()\n  {\n    return 100; // total\n  }\n"
        "  int b() { return 2; }\n}\n",
    ),
    "a.cs#total": (
        "class A { int total() { return 100; } }\n",
        "class A {\n  int total()\n  {\n    return 100; // total\n  }\n}\n",
    ),
    "a.yml": ("total:\n  a: 100\n", "# total\ntotal:\n\n    a:   100  # total\n"),
    "a.md": ("The total is\n100 cents.\n", "The total\nis 100 cents.\n"),
}


@pytest.mark.parametrize("anchor", RESTYLED)
def test_comments_layout_and_annotations_are_no_change(memory, repo, anchor):
    before, after = RESTYLED[anchor]
    path = put(repo / anchor.split("#")[0], before)
    memory.remember("The total is 100", files=[anchor])
    put(path, after)
    assert stale(memory) == []
    put(path, after.replace("100", "101"))
    assert stale(memory) == [anchor]


@pytest.fixture
def anchored(memory, repo):
    put(repo / "client.py", CLIENT)
    commit(repo)
    return memory.remember(SAID, files=["client.py#connect"]).id


def test_evidence_gives_the_lines_and_the_commit(memory, repo, anchored):
    put(repo / "client.py", CLIENT.replace("retries = 3", "retries = 4"))
    assert memory.recall().note is memory.show(anchored).evidence is None
    put(repo / "client.py", CLIENT.replace("30", "60"))
    lines = '\n- "timeout = 30"\n+ "timeout = 60"'
    assert memory.show(anchored).evidence == f"client.py#connect changed, not yet committed:{lines}"
    git(repo, "commit", "-am", "Wait longer")
    put(repo / "client.py", CLIENT.replace("30", "60") + "OTHER = 1\n")
    git(repo, "commit", "-am", "Something else")
    reply = memory.recall("timeout")
    assert re.fullmatch(
        rf'client.py#connect changed in \w+ "Wait longer":{re.escape(lines)}',
        reply.memories[0].evidence,
    )
    assert "`revise`" in reply.note and "`replaces`" in reply.note
    event = {"hook_event_name": "PostToolUse", "tool_name": "Read"}
    event["tool_input"] = {"file_path": str(repo / "client.py")}
    hook = cli("hook", "--client", "claude-code", input=json.dumps(event)).stdout
    assert "timeout = 60" in hook and "`replaces`" in hook
    assert "timeout = 60" in cli("recall", "--stale").stdout
    put(repo / "client.py", "OTHER = 1\n")
    git(repo, "commit", "-am", "Drop it")
    assert re.fullmatch(r'\S+ is gone in \w+ "Drop it"\.', memory.show(anchored).evidence)


def test_steps_that_change_places_count(memory, repo):
    path = put(repo / "a.py", "def deploy():\n    migrate()\n    restart()\n")
    commit(repo)
    memory.remember("A deploy migrates before it restarts", files=["a.py"])
    put(path, "def deploy():\n    restart()\n    migrate()\n")
    assert "has moved before" in memory.recall().memories[0].evidence


def test_evidence_is_short_quoted_and_free_of_secrets(memory, repo, anchored):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    lines = "".join(f"    timeout = '{secret} \u202e {'x ' * 200}{n}'\n" for n in range(50, 99))
    put(repo / "client.py", CLIENT.replace("    timeout = 30\n", lines))
    git(repo, "commit", "-am", f"Use {secret}")
    evidence = memory.show(anchored).evidence
    assert "timeout = 30" in evidence and len(evidence) < 700
    assert secret[4:] not in evidence and "\u202e" not in evidence


def test_without_the_confirmed_version_it_still_tells(memory, repo):
    put(repo / "client.py", CLIENT)
    id = memory.remember(SAID, files=["client.py"]).id
    put(repo / "client.py", CLIENT.replace("retries = 3", "retries = 4"))
    assert stale(memory) == []
    put(repo / "client.py", CLIENT.replace("30", "60"))
    evidence = memory.show(id).evidence
    assert "git does not have the version" in evidence and '"timeout = 60"' in evidence


def test_unchanged_files_need_no_git(memory, anchored, monkeypatch):
    monkeypatch.setattr("byheart.repo.git._run", lambda *_, **__: pytest.fail("git ran"))
    assert stale(memory) == []


def test_an_anchor_with_one_hash_gets_evidence_from_the_history(memory, repo, anchored):
    path = repo / memory.show(memory.revise(anchored, scope="repo").id).path
    text, count = re.subn(r"(@\w{12})[.\w]+", r"\1", path.read_text(encoding="utf-8"))
    put(path, text)
    assert (count, stale(memory)) == (1, [])
    put(repo / "client.py", CLIENT.replace("30", "30  # seconds"))
    assert stale(memory) == []
    put(repo / "client.py", CLIENT.replace("30", "60"))
    assert '- "timeout = 30"' in memory.show(anchored).evidence
    assert "timeout = 60" in cli("check", code=1).stdout


@pytest.mark.parametrize(
    "change",
    [
        *({"pin": True}, {"tags": ["x"]}, {"scope": "user"}, {"scope": "repo"}),
        *({"text": SAID, "tags": ["x"]}, {"files": ["client.py#connect", "new.py"], "pin": True}),
        {"files": ["client.py#connect", "new.py"]},
    ],
    ids=str,
)
def test_labelling_or_moving_confirms_nothing(memory, repo, anchored, change):
    put(repo / "client.py", CLIENT.replace("30", "60"))
    memory.revise(anchored, **change)
    assert stale(memory) == ["client.py#connect"]
    memory.revise(anchored, text=SAID.replace("30", "60"))
    assert stale(memory) == []


def test_recall_lists_the_stale_ones_in_pages(memory, repo, anchored):
    others = {memory.remember(f"Timeout {n} is 30", files=["client.py"]).id for n in "abc"}
    memory.remember("There are 3 retries", files=["client.py"])
    put(repo / "client.py", CLIENT.replace("30", "60"))
    for query in (None, "timeout retries client.py"):
        first = memory.recall(query, stale=True, limit=3)
        rest = memory.recall(query, stale=True, limit=3, cursor=first.cursor)
        assert sorted(m.id for m in first.memories + rest.memories) == sorted({anchored, *others})
        assert rest.cursor is None


def test_a_missing_file_gets_a_note(memory, repo, anchored):
    assert "clent.py" in memory.remember("Another rule", files=["clent.py"]).note
    assert memory.revise(anchored).note is None
    (repo / "client.py").unlink()
    assert "client.py" in memory.revise(anchored).note
    done = cli("revise", anchored)
    assert "client.py" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        (
            "It waits 30 seconds",
            "WAIT = 30\ndef f():\n    sleep(WAIT)\n",
            "WAIT = 60\ndef f():\n    sleep(WAIT)\n",
        ),
        ("The wait is half a minute", CLIENT + "WAIT = 30\n", CLIENT + "WAIT = 60\n"),
        (
            "The colours are red, green and blue",
            "class f:\n    RED = 1\n    GREEN = 2\n    BLUE = 3\n",
            "class f:\n    RED = 1\n    GREEN = 2\n    BLUE = 3\n    PINK = 4\n",
        ),
    ],
    ids=["a constant that it uses", "a value that it does not quote", "a new entry in its list"],
)
def test_a_change_beside_the_named_lines_can_count(memory, repo, text, before, after):
    put(repo / "a.py", before)
    commit(repo)
    memory.remember(text, files=["a.py#f"])
    put(repo / "a.py", after)
    assert stale(memory) == ["a.py#f"]


def test_source_that_defeats_its_parser_is_compared_by_lines(memory, repo):
    path = put(repo / "a.cs", "a<" * 20_000 + "\nlimit = 100\n")
    memory.remember("The limit is 100", files=["a.cs"])
    put(path, "a<" * 20_000 + "\nlimit = 101\n")
    assert stale(memory) == ["a.cs"]
