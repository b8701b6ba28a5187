"""The arguments of the seven operations. Tool schemas and command flags derive from these."""

from typing import Annotated, Any, Literal

from msgspec import Struct

from byheart.memory import limits
from byheart.memory.parameters import About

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


class Selection(Struct, kw_only=True):
    """The filters that recall, export and a bulk forget share."""

    kind: Annotated[str | None, About("Only this kind.", lower=True)] = None
    tags: Annotated[list[str] | None, About("Only with all these tags.", most=limits.TAGS)] = None
    scope: Annotated[
        str | None,
        About("Only this scope; all adds your other projects.", lower=True),
    ] = None
    project: ProjectName = None
    since: Annotated[str | None, About("From this date or time.")] = None
    until: Annotated[str | None, About("Up to this date or time.")] = None
    as_of: Annotated[str | None, About("What was held true at this date or time.")] = None
    state: Annotated[
        Literal["active", "superseded", "archived"] | None,
        About("Only in this state.", advanced=True),
    ] = None


class Recall(Selection, kw_only=True):
    query: Annotated[
        str | None,
        About(
            "A question, keywords or an error message. Omit to list the newest.", most=limits.QUERY
        ),
    ] = None
    limit: Annotated[int, About("Default 8, at most 100.", 1, limits.PAGE)] = 8
    cursor: Annotated[str | None, About("From the previous reply, for the next page.")] = None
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


class NoArguments(Struct):
    pass
