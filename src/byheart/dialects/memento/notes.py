"""Types, their files and ids, and what an entry says."""

import re
from collections.abc import Iterable

from msgspec import Struct

from byheart.model import fields as model_fields
from byheart.model import secrets
from byheart.model.rows import Stored
from byheart.repo import escapes
from byheart.repo.editing import Content

STANDARD = {
    "decision": ("DECISIONS.md", "dec"),
    "contract": ("CONTRACTS.md", "con"),
    "task": ("TASKS.md", "task"),
    "log": ("SESSION_LOG.md", "log"),
    "evaluation": ("EVALUATION.md", "ev"),
}
"""The file and the prefix of each standard type."""


class Note(Struct, kw_only=True):
    """An entry's parts, made fit for a file. None keeps a part, and an empty value removes it."""

    title: str | None = None
    body: str | None = None
    status: str | None = None
    tags: list[str] | None = None

    def __post_init__(self) -> None:
        self.title = self.title and _one_line(self.title)
        self.status = self.status and _one_line(self.status)
        self.tags = self.tags and [_one_line(tag) for tag in self.tags]
        self.body = self.body and re.sub(r"\r\n?", "\n", self.body).lstrip("\n").rstrip()

    def admit(self, shown: Iterable[str], kind: str = "fact") -> None:
        """The same limits, and the same refusal of secrets, as for any memory. And no mask."""
        title, status, tags = self.title or "", self.status or "", self.tags or []
        model_fields.validate(
            Stored(text=self.body or "-", title=title, status=status, tags=tags, kind=kind)
        )
        secrets.refuse_masks("\n".join([title, status, *tags, self.body or ""]), shown)

    def content(self) -> Content:
        fields = {} if self.status is None else {"status": escapes.line(self.status)}
        fields |= {} if self.tags is None else {"tags": escapes.items(self.tags)}
        return Content(self.title, fields, self.body)


def _one_line(text: str) -> str:
    return " ".join(filter(None, map(str.strip, text.splitlines())))


def kind_of(type: str) -> str:
    """One word that is safe in a file name and in an id. Empty if nothing of it is."""
    word = re.sub(r"[^\w-]+", "_", type.lower())[:40].strip("_-")
    return word[:-1] if word.endswith("s") and word[:-1] in STANDARD else word


def file_of(kind: str) -> str:
    return STANDARD[kind][0] if kind in STANDARD else f"{kind_of(kind).upper()}S.md"


def next_id(kind: str, taken: Iterable[str]) -> str:
    prefix = STANDARD[kind][1] if kind in STANDARD else kind[:3]
    numbered = (re.fullmatch(rf"{re.escape(prefix)}-([0-9]{{1,50}})", id) for id in taken)
    return f"{prefix}-{max((int(found[1]) for found in numbered if found), default=0) + 1:03}"


def searched(title: str, status: str, tags: list[str], body: str) -> str:
    return " ".join([title, status, *tags, body]).lower()
