"""What a client's event says of a tool call: its command, its files, and whether it failed."""

import os
import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from byheart.model.agent_rules import NATIVE, Tools

Fields = dict[str, Any]

_SHELL = r"(?i)bash|powershell|shell|exec(_command)?|run_(shell_command|in_terminal)"
_EDITOR = r"(?i)^(?!mcp|todo).*(edit|write|replace|patch|create)"
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "absolute_path", "target_file")
_PATCHED = r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+?)\r?$"
_READER = r"(?:^|[;&|]\s*)(?:cat|sed|head|tail|nl|Get-Content)\s([^;&|\n]*)"
_WORD = r"""'[^']*'|"[^"]*"|\S+"""
_OWN = r"[-_:/](recall|remember|show)$"
_FLAGGED = r'"(isError|is_error)\\*": ?true'
_MOST_PATHS = 20
_LONGEST = 4000

_FAILURE_KEYS = ("error", "isError", "is_error", "interrupted", "exit_code", "exitCode", "exit")
_OUTPUT_KEYS = ("output", "stdout", "stderr", "llmContent", "text_result_for_llm")
_EXIT_LINE = {
    "gemini": r"\nExit Code: (-?\d+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*$",
    "vscode": r"<[^<>\n]*exit code (-?\d+)>$",
}
"""How a client ends the output of a command whose call it reports as a success."""
_FRAME = r"\A(?:<untrusted_context>\n)?(?:Output: |Exit code \d+\n)?|\n</untrusted_context>\Z"
_COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"
_COMPLAINT = (
    r"(?i)error\b|exception\b|\berr[!_]|\b(fatal|fail(ed|ure)?|panic|traceback|not found|no such"
    r"|denied|refused|rejected|cannot|can't|could not|unable to)\b"
)
_SHOWS_TEXT = r"(cat|sed|head|tail|nl|rg|grep|ls|find|git (diff|log|show|grep|blame))\b"
_ROLLOUT_END = 1024 * 1024


class ToolCall(Struct, kw_only=True):
    name: str = ""
    command: str = ""
    paths: list[str] = []
    edits: bool = False
    failed: bool = False
    interrupted: bool = False
    error: str = ""
    """What a failed command printed."""
    seen: list[str] = []
    """The ids in a reply of byheart's own tools."""
    saved: bool = False
    outcome: Fields = {}
    """The arguments of `record_outcome`, if there is one to record."""


def text_of(fields: Fields, *keys: str) -> str:
    """The first of these that holds text."""
    return next((v for key in keys if isinstance(v := fields.get(key), str) and v), "")


def before(fields: Fields) -> ToolCall:
    call = ToolCall(name=text_of(fields, "tool_name", "toolName"))
    if re.fullmatch(_SHELL, call.name):
        call.command = _ends(text_of(_arguments(fields), "command", "cmd"))
    return call


def after(client: str, fields: Fields, folder: str, tools: Tools, *, failed: bool) -> ToolCall:
    """`failed` is whether the event's name says so. Most clients say it only in the result."""
    call = before(fields)
    reply = fields.get("tool_response") or fields.get("tool_output") or fields.get("tool_result")
    if tools != NATIVE and _is_saving(call.name, tools):
        call.saved = not failed and not re.search(_FLAGGED, _as_json(reply))
        return call
    if own := re.search(_OWN, call.name):
        call.seen = re.findall(r'"id\\*": ?\\*"([^"\\]+)', _as_json(reply))
        call.saved = own[1] == "remember" and bool(call.seen)
        return call
    result = _result(client, reply)
    call.interrupted = bool(fields.get("is_interrupt") or result.get("interrupted"))
    call.failed, known = failed or _says_failed(result), True
    if call.command:
        output, code = _output(client, fields, result)
        call.failed = call.failed or bool(code)
        if client == "codex" and code is None and not call.failed:
            call.failed, known = _reads_as_failure(call.command, output), False
        call.error = _ends(output) if call.failed else ""
    if call.command or not call.failed:
        call.paths = _paths(_arguments(fields), folder)
        call.edits = bool(call.paths and re.search(_EDITOR, call.name))
    if call.name and known:
        call.outcome = _outcome(call, fields)
    return call


def _arguments(fields: Fields) -> Fields:
    given = fields.get("tool_input")
    return given if isinstance(given, dict) else {"command": given}


def _ends(text: str) -> str:
    """A long output starts with the first error and ends with the verdict."""
    if len(text) <= _LONGEST:
        return text
    start = text[: _LONGEST // 4]
    return f"{start}\n{text[len(start) + 1 - _LONGEST :]}"


def _is_saving(tool: str, tools: Tools) -> bool:
    """A name such as `write` is also other servers', so there the server's name must match too."""
    server = "" if "mem" in tools.remember else f"(?:{tools.server}|byheart|^MCP)"
    return bool(re.search(f"{server}[-_:/]+{tools.remember}$", tool))


def _as_json(reply: object) -> str:
    """Each client wraps a tool's reply in its own way, some as JSON inside a string."""
    return msgspec.json.encode(reply).decode()


def _result(client: str, reply: object) -> Fields:
    if client == "cursor" and isinstance(reply, str):
        with suppress(ValueError):
            reply = msgspec.json.decode(reply, type=Fields)
    if not isinstance(reply, dict):
        return {"output": reply}
    details = reply.get("metadata")  # OpenCode's
    return details | reply if isinstance(details, dict) else reply


def _says_failed(result: Fields) -> bool:
    refused = result.get("success") is False or result.get("result_type") in ("failure", "denied")
    return refused or any(map(result.get, _FAILURE_KEYS))


def _output(client: str, fields: Fields, result: Fields) -> tuple[str, int | None]:
    """What a command printed, and its exit code if no field of the result holds that."""
    parts = [text_of(fields, "error", "error_message"), *(text_of(result, k) for k in _OUTPUT_KEYS)]
    output = re.sub(_COLOUR, "", "\n".join(filter(None, parts)))
    output = re.sub(_FRAME, "", output).rstrip()
    if client == "codex":
        return output, _codex_exit_code(fields)
    last_lines = max(len(output) - 300, 0)
    if client in _EXIT_LINE and (line := re.compile(_EXIT_LINE[client]).search(output, last_lines)):
        return output[: line.start()].rstrip(), int(line[1])
    return output, None


def _codex_exit_code(fields: Fields) -> int | None:
    """Codex's event has none, but the command has just gone into the conversation's file."""
    path, id = text_of(fields, "transcript_path"), text_of(fields, "tool_use_id")
    if not id or not os.path.isfile(path):
        return None
    with suppress(OSError, ValueError, LookupError, TypeError), open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - _ROLLOUT_END, 0))
        for line in reversed(file.readlines()):
            if b'"CommandExecution"' in line and msgspec.json.encode(id) in line:
                return int(msgspec.json.decode(line)["payload"]["item"]["exit_code"])
    return None


def _reads_as_failure(command: str, output: str) -> bool:
    """A guess. A file or a search result may speak of errors, so there the program must."""
    if shows := re.match(_SHOWS_TEXT, command):
        return output.startswith((f"{shows[1]}: ", "fatal: "))
    return bool(re.search(_COMPLAINT, re.sub(r"\b0 (failed|errors?)", "", _ends(output))))


def _paths(arguments: Fields, folder: str) -> list[str]:
    script = text_of(arguments, "command", "patchText", "input")
    paths = [text_of(arguments, *_PATH_KEYS), *re.findall(_PATCHED, script)]
    if "*** Begin Patch" not in script:  # agents read files through the shell too
        arguments_of_readers = " ".join(re.findall(_READER, script))
        words = (word.strip("'\"") for word in re.findall(_WORD, arguments_of_readers))
        paths += (word for word in words if os.path.isfile(os.path.join(folder, word)))
    return list(dict.fromkeys(filter(None, paths)))[:_MOST_PATHS]


def _outcome(call: ToolCall, fields: Fields) -> Fields:
    """Of the call's arguments it takes only a program's name or a file's type."""
    task = call.name
    if program := re.match(r"[\w.-]{1,30}(?=\s|$)", call.command):
        task += f" running {program[0]}"
    elif suffix := re.search(r"\.\w{1,8}$", text_of(_arguments(fields), *_PATH_KEYS)):
        task += f" on a {suffix[0]} file"
    duration = fields.get("duration_ms", fields.get("duration"))
    return {
        "tool": call.name,
        "task": task,
        "success": not call.failed,
        "duration_ms": round(duration) if isinstance(duration, int | float) else None,
    }
