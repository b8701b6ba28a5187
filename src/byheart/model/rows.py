"""The rows of the store, as the core handles them."""

from typing import Any, cast

from msgspec import Struct

from byheart import times
from byheart.records import Source, State


class Space(Struct, frozen=True):
    """Where memories live. It decides who sees them."""

    id: int
    org: str
    owner: str
    scope: str
    project: str
    place: str
    slots: int
    changes: int

    @property
    def shared(self) -> bool:
        """Whether it is a team's or a room's. There, each memory belongs to its author."""
        return self.scope in ("team", "room")

    @property
    def holds_original(self) -> bool:
        """Whether it keeps a private memory that was shared, for branches that lack its file."""
        return self.scope in ("project", "user") and bool(self.place)


class Stored(Struct, gc=False):
    """A memory. The fields are in the order of `memory_fields` in the SQL."""

    seq: int = 0
    id: str = ""
    space: int = 0
    kind: str = "fact"
    state: State = "active"
    status: str = ""
    at: int = 0
    pinned: bool = False
    superseded_by: str | None = None
    ended_at: int | None = None
    expires_at: int | None = None
    version: int = 1
    created_at: int = 0
    updated_at: int = 0
    author: str = ""
    source: str | None = None
    confidence: float = 1.0
    importance: float = 0.5
    valence: float = 0.0
    helpful: int = 0
    unhelpful: int = 0
    access_count: int = 0
    accessed_at: int | None = None
    preserved_until: int | None = None
    partition: str = ""
    foreign_id: str | None = None
    key: str | None = None
    format: str = "text"
    digest: int = 0
    tags: list[str] = []
    files: list[str] = []
    anchors: dict[str, str] = {}
    concepts: list[str] = []
    metadata: dict[str, Any] = {}
    title: str = ""
    text: str = ""


FOLDER_LABEL = "agent_memory_dir"
"""In metadata. Agent Memory's tools show only the memories of their own folder."""


def agrees(memory: Stored, labels: dict[str, Any] | None) -> bool:
    """Whether its metadata has no other value for any of these keys."""
    return all(memory.metadata.get(key, value) == value for key, value in (labels or {}).items())


class Record(Stored):
    """A whole memory as a reply. It can come from a server, so `seq` and `space` are 0."""

    scope: str = ""
    project: str | None = None
    """The project that it, or its files, belong to."""
    elsewhere: bool = False
    """In another project than the one that the call was about."""
    own: bool = True
    """Saved by the caller, or in a file."""
    remote: bool = False
    likeness: float = 0.0
    """To the query, from 0 to 1. A clear match has `STRONG` or more."""
    cursor: str | None = None
    """Where the list that it came in goes on."""


class StoredEpisode(Struct, gc=False):
    """A commit, or a stretch of a conversation. The table `episodes` explains the fields."""

    seq: int = 0
    id: str = ""
    space: int = 0
    source: Source = "commit"
    origin: str = ""
    author: str = ""
    at: int = 0
    weight: int = 0
    reverts: str = ""
    files: list[str] = []
    text: str = ""


class LinkedPair(Struct):
    source: Record
    target: Record
    type: str
    weight: float
    created_at: int
    updated_at: int


class FileEntry(Struct):
    """What the store knows of a memory of scope `repo`, beyond what its entry says."""

    memory: int = 0
    space: int = 0
    file: str = ""
    saved_here: int = 0
    hidden_by: str | None = None
    hidden_at: int | None = None


class StoredLink(Struct, frozen=True):
    source: int
    target: int
    source_id: str
    target_id: str
    source_space: int
    target_space: int
    type: str
    weight: float
    created_at: int
    updated_at: int


class RoomMembership(Struct, frozen=True):
    """A member's place in a room."""

    org: str
    owner: str
    room: str
    space: int
    name: str
    role: str
    archived: int


class StoredProposal(Struct, frozen=True):
    id: str
    org: str
    proposer: str
    client: str | None
    memory: int
    version: int
    action: str
    fields: str
    reason: str
    state: str
    created_at: int
    decided_by: str | None
    replacement: str | None


class Filter(Struct, frozen=True, kw_only=True):
    """Which memories of some spaces count. The default is the active ones."""

    states: tuple[State, ...] = ("active",)
    kind: str | None = None
    status: str | None = None
    partitions: tuple[str, ...] | None = None
    authors: tuple[str, ...] | None = None
    """In a team or a room, only those by one of these."""
    tags: tuple[str, ...] = ()
    any_tag: bool = False
    since: int = times.EARLIEST
    until: int = times.LATEST
    as_of: int | None = None
    utc_offset: int = 0
    """Of the zone that the bounds are meant in. A date with no time is that day in every zone."""


NAMES, DESCRIBES, DECIDES = range(3)
"""The weights of an episode."""
STRONG = 0.7
ACTIVE = Filter()
EVERY_STATE: tuple[State, ...] = ("active", "superseded", "archived")
ABSENT = cast(State, "absent")
"""Of a memory whose entry is not in the working tree. No reply has this state."""
