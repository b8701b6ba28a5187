import csv
import io
import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart.formats import records, spreadsheet
from tests.importing import bring, has, stored, write
from tests.support import BYHEART, cli, cli_json

pytestmark = pytest.mark.sqlite_only

CLEAN = (
    'text,tags,date,confidence\n"Café, 5; ""x""\nmore","a, b",2025-03-25,0.5\nTwo,,2025-02-01,\n'
)
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "other names": CLEAN.replace("text,tags,date", " Content ,TAGS,Created At").encode(),
    "title and blank rows": ("Notes\n,,,\n\n" + CLEAN.replace("Two", ",,,\n\nTwo")).encode(),
    "semicolons": 'sep=;\ntext;tags;date;confidence\n"Café, 5; ""x""\nmore";"a;b";25.03.2025;0,5\n'
    "Two;;01.02.2025;\n".encode(),
    "day first": CLEAN.replace("2025-03-25", "25/03/25").replace("2025-02-01", "1/2/25").encode(),
    "month first": CLEAN.replace("2025-03-25", "3/25/2025 12:00 AM")
    .replace("2025-02-01", "02/01/2025")
    .encode(),
    "days counted": CLEAN.replace("2025-03-25", "45741").replace("2025-02-01", "45689").encode(),
    "months by name": CLEAN.replace("2025-03-25", '"March 25th, 2025"')
    .replace("2025-02-01", "1-Feb-2025")
    .encode(),
}


@pytest.mark.parametrize("content", [CLEAN.encode(), *SAVED.values()], ids=["clean", *SAVED])
def test_tables_as_people_save_them(memory, tmp_path, content):
    (tmp_path / "notes.csv").write_bytes(content)
    bring(tmp_path / "notes.csv", "csv")
    first, second = stored().values()
    assert first["text"].splitlines() == ['Café, 5; "x"', "more"]
    assert has(first, tags=["a", "b"], at="2025-03-25T00:00:00Z", confidence=0.5, metadata=None)
    assert has(second, text="Two", at="2025-02-01T00:00:00Z")


def test_a_row_is_not_taken_for_the_header_when_the_text_column_is_missing(memory, tmp_path):
    path = tmp_path / "notes.csv"
    path.write_text("tags,date,kind\nci,2026-03-25,fact\ndb,2026-03-26,decision\n")
    assert "no column named `text`" in cli("import", path, code=1).stderr
    assert not stored()


def test_a_doubtful_row_is_reported_and_not_guessed(memory, tmp_path):
    rows = (
        b'text,date\nOne,01/02/2025\nTwo,three,2025-01-01\nCaf\xe9,\n,2025-01-01\nFine,\n"Open,\n'
    )
    (tmp_path / "a.csv").write_bytes(rows)
    reply = cli_json("import", tmp_path / "a.csv", code=1)
    reasons = {item["place"]: item["reason"] for item in reply["skipped"] + reply["warnings"]}
    causes = {2: "2025-02-01 or 2025-01-02", 3: "3 cells", 4: "UTF-8", 5: "`text`", 7: "quotes"}
    assert len(reasons) == len(causes)
    assert all(cause in reasons[f"a.csv:{line}"] for line, cause in causes.items())
    assert list(stored()) == ["One", "Fine"] and stored()["One"]["metadata"] == {"at": "01/02/2025"}


def csv_export(**env):
    """The exact bytes, which `cli` does not give."""
    command = [*BYHEART, "export", "--format", "csv"]
    return subprocess.run(command, capture_output=True, check=True, env=os.environ | env).stdout


def test_cells_stay_text_and_come_back_the_same(memory, tmp_path):
    risky = ["=1+1", "+x", "-y", "@z", "\t=a", " =b", "007", "1.10", "2026-01-05", "TRUE", "'=q"]
    for text in risky:
        memory.remember(text, title="=title", tags=["=tag", "a,b"], metadata={"a": 1})
    memory.remember("Plain ✅", replaces=memory.remember("Old").id, pin=True, scope="user")
    data = csv_export()
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    assert [row["text"] for row in rows] == [*(f"'{text}" for text in risky), "Old", "Plain ✅"]
    assert rows[0]["title"] == "'=title"
    other = {"BYHEART_HOME": str(tmp_path / "other")}
    cli("import", write(tmp_path, {"a.csv": data.decode()}) / "a.csv", env=other)
    assert csv_export(**other) == data


cells = st.text("'=+-@ \t\r\n\",;[]1.aé", min_size=1).filter(str.strip)


@given(cells, cells)
def test_any_cell_survives_the_round_trip(text, title):
    data = b"".join(spreadsheet.write([{"text": text, "title": title}])).decode("utf-8-sig")
    [item] = spreadsheet.convert(records.read_table("a.csv", io.StringIO(data, newline="")))
    assert has(item.line, text=text, title=title)
