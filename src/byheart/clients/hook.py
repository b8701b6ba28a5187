"""`byheart hook`: one event in, context out. Whatever happens, it exits 0 and soon."""

import os
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import msgspec
from msgspec.structs import replace

from byheart import files, settings
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.clients import events
from byheart.errors import InvalidInput
from byheart.features import hook_log
from byheart.features.conversation import Conversation, HookEvent
from byheart.features.reminder import reminder
from byheart.memory.core import Core
from byheart.model import agent_rules
from byheart.model.caller import local_caller

# The promise is two seconds, and the system needs some of that to start and end a process.
SECONDS = 1.7
_VALUES = ("--client", "--dialect", "--home", "--models", "--search")
_SWITCHES = ("--outcomes", "--remind")


def main(words: Sequence[str]) -> NoReturn:
    """The arguments are read here, since a parser's exit code 2 would block the user's prompt."""
    startup = time.process_time()
    began = time.time() - startup
    options: dict[str, str] = {}
    output = os.dup(1)
    os.dup2(2, 1)  # a library's prints must not pass for the reply
    replying = threading.Lock()

    def leave(failure: str | None = None) -> NoReturn:
        with suppress(Exception):
            if failure:
                home = options.get("--home") or os.environ.get("BYHEART_HOME")
                folder = settings.expand(home or "~/.byheart")
                with suppress(InvalidInput):
                    folder = settings.load(home, "keyword").home
                hook_log.write(folder, options.get("--client", "unknown"), failure)
        os._exit(0)

    def give_up() -> None:
        time.sleep(max(SECONDS - startup, 0))
        leave(f"Gave up after {SECONDS} seconds." if replying.acquire(blocking=False) else None)

    threading.Thread(target=give_up, daemon=True).start()
    try:
        options.update(read_options(words))
        core = open_core(options)
        reply = respond(core, options, sys.stdin.buffer.read(), began)
        with replying, open(output, "wb") as stream:
            stream.write(reply)
        replying.acquire()
        core.activity.flush()
    except BaseException as error:  # noqa: BLE001
        leave(f"{type(error).__name__}: {error}")
    leave()


def read_options(words: Sequence[str]) -> dict[str, str]:
    options = {}
    rest = iter(words)
    for word in rest:
        name, equals, value = word.partition("=")
        if name not in _VALUES + _SWITCHES:
            raise InvalidInput(f"`byheart hook` has no option {name!r}.", "Run `byheart setup`.")
        options[name] = value if equals or name in _SWITCHES else next(rest, "")
    return options


def open_core(options: dict[str, str]) -> Core:
    chosen = settings.load(options.get("--home"), options.get("--search"))
    models = settings.expand(options["--models"]) if "--models" in options else chosen.models
    # Loading the reranker, or waiting for a download, would hold up every prompt.
    search = "fast" if chosen.search == "best" else chosen.search
    return Core(replace(chosen, models=models, search=search), "never")


def respond(core: Core, options: dict[str, str], data: bytes, began: float) -> bytes:
    tools = _tools(options.get("--dialect"))
    event = events.read(options.get("--client", ""), _decode(data), tools)
    caller = local_caller(event.client, session=event.session)
    if event.folder:
        caller = replace(caller, folder=Path(os.path.abspath(event.folder)))
    api = Api(core, caller).hurried()
    reader = event.session and event.session + event.agent
    conversation = Conversation(core.settings.home, reader, began, tools)
    if event.outcome and "--outcomes" in options:
        api.run(operations.RECORD_OUTCOME, event.outcome)
    conversation.note(event.moment, emptied=event.emptied, saved=event.saved)
    text = ""
    if event.moment in ("start", "prompt", "tool", "failed"):
        failed = event.moment == "failed"
        asked = HookEvent(
            conversation,
            "tool" if failed else event.moment,
            event.prompt,
            event.paths,
            event.seen,
            command=event.command,
            failed=failed,
            error=event.error,
            subagent=bool(event.agent),
        )
        if event.agent and conversation.mark("started") and event.moment != "start":
            text = api.run(operations.HOOK, HookEvent(conversation, "start", subagent=True))
        text = "\n".join(filter(None, (text, api.run(operations.HOOK, asked))))
    elif event.moment == "stop" and "--remind" in options and not event.continued:
        text = reminder(conversation)
    if not text:
        return b""
    api.count("injected", len(text))
    return events.reply(event, text)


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
