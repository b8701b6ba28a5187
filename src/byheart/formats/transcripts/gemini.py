"""Gemini CLI: `~/.gemini/tmp/SLUG/chats/session-TIME-ID.jsonl`. A later row can replace one."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Raw, Struct, field, json

from byheart import files
from byheart.formats.transcripts import steps
from byheart.formats.transcripts.steps import Step, Todo, Transcript

_FILES_FOLLOW = "--- Content from referenced files ---"


class _Part(Struct):
    text: str = ""


class _Call(Struct):
    name: str
    status: str = ""
    args: Raw = Raw(b"{}")
    result: Raw = Raw(b"null")


class _Row(Struct):
    id: str = ""
    type: str = ""
    timestamp: datetime | None = None
    content: str | list[_Part] = ""
    calls: list[_Call] = field(default_factory=list, name="toolCalls")
    rewind_to: str = field(default="", name="$rewindTo")
    session: str = field(default="", name="sessionId")


class _Arguments(Struct):
    command: str = ""
    file_path: str = ""
    todos: list[Todo] = []


class _Output(Struct):
    output: str = ""


class _Response(Struct):
    response: _Output = field(default_factory=_Output)


class _Result(Struct, rename="camel"):
    function_response: _Response = field(default_factory=_Response)


def find(roots: Sequence[str]) -> Iterator[Transcript]:
    for entry in steps.entries(steps.client_folder("GEMINI_CLI_HOME", "") / ".gemini/tmp"):
        for transcript in steps.files_in(f"{entry.path}/chats"):
            transcript.id = transcript.id.rpartition("-")[2]  # how the session's id begins
            yield transcript


def folder(transcript: Transcript) -> str:
    marker = Path(transcript.path).parent.with_name(".project_root")
    return files.decode(marker.read_bytes(), "replace").strip()


def read(transcript: Transcript, position: int) -> Iterator[Step]:
    messages: dict[str, list[Step]] = {}

    def convert(line: bytes) -> list[Step]:
        row = json.decode(line, type=_Row)
        if row.rewind_to:
            while row.rewind_to in messages:
                messages.popitem()
        elif row.id and row.type:
            messages[row.id] = list(_of_message(row))
            for step in messages[row.id]:
                step.at = steps.instant(row.timestamp)
            return messages[row.id]
        elif not row.session and not re.match(rb'\s*\{\s*"\$', line):
            raise ValueError("neither a message, the header nor a change to them")
        return []

    yield from [s for s in steps.read_lines(transcript.path, position, convert) if _unknown(s)]
    for found in messages.values():
        yield from found


def _unknown(step: Step) -> bool:
    return step.kind == "unknown"


def _of_message(row: _Row) -> Iterator[Step]:
    text = row.content
    if not isinstance(text, str):
        text = "\n".join(part.text for part in text)
    if row.type == "user" and text.strip():
        yield Step("prompt", text.partition(_FILES_FOLLOW)[0], id=row.id)
    elif row.type == "gemini":
        yield Step("answer", text)
        yield from map(_of_call, row.calls)


def _of_call(call: _Call) -> Step:
    known = ("run_shell_command", "write_file", "replace", "write_todos")
    if call.status != "success" or call.name not in known:
        return Step("tool")
    given = json.decode(call.args, type=_Arguments)
    if call.name == "write_todos":
        return steps.plan(given.todos)
    if call.name != "run_shell_command":
        return Step("edit", given.file_path)
    results = json.decode(call.result, type=list[_Result] | None) or []
    output = "\n".join(result.function_response.response.output for result in results)
    # The status is `success` whatever the command's own was.
    printed, found, code = f"\n{output}".rpartition("\nExit Code: ")
    if found and re.match(r"[1-9]", code):
        return Step("failed", given.command, printed.split("Output: ", 1)[-1])
    return Step("worked", given.command)
