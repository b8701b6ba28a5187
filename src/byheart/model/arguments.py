"""The arguments of every operation. Tool schemas, command flags and routes derive from these."""

# Evaluating every annotation would slow each start, and most are never read.
from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Struct

from byheart.model import limits
from byheart.model.parameters import About

Id = Annotated[str, About("A memory's id.", most=limits.LABEL)]
Ids = Annotated[list[str], About("Memory ids.", most=limits.ITEMS)]
Title = Annotated[str | None, About("A short heading.", most=limits.TITLE, verbatim=True)]
Tags = Annotated[list[str] | None, About("Labels to filter by.", most=limits.TAGS)]
Files = Annotated[
    list[str] | None, About("Paths that it is about, or path#symbol.", most=limits.FILES)
]
Pin = Annotated[bool | None, About("Show it at the start of every conversation. Use rarely.")]
Reason = Annotated[str | None, About("Why. Needed for a teammate's memory.", most=limits.REASON)]
ProjectName = Annotated[
    str | None,
    About("A repository's path, or a name from status. Default: the current one.", most=4096),
]
Confidence = Annotated[float | None, About("How sure it is, 0 to 1.", 0, 1, advanced=True)]
Importance = Annotated[float | None, About("How much it matters, 0 to 1.", 0, 1, advanced=True)]
Metadata = Annotated[dict[str, Any] | None, About("Any JSON to keep with it.", advanced=True)]

Scope = Annotated[
    str | None, About("project, user or another scope. Default: as in remember.", lower=True)
]
Task = Annotated[str, About("The task, in a sentence.", most=limits.QUERY)]
_Source = Annotated[str, About("The id that the link starts from.", most=limits.LABEL)]
_Target = Annotated[str, About("The id that it points to.", most=limits.LABEL)]
_Count = 2**40

_Room = Annotated[str, About("The room's name or id.", most=2 * limits.LABEL)]


class Remember(Struct, kw_only=True):
    text: Annotated[
        str, About("One statement that makes sense on its own.", most=limits.TEXT, verbatim=True)
    ]
    title: Title = None
    kind: Annotated[
        str,
        About(
            "fact (default), preference, decision, contract, task, error, insight, log...",
            most=limits.LABEL,
            lower=True,
        ),
    ] = "fact"
    tags: Tags = None
    scope: Annotated[
        str | None,
        About(
            "project (default in a repository), user (true everywhere), session (this "
            "conversation), repo (a file in git), team or room:NAME (shared; only if asked).",
            lower=True,
        ),
    ] = None
    project: ProjectName = None
    replaces: Annotated[
        list[str] | None, About("Ids of the memories that this one outdates.", most=limits.ITEMS)
    ] = None
    reason: Reason = None
    files: Files = None
    pin: Pin = None
    at: Annotated[str | None, About("When it became true, ISO 8601. Default: now.")] = None
    confidence: Confidence = None
    importance: Importance = None
    metadata: Metadata = None


class Filters(Struct, kw_only=True):
    """The filters that recall, export and a bulk forget share."""

    kind: Annotated[str | None, About("Only this kind.", lower=True)] = None
    tags: Annotated[list[str] | None, About("Only with all these tags.", most=limits.TAGS)] = None
    scope: Annotated[
        str | None,
        About("Only this scope; all adds your other projects.", lower=True),
    ] = None
    project: ProjectName = None
    since: Annotated[str | None, About("From this date or time, or as in 7d.")] = None
    until: Annotated[str | None, About("Up to this date or time.")] = None
    as_of: Annotated[str | None, About("What was held true at this date or time.")] = None
    state: Annotated[
        Literal["active", "superseded", "archived"] | None,
        About("Only in this state.", advanced=True),
    ] = None


class Recall(Filters, kw_only=True):
    query: Annotated[
        str | None,
        About(
            "A question, keywords or an error message. Omit to list the newest.", most=limits.QUERY
        ),
    ] = None
    limit: Annotated[int, About("Default 8, at most 100.", 1, limits.PAGE)] = 8
    cursor: Annotated[str | None, About("From the previous reply, for the next page.")] = None
    stale: Annotated[bool, About("Only those whose code has changed.")] = False
    explain: Annotated[bool, About("Show why each hit ranks where it does.", advanced=True)] = False


class Show(Struct, kw_only=True):
    id: Id
    offset: Annotated[int, About("Where to start in a long text.", 0, limits.TEXT)] = 0


class Revise(Struct, kw_only=True):
    id: Id
    text: Annotated[str | None, About("The whole new text.", most=limits.TEXT, verbatim=True)] = (
        None
    )
    title: Title = None
    kind: Annotated[str | None, About("The new kind.", most=limits.LABEL, lower=True)] = None
    tags: Annotated[list[str] | None, About("Replaces the tags.", most=limits.TAGS)] = None
    scope: Annotated[
        str | None, About("Move it to this scope; repo or team shares it.", lower=True)
    ] = None
    state: Annotated[Literal["active", "archived"] | None, About("active restores it.")] = None
    status: Annotated[
        str | None, About("Your own word, such as done.", most=limits.LABEL, verbatim=True)
    ] = None
    files: Files = None
    pin: Pin = None
    reason: Reason = None
    if_version: Annotated[int | None, About("Refuse unless it is still at this version.")] = None
    superseded_by: Annotated[
        str | None,
        About("Retire it in favour of this saved memory.", most=limits.LABEL, advanced=True),
    ] = None
    confidence: Confidence = None
    importance: Importance = None
    metadata: Metadata = None


class Forget(Struct, kw_only=True):
    ids: Ids
    erase: Annotated[bool, About("Delete for good, with its history. Only if the user asks.")] = (
        False
    )
    reason: Reason = None


class Rate(Struct, kw_only=True):
    ids: Ids
    helpful: Annotated[bool, About("True if they helped, false if they misled.")]


class Learn(Struct, kw_only=True):
    off: bool = False
    project: ProjectName = None


class NoArguments(Struct):
    pass


class RememberMany(Struct, kw_only=True):
    items: Annotated[
        list[dict[str, Any]], About("Each holds the arguments of remember.", most=limits.ITEMS)
    ]


class Revert(Struct, kw_only=True):
    id: Id
    version: Annotated[int, About("The version to go back to, from show's history.")]
    reason: Reason = None


class Preserve(Struct, kw_only=True):
    id: Id
    until: Annotated[str | None, About("The last day. Default: for good.")] = None
    release: Annotated[bool, About("End the preservation instead.")] = False


class Link(Struct, kw_only=True):
    source: _Source
    target: _Target
    type: Annotated[
        str,
        About(
            "relates_to (default), references, contradicts, supports, extends, causes, caused_by, "
            "precedes, follows, part_of, contains, or your own.",
            most=64,
            lower=True,
        ),
    ] = "relates_to"
    weight: Annotated[float, About("Its strength, 0 to 1. Default 1.", 0, 1)] = 1.0


class Unlink(Struct, kw_only=True):
    source: _Source
    target: _Target
    type: Annotated[str | None, About("Only this type. Default: all.", lower=True)] = None


class Walk(Struct, kw_only=True):
    id: Id
    order: Annotated[Literal["breadth", "depth"], About("Default: breadth.")] = "breadth"
    direction: Annotated[Literal["both", "out", "in"], About("Default: both.")] = "both"
    depth: Annotated[int, About("Links from the start. Default 2, at most 5.", 0, 5)] = 2
    limit: Annotated[int, About("Memories. Default 25, at most 1,000.", 1, 1000)] = 25
    types: Annotated[list[str] | None, About("Only links of these types.", most=50)] = None
    kinds: Annotated[list[str] | None, About("Only memories of these kinds.", most=50)] = None
    tags: Annotated[list[str] | None, About("Only with one of these tags.", most=limits.TAGS)] = (
        None
    )
    min_weight: Annotated[float, About("Only links at least this strong.", 0, 1)] = 0.0


class Entities(Struct, kw_only=True):
    query: Annotated[
        str | None,
        About(
            "An entity's name, or part of it. Omit for those of the newest memories.",
            most=limits.PATH,
        ),
    ] = None
    depth: Annotated[int, About("Steps from it. Default 1, at most 3.", 1, 3)] = 1
    limit: Annotated[int, About("Entities. Default 20, at most 100.", 1, limits.PAGE)] = 20
    scope: Annotated[str | None, About("As in recall.", lower=True)] = None
    project: ProjectName = None


class Alias(Struct, kw_only=True):
    name: Annotated[str, About("One name, such as k8s.", most=100)]
    means: Annotated[str, About("The other, such as Kubernetes.", most=100)]
    scope: Scope = None
    project: ProjectName = None


class Tidy(Struct, kw_only=True):
    scope: Scope = None
    project: ProjectName = None
    apply: Annotated[bool, About("Merge the true repeats. It can be undone.")] = False
    undo: Annotated[
        str | None, About("Undo the merge that gave this `run`.", most=limits.LABEL)
    ] = None
    draft: Annotated[bool, About("Have the configured language model draft summaries.")] = False
    threshold: Annotated[
        float, About("How alike a cluster's memories are. Default 0.8.", 0.5, 1)
    ] = 0.8
    limit: Annotated[
        int, About("Findings of each type. Default 10, at most 100.", 1, limits.PAGE)
    ] = 10


class Preferences(Struct, kw_only=True):
    key: Annotated[str | None, About("Only this key.", lower=True)] = None
    prefix: Annotated[str | None, About("Only keys that start with this.", lower=True)] = None
    min_confidence: Annotated[float, About("From 0 to 1.", 0, 1)] = 0.0
    limit: Annotated[int, About("Default 50, at most 100.", 1, limits.PAGE)] = 50
    project: ProjectName = None


class Prefer(Struct, kw_only=True):
    key: Annotated[str, About("Such as style/verbosity.", most=limits.LABEL, lower=True)]
    value: Annotated[str, About("Such as concise.", most=limits.WHOLE_TEXT)]
    scope: Annotated[str, About("user (default) or project.", lower=True)] = "user"
    project: ProjectName = None
    confidence: Confidence = None


class RecordOutcome(Struct, kw_only=True):
    tool: Annotated[str, About("The tool's name.", most=limits.LABEL)]
    task: Task
    success: Annotated[bool, About("Whether it did the job.")]
    duration_ms: Annotated[int | None, About("How long it took.", 0, _Count)] = None
    tokens: Annotated[int | None, About("How many tokens it cost.", 0, _Count)] = None
    summary: Annotated[str | None, About("What came of it.", most=limits.REASON)] = None
    metadata: Annotated[dict[str, Any] | None, About("Any JSON to keep with it.")] = None


class RecommendTools(Struct, kw_only=True):
    task: Task
    limit: Annotated[int, About("Default 5, at most 20.", 1, 20)] = 5


class Stats(Struct, kw_only=True):
    scope: Annotated[str | None, About("As in recall.", lower=True)] = None
    project: ProjectName = None


class CreateRoom(Struct, kw_only=True):
    name: Annotated[str, About("Its scope will be room:NAME.", most=limits.LABEL)]
    description: Annotated[str | None, About("What it is for.", most=limits.REASON)] = None


class InviteToRoom(Struct, kw_only=True):
    room: _Room
    role: Annotated[Literal["read", "write"], About("Default: write.")] = "write"
    days: Annotated[int, About("How long the invite lasts. Default 7, at most 90.", 1, 90)] = 7
    uses: Annotated[int, About("How many can join with it. Default 1.", 1, 1000)] = 1


class JoinRoom(Struct, kw_only=True):
    code: Annotated[str, About("The invite's code.", most=limits.LABEL)]


class LeaveRoom(Struct, kw_only=True):
    room: _Room


class RemoveFromRoom(Struct, kw_only=True):
    room: _Room
    member: Annotated[str, About("As list_rooms shows them.", most=limits.LABEL, lower=True)]


class ArchiveRoom(Struct, kw_only=True):
    room: _Room
    restore: Annotated[bool, About("Open it again instead.")] = False


class AttachRoom(Struct, kw_only=True):
    room: _Room
    project: ProjectName = None
    detach: Annotated[bool, About("Stop searching it there instead.")] = False


class ListProposals(Struct, kw_only=True):
    closed: Annotated[bool, About("Also the merged, rejected, outdated and lapsed ones.")] = False


class WithdrawProposal(Struct, kw_only=True):
    id: Annotated[str, About("The proposal's id.", most=limits.LABEL)]


# The operations below are not tools. Dialects, hooks and the dashboard call them.


class Selection(Filters, kw_only=True):
    """Which memories count. The default is what recall covers."""

    breadth: Literal["here", "rooms", "everywhere", "owned"] = "here"
    """Each adds to the one before: every room, the other projects, conversations and outcomes."""
    utc_offset: Annotated[int | None, About(least=-1440, most=1440)] = None
    """In minutes. With it, a date in `since` or `until` is a day of that time zone."""
    states: Annotated[list[str] | None, About(most=3)] = None
    status: str | None = None
    partitions: Annotated[list[str] | None, About(most=limits.TAGS, verbatim=True)] = None
    any_tag: bool = False
    rooms: bool = True
    files: bool = True
    """Whether the entries of memory folders count."""
    own: bool = False
    """Leave out what other members shared."""


class Find(Selection, kw_only=True):
    query: Annotated[str | None, About(most=limits.QUERY)] = None
    limit: Annotated[int, About(least=1, most=limits.RECORDS)] = 8
    cursor: str | None = None
    explain: bool = False
    stale: bool = False
    order: Literal["newest", "used"] = "newest"
    """Of a list with no query."""
    by_words: bool = False
    """Search by keywords alone, which needs no model."""
    private_query: bool = False
    """It comes from private memories, so it goes only where those are kept, or to its `scope`."""


class ForgetMatching(Filters, kw_only=True):
    erase: bool = False
    reason: str | None = None
    everything: bool = False
    confirm: Callable[[int], object] | None = None
    """Gets the number of memories before any is changed, and may raise."""


class Save(Remember, kw_only=True):
    concepts: Annotated[list[str] | None, About(most=limits.CONCEPTS)] = None
    partition: Annotated[str | None, About(verbatim=True)] = None
    status: str | None = None
    state: Literal["active", "archived"] | None = None
    source: str | None = None
    format: Literal["text", "json"] | None = None
    key: str | None = None
    foreign_id: str | None = None
    """Another name for it. If a memory here has that name, the save is a `VersionConflict`."""
    compare: bool = True
    """List the memories that it may repeat or outdate."""
    distinct: bool = False
    """Save it even if a memory with the same text is there."""
    anchors: dict[str, Any] | None = None
    """The fingerprints of `files`, for a server, which has no checkout."""


class Edit(Revise, kw_only=True):
    project: ProjectName = None
    concepts: Annotated[list[str] | None, About(most=limits.CONCEPTS)] = None
    source: str | None = None
    keep_time: bool = False
    """Leave `updated_at` as it is."""
    exact: bool = False
    """Set these fields alone, even of a replaced memory. A stale one stays stale."""
    anchors: dict[str, Any] | None = None
    """As in `Save`."""


Labels = dict[str, Any] | None
"""A memory whose metadata has another value for one of these keys does not count."""


class AllPreferences(Preferences, kw_only=True):
    """Neither `limit` nor the size of a reply cuts the list."""

    labels: Labels = None


class LabelledEntities(Entities, kw_only=True):
    labels: Labels = None


class LabelledTools(RecommendTools, kw_only=True):
    labels: Labels = None


class SetPreference(Prefer, kw_only=True):
    key: Annotated[str, About(most=limits.LABEL)]
    """It keeps its case."""
    value: Annotated[str, About(most=limits.QUERY)]
    labels: Labels = None


class ById(Struct, kw_only=True):
    ids: Annotated[list[str], About(most=limits.RECORDS)] = []


class Score(Struct, kw_only=True):
    ids: Ids
    outcome: Annotated[float, About(least=-1, most=1)]


class Label(ById, kw_only=True):
    key: Annotated[str, About(most=limits.LABEL)]
    value: Annotated[str | None, About(most=limits.LABEL)] = None


class Merge(Struct, kw_only=True):
    id: Id
    ids: Ids
    """The repeats that give way to it."""
    reason: Reason = None


class Trace(Walk, kw_only=True):
    partitions: Annotated[list[str] | None, About(most=limits.TAGS, verbatim=True)] = None
    skipped: Annotated[list[str] | None, About(most=50)] = None
    """Types of link that are not followed."""


class Group(Struct, kw_only=True):
    scope: str | None = None
    project: ProjectName = None
    threshold: Annotated[float, About(least=0, most=1)] = 0.8


class Decide(WithdrawProposal, kw_only=True):
    merge: bool


class Import(Struct, kw_only=True):
    path: Path
    format: str | None = None
    scope: str | None = None
    project: str | None = None
    dry_run: bool = False
    include_erased: bool = False


class Sync(Struct, kw_only=True):
    folder: str | None = None
    key: str | None = None
    pair: str | None = None
    drop: str | None = None
    off: bool = False


class Settle(Struct, kw_only=True):
    id: str
    keep: Annotated[int | None, About("Which of its texts holds. Default: all.", least=0)] = None
    if_version: int | None = None


class Secret(Struct, kw_only=True):
    alias: Annotated[str, About("A name for it, such as stripe-live.", most=limits.LABEL)]
    location: Annotated[str, About("Where it is kept, such as env:STRIPE_KEY.", most=limits.PATH)]
    context: Annotated[str, About("What it is for.", most=limits.PATH)] = ""
    concepts: Annotated[list[str], About("Words to find it by.", most=limits.TAGS)] = []


class SecretName(Struct):
    alias: str
