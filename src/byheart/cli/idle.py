"""`sync` and `learn` with nothing new. Scripts run them often, so they skip loading the parser."""

import sys
from contextlib import closing
from typing import TYPE_CHECKING

import msgspec

from byheart import settings
from byheart.api.pipeline import Api
from byheart.errors import ByheartError
from byheart.memory.core import Core
from byheart.model.caller import local_caller
from byheart.plural import count
from byheart.quoting import label, visible
from byheart.records import Learned

if TYPE_CHECKING:
    from byheart.features.history.learning import Report

SYNCED = "Nothing new."


def answer(command: str, *, as_json: bool) -> bool:
    """False if it is left to the whole command: there is work to do, or an error to word."""
    try:
        with closing(Core(settings.load(), "never")) as core:
            reply, text = _COMMANDS[command](Api(core, local_caller("cli")))
    except ByheartError:
        return False
    if reply is None:
        return False
    if as_json:
        text = visible(msgspec.json.encode(reply).decode())
    sys.stdout.buffer.write(f"{text}\n".encode(errors="backslashreplace"))
    sys.stdout.flush()
    return True


def _sync(api: Api) -> tuple[object, str]:
    from byheart.features.sync import commands

    return api.read(commands.if_idle), SYNCED


def _learn(api: Api) -> tuple[object, str]:
    from byheart.features.history import learning

    report = api.read(learning.unchanged)
    return report, learned(report) if report else ""


_COMMANDS = {"sync": _sync, "learn": _learn}


def learned(report: "Report") -> str:
    if not report.episodes:
        return f"{label(report.project)} has nothing to learn from yet. What comes will be read."
    return f"Nothing new in {label(report.project)}: {sources(report)}."


def sources(known: Learned) -> str:
    commits = count(known.commits, "commit", "commits")
    text = f"{commits} and {count(known.conversations, 'conversation', 'conversations')}"
    skipped = f", with {count(known.skipped, 'record', 'records')} of unknown shape skipped"
    return text + skipped * bool(known.skipped)
