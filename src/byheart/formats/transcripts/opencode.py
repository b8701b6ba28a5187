"""OpenCode: one SQLite file, `~/.local/share/opencode/opencode.db`, with JSON in its rows."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import Raw, Struct, field, json

from byheart.formats.transcripts import steps
from byheart.formats.transcripts.steps import Step, Todo, Transcript
from byheart.store.sqlite.database import open_read_only

# A session's own time does not move with its last answer.
_SESSIONS = """SELECT id, coalesce((
    SELECT id || '-' || length(data) || '-' || (SELECT count(*) FROM part WHERE message_id = m.id)
    FROM message AS m WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 1
), ''), time_created FROM session WHERE parent_id IS NULL"""
_FOLDER = "SELECT directory FROM session WHERE id = ?"
_PARTS = """SELECT m.id, m.time_created, m.data, p.data FROM message AS m
JOIN part AS p ON p.message_id = m.id WHERE m.session_id = ? AND m.time_created >= ?
ORDER BY m.time_created, m.id, p.id"""
_BOOKKEEPING = (
    *("step-start", "step-finish", "reasoning", "snapshot", "patch", "file", "agent"),
    *("subtask", "retry", "compaction"),
)
_MILLISECOND = 1000


class _Message(Struct):
    role: str
    summary: bool | dict[str, Raw] | None = None


class _Metadata(Struct):
    exit: int | None = None


class _State(Struct):
    status: str = "completed"
    input: Raw = Raw(b"{}")
    output: Raw = Raw(b'""')
    metadata: Raw = Raw(b"{}")


class _Part(Struct):
    type: str
    text: str = ""
    synthetic: bool = False
    tool: str = ""
    state: _State = field(default_factory=_State)


class _Input(Struct, rename="camel"):
    command: str = ""
    file_path: str = ""
    patch_text: str = ""
    todos: list[Todo] = []


@contextmanager
def _opened(path: str | Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(open_read_only(Path(path))) as connection:
            yield connection
    except sqlite3.Error as error:
        raise OSError(f"{path}: {error}") from error


def find(roots: Sequence[str]) -> Iterator[Transcript]:
    path = steps.client_folder("XDG_DATA_HOME", ".local/share") / "opencode/opencode.db"
    if path.is_file():
        with _opened(path) as connection:
            sessions = connection.execute(_SESSIONS).fetchall()
        for id, signature, created in sessions:
            yield Transcript(str(path), id, signature, created * _MILLISECOND)


def folder(transcript: Transcript) -> str:
    with _opened(transcript.path) as connection:
        return "".join(folder for (folder,) in connection.execute(_FOLDER, [transcript.id]))


def read(transcript: Transcript, position: int) -> Iterator[Step]:
    with _opened(transcript.path) as connection:
        for id, created, message, part in connection.execute(_PARTS, [transcript.id, position]):
            try:
                found = _convert(json.decode(message, type=_Message), json.decode(part, type=_Part))
            except (ValueError, RecursionError):
                found = [Step("unknown")]
            for step in found:
                step.id, step.at, step.position = id, created * _MILLISECOND, created
                yield step


def _convert(message: _Message, part: _Part) -> list[Step]:
    if part.type in _BOOKKEEPING or part.synthetic or message.summary is True:
        return []
    if part.type == "text":
        return [Step("prompt" if message.role == "user" else "answer", part.text)]
    if part.type != "tool":
        raise ValueError(part.type)
    known = ("bash", "edit", "write", "apply_patch", "todowrite")
    if part.state.status != "completed" or part.tool not in known:
        return [Step("tool")]
    given = json.decode(part.state.input, type=_Input)
    if part.tool == "todowrite":
        return [steps.plan(given.todos)]
    if part.tool == "apply_patch":
        heads = (line for line in given.patch_text.splitlines() if line.startswith("*** "))
        return [Step("edit", head.partition(" File: ")[2]) for head in heads if " File: " in head]
    if part.tool != "bash":
        return [Step("edit", given.file_path)]
    if json.decode(part.state.metadata, type=_Metadata).exit:
        return [Step("failed", given.command, json.decode(part.state.output, type=str))]
    return [Step("worked", given.command)]
