from statistics import fmean

import pytest

from benchmarks import metrics, sets
from tests.support import DATA, cli, needs_data, texts, write_lines


def load(tmp_path, items):
    lines = ({"id": i.key, "text": i.text, "kind": i.kind, "at": i.at} for i in items)
    cli("import", write_lines(tmp_path / "set.jsonl", lines))


def quality(memory, store, questions):
    labels = {item.key: item.labels for item in store.items}
    rankings = [
        [labels[hit.id] for hit in memory.recall(q.query, limit=10).memories] for q in questions
    ]
    return [
        fmean(metric(10, ranking, q.gold) for ranking, q in zip(rankings, questions, strict=True))
        for metric in (metrics.share_at, metrics.mrr_at)
    ]


@pytest.mark.sqlite_only
def test_quality_and_silence_on_the_coding_set(smart, tmp_path):
    store = next(sets.coding_memory("tune"))
    load(tmp_path, store.items)
    answerable = [q for q in store.questions if q.gold]
    share, mrr = quality(smart, store, answerable)
    assert share >= 0.83 and mrr >= 0.68
    assert quality(smart, store, [q for q in answerable if q.type == "typo"])[1] >= 0.9
    off_topic = [smart.recall(q.query).match for q in store.questions if q.type == "off_topic"]
    assert off_topic.count("none") >= 0.9 * len(off_topic)


@pytest.mark.parametrize(
    ("mode", "floors"),
    [("keyword", (0.47, 0.44)), pytest.param("fast", (0.82, 0.68), marks=pytest.mark.slow)],
)
def test_quality_floors_on_the_held_out_half(request, repo, open_memory, tmp_path, mode, floors):
    if mode != "keyword":
        request.getfixturevalue("models")
    store = next(sets.coding_memory("test"))
    load(tmp_path, store.items)
    share, mrr = quality(open_memory(search=mode), store, [q for q in store.questions if q.gold])
    assert share >= floors[0] and mrr >= floors[1], (share, mrr)


@needs_data
def test_questions_on_other_subjects_get_silence_and_answerable_ones_do_not(smart, tmp_path):
    store = next(sets.locomo_facts(DATA))
    load(tmp_path, store.items)
    answerable, trivia = (
        fmean(smart.recall(q.query).match == "none" for q in questions[::3])
        for questions in (store.questions, next(sets.xquad(DATA, "en")).questions)
    )
    assert answerable <= 0.02 and trivia >= 0.85
    smart.remember("This project uses pnpm, never npm")
    assert texts(smart.recall("which package manager?"))[0].endswith("never npm")


@needs_data
@pytest.mark.parametrize(
    ("name", "floors"),
    [("locomo-turns", (0.75, 0.58)), ("xquad-th", (0.97, 0.9)), ("xquad-de", (0.95, 0.88))],
)
@pytest.mark.sqlite_only
def test_quality_floors_on_public_samples(smart, tmp_path, name, floors):
    store = next(sets.catalogue(DATA)[name]())
    load(tmp_path, store.items)
    measured = quality(smart, store, store.questions[::2])
    assert measured[0] >= floors[0] and measured[1] >= floors[1]


def test_a_store_of_three_answers_or_keeps_quiet(smart):
    for text in (
        "This project uses pnpm, never npm",
        "Deploys go out on Tuesdays",
        "Logs are JSON",
    ):
        smart.remember(text)
    assert texts(smart.recall("which package manager?"))[0].endswith("never npm")
    for query in ("which package manager?", "when do we deploy?"):
        assert smart.recall(query).match == "strong"
    for query in ("best way to proof sourdough", "capital of Mongolia", "สูตรต้มยำกุ้ง"):
        reply = smart.recall(query)
        assert (reply.match, reply.memories) == ("none", [])


@pytest.mark.parametrize(
    ("phrase", "day"),
    [
        ("yesterday", "2026-06-16"),
        ("last week", "2026-06-09"),
        ("in March 2025", "2025-03-20"),
        ("on 20 March, 2025", "2025-03-20"),
        ("on 2025-03-20", "2025-03-20"),
        ("in January", "2026-01-05"),
        ("two months ago", "2026-04-11"),
        ("in 2024", "2024-08-01"),
    ],
)
def test_a_date_in_the_query_picks_among_like_memories(memory, clock, phrase, day):
    for at in ("2024-08-01", "2025-03-20", "2026-01-05", "2026-04-11", "2026-06-09", "2026-06-16"):
        memory.remember("Fixed a flaky checkout test", kind="log", at=at)
    assert memory.recall(f"which test was fixed {phrase}?").memories[0].at.startswith(day)


@pytest.mark.parametrize(("kind", "lent"), [("conversation", True), ("fact", False)])
def test_only_a_conversation_lends_to_the_next_turn(memory, kind, lent):
    for text in ("Which database did you pick for billing?", "Postgres, in the end.", *"abcd"):
        memory.remember(text, kind=kind, at="2026-01-01")
    assert ("Postgres, in the end." in texts(memory.recall("billing database"))) is lent


def test_a_long_text_is_found_by_the_meaning_of_its_last_passage(smart):
    report = "The quarterly report covers revenue and hiring. " * 16
    dog = "The office dog is a golden retriever that sleeps by the door. " * 12
    smart.remember("\n\n".join([report] * 8 + [dog]))
    [hit] = smart.recall("is there a pet at work?").memories
    assert hit.excerpt and "retriever" in hit.text


def test_a_last_sentence_is_as_near_as_if_it_stood_alone(smart):
    sentence = "Customers are billed on the first day of each month."
    others = [item.text for item in next(sets.project("click")).items[:5]]
    ids = [smart.remember(text).id for text in (sentence, " ".join([*others, sentence]))]
    found = smart.recall("when do invoices go out?", explain=True).memories
    alone, last = ({m.id: m.explain["meaning"] for m in found}[id] for id in ids)
    assert last == pytest.approx(alone, abs=0.03)


@pytest.mark.sqlite_only
def test_a_hit_is_strong_only_if_it_stands_out(smart):
    for item in next(sets.project("click")).items:
        smart.remember(item.text)
    questions = next(sets.project("click")).questions
    strong = [(bool(q.gold), smart.recall(q.query).match == "strong") for q in questions]
    assert fmean(said for useful, said in strong if useful) > 0.7
    assert fmean(said for useful, said in strong if not useful) < 0.35


def test_a_word_that_runs_through_the_store_is_no_evidence(memory):
    for number in range(40):
        memory.remember(f"Fernhaul note {number}")
    memory.remember("Fernhaul ships by barge")
    assert memory.recall("fernhaul payroll taxes").match == "none"
    assert memory.recall("fernhaul barge").match == memory.recall("fernhaul").match == "strong"


def test_explain_gives_parts_that_add_up(smart):
    for text in (
        "Invoices are sent monthly",
        "Invoices are PDF files",
        "Invoices need a VAT number",
    ):
        smart.remember(text)
    top = smart.recall("how often are invoices sent?", explain=True).memories[0]
    parts = dict(top.explain)
    assert parts.pop("score") == pytest.approx(sum(parts.values()), abs=0.01)
    assert {"meaning", "keywords", "reranker"} <= set(parts)
    assert "meaning +" in cli("recall", "invoices", "--explain").stdout


@pytest.mark.parametrize("fixture", ["memory", "smart"])
def test_aliases_work_both_ways_and_go_with_their_memory(request, fixture):
    memory = request.getfixturevalue(fixture)
    for text in ("Nightly jobs run on k8s", "Upgrade Kubernetes quarterly", "Zephyr owns refunds"):
        memory.remember(text)
    memory.remember("We host on Kubernetes (k8s) in one region (Dublin)")
    assert "Nightly jobs run on k8s" in texts(memory.recall("Kubernetes"))
    assert "Upgrade Kubernetes quarterly" in texts(memory.recall("k8s"))
    cli("alias", "payments squad", "Zephyr")
    assert "Zephyr owns refunds" in texts(memory.recall("payments squad", limit=2))
    memory.forget(memory.recall(kind="alias").memories[0].id)
    assert memory.recall("squad").memories == []
