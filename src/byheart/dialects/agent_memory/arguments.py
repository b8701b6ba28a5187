"""The arguments of Agent Memory MCP's tools and prompt."""

from typing import Annotated, Any, Literal

from msgspec import Struct

from byheart.model import limits
from byheart.model.parameters import About

Kinds = Literal[
    "fact", "preference", "correction", "tool_outcome", "reflection", "code_pattern", "workflow"
]
Scopes = Literal["user", "repo", "session"]

_Scope = Annotated[Scopes | None, About("Only this scope.")]
_Repo = Annotated[str | None, About("The repository's path.", most=limits.PATH)]
_Least = Annotated[float, About("The least confidence.", 0, 1)]
_Confidence = Annotated[float, About("How sure it is.", 0, 1)]
_Context = Annotated[str | None, About("What was going on.", most=limits.QUERY)]
_Count = 2**40


class Placed(Struct, kw_only=True):
    workspace: Annotated[str | None, About("The workspace's name.", most=limits.PATH)] = None
    repo_path: _Repo = None


class Remember(Placed, kw_only=True):
    content: Annotated[
        str, About("One statement that makes sense on its own.", most=limits.TEXT, verbatim=True)
    ]
    type: Annotated[Kinds, About("What sort of memory it is.")] = "fact"
    scope: Annotated[Scopes, About("Where it holds.")] = "user"
    session_id: Annotated[str | None, About("The conversation.", most=limits.LABEL)] = None
    confidence: _Confidence = 0.8
    metadata: Annotated[dict[str, Any] | None, About("Any JSON to keep with it.")] = None


class Recall(Struct, kw_only=True):
    query: Annotated[str, About("A question, or keywords.", most=limits.QUERY)]
    type: Annotated[Kinds | None, About("Only this type.")] = None
    scope: _Scope = None
    repo_path: _Repo = None
    limit: Annotated[int, About("How many memories.", 1, 50)] = 10
    min_confidence: _Least = 0.0


class Recent(Struct, kw_only=True):
    limit: Annotated[int, About("How many memories. At most 500 come back.")] = 20
    scope: _Scope = None
    repo_path: _Repo = None


class Correction(Placed, kw_only=True):
    correction_text: Annotated[str, About("What is right.", most=limits.QUERY)]
    memory_id: Annotated[str | None, About("The memory that is wrong.", most=limits.LABEL)] = None
    original_content: Annotated[
        str | None, About("What was wrong, to find that memory by.", most=limits.QUERY)
    ] = None
    context: _Context = None


class Outcome(Placed, kw_only=True):
    tool_name: Annotated[str, About("The tool.", most=limits.LABEL)]
    task_summary: Annotated[str, About("The task, in a sentence.", most=limits.QUERY)]
    success: Annotated[bool, About("Whether it did the job.")]
    duration_ms: Annotated[int, About("How long it took.", 0, _Count)]
    tokens_used: Annotated[int | None, About("How many tokens it cost.", 0, _Count)] = None
    args_hash: Annotated[str | None, About("A hash of its arguments.", most=limits.PATH)] = None
    outcome_summary: Annotated[str | None, About("What came of it.", most=limits.REASON)] = None
    context: _Context = None


class Preferences(Struct, kw_only=True):
    prefix: Annotated[str | None, About("Only keys that start with this.")] = None
    key: Annotated[str | None, About("Only this key.")] = None
    min_confidence: _Least = 0.0
    limit: Annotated[int, About("How many preferences.", 1, 100)] = 50


class Prefer(Struct, kw_only=True):
    key: Annotated[str, About("Such as style/verbosity.", most=limits.LABEL)]
    value: Annotated[str, About("Such as concise.", most=limits.QUERY)]
    confidence: _Confidence = 0.9


class Recommend(Struct, kw_only=True):
    task: Annotated[str, About("The task, in a sentence.", most=limits.QUERY)]
    context: _Context = None
    limit: Annotated[int, About("How many tools.", 1, 20)] = 5


class Graph(Struct, kw_only=True):
    query: Annotated[str, About("An entity's name, or part of it.", most=limits.PATH)]
    depth: Annotated[int, About("Steps from it.", 1, 3)] = 2
    limit: Annotated[int, About("How many entities.", 1, 50)] = 20


class Reflect(Placed, kw_only=True):
    since: Annotated[int, About("Only memories from this time, in Unix ms.", 0, 2**47)] = 0


class Adjust(Struct, kw_only=True):
    memory_id: Annotated[str, About("A memory's id.", most=limits.LABEL)]
    delta: Annotated[float, About("What to add to its confidence.", -1, 1)]
    reason: Annotated[str | None, About("Why, for the history.", most=limits.REASON)] = None


class Context(Struct, kw_only=True):
    task: Annotated[str, About("What you are about to do.", most=limits.QUERY)]
    repo_path: _Repo = None
