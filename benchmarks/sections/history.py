"""Whether decisions in commits and past conversations reach an agent, with nothing saved."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from statistics import fmean

from benchmarks import histories, report
from benchmarks.histories import Task
from benchmarks.options import Options, environment
from benchmarks.report import Target
from benchmarks.systems.product import Home, new_home, pull_models

_COMMITS = "Decisions in commits"
_CONVERSATIONS = "Decisions in conversations"
_WANDERING = "Decisions in conversations that go on to another subject"
_AMENDED = "Amended decisions: the later one is delivered"
_QUIET = "Bug reports whose decision is not there that get no episode"
_TARGETS = {_COMMITS: 0.9, _CONVERSATIONS: 0.8, _WANDERING: 0.8, _QUIET: 0.8}
_MODES = {"keyword": "before vectors", "fast": "with vectors"}
_SESSIONS = count()


def run(options: Options) -> Iterator[str]:
    pull_models(options)
    tasks = histories.load(options.data)[0]
    found: dict[tuple[str, str, bool], list[bool]] = defaultdict(list)
    for name, source in (
        (_COMMITS, "history"),
        (_CONVERSATIONS, "conversation"),
        (_WANDERING, "conversation"),
        (_AMENDED, "conversation-amended"),
    ):
        held = [task for task in tasks if task.source == source]
        for mode, home in _learned(options, held, wandering=name != _CONVERSATIONS):
            for task in held:
                delivered = task.is_delivered(_work_on(home, mode, task))
                found[name, mode, task.tuned_on].append(delivered)
    # Each half of the reports is sent where all the other half's decisions are.
    reports = list({task.family: task for task in tasks}.values())
    for asked in (reports[::2], reports[1::2]):
        held = [task for task in tasks if all(task.family != other.family for other in asked)]
        for mode, home in _learned(options, held, wandering=True):
            for task in asked:
                sent = home.hook(mode, str(next(_SESSIONS)), "UserPromptSubmit", prompt=task.report)
                found[_QUIET, mode, task.tuned_on].append(not sent)
    columns = [(mode, tuned) for tuned in (False, True) for mode in _MODES]
    yield report.table(
        ["Measure", *(f"{'Tuned on' if t else 'Held out'}, {_MODES[m]}" for m, t in columns)],
        (
            [name, *(f"{sum(found[name, *c])} of {len(found[name, *c])}" for c in columns)]
            for name in dict.fromkeys(name for name, _, _ in list(found))
        ),
    )
    targets = []
    for mode, when in _MODES.items():
        for name, wanted in _TARGETS.items():
            share = fmean(found[name, mode, False])
            targets.append(Target(f"{name}, {when}", share, "at least", wanted, unit="%"))
        missed = found[_AMENDED, mode, False].count(False)
        targets.append(Target(f"Amendments missed, {when}", missed, "at most", 1, unit="tasks"))
    yield report.targets(targets)


def _learned(options: Options, tasks: list[Task], *, wandering: bool) -> Iterator[tuple[str, Home]]:
    """A project with these decisions, as it is right after `learn` and then with its vectors."""
    _, decoys, commits = histories.load(options.data)
    with new_home(options) as home:
        project, commits = home.path / "project", [*commits, *histories.commits_of(tasks)]
        histories.make_repository(project, commits, environment(home.path))
        histories.write_conversations(home.path, project, tasks, decoys, wandering=wandering)
        home.run("keyword", "learn")
        for mode in _MODES:
            report.progress(f"history: {len(tasks)} tasks, {_MODES[mode]}")
            if mode != "keyword":
                home.run(mode, "models", "pull")
            with home.serve_ready(mode):
                yield mode, home


def _work_on(home: Home, mode: str, task: Task) -> str:
    session, path = str(next(_SESSIONS)), str(home.path / "project" / task.module)
    at_prompt = home.hook(mode, session, "UserPromptSubmit", prompt=task.report)
    read = {"tool_name": "Read", "tool_input": {"file_path": path}}
    return f"{at_prompt}\n{home.hook(mode, session, 'PostToolUse', **read)}"
