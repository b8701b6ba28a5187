"""Does recall keep quiet when the store has no answer, and only then?"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from statistics import fmean

from benchmarks import corpus, report, sets, systems
from benchmarks.options import Options
from benchmarks.report import Target
from benchmarks.sets import Question, Store
from benchmarks.systems.product import Byheart, Server, new_home

TYPES = ("off_topic", "answerable", "near_topic", "no_answer", "chatter", "trivia")
_TINY = 3
_UNANSWERABLE_PER_TINY_STORE = 12

# Each reply's `match`, by store, mode and type of question.
Tally = dict[tuple[str, str], dict[str, list[str]]]


def run(options: Options) -> Iterator[str]:
    modes = [s for s in systems.chosen(options) if isinstance(s, Byheart) and s.mode != "keyword"]
    tally: Tally = defaultdict(lambda: defaultdict(list))
    for label, store in _stores(options):
        report.progress(f"silence: {label}, {store.name}")
        for system in modes:
            with system.open(store.items) as server:
                _ask(server, store.questions[:: options.every], tally[label, system.mode])
    if _wanted(options, "coding-memory") and modes:
        _ask_large(options, [system.mode for system in modes], tally)

    for match in ("none", "strong"):
        yield f"The share of each type of question that was answered `{match}`."
        yield report.table(
            ["Store", "Mode", *TYPES],
            ([*row, *(_cell(got[kind], match) for kind in TYPES)] for row, got in tally.items()),
        )
    yield (
        "`trivia` is XQuAD's English questions, which also serve as `off_topic` for the other "
        "sets. The large store is filled up with sentences from Python's sources."
    )
    yield report.targets(
        target
        for (label, mode), replies in tally.items()
        for target in _targets(f"{label}, `{mode}`", replies)
    )


def _wanted(options: Options, name: str) -> bool:
    return name in options.sets or not options.sets


def _trivia(options: Options, kind: str) -> list[Question]:
    questions = next(sets.xquad(options.data, "en")).questions
    return [Question(question.query, frozenset(), kind) for question in questions]


def _coding(options: Options) -> Store:
    store = next(sets.coding_memory("test"))
    return replace(store, questions=store.questions + _trivia(options, "trivia"))


def _stores(options: Options) -> Iterator[tuple[str, Store]]:
    if _wanted(options, "coding-memory"):
        for store in islice(_tiny_stores(next(sets.coding_memory("test"))), options.stores):
            yield f"coding-memory, {_TINY}", store
        store = _coding(options)
        yield f"coding-memory, {len(store.items):,}", store
    for name in ("knowl", "locomo-facts", *sets.projects()):
        if _wanted(options, name):
            off_topic = _trivia(options, "off_topic")
            for store in islice(sets.catalogue(options.data)[name](), options.stores):
                yield name, replace(store, questions=store.questions + off_topic)


def _tiny_stores(whole: Store) -> Iterator[Store]:
    """Deals the gold facts out in threes, so that the answerable questions stay answerable."""
    gold = frozenset().union(*(question.gold for question in whole.questions))
    facts = [item for item in whole.items if item.labels & gold]
    unanswerable = cycle([question for question in whole.questions if not question.gold])
    count = len(facts) // _TINY
    for number in range(count):
        items = facts[number::count][:_TINY]
        held = frozenset().union(*(item.labels for item in items))
        questions = [q for q in whole.questions if q.gold and q.gold <= held]
        questions += islice(unanswerable, _UNANSWERABLE_PER_TINY_STORE)
        yield Store(f"store {number + 1} of {count}", items, questions)


def _ask_large(options: Options, modes: list[str], tally: Tally) -> None:
    store = _coding(options)
    label = f"coding-memory, {len(store.items) + options.size:,}"
    with new_home(options) as home:
        corpus.load_embedded(options, home, corpus.large(options).items)
        home.load(store.items, "fast")
        for mode in modes:
            with home.serve_ready(mode) as server:
                _ask(server, store.questions[:: options.every], tally[label, mode])


def _ask(server: Server, questions: list[Question], replies: dict[str, list[str]]) -> None:
    for question in questions:
        match = server.recall(query=question.query)["match"]
        replies["answerable" if question.gold else question.type].append(match)


def _cell(matches: list[str], match: str) -> str:
    return f"{matches.count(match) / len(matches):.1%} of {len(matches):,}" if matches else ""


def _targets(label: str, replies: dict[str, list[str]]) -> Iterator[Target]:
    if silent := [match == "none" for match in replies["off_topic"]]:
        yield Target(f"{label}: off-topic, `none`", fmean(silent), "at least", 0.9, unit="%")
    if silent := [match == "none" for match in replies["answerable"]]:
        yield Target(f"{label}: answerable, `none`", fmean(silent), "at most", 0.02, unit="%")
