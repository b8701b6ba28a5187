import inspect

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import byheart


@pytest.mark.parametrize(
    ("tags", "read"),
    [
        ('["db","ci"]', ["db", "ci"]),
        ("['db', 'ci']", ["db", "ci"]),
        ("db", ["db"]),
        ("db, ci", ["db", "ci"]),
        ("", []),
        ([" db ", "db", "", None, 7], ["db", "7"]),
    ],
)
def test_a_list_is_read_in_any_usual_form(memory, tags, read):
    assert memory.show(memory.remember("Text", tags=tags).id).tags == read


@pytest.mark.parametrize("limit", ["2", 2.0, " 2 "])
def test_a_number_is_read_in_any_usual_form(memory, limit):
    for number in range(3):
        memory.remember(f"Text {number}")
    assert len(memory.recall(limit=limit).memories) == 2


def test_only_arguments_that_are_not_text_are_parsed(memory):
    shown = memory.show(memory.remember('{"a": 1}', metadata='{"b": [2]}', pin="true").id)
    assert (shown.text, shown.metadata, shown.pinned) == ('{"a": 1}', {"b": [2]}, True)


def test_blank_optional_arguments_count_as_absent(memory):
    memory.remember("Text", kind="", scope="", project="", at="", replaces="")
    blanks = dict.fromkeys(["kind", "scope", "since", "cursor", "project", "limit", "tags"], "")
    assert memory.recall(" ", **blanks).memories[0].kind == "fact"


def nested(depth):
    value = {}
    for _ in range(depth - 1):
        value = {"a": value}
    return value


@pytest.mark.parametrize(
    ("operation", "arguments", "message"),
    [
        ("recall", {"limit": "many"}, "`limit` must be a whole number, not 'many'"),
        ("recall", {"limit": 2.5}, "`limit` must be a whole number"),
        ("recall", {"limit": 0}, "`limit` must be between 1 and 100"),
        ("recall", {"limit": 101}, "`limit` must be between 1 and 100"),
        ("recall", {"query": "x" * 10_001}, "`query` has 10,001 characters"),
        ("recall", {"since": "next Tuesday"}, "`since` is not a date"),
        ("recall", {"since": "2026-02-30"}, "`since` is not a date"),
        ("recall", {"since": "2026", "until": "2025"}, "later than"),
        ("recall", {"cursor": "nonsense"}, "`cursor`"),
        ("recall", {"scope": "global"}, "project, user, session"),
        ("remember", {"text": " \n"}, "`text` is missing or empty"),
        ("remember", {"text": None}, "`text` is missing or empty"),
        ("remember", {"text": "x" * 1_048_577}, "limit is 1,048,576"),
        ("remember", {"text": "a\0b"}, "NUL"),
        ("remember", {"text": "a\ud800"}, "not valid Unicode"),
        ("remember", {"text": "x", "tags": list(range(51))}, "`tags` has 51 items"),
        ("remember", {"text": "x", "pin": "perhaps"}, "`pin` must be true or false"),
        ("remember", {"text": "x", "scope": "all"}, "project, user, session"),
        ("remember", {"text": "x", "metadata": nested(65)}, "deeper than 64"),
        ("forget", {"ids": []}, "`ids` is missing or empty"),
        ("forget", {"ids": list(range(501))}, "limit is 500"),
        ("revise", {"id": "x", "state": "deleted"}, "one of: active, archived"),
    ],
)
def test_bad_input_is_refused_by_name(memory, operation, arguments, message):
    with pytest.raises(byheart.InvalidInput, match=message):
        getattr(memory, operation)(**arguments)
    assert memory.status().memories == 0


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


@pytest.mark.parametrize("operation", ["remember", "recall", "show", "revise", "forget", "rate"])
@settings(max_examples=150)
@given(data=st.data())
def test_any_value_gives_a_reply_or_a_byheart_error(memory, operation, data):
    id = memory.remember("Something to act on").id
    method = getattr(memory, operation)
    described = inspect.signature(method).parameters
    valid = {"text": "Text", "id": id, "ids": [id], "helpful": True}
    arguments = {name: valid[name] for name, p in described.items() if p.default is p.empty}
    name = data.draw(st.sampled_from(list(described)))
    try:
        reply = method(**arguments | {name: data.draw(JSON)})
    except byheart.ByheartError as error:
        assert str(error).endswith(".")
    else:
        assert type(reply).__name__ in byheart.__all__


def test_a_date_is_read_as_people_write_it(memory):
    dates = {
        "25 March 2026": "2026-03-25T00:00:00Z",
        "Wed, Sept 2nd, 2026 at 3:05 p.m.": "2026-09-02T15:05:00Z",
        "02-Jan-2026 12:30 AM +02:00": "2026-01-01T22:30:00Z",
        "01.02.2026": "2026-02-01T00:00:00Z",
        "3/25/2026 9:30": "2026-03-25T09:30:00Z",
        "25/3/2026": "2026-03-25T00:00:00Z",
        "2026/1/2 9:30 UTC": "2026-01-02T09:30:00Z",
        "2026年1月2日": "2026-01-02T00:00:00Z",
    }
    for written, meant in dates.items():
        assert memory.show(memory.remember(written, at=written).id).at == meant


def test_a_date_that_needs_a_guess_is_refused(memory):
    with pytest.raises(byheart.InvalidInput, match="Write it as 2026-02-01 or 2026-01-02"):
        memory.remember("x", at="01/02/2026")
    for written in ("March 2026", "25 March", "25/03/26", "1/2026/2", "25 March 2026 9:30 EST"):
        with pytest.raises(byheart.InvalidInput, match="`at` is not a date"):
            memory.remember("x", at=written)
