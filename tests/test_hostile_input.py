"""What the parsers make of texts that repeat their markers. The benchmark `linear` times them."""

import unicodedata

import pytest

from byheart import unicode
from byheart.clients import jsonc
from byheart.formats import statements
from byheart.repo import checkout, code, entries, origins
from byheart.repo.editing import Content, Editor
from byheart.repo.files import FileTransaction
from byheart.repo.folders import Folder
from tests.importing import stored, write
from tests.support import cli, put


def test_each_broken_marker_has_its_line():
    document = entries.parse("a.md", "<!-- id: a -->\nKept\n" + "<!-- id:\n\n" * 300)
    assert [line for line, _ in document.faults] == list(range(3, 603, 2))
    assert [entry.id for entry in document.entries] == ["a"]


def test_sections_with_one_heading_keep_their_ids_when_the_first_goes(memory, repo):
    put(repo / "docs/memory/a.md", "".join(f"## Note\r\nText {n}\r\n" for n in range(200)))
    ids = {text: line["id"] for text, line in stored().items()}
    memory.forget(ids.pop("Text 0"), erase=True)
    assert len(ids) == 199 and {text: line["id"] for text, line in stored().items()} == ids


def test_a_header_line_that_is_written_twice_can_be_cleared(tmp_path):
    put(tmp_path / "a.md", "<!-- id: a -->\n**Status:** open\n**Status:** old\n\nText\n")
    with FileTransaction() as transaction:
        editor = Editor(transaction, Folder(tmp_path, "."), "a.md")
        editor.change(editor.document.entries[0], Content(fields={"status": ""}))
    entry = editor.document.entries[0]
    assert (entry.fields["status"].value, entry.body) == ("", "Text")


@pytest.mark.parametrize(("path", "line"), [("a.rb", "end a = {}\n"), ("a.py", "a = {};")])
def test_a_name_that_is_defined_again_and_again_has_a_bounded_text(path, line):
    text = "".join(map(line.format, range(500)))
    found = code.definition(path, text, "a")
    assert text.strip() in found and len(found) < 25 * len(text)


def test_a_comment_that_never_closes_is_text():
    found = statements.split("<!-- gone -->\n\nRun:\n\n    make\n\n# T\n" + "<!-- a " * 50)
    assert [(s.title, s.text) for s in found] == [
        ("", "Run:\n\n    make"),
        ("T", ("<!-- a " * 50).strip()),
    ]


def test_a_rule_file_with_loose_front_matter_and_an_open_block(tmp_path):
    front = "globs: *.{ts,tsx},,a{,b\npaths:\n- c\n- d\ndescription: One\n  two\n"
    begin = "<!-- byheart:begin -->"
    body = f"{begin}\nOurs\n<!-- byheart:end -->\n\nKept\n\n{begin}\n\nToo"
    write(tmp_path, {"a.mdc": f"---\n{front}---\n{body}"})
    cli("import", tmp_path / "a.mdc")
    titles = {text: line["title"] for text, line in stored().items()}
    assert titles == dict.fromkeys(("Kept", "Too"), "One two (for *.{ts,tsx}, a{, b, c, d)")


def test_a_decision_record_with_padded_headings(tmp_path):
    pad = " " * 300
    old = f"# Old{pad}one #{pad}\n## Status{pad}\nSuperseded by [two](0002-b.md)\n"
    old += f"## Decision{pad}\nA"
    write(tmp_path / "d", {"0001-a.md": old, "0002-b.md": "# New\n## Decision\nB"})
    cli("import", tmp_path / "d")
    (line,) = (line for line in stored().values() if line["title"] == f"Old{pad}one")
    assert (line["state"], line["metadata"]["status"]) == ("superseded", "Superseded by two")


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC"])
def test_long_runs_of_signs_are_normalised_whole(form):
    text = "Cafe\u0301 é " + "━Ⓐ" * 170 + " a\u0301\u0323" * 80
    assert unicode.normalize(form, text) == unicodedata.normalize(form, text)


def test_a_word_is_found_beside_a_long_run_of_marks(memory):
    saved = memory.remember("Invoices x" + "\u0300\u064b" * 2000 + " café")
    assert [hit.id for hit in memory.recall("cafe").memories] == [saved.id]


def test_an_item_leaves_a_long_list():
    text = "[" + "1, 2, " * 300 + "3] // kept"
    value = jsonc.loads(text)[1:]
    changed = jsonc.rewrite(text, value)
    assert jsonc.loads(changed) == value and changed.endswith("// kept")


def test_the_origin_in_a_padded_git_config(repo):
    gap, url = "\n" * 300, "https://a@b@Host.example:8/Shop.git"
    put(repo / ".git/config", f'{gap}[remote "origin"]{gap}\tURL = "{url}" \r\n[x]\nurl = b\n')
    assert checkout.find(repo).remote == url
    assert origins.of_remote(url) == "host.example/shop"
