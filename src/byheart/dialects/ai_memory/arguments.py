"""The arguments of MCP AI Memory's tools and prompts."""

from typing import Annotated, Any, Literal, get_args

from msgspec import Struct

from byheart.model import limits
from byheart.model.parameters import About

Kinds = Literal[
    "fact", "conversation", "decision", "insight", "error", "context", "preference", "task",
    "merged", "summary",
]  # fmt: skip
Relations = Literal[
    "references", "contradicts", "supports", "extends", "causes", "caused_by", "precedes",
    "follows", "part_of", "contains", "relates_to",
]  # fmt: skip
RELATIONS = list(get_args(Relations))

_Id = Annotated[str, About("A memory's id.", most=limits.LABEL)]
_Kind = Annotated[Kinds | None, About("Only this type.")]
_Tags = Annotated[list[str] | None, About("Only with one of these tags.", most=20)]
_Limit = Annotated[int, About("How many memories.", 1, 100)]
_Strength = Annotated[float, About("How strong the relation is.", 0, 1)]
_Threshold = Annotated[float, About("The least similarity. A clear match has 0.7 or more.", 0, 1)]
_CONTEXT = "A separate part of your memory. Omitted, it is `default`."
_Context = Annotated[str | None, About(_CONTEXT, most=100, verbatim=True)]
# Where the original does not take it, it is not listed. Given, it limits what an id reaches.
_Within = Annotated[str | None, About(most=100, verbatim=True, advanced=True)]


class Store(Struct, kw_only=True):
    content: Annotated[dict[str, Any] | None, About("What to remember, as JSON.")] = None
    type: Annotated[Kinds, About("What sort of memory it is.")]
    source: Annotated[str, About("Where it came from.", most=200)]
    confidence: Annotated[float, About("How sure it is.", 0, 1)]
    tags: Annotated[list[str] | None, About("Labels to filter by.", most=20)] = None
    importance_score: Annotated[float, About("How much it matters.", 0, 1)] = 0.5
    parent_id: Annotated[str | None, About("The id of its parent.", most=limits.LABEL)] = None
    relation_type: Annotated[Relations | None, About("How it relates to its parent.")] = None
    user_context: _Context = None
    relate_to: Annotated[list[dict[str, Any]] | None, About("Memories to link it to.")] = None


class RelateTo(Struct, kw_only=True):
    memory_id: _Id
    relation_type: Annotated[Relations, About("How the new memory relates to it.")] = "references"
    strength: _Strength = 0.5


class Search(Struct, kw_only=True):
    query: Annotated[str, About("A question, or keywords.", most=1000)]
    type: _Kind = None
    tags: _Tags = None
    limit: _Limit = 10
    threshold: _Threshold = 0.35
    user_context: _Context = None
    include_relations: Annotated[bool, About("Add each hit's relations.")] = False


class List(Struct, kw_only=True):
    type: _Kind = None
    tags: _Tags = None
    limit: _Limit = 10
    offset: Annotated[int, About("How many to pass over.", 0, 2**31)] = 0
    user_context: _Context = None


class Updates(Struct, kw_only=True):
    tags: Annotated[list[str] | None, About("Replaces the tags.", most=20)] = None
    confidence: Annotated[float | None, About("How sure it is.", 0, 1)] = None
    importance_score: Annotated[float | None, About("How much it matters.", 0, 1)] = None
    type: Annotated[Kinds | None, About("The new type.")] = None
    source: Annotated[str | None, About("Where it came from.", most=200)] = None


class Update(Struct, kw_only=True):
    id: _Id
    updates: Annotated[dict[str, Any], About("The fields to change.")]
    preserve_timestamps: Annotated[bool, About("Leave `updated_at` as it is.")] = False
    user_context: _Within = None


class Delete(Struct, kw_only=True):
    id: Annotated[str | None, About("A memory's id.", most=limits.LABEL)] = None
    content_hash: Annotated[str | None, About("Its hash, in place of the id.", lower=True)] = None
    user_context: _Within = None


class Batch(Struct, kw_only=True):
    memories: Annotated[list[dict[str, Any]], About("Each as for memory_store.", most=100)]
    user_context: Annotated[
        str | None, About("For all of them, whatever each says.", most=100, verbatim=True)
    ] = None


class BatchDelete(Struct, kw_only=True):
    ids: Annotated[list[str], About("Memory ids.", most=limits.ITEMS)]
    user_context: _Within = None


class Unrelate(Struct, kw_only=True):
    from_memory_id: _Id
    to_memory_id: _Id
    user_context: _Within = None


class Relate(Unrelate, kw_only=True):
    relation_type: Annotated[Relations, About("How the first relates to the second.")]
    strength: _Strength = 0.5


class One(Struct, kw_only=True):
    memory_id: _Id
    user_context: _Within = None


class Analysis(Struct, kw_only=True):
    memory_id: _Id
    user_context: _Context = None


class Preserve(One, kw_only=True):
    until: Annotated[str | None, About("A date and time. Omitted, it is for good.")] = None


class Walking(Struct, kw_only=True):
    user_context: _Context = None
    algorithm: Annotated[Literal["bfs", "dfs"], About("Breadth or depth first.")] = "bfs"
    max_depth: Annotated[int, About("Relations from the start.", 1, 5)] = 3
    max_nodes: Annotated[int, About("How many memories.", 1, 1000)] = 100
    relation_types: Annotated[list[str] | None, About("Only these relations.", most=50)] = None
    memory_types: Annotated[list[str] | None, About("Only these types.", most=50)] = None
    tags: _Tags = None
    include_parent_links: Annotated[bool, About("Also go to parents and children.")] = False


class Traverse(Walking, kw_only=True):
    start_memory_id: _Id


class GraphSearch(Walking, kw_only=True):
    query: Annotated[str | None, About("What to search for, and start from.", most=1000)] = None
    depth: Annotated[int, About("Relations to follow from each hit.", 1, 3)] = 1
    type: _Kind = None
    limit: _Limit = 10
    threshold: _Threshold = 0.35
    start_memory_id: Annotated[
        str | None, About("Start from this memory, in place of a query.", most=limits.LABEL)
    ] = None


class Consolidate(Struct, kw_only=True):
    threshold: Annotated[float, About("How alike a cluster's memories are.", 0.5, 0.95)] = 0.8
    min_cluster_size: Annotated[int, About("The smallest cluster.", 2, 2**31)] = 3
    user_context: _Context = None


class Stats(Struct, kw_only=True):
    user_context: _Context = None


class LoadContext(Stats, kw_only=True):
    task: Annotated[str, About("What you are about to do.", most=limits.QUERY)]
    limit: _Limit = 10


class Summary(Stats, kw_only=True):
    topic: Annotated[str, About("The topic.", most=limits.QUERY)]
    max_memories: _Limit = 20


class Conversation(Struct, kw_only=True):
    session_id: Annotated[str, About("The tag of its memories.", most=limits.LABEL)]
    last_n: _Limit = 10
