"""`byheart learn` when all is read, as git hooks and scripts run it. It spares them the parser."""

import sys
from contextlib import closing
from typing import TYPE_CHECKING

import msgspec

from byheart import settings
from byheart.api.pipeline import Api
from byheart.errors import ByheartError
from byheart.memory.core import Core
from byheart.model.caller import local_caller
from byheart.quoting import label, visible
from byheart.records import Learned

if TYPE_CHECKING:
    from byheart.features.history.learning import Report


def answer(*, as_json: bool) -> bool:
    """False if there is something to read, or to say about an error."""
    from byheart.features.history import learning

    try:
        with closing(Core(settings.load(), "never")) as core:
            report = Api(core, local_caller("cli")).read(learning.unchanged)
    except ByheartError:
        return False
    if report:
        text = visible(msgspec.json.encode(report).decode()) if as_json else sentence(report)
        sys.stdout.buffer.write(f"{text}\n".encode(errors="backslashreplace"))
        sys.stdout.flush()
    return report is not None


def sentence(report: "Report") -> str:
    if not report.episodes:
        return f"{label(report.project)} has nothing to learn from yet. What comes will be read."
    return f"Nothing new in {label(report.project)}: {counted(report)}."


def counted(known: Learned) -> str:
    def count(number: int, noun: str) -> str:
        return f"{number:,} {noun}{'s' * (number != 1)}"

    text = f"{count(known.commits, 'commit')} and {count(known.conversations, 'conversation')}"
    skipped = f", with {count(known.skipped, 'record')} of unknown shape skipped"
    return text + skipped * bool(known.skipped)
