"""Whether hooks speak when a memory would help, and keep quiet otherwise."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from statistics import fmean

from benchmarks import histories, report, sets
from benchmarks.options import Options
from benchmarks.report import Target
from benchmarks.sets import Question, Store
from benchmarks.systems.product import Home, Server, embedded, new_home

_TARGETS = {
    "Lines sent at a prompt that are useful": 0.6,
    "Prompts with a useful memory that get one": 0.6,
    "Quiet on on-topic prompts with none": 0.75,
    "Quiet on small talk": 0.97,
    "Failed commands whose saved fix arrives": 0.9,
    "Quiet on failed commands with no saved fix": 0.95,
}
_USEFUL, _SERVED, _ON_TOPIC, _SMALL_TALK, _FIXED, _UNFIXED = _TARGETS
_SESSIONS = count()

Outcomes = dict[str, list[bool]]


def run(options: Options) -> Iterator[str]:
    coding = next(sets.coding_memory("test"))
    small_talk = [question for question in coding.questions if question.type == "chatter"]
    stores = [next(sets.project(name)) for name in sets.projects()]
    stores = [Store(s.name, s.items, s.questions + small_talk) for s in stores] + [coding]
    results = {}
    for store in [store for store in stores if store.name in options.sets] or stores:
        results[store.name] = _measure(options, store, learned=False)
        if store is not coding:
            results[f"{store.name}, commits learned"] = _measure(options, store, learned=True)
    yield report.table(
        ["Measure", *results],
        ([name, *(_share(found[name]) for found in results.values())] for name in _TARGETS),
    )
    yield report.targets(
        Target(f"{store}: {name}", fmean(found[name]), "at least", wanted, unit="%")
        for store, found in results.items()
        for name, wanted in _TARGETS.items()
        if found[name] and store != coding.name
    )


def _share(outcomes: list[bool]) -> str:
    return f"{fmean(outcomes):.0%} ({sum(outcomes)} of {len(outcomes)})" if outcomes else ""


def _measure(options: Options, store: Store, *, learned: bool) -> Outcomes:
    report.progress(f"unasked: {store.name}")
    found: Outcomes = defaultdict(list)
    with new_home(options) as home:
        home.copy_store(embedded(options, tuple(store.items)))
        if learned:
            _learn_commits(options, home, store.name)
        with home.serve_ready("fast") as server:
            for question in store.questions[:: options.every]:
                gold = {item.key for item in store.items if item.labels & question.gold}
                _prompt(home, question, gold, found)
                if question.query.startswith("$ ") and "\n" in question.query:
                    _failure(home, server, question, gold, found)
    return found


def _prompt(home: Home, question: Question, gold: set[str], found: Outcomes) -> None:
    sent = _hook(home, "UserPromptSubmit", prompt=question.query)
    found[_USEFUL] += (id in gold for id in sent)
    if gold:
        found[_SERVED].append(bool(sent & gold))
    elif question.type != "off_topic":
        found[_SMALL_TALK if question.type == "chatter" else _ON_TOPIC].append(not sent)


def _failure(
    home: Home, server: Server, question: Question, gold: set[str], found: Outcomes
) -> None:
    """Each is tried again with its fix archived, since few have no fix to begin with."""
    command, _, output = question.query.removeprefix("$ ").partition("\n")
    call = {"tool_name": "Bash", "tool_input": {"command": command}}

    def fail() -> tuple[set[str], set[str]]:
        """What came before the command because it names it, and what the failure brought."""
        session = str(next(_SESSIONS))
        before = _hook(home, "PreToolUse", session, **call)
        error = f"Exit code 1\n{output}"
        return before, _hook(home, "PostToolUseFailure", session, error=error, **call)

    if gold:
        found[_FIXED].append(bool(gold & set.union(*fail())))
        server.call("forget", ids=list(gold))
    found[_UNFIXED].append(not fail()[1])
    for id in gold:
        server.call("revise", id=id, state="active")


def _hook(home: Home, name: str, session: str = "", **fields: object) -> set[str]:
    """The ids that one call sends. With no `session`, it is the first of a conversation."""
    text = home.hook("fast", session or str(next(_SESSIONS)), name, **fields)
    return set(re.findall(r"(?m)^- \[([\w-]+)", text))


def _learn_commits(options: Options, home: Home, name: str) -> None:
    """An episode is in no prompt's labels, so each one that is sent counts against the hooks."""
    project = json.loads((sets.PROJECTS / name / "project.json").read_bytes())
    clone = histories.clone_of(options, name, project["repository"])
    histories.borrow_commits(home, clone, project["old"])
    home.run("fast", "learn")
    home.run("fast", "models", "pull")
