"""Repositories and conversation files for `byheart learn` to read, and the tasks of sde-bench."""

import json
import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.options import Options, environment
from benchmarks.sets import MissingData, read
from benchmarks.systems.product import Home

Turns = list[dict[str, str]]
Commit = dict[str, Any]
"""`at`, `message` and `files`."""

_TUNED_ON = (
    "budget",
    "csvquote",
    "deploywave",
    "drainplan",
    "findhashtags",
    "listmerge",
    "overage",
)
_ALSO_TUNED_ON = ("retryjitter", "conversation-amended")
_FIRST_DAY = datetime(2026, 1, 5, tzinfo=UTC)
_DELIVERED = 0.8


@dataclass(frozen=True)
class Task:
    family: str  # The tasks of one share their bug report, and differ in where the decision is.
    source: str
    module: str
    report: str
    policy: str
    messages: tuple[str, ...]
    conversations: list[Turns]

    @property
    def tuned_on(self) -> bool:
        return self.family in _TUNED_ON or (self.family, self.source) == _ALSO_TUNED_ON

    def is_delivered(self, output: str) -> bool:
        """The method of the data's README, with the last conversation as the source."""
        said = [turn["text"] for turns in self.conversations[-1:] for turn in turns]
        source = _words(" ".join([*self.messages[:1], *said]))
        wanted = (_words(self.policy) & source) - _words(self.report)
        return len(wanted & _words(output)) >= _DELIVERED * len(wanted) > 0


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", text.lower()))


def load(data: Path) -> tuple[list[Task], list[Turns], list[Commit]]:
    """The tasks, the decoy conversations, and the host's commits."""
    whole = read(data / "sde-bench", "sde-bench*")
    return list(map(_task, whole["tasks"])), whole["decoys"], whole["commits"]


def _task(row: dict[str, Any]) -> Task:
    messages, conversations = (), row.get("conversations") or []
    if row["source"] == "history":
        decision = f"{row['decision_subject']}\n\n{row['decision_rationale']}"
        messages = decision, row["cause_subject"]
    if conversations and isinstance(conversations[0], dict):
        conversations = [conversations]
    family = row["codebase"].split("-")[1]
    parts = row["source"], row["module"], row["bug_report"], row["policy"]
    return Task(family, *parts, messages, conversations)


def make_repository(folder: Path, commits: Iterable[Commit], env: dict[str, str]) -> None:
    folder.mkdir(exist_ok=True)
    subprocess.run(["git", "init", "-q"], cwd=folder, env=env, check=True)
    stream = b"".join(_fast_import(commits))
    subprocess.run(["git", "fast-import", "--quiet"], input=stream, cwd=folder, env=env, check=True)
    subprocess.run(["git", "reset", "-q", "--hard", "made"], cwd=folder, env=env, check=True)


def clone_of(options: Options, name: str, address: str) -> Path:
    if not (clone := options.data / "repos" / name).is_dir():
        raise MissingData(f"Clone {address} into {clone}.")
    return clone


def borrow_commits(home: Home, clone: Path, head: str) -> None:
    """Gives the home's project that history, without its files and without copying it."""
    project, env = home.path / "project", environment(home.path)
    asked = ["git", "-C", clone, "rev-parse", "--path-format=absolute", "--git-path", "objects"]
    (project / ".git/objects/info/alternates").write_bytes(subprocess.check_output(asked))
    subprocess.run(["git", "update-ref", "HEAD", head], cwd=project, env=env, check=True)


def _fast_import(commits: Iterable[Commit]) -> Iterator[bytes]:
    for number, commit in enumerate(commits):
        seconds, message = datetime.fromisoformat(commit["at"]).timestamp(), commit["message"]
        yield f"commit refs/heads/made\ncommitter A <a@example.com> {seconds:.0f} +0000\n".encode()
        yield f"data {len(message.encode())}\n{message}\n".encode()
        for path in commit["files"]:
            yield f"M 644 inline {path}\ndata <<END\n# {number}\nEND\n".encode()


def commits_of(tasks: Iterable[Task]) -> Iterator[Commit]:
    messages = ((task.module, message) for task in tasks for message in task.messages or ["wip"])
    for days, (module, message) in enumerate(messages):
        at = _FIRST_DAY + timedelta(days=days)
        yield {"at": at.isoformat(), "message": message, "files": [module]}


def claude_folder(home: Path, project: Path) -> Path:
    folder = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def claude_rows(project: Path, name: str, day: float, turns: Iterable[dict[str, Any]]) -> str:
    """A turn has a `role`, and a `text` or a list of blocks as its `content`."""
    rows = []
    for number, turn in enumerate(turns):
        content = turn.get("content") or [{"type": "text", "text": turn["text"]}]
        at = _FIRST_DAY + timedelta(days=day, seconds=30 * number)
        row = {"type": turn["role"], "message": {"role": turn["role"], "content": content}}
        row |= {"uuid": f"{name}-{number}", "timestamp": at.isoformat(), "cwd": str(project)}
        rows.append(json.dumps(row | {"sessionId": name, "isSidechain": False}) + "\n")
    return "".join(rows)


def write_conversations(
    home: Path, project: Path, tasks: list[Task], decoys: list[Turns], *, wandering: bool
) -> None:
    """`wandering`: each task's go on to a decoy's subject, and every other starts with one too."""
    dated = [(number * 2.0, turns) for number, turns in enumerate(decoys)]
    spare = iter(decoys)
    for number, task in enumerate(tasks):
        for later, turns in enumerate(task.conversations):
            if wandering:
                turns = (next(spare) if number % 2 else []) + turns + next(spare)
            dated.append((3.5 * number + 90 * later + 0.25, turns))
    folder = claude_folder(home, project)
    for number, (day, turns) in enumerate(dated):
        name = f"conversation-{number}"
        (folder / f"{name}.jsonl").write_text(claude_rows(project, name, day, turns), "utf-8")
