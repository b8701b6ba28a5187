"""The arguments of the operations that `--tools all` adds."""

from typing import Annotated, Any, Literal

from msgspec import Struct

from byheart.memory import limits
from byheart.memory.arguments import Confidence, Id, ProjectName, Reason
from byheart.memory.parameters import About

Scope = Annotated[
    str | None, About("project, user or another scope. Default: as in remember.", lower=True)
]
Task = Annotated[str, About("The task, in a sentence.", most=limits.QUERY)]
_Source = Annotated[str, About("The id that the link starts from.", most=limits.LABEL)]
_Target = Annotated[str, About("The id that it points to.", most=limits.LABEL)]
_Count = 2**40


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
