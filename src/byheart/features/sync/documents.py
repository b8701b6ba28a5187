"""What the folder's files hold. Any change to it needs a new `envelope.VERSION`."""

from typing import Any

import msgspec
from msgspec import Struct

PAGE = 500
"""The most documents in one file. A change rewrites one file, however many memories there are."""

Register = tuple[int, Any]
"""A count and a value. A change has a higher count than the value that it replaced."""


class Edit(Struct, omit_defaults=True):
    """One change to the fields that history keeps. With an `action`, it is an entry there."""

    version: int
    step: int = 0
    """Orders the edits that made no version, which come after the one that made theirs."""
    was: dict[str, Any] = {}
    now: dict[str, Any] = {}
    action: str | None = None
    at: str = ""
    author: str | None = None
    source: str | None = None
    reason: str | None = None
    settles: list[str] = []
    """The rival texts that its maker had before them."""


class Document(Struct, omit_defaults=True):
    """One memory, with all that any machine did to it."""

    ids: list[str]
    """Several, if several machines saved it. It goes by the first."""
    erased: bool = False
    born: dict[str, int] = {}
    """The machines that had it before it reached them, each with the serial that first held it."""
    edits: list[Edit] = []
    values: dict[str, Register] = {}
    """The other fields, the `place`, and `anchor PATH` for each anchor."""
    links: dict[str, Register] = {}
    """By `TARGET TYPE`: the weight and the two dates, or nothing once it is removed."""
    ratings: dict[str, tuple[int, int]] = {}
    """Helpful and unhelpful, by machine. Those from before it was synced are under its id."""


class Project(Struct):
    ids: list[str]
    """What each machine calls it in its documents."""
    name: str
    origins: list[str]
    cloned: bool
    """Whether the sender has those origins from its own clones."""


class File(Struct, kw_only=True, tag_field="type"):
    machine: str
    serial: int
    token: str
    name: str
    projects: list[Project]


class Page(File, tag="page"):
    documents: list[tuple[str, msgspec.Raw]]


class Manifest(File, tag="manifest"):
    host: str
    at: int
    pages: list[str]
    """The names of the files that together hold all that the machine knows."""
    seen: dict[str, int]
    dropped: dict[str, int]


encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(Document).decode
