"""The format of memory files: round trips, exact edits, and files that people write."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from byheart import InvalidInput
from byheart.model.rows import Stored
from byheart.repo import editing
from byheart.repo.editing import Content, Editor
from byheart.repo.files import FileTransaction
from byheart.repo.folders import Folder
from byheart.repo_index import mapping
from tests.support import DATA, every_byte, memory_files, needs_data, put, texts

pytestmark = pytest.mark.sqlite_only  # test_repo_scope.py runs on both databases

PIECES = [
    *("<!-- id: x -->", "<!--\nID :y-->", "**Tags:** a", "**Status**: b", "**Why:** c", "## T"),
    *("# ", "#", "```", "~~~", "---", "===", "<<<<<<< HEAD", ">>>>>>> main", "&#10;", "&#", "&"),
    *("\n", "\n\n", "\r\n", "\r", " ", "\t", ",", "\\", "🙂", "\u2028", "\ufeff", "word", "<pre>"),
]
CHARACTERS = st.characters(codec="utf-8", exclude_characters="\0")
TEXT = st.lists(st.sampled_from(PIECES) | CHARACTERS, max_size=12).map("".join)
FILLED = TEXT.filter(str.strip)
TAGS = st.lists(FILLED, max_size=3, unique=True)

DECISIONS = """\
# Decisions

Kept by the whole team.

<!-- id: dec-001 -->
## Use Postgres

**Status:** active
**Owner:** platform
**Tags:** db, infra

It has  transactions.

<!--id:dec-002-->
## Use Redis
**Status:** active
For the cache.
<!-- id: dec-003 -->
## Only a title"""

NOTES = """\
---
title: Auth: tokens
tags: [auth, no]
date: 2024-03-05
reviewer:   "kept as is"
---
Tokens last an hour.

## Refresh

```sh
# not a heading
```

Logout
------
It revokes them all.
"""


def saved_as(text, form):
    return {
        "plain": text.encode(),
        "crlf": text.replace("\n", "\r\n").encode(),
        "cr": text.replace("\n", "\r").encode(),
        "bom and crlf": text.replace("\n", "\r\n").encode("utf-8-sig"),
        "utf-16": text.replace("\n", "\r\n").encode("utf-16"),
        "utf-16-be": ("\ufeff" + text).encode("utf-16-be"),
    }[form]


FORMS = pytest.mark.parametrize(
    "form", ["plain", "crlf", "cr", "bom and crlf", "utf-16", "utf-16-be"]
)


@pytest.mark.slow
@settings(max_examples=40)
@given(TEXT, FILLED, st.lists(FILLED.map(str.strip), max_size=3, unique=True))
def test_any_memory_reads_back_in_another_store(
    memory, repo, tmp_path, open_memory, title, text, tags
):
    shutil.rmtree(repo / "docs", ignore_errors=True)
    id = memory.remember(text, title=title, tags=tags, scope="repo").id
    with open_memory(tmp_path / "other") as other:
        [read] = other.recall().memories
    assert (read.id, read.title, read.text, read.tags) == (id, title.strip(), text, tags)


@pytest.mark.slow
@settings(max_examples=300)
@given(TEXT, FILLED, TAGS, st.sampled_from([DECISIONS, NOTES]), st.integers(0, 2), st.booleans())
def test_any_edit_reads_back_and_leaves_the_rest(tmp_path, title, text, tags, source, which, crlf):
    folder = Folder(tmp_path.resolve(), ".")
    put(folder.path / "a.md", source.replace("\n", "\r\n") if crlf else source)
    before = editing.read(folder, "a.md").text
    entry, old = mapping.read(folder, "a.md")[0][which]
    new = Stored(title=title, text=text, tags=tags)
    fields = {"tags": mapping.content(new).fields.get("tags", "")}
    with FileTransaction() as transaction:
        Editor(transaction, folder, "a.md").change(entry, Content(title, fields, text))
    read, problems = mapping.read(folder, "a.md")
    found = read[which][1]
    assert (found.id, found.title, found.text, found.tags) == (old.id, title, text, tags)
    after = editing.read(folder, "a.md").text
    assert after.startswith(before[: entry.span[0]]) and after.endswith(before[entry.span[1] :])
    assert problems == [] and not (crlf and "\n" in after.replace("\r\n", ""))


@FORMS
def test_a_file_of_many_entries_is_read_and_edited_in_place(memory, repo, form):
    path = put(repo / "docs/memory/DECISIONS.md", saved_as(DECISIONS, form))
    first = memory.show("dec-001")
    assert (first.title, first.text, first.kind) == (
        "Use Postgres",
        "**Owner:** platform\n\nIt has  transactions.",
        "decision",
    )
    assert (first.status, first.tags) == ("active", ["db", "infra"])
    assert sorted(texts(memory.recall())) == [first.text, "For the cache.", "Only a title"]
    memory.revise("dec-002", status="done", tags=["cache"])
    edited = DECISIONS.replace("active\nFor", "done\n**Tags:** cache\nFor")
    assert path.read_bytes() == saved_as(edited, form)
    memory.forget("dec-002", erase=True)
    start, stop = edited.index("<!--id:dec-002"), edited.index("<!-- id: dec-003")
    assert path.read_bytes() == saved_as(edited[:start] + edited[stop:], form)


@FORMS
def test_markdown_with_no_markers_is_read_by_section(memory, repo, form):
    path = put(repo / "docs/memory/Auth.MD", saved_as(NOTES, form))
    found = {m.title: m for m in memory.recall().memories}
    assert {title: m.text for title, m in found.items()} == {
        "Auth: tokens": "Tokens last an hour.",
        "Refresh": "```sh\n# not a heading\n```",
        "Logout": "It revokes them all.",
    }
    assert (found["Logout"].tags, found["Logout"].at) == (["auth", "no"], "2024-03-05T00:00:00Z")
    memory.revise(found["Refresh"].id, status="done")
    edited = NOTES.replace("## Refresh\n", "## Refresh\n\n**Status:** done\n")
    assert path.read_bytes() == saved_as(edited, form)


@pytest.mark.parametrize(
    "title", ["Cache: keys (scope: user)", "2026-01-05", "no", "1.10", "fix #12"]
)
def test_a_title_stays_the_same_string(memory, repo, title):
    id = memory.remember("Text", title=title, scope="repo").id
    assert f"## {title}\n" in memory_files(repo)[0].read_text(encoding="utf-8")
    assert memory.show(id).title == title


def test_sections_with_one_heading_keep_their_ids(memory, repo):
    put(repo / "docs/memory/a.md", "## Note\nOne\n## Note\nTwo\n## Note\nThree\n## Note\nFour")
    ids = {m.text: m.id for m in memory.recall().memories}
    memory.revise(ids["Three"], title="Renamed")
    memory.forget(ids.pop("One"), erase=True)
    assert {m.text: m.id for m in memory.recall().memories} == ids


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "source",
    [
        *("Body\n", "Body", "## T\nBody\n", "## T\n\nBody\n", "## T\n\n\nBody\n\n## U\n"),
        *("---\ntags: a\n---\nBody\n", "## T\n**Why:** Body\n", "## T\n**Status:** a\nBody"),
        *("<!-- id: a -->\n## T", "<!-- id: a -->\n## T\n\n", "## T\n**Status**: a"),
        "## P\n### T\n**Date**: 2024-01-01 · **Owner**: Pat · **Status**: a\n\nBody\n",
    ],
)
def test_a_change_and_its_undoing_leave_the_file_as_it_was(memory, repo, source, newline):
    written = source.replace("\n", newline).encode()
    path = put(repo / "docs/memory/a.md", written)
    [before] = memory.recall().memories
    for change, undoing in [
        ({"pin": True}, {"pin": False}),
        ({"state": "archived"}, {"state": "active"}),
        ({"status": "b **Tags:** c"}, {"status": before.status or ""}),
    ]:
        memory.revise(before.id, **change)
        assert path.read_bytes() != written and memory.show(before.id).text == before.text
        memory.revise(before.id, **undoing)
        assert path.read_bytes() == written


def test_edits_keep_parent_headings_unknown_fields_and_pictures(memory, repo):
    source = "## Later\nMaybe.\n### Billing\n**Owner:** Pat\n**Status:** new\n\nRefunds\n"
    path = put(repo / "docs/memory/a.md", source)
    ids = {m.title: m.id for m in memory.recall().memories}
    billing = ids["Later / Billing"]
    memory.revise(billing, title="Later / Money")
    assert memory.show(billing).title == "Later / Money"
    memory.revise(billing, title="Later / Billing", text="**Owner:** Pat\n\nCards")
    memory.forget(ids["Later"], erase=True)
    assert path.read_text() == source.replace("Refunds", "Cards").replace("Maybe.\n", "")
    memory.revise(billing, text="Cash")
    assert path.read_text() == "## Later\n### Billing\n**Status:** new\n\nCash\n"
    put(path, path.read_text() + f"![](data:image/png;base64,{'A' * 99})")
    with pytest.raises(InvalidInput, match="picture"):
        memory.revise(billing, text="Coins")


def test_ordinary_markdown_is_written_as_it_is(memory, repo):
    text = "## Context\n\nUse `a && b`, **not** <br>.\n\n```sh\n# one\n```"
    memory.remember(text, title="Title", scope="repo")
    assert memory_files(repo)[0].read_text(encoding="utf-8").endswith(f"\n\n{text}\n")


def test_a_file_with_broken_front_matter_serves_and_is_left_untouched(memory, repo):
    source = "---\ntags: [open\n---\n## Title\nBody\n"
    path = put(repo / "docs/memory/a.md", source)
    reply = memory.recall()
    assert texts(reply) == ["Body"] and "docs/memory/a.md:1" in reply.note
    with pytest.raises(InvalidInput, match="front matter"):
        memory.revise(reply.memories[0].id, pin=True)
    assert path.read_bytes() == source.encode()


def test_bad_files_are_named_and_skipped(memory, repo, home):
    key = "ghp_" + "a1B2c3D4e5" * 4
    folder = repo / "docs/memory"
    put(folder / "merge.md", "## Port\n<<<<<<< HEAD\n80\n=======\n81\n>>>>>>> other\n")
    put(folder / "latin.md", "## Title\nCafé\n".encode("latin-1"))
    put(folder / "mixed.md", f"<!-- id: a -->\nGood\n<!-- id: b -->\n\nUse {key}\n")
    put(folder / "twin.md", "<!-- id: a -->\nTwin\n")
    reply = memory.recall()
    assert texts(reply) == ["Good"] and "latin.md:2" in reply.note
    places = [
        problem.split(": ")[0].removeprefix("docs/memory/") for problem in memory.status().problems
    ]
    assert places == ["latin.md:2", "merge.md:2", "mixed.md:5", "twin.md:1"]
    assert key.lower().encode() not in every_byte(home).lower()
    (folder / "mixed.md").unlink()
    assert texts(memory.recall()) == ["Twin"]


def test_an_entry_with_a_chosen_id_is_appended_to_a_chosen_file(memory, repo):
    folder = Folder(repo.resolve(), "docs/memory")
    put(folder.path / "BUGS.md", "# Bugs")
    with FileTransaction() as transaction:
        Editor(transaction, folder, "BUGS.md").append(
            "bug-001", Content("Leak", {"status": "active"}, "Body")
        )
    document = editing.read(folder, "BUGS.md")
    raw = "<!-- id: bug-001 -->\n## Leak\n\n**Status:** active\n\nBody"
    assert (document.text, document.raw(document.entries[0])) == (f"# Bugs\n\n{raw}\n", raw)
    assert memory.show("bug-001").kind == "bug"


@needs_data
def test_decision_records_serve_as_a_memory_folder(memory, repo):
    shutil.copytree(DATA / "adr" / "govuk-aws", repo / "docs/memory")
    reply = memory.recall("elasticache for redis")
    assert memory.show(reply.memories[0].id).path.endswith("0025-use-elasticache-for-redis.md")
    assert memory.status().problems == []
