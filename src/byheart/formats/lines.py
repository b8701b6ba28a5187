"""The lines of an export, and their conversion to and from stored memories."""

from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from byheart import times
from byheart.errors import InvalidInput
from byheart.model import limits, parameters
from byheart.model.parameters import About
from byheart.model.rows import Space, Stored
from byheart.records import Change, Sparse

T = TypeVar("T", bound=Struct)

_Verbatim = About(verbatim=True)
_Count = Annotated[int, About(least=0, most=2**31)]
_Share = Annotated[float, About(least=0, most=1)]


class MemoryLine(Sparse, kw_only=True):
    id: str | None = None
    text: Annotated[str, _Verbatim]
    kind: Annotated[str | None, About(lower=True)] = None
    scope: Annotated[str | None, About(lower=True)] = None
    at: str | None = None
    project: str | None = None
    session: str | None = None
    title: str = ""
    state: Literal["active", "superseded", "archived"] | None = None
    status: str = ""
    tags: list[str] = []
    files: list[str] = []
    pinned: bool = False
    superseded_by: str | None = None
    ended_at: str | None = None
    expires_at: str | None = None
    version: Annotated[int | None, About(least=1, most=2**31)] = None
    created_at: str | None = None
    updated_at: str | None = None
    author: str | None = None
    source: str | None = None
    confidence: _Share = 1.0
    importance: _Share = 0.5
    valence: Annotated[float, About(least=-1, most=1)] = 0.0
    helpful: _Count = 0
    unhelpful: _Count = 0
    access_count: _Count = 0
    accessed_at: str | None = None
    preserved_until: str | None = None
    partition: Annotated[str, _Verbatim] = ""
    foreign_id: str | None = None
    key: str | None = None
    format: Literal["text", "json"] = "text"
    anchors: dict[str, Any] = {}
    concepts: list[str] = []
    metadata: dict[str, Any] = {}
    history: list[dict[str, Any]] = []


class _Incoming(MemoryLine, forbid_unknown_fields=True):
    def __post_init__(self) -> None:
        """Only a line that is written out needs its defaults tidied."""


class LinkLine(Struct, kw_only=True):
    source: str
    target: str
    relation: Annotated[str, About(most=limits.LABEL)] = "relates_to"
    weight: _Share = 1.0
    created_at: str | None = None
    updated_at: str | None = None


class ProjectLine(Struct, kw_only=True):
    id: Annotated[str | None, About(most=limits.PATH)] = None
    """With none, memories name the project by its name."""
    name: Annotated[str, About(most=limits.PATH)]
    checkouts: list[dict[str, Any]] = []


class CheckoutEntry(Struct, kw_only=True):
    marker: str
    path: str = ""
    origin: str = ""


_STORED = frozenset(MemoryLine.__struct_fields__).intersection(Stored.__struct_fields__)
TIMES = frozenset(name for name in _STORED if name.split("_")[-1] in ("at", "until"))


def parse(kind: type[T], line: dict[str, Any]) -> T:
    """Fields that a later release may add are passed over."""
    known = parameters.describe(kind)
    return parameters.parse(kind, {name: value for name, value in line.items() if name in known})


def parse_memory(line: dict[str, Any]) -> MemoryLine:
    """Fields that byheart does not know are kept in `metadata`."""
    try:
        # Most lines need none of the generous reading, which takes several times as long.
        parsed: MemoryLine = msgspec.convert(line, _Incoming)
        described = parameters.describe(MemoryLine)
        if all(_is_tidy(value, described[name].about) for name, value in line.items()):
            return parsed
    except msgspec.ValidationError:
        pass
    parsed = parse(_Incoming, line)
    if others := line.keys() - parameters.describe(MemoryLine).keys():
        parsed.metadata = {name: line[name] for name in line if name in others} | parsed.metadata
    return parsed


def _is_tidy(value: object, about: About) -> bool:
    """Whether `parse` would take a value of the right type as it is."""
    if isinstance(value, str):
        if about.verbatim:
            return bool(value.strip())  # `fields.validate` checks the rest
        trimmed = value.isprintable() and value == (value.strip() or None)
        return trimmed and (not about.lower or value == value.lower())
    if isinstance(value, list):
        texts = all(isinstance(item, str) and _is_tidy(item, about) for item in value)
        return texts and len(set(value)) == len(value)
    if isinstance(value, int | float) and about.least is not None and about.most is not None:
        return about.least <= value <= about.most
    return not isinstance(value, dict)


def to_line(memory: Stored, space: Space, history: list[Change]) -> dict[str, Any]:
    fields = {name: getattr(memory, name) for name in _STORED}
    fields |= {name: times.iso(fields[name]) for name in TIMES if fields[name] is not None}
    line = MemoryLine(
        **fields,
        scope=space.scope,
        project=space.project or None,
        session=space.place if space.scope == "session" else None,
        history=msgspec.to_builtins(history),
    )
    return dict(msgspec.to_builtins(line))


def to_stored(line: MemoryLine, author: str, now: int) -> Stored:
    fields: dict[str, Any] = {
        name: times.parse(value, name) if name in TIMES else value
        for name, value in msgspec.to_builtins(line).items()  # only those that were given
        if name in _STORED
    }
    fields.setdefault("author", author)
    fields.setdefault("state", "superseded" if line.superseded_by else "active")
    fields.setdefault("at", fields.setdefault("created_at", now))
    fields.setdefault("updated_at", fields["created_at"])
    return Stored(**fields)


def to_history(line: MemoryLine) -> list[Change]:
    try:
        history = msgspec.convert(line.history, list[Change])
    except msgspec.ValidationError as error:
        raise InvalidInput(f"`history` is not as export writes it: {error}.") from error
    versions = [change.version for change in history]
    if versions != sorted(set(versions)) or versions[0] < 1 or versions[-1] > (line.version or 1):
        raise InvalidInput(
            "`history` must list each version once, from the oldest up to `version`."
        )
    for change in history:
        times.parse(change.at, "history")
    return history
