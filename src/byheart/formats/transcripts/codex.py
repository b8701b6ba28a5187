"""Codex: `~/.codex/sessions/YYYY/MM/DD/rollout-TIME-ID.jsonl`, with a row for each event."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec import Raw, Struct, json

from byheart.formats.transcripts import steps
from byheart.formats.transcripts.steps import Step, Todo, Transcript

_BOOKKEEPING = ("session_meta", "turn_context", "world_state", "compacted")
_UUID = 36


class _Row(Struct):
    type: str
    payload: Raw
    timestamp: datetime | None = None


class _Session(Struct):
    cwd: str = ""
    thread_source: str | None = None
    source: str | dict[str, Raw] = ""


class _Payload(Struct):
    type: str
    item: Raw = Raw(b"null")
    message: str = ""
    name: str = ""
    arguments: Raw = Raw(b'""')


class _Typed(Struct):
    type: str


class _Part(Struct):
    text: str = ""


class _Item(Struct):
    id: str = ""
    content: list[_Part] = []
    command: list[str] | str = ""
    exit_code: int | None = None
    aggregated_output: Raw = Raw(b"null")
    changes: dict[str, Raw] = {}
    status: str = "completed"


class _Plan(Struct):
    plan: list[Todo]


def find(roots: Sequence[str]) -> Iterator[Transcript]:
    """All of them, since only its first row says where one was held."""
    home = steps.client_folder("CODEX_HOME", ".codex")
    for name in ("sessions", "archived_sessions"):
        for transcript in _below(home / name):
            transcript.id = transcript.id[-_UUID:]
            yield transcript


def _below(folder: str | Path) -> Iterator[Transcript]:
    yield from steps.files_in(folder)
    for entry in steps.entries(folder):
        if entry.is_dir(follow_symlinks=False):
            yield from _below(entry.path)


def folder(transcript: Transcript) -> str:
    return _session(transcript).cwd


def _session(transcript: Transcript) -> _Session:
    for _, line in steps.lines(transcript.path):
        with suppress(ValueError, RecursionError):
            return json.decode(json.decode(line, type=_Row).payload, type=_Session)
        break
    return _Session()


def read(transcript: Transcript, position: int) -> Iterator[Step]:
    session = _session(transcript)
    # A subagent's task reads like a person's message.
    if session.thread_source != "subagent" and "subagent" not in session.source:
        yield from steps.read_lines(transcript.path, position, _convert)


def _convert(line: bytes) -> list[Step]:
    row = json.decode(line, type=_Row)
    if row.type in _BOOKKEEPING:
        return []
    if row.type not in ("event_msg", "response_item"):
        raise ValueError(row.type)
    payload, found = json.decode(row.payload, type=_Payload), []
    match payload.type:
        case "item_completed":
            found = _of_item(payload.item)
        case "user_message":  # before Codex wrote items
            found = [Step("prompt", payload.message)]
        case "agent_message":
            found = [Step("answer", payload.message)]
        case "function_call" if payload.name == "update_plan":
            arguments = json.decode(payload.arguments, type=str)
            found = [steps.plan(json.decode(arguments, type=_Plan).plan)]
        case "function_call" | "custom_tool_call":
            found = [Step("tool")]
    for step in found:
        step.at = steps.instant(row.timestamp)
    return found


def _of_item(raw: Raw) -> list[Step]:
    kind = json.decode(raw, type=_Typed).type
    if kind not in ("UserMessage", "AgentMessage", "CommandExecution", "FileChange"):
        return []
    item = json.decode(raw, type=_Item)
    if kind == "FileChange":
        return [Step("edit", path) for path in item.changes if item.status == "completed"]
    if kind != "CommandExecution":
        text = "\n".join(part.text for part in item.content)
        return [Step("prompt" if kind == "UserMessage" else "answer", text, id=item.id)]
    if item.exit_code:
        output = json.decode(item.aggregated_output, type=str | None)
        return [Step("failed", _command(item.command), output or "")]
    return [Step("worked", _command(item.command))] if item.exit_code == 0 else []


def _command(given: list[str] | str) -> str:
    """Without the shell that Codex wraps it in."""
    if isinstance(given, str):
        return given
    wrapped = len(given) > 2 and given[-2] in ("-c", "-lc", "-Command")
    return given[-1] if wrapped else shlex.join(given)
