"""The evaluation sets, each read in place and turned into stores of items and questions.

The data folder holds `locomo`, `longmemeval`, `knowl` and `xquad`. Each may hold a sample or the
full published file, plain or gzipped.
"""

import gzip
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

CODING_MEMORY = Path(__file__).parent / "coding_memory"
PROJECTS = Path(__file__).parent / "projects"
_KEY_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"


@dataclass(frozen=True)
class Item:
    """One memory. A system may see everything here but `labels`."""

    key: str  # Its position in the store, spelt as a byheart id, so it gives nothing away.
    text: str
    kind: str | None = None
    at: str | None = None
    labels: frozenset[str] = frozenset()  # The gold labels that it stands for.


@dataclass(frozen=True)
class Question:
    query: str
    gold: frozenset[str]  # Empty when the store has no answer.
    type: str = ""
    split: str = "test"


@dataclass(frozen=True)
class Store:
    name: str
    items: list[Item]
    questions: list[Question]
    # Gold names groups of items (chats), and a group ranks where its best item does.
    grouped: bool = False


class MissingData(Exception):
    """The data folder lacks a set."""


def key(position: int) -> str:
    return "".join(_KEY_ALPHABET[position >> shift & 31] for shift in range(45, -1, -5))


def locomo_turns(data: Path) -> Iterator[Store]:
    for sample in read(data / "locomo", "locomo*"):
        rows = []
        for chat, at in _locomo_chats(sample):
            for turn in sample["conversation"][chat]:
                photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                text = f"{turn['speaker']}: {turn['text']}{photo}"
                rows.append((text, "conversation", at, [turn["dia_id"]]))
        yield Store(sample["sample_id"], _items(rows), _locomo_questions(sample))


def locomo_turns_bare(data: Path) -> Iterator[Store]:
    for store in locomo_turns(data):
        yield replace(store, items=[replace(item, kind=None, at=None) for item in store.items])


def locomo_facts(data: Path) -> Iterator[Store]:
    for sample in read(data / "locomo", "locomo*"):
        rows = [
            (text, "fact", at, _turn_ids(cited))
            for chat, at in _locomo_chats(sample)
            for facts in sample["observation"].get(f"{chat}_observation", {}).values()
            for text, cited in facts
        ]
        yield Store(sample["sample_id"], _items(rows), _locomo_questions(sample))


def longmemeval(data: Path) -> Iterator[Store]:
    for case in read(data / "longmemeval", "longmemeval[-_]s*"):
        if case["question_id"].endswith("_abs"):
            continue
        chats = zip(
            case["haystack_session_ids"],
            case["haystack_dates"],
            case["haystack_sessions"],
            strict=True,
        )
        rows = [
            (turn["content"], "conversation", _iso(date, "%Y/%m/%d (%a) %H:%M"), [chat])
            for chat, date, turns in chats
            for turn in turns
            if turn["content"].strip()
        ]
        gold = frozenset(case["answer_session_ids"])
        question = Question(case["question"], gold, case["question_type"])
        yield Store(case["question_id"], _items(rows), [question], grouped=True)


def knowl(data: Path) -> Iterator[Store]:
    suite = read(data / "knowl", "retrieval-suite-v2")
    rows = [(f"{f['title']}. {f['content']}", None, None, [f["id"]]) for f in suite["fixtures"]]
    questions = [Question(c["query"], frozenset(c["expectedItemIds"])) for c in suite["cases"]]
    yield Store("knowl", _items(rows), questions)


def xquad(data: Path, language: str) -> Iterator[Store]:
    articles = read(data / "xquad", f"xquad.{language}")["data"]
    paragraphs = list(enumerate(p for article in articles for p in article["paragraphs"]))
    rows = [(p["context"], None, None, [str(n)]) for n, p in paragraphs]
    questions = [Question(p["qas"][0]["question"], frozenset([str(n)])) for n, p in paragraphs]
    yield Store(f"xquad-{language}", _items(rows), questions)


def coding_memory(split: str | None = None, folder: Path = CODING_MEMORY) -> Iterator[Store]:
    """The project's own set, with the questions that have no answer. `None` gives both halves."""
    facts = [f for name in ("facts", "updates", "lookalikes") for f in lines(folder, name)]
    rows = [(f["text"], f.get("kind"), f.get("at"), [f["id"]]) for f in facts]
    questions = [
        Question(q["query"], frozenset(q["gold"]), q["type"], q["split"])
        for q in lines(folder, "questions")
        if split in (None, q["split"])
    ]
    yield Store("coding-memory", _items(rows), questions)


def projects() -> list[str]:
    return sorted(path.parent.name for path in PROJECTS.glob("*/project.json"))


def project(name: str) -> Iterator[Store]:
    """A real repository's memories, with the prompts that have no useful one."""
    rows = [(m["text"], m["kind"], None, [m["id"]]) for m in lines(PROJECTS / name, "memories")]
    prompts = lines(PROJECTS / name, "prompts")
    questions = [Question(p["query"], frozenset(p["gold"]), p["type"]) for p in prompts]
    yield Store(name, _items(rows), questions)


def catalogue(data: Path) -> dict[str, Callable[[], Iterator[Store]]]:
    """Every set by name, as the benchmark reports it."""
    languages = sorted({path.name.split(".")[1] for path in data.glob("xquad/xquad.*.json*")})
    return {
        "locomo-turns": partial(locomo_turns, data),
        "locomo-turns-bare": partial(locomo_turns_bare, data),
        "locomo-facts": partial(locomo_facts, data),
        "longmemeval": partial(longmemeval, data),
        "knowl": partial(knowl, data),
        **{f"xquad-{language}": partial(xquad, data, language) for language in languages},
        "coding-memory": partial(coding_memory, "test"),
        **{name: partial(project, name) for name in projects()},
    }


def _items(rows: Iterable[tuple[str, str | None, str | None, list[str]]]) -> list[Item]:
    return [
        Item(key(position), text, kind, at, frozenset(labels))
        for position, (text, kind, at, labels) in enumerate(rows)
    ]


def _locomo_chats(sample: dict[str, Any]) -> Iterator[tuple[str, str]]:
    conversation = sample["conversation"]
    for name in conversation:
        if re.fullmatch(r"session_\d+", name):
            yield name, _iso(conversation[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")


def _locomo_questions(sample: dict[str, Any]) -> list[Question]:
    return [
        Question(qa["question"], frozenset(gold), f"category-{qa['category']}")
        for qa in sample["qa"]
        if qa["category"] <= 4 and (gold := _turn_ids(qa["evidence"]))
    ]


def _turn_ids(cited: str | list[str]) -> list[str]:
    # The labels come as one id, a list, or several ids in one string.
    return re.findall(r"D\d+:\d+", str(cited))


def _iso(date: str, layout: str) -> str:
    return datetime.strptime(date, layout).replace(tzinfo=UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def read(folder: Path, stem: str) -> Any:
    """Parses the largest match, so that a full file wins over a sample beside it."""
    paths = [*folder.glob(f"{stem}.json"), *folder.glob(f"{stem}.json.gz")]
    if not paths:
        raise MissingData(f"No {stem}.json or {stem}.json.gz in {folder}")
    path = max(paths, key=lambda p: p.stat().st_size)
    raw = path.read_bytes()
    return json.loads(gzip.decompress(raw) if path.suffix == ".gz" else raw)


def lines(folder: Path, name: str) -> list[Any]:
    path = folder / f"{name}.jsonl"
    if not path.exists():
        raise MissingData(f"No {path}")
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
