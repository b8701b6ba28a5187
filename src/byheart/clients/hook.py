"""The work of one hook call. It is the same in the hook's own process and in a server."""

import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from byheart import files, settings, times
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.clients import events, hook_socket
from byheart.clients.events import Event
from byheart.clients.hook_options import read_options as read_options
from byheart.errors import ByheartError, InvalidInput
from byheart.features.hooks import failure_log, reminder, sent_log
from byheart.features.hooks.conversation import Conversation, HookEvent
from byheart.memory.core import Core
from byheart.model import agent_rules
from byheart.model.caller import Caller
from byheart.settings import Settings

_DELEGATED = "delegated"


def open_core(options: dict[str, str]) -> Core:
    # Waiting for a download would hold up every prompt.
    return Core(settings_of(options, hook_socket.variables()), "never")


def settings_of(options: dict[str, str], variables: Mapping[str, str]) -> Settings:
    chosen = settings.load(options.get("--home"), options.get("--search"), variables)
    models = settings.expand(options["--models"]) if "--models" in options else chosen.models
    return replace(chosen.without_reranker(), models=models)


def respond(
    core: Core,
    options: dict[str, str],
    data: bytes,
    began: float,
    variables: Mapping[str, str] | None = None,
    deliver: Callable[[bytes], None] = lambda reply: None,
) -> bytes:
    """`deliver` gets the reply as soon as there is one. If it fails, nothing counts as sent."""
    variables = variables or hook_socket.variables()
    tools = _tools(options.get("--dialect"))
    event = events.read(options.get("--client", ""), _decode(data), tools, variables)
    session = event.session or variables.get("CLAUDE_CODE_SESSION_ID")
    api = Api(core, Caller(folder=Path(event.folder), session=session, client=event.client))
    main = Conversation(core.settings.home, event.session, began, tools)
    if event.client == "gemini":
        event.agent = _follow_delegation(main, event)
    reader = main.subagent(event.agent) if event.agent else main
    if event.tool.failed and _is_twin(main, options["--client"], data):
        deliver(b"")
        return b""
    try:
        _note_work(main, event)
        text = _text(api.hurried(), reader, event, remind="--remind" in options)
        deliver(reply := events.reply(event, text) if text else b"")
    except BaseException:
        reader.undo()
        raise
    try:
        _record(api.hurried(), reader, event, text, outcomes="--outcomes" in options)
    except (ByheartError, OSError) as error:
        failure_log.write(core.settings.home, event.client, f"{type(error).__name__}: {error}")
    return reply


def _follow_delegation(main: Conversation, event: Event) -> str:
    """An id for the subagent that is at work, if one is."""
    delegating = event.tool.name == events.DELEGATING_TOOL
    if event.moment == "delegate" and delegating:
        main.unmark(_DELEGATED)
        main.mark(_DELEGATED, str(main.began))
    elif event.moment == "tool" and not delegating:
        return main.content(_DELEGATED)
    elif event.moment != "delegate":
        main.unmark(_DELEGATED)
    return ""


def _is_twin(main: Conversation, registered_for: str, data: bytes) -> bool:
    """A client that also runs Claude Code's hooks reports a failure twice. It must count once."""
    name = f"reported-{zlib.crc32(data):08x}"
    return not main.mark(name, registered_for) and main.content(name) != registered_for


def _note_work(main: Conversation, event: Event) -> None:
    """What a subagent does and saves counts for the conversation that started it."""
    tool = event.tool
    if tool.saved:
        main.mark("saved")
    if event.moment == "prompt":
        reminder.note_prompt(main, event.prompt)
    elif tool.interrupted:
        reminder.note_interruption(main)
    elif event.moment == "tool" and (tool.command or tool.paths):
        reminder.note_step(main, edited=tool.edits)


def _text(api: Api, reader: Conversation, event: Event, *, remind: bool) -> str:
    tool, subagent = event.tool, bool(event.agent)
    reader.note(event.moment, emptied=event.emptied, saved=tool.saved)
    if event.moment == "stop":
        return reminder.reminder(reader) if remind and event.finished and not subagent else ""
    if event.moment in (None, "compact", "delegate") or tool.interrupted:
        return ""
    texts = []
    # Not every client says when a subagent starts.
    if (subagent and reader.mark("started")) or event.moment == "start":
        texts.append(api.run(operations.HOOK, HookEvent(reader, "start", subagent=subagent)))
    if event.moment in ("prompt", "command", "tool"):
        asked = HookEvent(
            reader,
            event.moment,
            event.prompt,
            tool.paths,
            tool.seen,
            command=tool.command,
            failed=tool.failed,
            error=tool.error,
            subagent=subagent,
        )
        texts.append(api.run(operations.HOOK, asked))
    return "\n".join(filter(None, texts))


def _record(api: Api, reader: Conversation, event: Event, text: str, *, outcomes: bool) -> None:
    if text:
        api.count("injected", len(text))
        project = reader.project or sent_log.keys_of(api.project())
        entry = sent_log.Entry(
            times.now(), event.client, event.occasion, bool(event.agent), project, reader.sent
        )
        sent_log.write(api.core.settings.home, entry)
    if outcomes and event.tool.outcome:
        api.run(operations.RECORD_OUTCOME, event.tool.outcome)
    api.core.activity.flush()


def _tools(dialect: str | None) -> agent_rules.Tools:
    if not dialect:
        return agent_rules.NATIVE
    from byheart import dialects

    return dialects.tools(dialect)


def _decode(data: bytes) -> dict[str, Any]:
    with suppress(ValueError):
        return msgspec.json.decode(data, type=dict[str, Any])
    import json  # it also takes half an emoji, which a client that cuts text may send

    with suppress(ValueError):
        if isinstance(event := json.loads(files.decode(data, "replace")), dict):
            return dict(json.loads(json.dumps(event, ensure_ascii=False).encode(errors="replace")))
    raise InvalidInput("The event on standard input is not a JSON object.")
