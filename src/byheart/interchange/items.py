"""What every reader yields: lines in byheart's own format, and what it had to skip."""

from typing import Any

from msgspec import Struct

FORMAT_VERSION = 1


class Item(Struct, gc=False):
    place: str
    """Where it is in the source, such as `notes.jsonl:12`."""
    line: dict[str, Any]


class Skipped(Struct):
    place: str
    reason: str
