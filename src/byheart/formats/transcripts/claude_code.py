"""Claude Code: `~/.claude/projects/FOLDER/ID.jsonl`, with a row for each message."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import islice

from msgspec import Raw, Struct, json

from byheart.formats.transcripts import steps
from byheart.formats.transcripts.steps import Step, Todo, Transcript

_EDITS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_BOOKKEEPING = re.compile(
    r"api-request.*|attachment|system|summary|progress|queue-operation|last-prompt|tools-used"
    r"|call-started|atis-latch|tag|pr-link|.*(mode|title|state|snapshot)|agent-.*"
)
# Claude Code shortens a long folder's name.
_SLUG = 150
_OPENING_ROWS = 200


class _Row(Struct, rename="camel"):
    type: str
    message: Raw = Raw(b"null")
    uuid: str = ""
    timestamp: datetime | None = None
    cwd: str = ""
    row_source: str = ""
    is_meta: bool | None = False
    is_sidechain: bool | None = False
    is_compact_summary: bool | None = False
    is_api_error_message: bool | None = False


class _Block(Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = Raw(b"{}")
    tool_use_id: str = ""
    is_error: bool | None = False
    content: Raw = Raw(b'""')


class _Message(Struct):
    content: str | list[_Block]
    model: str = ""


class _Input(Struct):
    command: str = ""
    file_path: str = ""
    notebook_path: str = ""
    todos: list[Todo] = []


def find(roots: Sequence[str]) -> Iterator[Transcript]:
    starts = tuple(map(_slug, roots))
    for entry in steps.entries(steps.client_folder("CLAUDE_CONFIG_DIR", ".claude") / "projects"):
        if _slug(entry.name).startswith(starts):
            yield from steps.files_in(entry.path)


def _slug(path: str) -> str:
    return re.sub(r"[^a-z0-9]", "-", path[:_SLUG].lower())


def folder(transcript: Transcript) -> str:
    for _, line in islice(steps.lines(transcript.path), _OPENING_ROWS):
        with suppress(ValueError, RecursionError):
            if cwd := json.decode(line, type=_Row).cwd:
                return cwd
    return ""


def read(transcript: Transcript, position: int) -> Iterator[Step]:
    return steps.read_lines(transcript.path, position, partial(_convert, {}))


def _convert(waiting: dict[str, Step], line: bytes) -> list[Step]:
    """`waiting` holds what each call will have done, until its result says that it has."""
    row = json.decode(line, type=_Row)
    if row.type not in ("user", "assistant"):
        if not _BOOKKEEPING.fullmatch(row.type):
            raise ValueError(row.type)
        return []
    injected = row.is_meta or row.is_compact_summary or row.row_source == "hook"
    if injected or row.is_sidechain or row.is_api_error_message:
        return []
    message = json.decode(row.message, type=_Message)
    blocks = message.content
    if isinstance(blocks, str):
        blocks = [_Block("text", blocks)]
    if row.type == "assistant":
        found = [] if message.model == "<synthetic>" else list(_of_agent(blocks, waiting))
    elif results := [block for block in blocks if block.type == "tool_result"]:
        found = list(_of_results(results, waiting))
    else:
        found = [Step("prompt", _text(blocks), id=row.uuid)]
    for step in found:
        step.at = steps.instant(row.timestamp)
    return found


def _of_agent(blocks: list[_Block], waiting: dict[str, Step]) -> Iterator[Step]:
    for block in blocks:
        if block.type == "text":
            yield Step("answer", block.text)
        elif block.type == "tool_use":
            yield Step("tool")
            if block.name == "Bash":
                waiting[block.id] = Step("worked", json.decode(block.input, type=_Input).command)
            elif block.name in _EDITS:
                given = json.decode(block.input, type=_Input)
                waiting[block.id] = Step("edit", given.file_path or given.notebook_path)
            elif block.name == "TodoWrite":
                yield steps.plan(json.decode(block.input, type=_Input).todos)


def _of_results(results: list[_Block], waiting: dict[str, Step]) -> Iterator[Step]:
    for result in results:
        if not (step := waiting.pop(result.tool_use_id, None)):
            continue
        if not result.is_error:
            yield step
        elif step.kind == "worked":
            content = json.decode(result.content, type=str | list[_Block])
            output = content if isinstance(content, str) else _text(content)
            if output.startswith("Exit code"):  # any other error kept it from running
                yield Step("failed", step.text, output.partition("\n")[2])


def _text(blocks: list[_Block]) -> str:
    return "\n".join(block.text for block in blocks if block.type == "text")
