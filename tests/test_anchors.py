import json
import re

import pytest

from tests.support import cli, commit, git, make_repo, put, texts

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
