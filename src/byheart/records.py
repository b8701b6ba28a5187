"""A memory and the replies of the operations, as every surface shows them."""

from typing import Any, Literal

from msgspec import Struct

State = Literal["active", "superseded", "archived"]
Match = Literal["strong", "weak", "none"]
Source = Literal["commit", "conversation"]


class Sparse(Struct, omit_defaults=True):
    """Its JSON leaves out the fields that are at their default."""

    def __post_init__(self) -> None:
        # msgspec leaves out a value only if it is the default itself, not an equal one.
        for name, default in zip(
            self.__struct_fields__[::-1], self.__struct_defaults__[::-1], strict=False
        ):
            if type(default) in (str, float) and getattr(self, name) == default:
                setattr(self, name, default)


class Memory(Sparse, kw_only=True):
    """One self-contained statement."""

    id: str
    text: str
    kind: str
    scope: str
    at: str
    title: str = ""
    state: State = "active"
    status: str = ""
    tags: list[str] = []
    files: list[str] = []
    pinned: bool = False
    superseded_by: str | None = None
    stale: list[str] = []
    evidence: str | None = None
    """With `stale`: a few lines that say what changed."""
    proposal: str | None = None
    """The id of a proposed correction that waits for a decision."""
    maybe_outdated_by: str | None = None
    excerpt: bool = False
    offset: int = 0
    """Where an excerpt starts in the whole text."""
    project: str | None = None
    """Named when it is not the caller's own."""
    version: int = 1
    created_at: str | None = None
    updated_at: str | None = None
    author: str | None = None
    source: str | None = None
    confidence: float = 1.0
    importance: float = 0.5
    metadata: dict[str, Any] = {}
    explain: dict[str, float] = {}
    """The parts of the score, when recall was asked to explain."""


class Change(Struct, kw_only=True, omit_defaults=True):
    """What made one version of a memory."""

    version: int
    action: str
    at: str
    author: str | None = None
    source: str | None = None
    reason: str | None = None
    was: dict[str, Any] = {}
    """The changed fields, with the values that they had before."""


class Link(Struct, kw_only=True):
    """A directed tie between two memories, named by their ids."""

    source: str
    target: str
    type: str
    weight: float = 1.0


class Shown(Memory, kw_only=True, omit_defaults=False):
    """A memory with every field, its history (newest first) and its links."""

    history: list[Change] = []
    links: list[Link] = []
    current: str | None = None
    """The end of the chain of replacements."""
    path: str | None = None
    """The file of a memory of scope `repo`, from the top of the repository."""
    fading: float = 1.0
    """Falls from 1 towards 0 while it goes unused."""
    stage: str = "active"
    """A label for `fading`. It hides nothing."""
    preserved_until: str | None = None
    helpful: int = 0
    unhelpful: int = 0
    next_offset: int | None = None
    note: str | None = None


class Remembered(Struct, omit_defaults=True):
    id: str
    result: Literal["saved", "known", "proposed"]
    similar: list[Memory]
    note: str | None = None
    proposal: str | None = None


class ItemResult(Struct, omit_defaults=True):
    result: str
    """As remember gives it, or `failed`."""
    id: str | None = None
    error: str | None = None


class Batch(Struct, omit_defaults=True):
    results: list[ItemResult]
    failed: int
    note: str | None = None


class Episode(Struct):
    """A commit, or a stretch of a past conversation on one subject. It is no memory."""

    id: str
    source: Source
    at: str
    text: str
    """Its outcome. `show` gives all of it."""
    files: list[str]


class Learned(Struct, omit_defaults=True):
    """What is known of a project's commits and past conversations."""

    commits: int
    conversations: int
    episodes: int
    """Those commits, and the stretches of those conversations."""
    pending: int = 0
    """Episodes that only keywords find so far."""
    skipped: int = 0
    """Records of conversations whose shape is unknown."""


class Recalled(Struct, omit_defaults=True):
    memories: list[Memory]
    match: Match
    omitted: int
    cursor: str | None = None
    note: str | None = None
    history: list[Episode] = []
    """Episodes that answer better than the memories do."""


class Revised(Struct, omit_defaults=True):
    id: str
    result: Literal["revised", "proposed"]
    version: int
    proposal: str | None = None
    note: str | None = None


class Forgotten(Struct, omit_defaults=True):
    forgotten: list[str]
    proposed: list[str]
    missing: list[str]
    note: str | None = None


class Rated(Struct):
    rated: list[str]
    missing: list[str]


class Waiting(Struct):
    """A proposed change to a shared memory."""

    id: str
    memory: str
    action: str
    proposer: str
    may_decide: bool


class ClosedProposal(Struct):
    """A proposal that no longer waits."""

    id: str
    memory: str
    action: str
    state: str
    """merged, rejected, outdated or lapsed."""
    decided_by: str | None


class Machine(Struct, kw_only=True):
    """One of those that share this memory through `byheart sync`."""

    name: str
    synced_at: str
    """By its own clock."""
    this: bool = False
    behind: bool = False
    """Whether it has yet to pick up a change that was made on this machine."""


class Status(Struct, kw_only=True, omit_defaults=True):
    memories: int
    pending: int
    search: str
    project: str | None
    store: str
    scopes: dict[str, int]
    projects: list[str]
    model: str
    clients: dict[str, dict[str, int]] = {}
    """For each client: its recalls, its saves and the characters that hooks injected."""
    uncommitted: int = 0
    """Memory files that are new, changed or deleted since the last commit."""
    problems: list[str] = []
    """What in the memory folders could not be read, as `file:line: cause`."""
    recoverable: list[str] = []
    """Saves of scope `repo` whose file is in no working tree and no commit."""
    server: str | None = None
    """The team server that this project uses, after `byheart login`."""
    member: str | None = None
    """On a team server: who the caller is, as ORG/MEMBER."""
    rooms: list[str] = []
    proposals: list[Waiting] = []
    """The waiting ones that the caller made or may decide."""
    closed_proposals: list[ClosedProposal] = []
    """What became of the caller's own recent ones, newest first."""
    history: Learned | None = None
    """After `byheart learn` in this project."""
    machines: list[Machine] = []
    version: str
    note: str | None = None
