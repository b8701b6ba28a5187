import sqlite3
import subprocess
from contextlib import closing
from unittest import mock

import pytest

import byheart
from byheart.memory import fading
from byheart.search import terms
from tests.support import texts

FORMS = [
    ("Ключи лежат в сейфе", ["ключ", "ключом"]),
    ("The label on the button is Окна in the old build", ["окно"]),
    ("키는 금고에 있다", ["키", "키를"]),
    ("방에서는 조용히", ["방"]),
    ("והשרת נפל אתמול", ["שרת", "בשרת", "שרתים"]),
    ("وبالمفتاح نفتح الباب", ["مفتاح", "المفتاح"]),
    ("Οι νόμοι άλλαξαν", ["νόμος"]),
    ("कमरों में ताला है", ["कमरा"]),
    ("鍵は金庫にある", ["鍵"]),
    ("กินยาก่อนนอน", ["ยา"]),
    ("Die Züge sind nicht auf dem Gleis", ["Zug"]),
]


def test_a_short_word_finds_its_other_forms(memory):
    for text, _ in FORMS:
        memory.remember(text)
    found = {query: texts(memory.recall(query)) for _, queries in FORMS for query in queries}
    assert found == {query: [text] for text, queries in FORMS for query in queries}


def test_an_old_index_answers_and_a_search_rebuilds_it_with_its_vectors(tmp_path):
    def sql(statement):
        with closing(sqlite3.connect(tmp_path / "memory.db")) as db, db:
            return db.execute(statement).fetchall()

    with byheart.open(tmp_path, search="keyword") as memory:
        with mock.patch("byheart.search.passages.roots", return_value=()):
            memory.remember("Ключи и резервные копии")
        sql("REPLACE INTO meta (key, value) VALUES ('terms', '1')")
        sql("UPDATE passages SET vector = x'01020304'")
        with mock.patch("byheart.search.reindexing._AT_ONCE", 0):
            assert memory.recall("резервная").memories
            assert not memory.recall("ключ").memories
        assert memory.recall("ключ").memories
    assert sql("SELECT vector FROM passages WHERE length > 0") == [(b"\1\2\3\4",)]
    assert sql("SELECT value FROM meta WHERE key = 'terms'") == [(str(terms.VERSION),)]


def test_an_id_finds_its_memory_within_rights_and_filters(memory):
    id = memory.remember("Invoices go out monthly", kind="decision").id
    other = memory.remember(f"{id} is disputed").id
    for query in (id, f" `{id}` "):
        reply = memory.recall(query)
        assert (reply.match, [hit.id for hit in reply.memories]) == ("strong", [id, other])
    assert not memory.recall(id, kind="log").memories
    assert not memory.for_user("someone").recall(id).memories
    memory.forget(id)
    assert [hit.id for hit in memory.recall(id).memories] == [other]


def test_an_id_finds_a_memory_file(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "repo"], check=True)
    with byheart.open(tmp_path / "home", project=tmp_path / "repo", search="keyword") as memory:
        id = memory.remember("Invoices go out monthly", scope="repo").id
        [file] = [p for p in (tmp_path / "repo").rglob("*.md") if id in p.read_text()]
        file.write_text(file.read_text().replace(id, "dec-001"))
        reply = memory.recall("dec-001")
        assert (reply.match, reply.memories[0].id) == ("strong", "dec-001")


@pytest.mark.parametrize(
    ("gap", "ratings", "reordered"),
    [(0.14, [True] * 3, True), (0.04, [False, True] * 10, False), (0.2, [True] * 40, False)],
)
def test_only_consistent_ratings_reorder_and_only_near_equals(memory, gap, ratings, reordered):
    # As logs, since a later statement on the same point goes first whatever the gap.
    ahead, behind = (memory.remember(f"Lint {x} with ruff", kind="log").id for x in ("src", "lib"))
    for helpful in ratings:
        memory.rate(behind, helpful)
        memory.rate(ahead, not helpful)
    weigh = fading.weigh

    def at_a_gap(hit, stored, now):
        hit.score = 1 + gap * (stored.id == ahead)
        weigh(hit, stored, now)

    with mock.patch.object(fading, "weigh", at_a_gap):
        assert memory.recall("lint ruff").memories[0].id == (behind if reordered else ahead)


def test_a_later_memory_does_not_pass_one_that_is_rated_higher(memory):
    earlier, later = (memory.remember(f"Lint {name} with ruff").id for name in ("src", "lib"))
    assert memory.recall("lint ruff").memories[0].id == later
    memory.rate(later, False)
    assert memory.recall("lint ruff").memories[0].id == earlier
