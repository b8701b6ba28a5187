import pytest

import byheart
from tests import stand_ins
from tests.support import cli, cli_json, texts, write_lines


@pytest.mark.parametrize("fixture", ["memory", "smart"])
@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        ("CI uses Node 18", "CI uses Node 22", "which Node does CI use?"),
        ("Timeout is 30 s", "Timeout is 90 s", "timeout"),
        ("Use the cache in tests", "Do not use the cache in tests", "use the cache in tests"),
    ],
)
def test_another_figure_or_a_denial_is_marked(request, fixture, old, new, query):
    memory = request.getfixturevalue(fixture)
    first = memory.remember(old)
    second = memory.remember(new)
    assert (second.similar[0].id, second.similar[0].maybe_outdated_by) == (first.id, second.id)
    assert f'replaces: ["{first.id}"]' in second.note
    newer, older = memory.recall(query).memories
    assert (newer.id, newer.maybe_outdated_by, older.maybe_outdated_by) == (
        second.id,
        None,
        second.id,
    )
    memory.remember(new, replaces=first.id)
    assert texts(memory.recall(query)) == [new]


@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        ("Team Red owns billing", "Team Blue owns billing", "billing owner"),
        ("Error reports are sent to Rollbar", "Error reports now go to Sentry", "error reports"),
    ],
)
def test_a_later_memory_on_the_same_point_is_listed_and_goes_first(smart, old, new, query):
    first, second = smart.remember(old), smart.remember(new)
    assert [(m.id, m.maybe_outdated_by) for m in second.similar] == [(first.id, None)]
    assert "`replaces`" in second.note
    assert texts(smart.recall(query)) == [new, old]


@pytest.mark.parametrize("fixture", ["memory", "smart"])
def test_a_long_series_does_not_bury_the_one_that_was_asked_for(request, fixture):
    memory = request.getfixturevalue(fixture)
    ports = [f"Port {number} is taken by the staging proxy" for number in range(8000, 8012)]
    for text in ports:
        memory.remember(text)
    assert texts(memory.recall("is port 8000 taken"))[1] == ports[0]


def test_both_hold_ends_the_mark_everywhere(memory):
    old, new = (memory.remember(f"We support Python {v}").id for v in ("3.11", "3.12"))
    assert memory.recall("python 3.11").memories[1].maybe_outdated_by == new
    cli("link", old, new, "--type", "differs_from")
    hits = memory.recall("python 3.11").memories
    assert hits[0].id == old and not any(hit.maybe_outdated_by for hit in hits)
    assert not found(cli_json("tidy"), "conflicts")


@pytest.mark.parametrize(
    "pair",
    [
        ("We support Safari", "We support Firefox"),
        ("Run the migrations before a deploy", "Never skip the migrations before a deploy"),
        ("staging is in eu-west-1", "production is in us-east-1"),
        ("The cart service runs on Go", "The search service runs on Rust"),
        ("The timeout for uploads is 60 s", "The timeout for reports is 10 s"),
        ("The API is written in Go", "The API is owned by the platform team"),
    ],
)
def test_look_alikes_are_no_conflict(smart, pair):
    saves = [smart.remember(text) for text in pair]
    hits = smart.recall(" ".join(pair)).memories
    assert len(hits) == 2
    assert not any(hit.maybe_outdated_by for hit in hits + saves[1].similar)


def test_an_update_in_other_words_goes_first(smart):
    old = "Git hooks are managed by lefthook; pre-commit only checks staged files."
    new = "Husky installs the git hooks, with lint-staged doing the pre-commit checks."
    for text in (old, "Branches are named after their ticket", new):
        smart.remember(text)
    assert texts(smart.recall("What manages our git hooks?"))[:2] == [new, old]


@pytest.mark.parametrize(
    ("answer", "later", "query"),
    [
        ("Logs are shipped to Datadog", "Logs must never hold addresses", "where do logs go?"),
        ("Unit tests run with vitest", "Unit tests live next to the source", "which test runner?"),
    ],
)
def test_another_fact_on_the_subject_does_not_pass_the_answer(smart, answer, later, query):
    smart.remember(answer)
    smart.remember(later)
    assert texts(smart.recall(query))[0] == answer


def test_any_version_can_be_brought_back(memory):
    id = memory.remember("One", tags=["a"]).id
    memory.revise(id, text="Two")
    memory.revise(id, text="Three", tags=["b"])
    assert cli_json("revert", id, 2)["version"] == 4
    assert (memory.show(id).text, memory.show(id).tags) == ("Two", ["a"])
    cli("revert", id, 3)
    assert texts(memory.recall("three", tags="b")) == ["Three"]
    assert "no version 9" in cli("revert", id, 9, code=1).stderr


def test_ratings_and_confidence_move_rank_within_bounds(smart):
    first, second = (
        smart.remember(f"Lint {name} with ruff", kind="log").id for name in ("src", "lib")
    )
    other = smart.remember("Ruff is also the name of a wading bird").id
    for id in (first, second):
        for _ in range(20):
            smart.rate([first, second], False)
            smart.rate([id, other], True)
        for _ in range(10):
            smart.rate(id, True)
        assert smart.recall("lint with ruff").memories[0].id == id
    for _ in range(30):
        smart.rate([first, second], False)
    smart.revise(second, confidence=0)
    assert [hit.id for hit in smart.recall("lint with ruff").memories] == [first, second, other]


def test_fading_labels_and_breaks_ties_but_hides_nothing(smart, clock):
    old = smart.remember("Invoices are numbered per country").id
    vital = smart.remember("The fire exit is by the lifts", importance=1).id
    stages = []
    for days in (0, 300, 500, 500):
        clock.advance(days=days)
        stages.append(smart.show(old).stage)
    assert stages == ["active", "dormant", "archived", "expired"]
    assert smart.show(vital).fading > smart.show(old).fading
    smart.remember("Invoices are sent as PDF")
    assert smart.recall("how are invoices numbered?").memories[0].id == old
    assert smart.status().memories == 3
    assert smart.show(old).stage == "active"  # it has just been used


def test_a_memory_is_preserved_for_good_or_until_a_date(memory, clock):
    kept, dated = (memory.remember(text).id for text in ("Kept", "Dated"))
    assert cli_json("preserve", kept)["until"] == "forever"
    cli("preserve", dated, "--until", "2100-01-01")
    clock.set("2099-01-01T00:00:00Z")
    assert memory.show(dated).fading == 1
    clock.set("2101-01-01T00:00:00Z")
    assert (memory.show(kept).fading, memory.show(dated).stage) == (1, "expired")
    clock.set("2027-01-01T00:00:00Z")  # releasing is an edit, which makes a memory fresh
    cli("preserve", kept, "--release")
    clock.set("2101-01-01T00:00:00Z")
    assert memory.show(kept).stage == "expired"


def found(report, name):
    return [[memory["text"] for memory in finding["memories"]] for finding in report.get(name, [])]


def test_repeats_merge_although_their_tags_do_not_all_fit(memory):
    for text in ("The build needs Java 21.", "build needs Java 21"):
        memory.remember(text, tags=[f"{text[0]}{number}" for number in range(40)])
    cli("tidy", "--apply")
    [kept] = memory.recall().memories
    assert len(memory.show(kept.id).tags) == 50


@pytest.mark.parametrize("fixture", ["memory", "smart"])
def test_tidy_merges_only_true_repeats_and_can_be_undone(request, fixture, tmp_path):
    memory = request.getfixturevalue(fixture)
    repeats = ["The build needs Java 21.", "build  needs Java 21"]
    near = [
        "Retry 3 times",
        "Retry 5 times",
        "Cache is on",
        "Cache is not on",
        "A calls B",
        "B calls A",
        "x > 1",
        "x < 1",
    ]
    for number, text in enumerate(repeats + near):
        memory.remember(text, tags=[f"t{number}"])
    memory.remember(repeats[0], scope="user")
    memory.remember("Perhaps the moon matters", confidence=0.1)
    cli(
        "import",
        write_lines(tmp_path / "in.jsonl", [{"text": "Ancient", "created_at": "2015-01-01"}]),
    )
    before = memory.recall(limit=100)
    report = cli_json("tidy")
    assert found(report, "repeats") == [repeats]
    assert ["Retry 3 times", "Retry 5 times"] in found(report, "conflicts")
    assert (found(report, "faded"), found(report, "low_confidence")) == (
        [["Ancient"]],
        [["Perhaps the moon matters"]],
    )
    assert memory.recall(limit=100) == before
    applied = cli_json("tidy", "--apply")
    assert applied["merged"] == 1
    assert [m.tags for m in memory.recall(tags="t1").memories] == [["t0", "t1"]]
    assert "Restored 1 memory" in cli("tidy", "--undo", applied["run"]).stdout
    assert [(m.text, m.tags) for m in memory.recall(limit=100).memories] == [
        (m.text, m.tags) for m in before.memories
    ]


@pytest.mark.parametrize("api", ["anthropic", "openai"])
def test_a_configured_model_drafts_summaries_and_saves_nothing(smart, home, api):
    pair = ["Reviews are required before merging", "A review is required before any merge"]
    for text in pair:
        smart.remember(text)
    assert "[drafts]" in cli("tidy", "--draft", code=1).stderr
    with stand_ins.model_api() as server:
        config = f'[drafts]\napi = "{api}"\nmodel = "m"\nurl = "{server.url}"\nkey_variable = "K"\n'
        (home / "config.toml").write_text(config, encoding="utf-8")
        assert found(cli_json("tidy"), "clusters") == [pair]
        assert server.requests == []
        server.faults.append((529, {"type": "error", "error": {"type": "overloaded_error"}}))
        assert (
            cli_json("tidy", "--draft", env={"K": stand_ins.KEY})["clusters"][0]["draft"]
            == "A draft."
        )
    assert pair[0] in server.requests[-1]["messages"][-1]["content"]
    assert sorted(texts(smart.recall())) == sorted(pair)


def test_an_erased_memory_cannot_be_reverted(memory):
    id = memory.remember("Gone").id
    memory.forget(id, erase=True)
    with pytest.raises(byheart.NotFound):
        memory.show(id)
    assert "no memory" in cli("revert", id, 1, code=1).stderr


@pytest.mark.sqlite_only
def test_a_crowd_of_near_identical_memories_hides_no_conflict_beside_it(memory, tmp_path):
    crowd = [f"Nightly build {n} of the billing service passed on the runner" for n in range(4200)]
    lines = [{"text": text, "kind": "log"} for text in crowd]
    lines += [
        {"text": "CI uses Node 18 for the web app"},
        {"text": "CI uses Node 22 for the web app"},
    ]
    cli("import", write_lines(tmp_path / "crowd.jsonl", lines))
    tidied = cli_json("tidy")
    [conflict] = tidied["conflicts"]
    assert [found["text"] for found in conflict["memories"]] == [one["text"] for one in lines[-2:]]
    assert tidied["found"]["clusters"] > 100
