import unicodedata

import pytest

from tests.support import texts

CASES = [
    ("PAY-482 is the refund bug", ["PAY-482", "pay-482", "482"]),
    ("Deploy to blue-green-7 first", ["blue-green-7"]),
    ("The freeze starts on 2026-02-09", ["2026-02-09"]),
    ("Don't retry on a 400", ["don't retry", "retries"]),
    ("The entry point is src/app/main.py", ["src/app/main.py", "main.py"]),
    ("Prefer std::vector to arrays", ["std::vector", "vector"]),
    ("Pinned to node 20.11", ["node 20.11", "20.11"]),
    ("Call parseHTTPResponse first", ["parseHTTPResponse", "http response", "parse_http_response"]),
    ("The engine is in C++", ["c++"]),
    ("部署前必须先备份数据库", ["备份", "备份数据库"]),
    ("本番環境ではキャッシュを無効にする", ["キャッシュ", "ｷｬｯｼｭ"]),
    ("请用pnpm安装", ["pnpm"]),
    ("배포는 금요일에 하지 않는다", ["금요일"]),
    ("ห้ามลบฐานข้อมูลเด็ดขาด", ["ฐานข้อมูล"]),
    ("Meet at the café", ["cafe", "CAFÉ", unicodedata.normalize("NFD", "café")]),
    ("Đường truyền chậm", ["duong truyen"]),
    ("Резервные копии хранятся месяц", ["резервная копия"]),
    ("डेटाबेस का बैकअप लें", ["बैकअप"]),
]
DECOYS = ["PAY-483 is done", "Deploy to blue-green-8", "The thaw is 2026-09-02", "Try node 11.20"]


@pytest.mark.parametrize("fixture", ["memory", "smart"])
def test_each_query_finds_the_memory_that_holds_it(request, fixture):
    memory = request.getfixturevalue(fixture)
    for text in [*DECOYS, *(text for text, _ in CASES), "src/lib/other.py is unused"]:
        memory.remember(text)
    found = {
        query: texts(memory.recall(query, limit=1)) for _, queries in CASES for query in queries
    }
    assert found == {query: [text] for text, queries in CASES for query in queries}


@pytest.mark.parametrize(
    "query", ['"open quote', "(", "*", "NOT", "a AND", "%", "'; --", "\\", "_"]
)
def test_no_query_is_syntax(memory, query):
    memory.remember("Something else entirely")
    reply = memory.recall(query)
    assert (reply.match, reply.memories) == ("none", [])


def test_titles_tags_and_files_are_searched(memory):
    memory.remember("Body", title="Heading", tags=["label"], files=["src/cart.py"])
    assert all(memory.recall(query).memories for query in ("heading", "label", "cart.py"))


def test_a_question_word_of_another_language_is_no_keyword(memory):
    memory.remember("Welche Farbe, welche Schrift und welche Bilder wir nehmen, ist noch offen")
    memory.remember("Die Datenbank ist Postgres")
    assert texts(memory.recall("Welche Datenbank nutzt der Dienst?")) == [
        "Die Datenbank ist Postgres"
    ]
