"""A memory that a hook may send, and the line that it becomes."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from byheart import times
from byheart.access import scopes
from byheart.model.rows import Record, Stored
from byheart.quoting import label, quoted
from byheart.records import Memory

STALE = "\n  Stale: "
_EVIDENCE = 400
_DISLIKED = 3


class Match(Struct, eq=False):
    memory: Record
    show: Callable[[], Memory]
    """As a recall shows it. Checking its files is slow, so that waits until it is chosen."""
    strong: bool = False
    lead: float = 0
    keywords: float = 0
    meaning: float = 0
    """These four are as in the `Hit` of a search."""
    reason: str = ""
    """Why it is sent, for `byheart why`."""

    def because(self, reason: str) -> "Match":
        return replace(self, reason=reason)

    def line(self, length: int, *remarks: str) -> str:
        """With the marks that a recall gives."""
        shown = self.show()
        marks = (
            "its files have changed since" if shown.stale else "",
            f"maybe outdated by {label(by)}" if (by := shown.maybe_outdated_by) else "",
            "a correction has been proposed" if shown.proposal else "",
        )
        passage = replace(self.memory, text=shown.text)
        return line(passage, length, *remarks, *marks) + _evidence(shown, min(length, _EVIDENCE))


def line(memory: Record, length: int, *remarks: str) -> str:
    """A memory as data, with its origin."""
    author = f"by {label(memory.author)}" if scopes.is_shared(memory.scope) else ""
    named = map(label, (memory.id, memory.kind, memory.scope))
    origin = ", ".join(filter(None, (*named, author, times.day(memory.at), *remarks)))
    return f"- [{origin}] {quote(memory, length)}"


def quote(memory: Stored, length: int) -> str:
    """On one line and in quotes, so that a memory cannot pass for the text around it."""
    text = f"{memory.title}: {memory.text}" if memory.title else memory.text
    return quoted(" ".join(text[: 2 * length].split()), length)


def _evidence(shown: Memory, length: int) -> str:
    """Whole lines only, since a cut could leave a quotation open."""
    lines = (shown.evidence or "").split("\n")
    while sum(map(len, lines)) > length and len(lines) > 1:
        lines.pop()
    return f"{STALE}{' '.join(lines)}" if shown.evidence else ""


def is_own(memory: Record) -> bool:
    """Whether only the caller can have written it. Anyone can have written a repository's file."""
    return memory.own and memory.scope != "repo"


def is_rule(memory: Stored) -> bool:
    """Pins and preferences are the standing rules."""
    return memory.pinned or memory.kind == "preference"


def is_own_rule(memory: Record) -> bool:
    """These give way to nothing that anyone else wrote."""
    return is_own(memory) and is_rule(memory)


def is_welcome(memory: Stored, now: int) -> bool:
    """Whether it may be sent unasked."""
    disliked = memory.unhelpful >= _DISLIKED and memory.unhelpful > memory.helpful
    return not disliked and (memory.expires_at is None or memory.expires_at > now)
