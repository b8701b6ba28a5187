"""Does the right memory come back? Every set, on every system."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from statistics import fmean

from benchmarks import metrics, report, sets, systems
from benchmarks.options import Options
from benchmarks.rankings import GROUPS, HITS, rankings
from benchmarks.report import Target
from benchmarks.sets import Question, Store

DEFAULT = "byheart-best"
# Whatever the default must not fall below. `fast` is left out: it is not one signal alone.
RIVALS = ("mempalace", "mcp-memory-service", "byheart-keyword", "vectors", "fts5")
FLOORS = {
    "locomo-turns": {"share@10": 0.80, "MRR@10": 0.64},
    "locomo-turns-bare": {"share@10": 0.72, "MRR@10": 0.60},
    "locomo-facts": {"share@10": 0.67, "MRR@10": 0.61},
    "longmemeval": {"all@5": 0.91},
    "knowl": {"MRR@10": 0.96},
    "coding-memory": {"share@10": 0.89, "MRR@10": 0.75},
    "xquad": {"share@10": 0.98},
}


@dataclass
class Row:
    """The scores of a set, or of one type of its questions: by system, a dict per question."""

    scores: dict[str, list[dict[str, float]]] = field(default_factory=lambda: defaultdict(list))

    @property
    def questions(self) -> list[dict[str, float]]:
        return next(iter(self.scores.values()))

    def mean(self, system: str, metric: str) -> float:
        return fmean(scores[metric] for scores in self.scores[system])


def run(options: Options) -> Iterator[str]:
    measured = systems.chosen(options)
    rows: dict[str, Row] = defaultdict(Row)
    for name, store in _stores(options):
        for system in measured:
            found = rankings(options, system, store)
            labels = {item.key: item.labels for item in store.items}
            for question in store.questions:
                scores = _score(store, question, [labels[key] for key in found[question.query]])
                rows[name].scores[system.name].append(scores)
                if name == "coding-memory":
                    rows[f"{name}: {question.type}"].scores[system.name].append(scores)

    yield report.table(
        ["Set", "Questions", "Metrics", *(system.name for system in measured)],
        (_cells(name, row) for name, row in rows.items()),
    )
    yield "Versions: " + ", ".join(f"{s.name} {s.version()}" for s in measured) + "."
    if any(system.name == DEFAULT for system in measured):
        yield report.targets(t for name, row in rows.items() for t in _targets(name, row))


def _stores(options: Options) -> Iterator[tuple[str, Store]]:
    for name, load in sets.catalogue(options.data).items():
        if name in options.sets or not options.sets:
            for store in islice(load(), options.stores):
                answerable = [question for question in store.questions if question.gold]
                yield name, replace(store, questions=answerable[:: options.every])


def _score(store: Store, question: Question, ranking: list[metrics.Labels]) -> dict[str, float]:
    if store.grouped:
        return {f"all@{GROUPS}": metrics.all_at(GROUPS, metrics.by_group(ranking), question.gold)}
    return {
        f"share@{HITS}": metrics.share_at(HITS, ranking, question.gold),
        f"MRR@{HITS}": metrics.mrr_at(HITS, ranking, question.gold),
    }


def _cells(name: str, row: Row) -> list[str]:
    names = list(row.questions[0])
    means = [" / ".join(report.number(row.mean(s, m)) for m in names) for s in row.scores]
    return [name, f"{len(row.questions):,}", " / ".join(names), *means]


def _targets(name: str, row: Row) -> Iterator[Target]:
    if ":" in name and not name.endswith("paraphrase"):
        return
    floors = FLOORS.get("xquad" if name.startswith("xquad") else name, {})
    for metric in row.questions[0]:
        ours = row.mean(DEFAULT, metric)
        if metric in floors:
            yield Target(f"{name}, {metric}", ours, "at least", floors[metric])
        if rivals := {rival: row.mean(rival, metric) for rival in RIVALS if rival in row.scores}:
            best = max(rivals, key=rivals.__getitem__)
            label = f"{name}, {metric}, against the best other ({best})"
            yield Target(label, ours, "at least", rivals[best])
