"""The names that people give to a memory's fields, in tables and in JSON of their own."""

import re
from functools import lru_cache
from typing import Any

TEXT = ("text", "content", "memory", "body", "fact", "note", "notes", "statement", "description")
_OTHER_NAMES = {
    "text": TEXT[1:],
    "title": ("subject", "name"),
    "kind": ("type", "category"),
    "tags": ("tag", "labels", "keywords"),
    "at": ("date", "time", "timestamp", "when"),
    "created_at": ("created",),
    "updated_at": ("updated", "modified"),
    "pinned": ("pin",),
    "files": ("file",),
}
KNOWN = {*_OTHER_NAMES, *sum(_OTHER_NAMES.values(), ()), "id", "scope", "state", "status"}


@lru_cache(maxsize=256)
def plain(name: str) -> str:
    """`Created At`, `createdAt` and `created-at` are all `created_at`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.strip().strip("\"'\ufeff"))
    return "_".join(words.replace("-", " ").lower().split())


def renamed(record: dict[str, Any]) -> dict[str, Any]:
    """The record under byheart's names. A field that has its proper name already stays."""
    line = {plain(name): value for name, value in record.items()}
    for name, others in _OTHER_NAMES.items():
        if name not in line and (other := next((n for n in others if n in line), None)):
            line[name] = line.pop(other)
    return line
