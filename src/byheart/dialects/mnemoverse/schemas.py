"""The arguments of Mnemoverse's tools, prompts and REST routes, and the tools' reply schemas."""

from typing import Annotated, Any, Literal

from msgspec import Struct

from byheart.mcp.catalogue import Json
from byheart.model import limits
from byheart.model.parameters import About

CONTENT = 10_000

_Concepts = Annotated[list[str] | None, About("Its key words, which link it to others.", most=256)]
_Domain = Annotated[
    str | None,
    About(
        "Only this domain, spelled exactly, or a room's address. Default: all domains, no room.",
        most=100,
        verbatim=True,
    ),
]
_Room = Annotated[
    str | None,
    About("A room's address. Any other domain has no effect.", most=100, verbatim=True),
]
_Since = Annotated[str | None, About("From this time: ISO 8601, UTC by default.", most=40)]
_Until = Annotated[str | None, About("Up to this time.", most=40)]
_Author = Annotated[
    str | None, About("Leave out this author, as results name it, or `me`.", most=200)
]
_TopK = Annotated[int, About("The most results.", 1, 500)]


class Write(Struct, kw_only=True):
    content: Annotated[
        str, About("One statement that makes sense on its own.", most=CONTENT, verbatim=True)
    ]
    concepts: _Concepts = None
    domain: Annotated[
        str | None,
        About("A name, matched exactly, or a room's address.", most=100, verbatim=True),
    ] = "general"
    supersedes: Annotated[
        list[str] | None, About("Ids of the memories that this one outdates.", most=limits.ITEMS)
    ] = None


class RestWrite(Write, kw_only=True):
    metadata: Annotated[dict[str, Any] | None, About("Any JSON to keep with it.")] = None
    external_ref: Annotated[
        str | None, About("Makes the call safe to send again.", most=limits.PATH)
    ] = None


class Batch(Struct, kw_only=True):
    items: Annotated[list[dict[str, Any]], About(most=limits.ITEMS)]


class Read(Struct, kw_only=True):
    query: Annotated[str, About("A question, or keywords.", most=5000)]
    top_k: _TopK = 5
    domain: _Domain = None
    order_by: Annotated[
        Literal["relevance", "recency"], About("recency sorts the same matches, newest first.")
    ] = "relevance"
    since: _Since = None
    until: _Until = None
    exclude_author: _Author = None
    diversity: Annotated[float, About("How far to prefer unlike results.", 0, 1)] = 0.0


class RestRead(Read, kw_only=True):
    top_k: _TopK = 10
    min_relevance: Annotated[float, About("A clear match has 0.7 or more.", 0, 1)] = 0.3
    include_associations: Annotated[
        bool, About("Fill spare places with memories of linked concepts.")
    ] = True
    concepts: Annotated[list[str] | None, About("More words to search for.", most=256)] = None


class Recent(Struct, kw_only=True):
    domain: _Domain = None
    since: _Since = None
    until: _Until = None
    exclude_author: _Author = None
    limit: Annotated[int, About("The most entries. Long ones shorten a page.", 1, 100)] = 20
    cursor: Annotated[str | None, About("From the page before.", most=512)] = None


class Feedback(Struct, kw_only=True):
    memory_ids: Annotated[list[str], About("Ids from a read.", most=limits.ITEMS)]
    outcome: Annotated[float, About("1 if they helped, -1 if they misled.", -1, 1)]
    domain: _Room = None


class RestFeedback(Feedback, kw_only=True):
    concepts: Annotated[list[str] | None, About("What they helped with.", most=256)] = None
    query_concepts: Annotated[list[str] | None, About("From the read's reply.", most=256)] = None


class Graph(Struct, kw_only=True):
    seeds: Annotated[list[str], About("The concepts to start from.", most=20)]
    depth: Annotated[int, About("Steps from them.", 1, 3)] = 1
    domain: _Room = None
    min_weight: Annotated[
        float | None, About("From 0 to 1. Default: 0 at depth 1, and else 0.05.")
    ] = None
    limit: Annotated[int, About("The most edges.", 1, 500)] = 100


class One(Struct, kw_only=True):
    atom_id: Annotated[str, About("The memory's id.", most=limits.LABEL)]


class Item(Struct, kw_only=True):
    memory_id: Annotated[str, About(most=limits.LABEL)]


class Domain(Struct, kw_only=True):
    domain: Annotated[str, About("Spelled exactly.", most=100, verbatim=True)]


class DeleteDomain(Domain, kw_only=True):
    confirm: Annotated[bool, About("True, once the user has agreed.")]


class CreateRoom(Struct, kw_only=True):
    name: Annotated[str, About("One that none of your rooms has.", most=200)]
    description: Annotated[str | None, About("What it is for.", most=2000)] = None


class Invite(Struct, kw_only=True):
    room_id: Annotated[str, About("It starts with room_.", most=100)]
    scope: Annotated[Literal["read", "read_write"], About("What a guest may do.")] = "read_write"
    expires_in_days: Annotated[int, About("How long the invite lasts.", 1, 90)] = 7
    max_uses: Annotated[int, About("How many can join with it.", 1, 1000)] = 1


class Join(Struct, kw_only=True):
    code: Annotated[str, About("The invite's code, which starts with mnvr_.", most=200)]


class Recall(Struct, kw_only=True):
    topic: Annotated[str, About("What to look for.", most=5000)]


class SaveInsight(Struct, kw_only=True):
    insight: Annotated[str, About("What to keep.", most=CONTENT)]
    domain: Annotated[str | None, About("Where to keep it.", most=100, verbatim=True)] = None


class WhatDoYouKnow(Struct, kw_only=True):
    subject: Annotated[str, About("A person, a project or a topic.", most=5000)]


class Setup(Struct, kw_only=True):
    host: Annotated[str | None, About("claude-code, claude-ai, cursor or codex.", lower=True)] = (
        None
    )


ALIASES: dict[type[Struct], dict[str, str]] = {
    Feedback: {"atom_ids": "memory_ids"},
    RestFeedback: {"atom_ids": "memory_ids"},
    One: {"memory_id": "atom_id"},
}
"""REST and older releases say `atom` where the tools say `memory`. Both are accepted."""

_TEXT, _NUMBER, _COUNT, _FLAG = ({"type": t} for t in ("string", "number", "integer", "boolean"))
_TEXT_OR_NULL = {"type": ["string", "null"]}


def _object(fields: dict[str, Json]) -> Json:
    """A name that ends in `?` may be absent."""
    return {
        "type": "object",
        "properties": {name.rstrip("?"): schema for name, schema in fields.items()},
        "required": [name for name in fields if not name.endswith("?")],
    }


def _list(items: Json) -> Json:
    return {"type": "array", "items": items}


def _texts(names: str) -> dict[str, Json]:
    return dict.fromkeys(names.split(), _TEXT)


_ITEMS = _list(_object(_texts("memory_id content domain created_at? author?")))
_EDGE = _texts("source target updated_at") | {
    "weight": _NUMBER,
    "valence": _NUMBER,
    "count": _COUNT,
}
_ROOM = _texts("room_id name? address role scope?") | {"archived": _FLAG}

WRITE = _object(
    {"stored": _FLAG, "memory_id": _TEXT_OR_NULL, "reason?": _TEXT, "importance?": _NUMBER}
)
READ = _object({"items": _ITEMS})
RECENT = _object({"items": _ITEMS, "next_cursor": _TEXT_OR_NULL})
FEEDBACK = _object(
    {"updated_count": _COUNT, "avg_valence?": _NUMBER, "coactivation_edges?": _COUNT}
)
STATS = _object(
    {"memory_count": _COUNT, "domains": _list(_TEXT)}
    | dict.fromkeys(("episodes?", "prototypes?", "hebbian_edges?"), _COUNT)
    | dict.fromkeys(("avg_valence?", "avg_importance?"), _NUMBER)
    | _texts("identity? store?")
)
GRAPH = _object(
    {
        "nodes": _list(_object({"concept": _TEXT, "degree": _COUNT})),
        "edges": _list(_object(_EDGE)),
        "truncated": _FLAG,
        "min_weight_applied": _NUMBER,
    }
)
DELETED = _object({"deleted": _COUNT})
CREATED = _object(_texts("room_id address name?"))
INVITE = _object(_texts("share_message code? scope? room_address? expires_at?"))
JOINED = _object(_texts("room_id address next_steps name? scope?") | {"already_member?": _FLAG})
ROOMS = _object({"rooms": _list(_object(_ROOM))})
VAULT = _object({"secrets": _list(_object(_texts("alias context") | {"concepts": _list(_TEXT)}))})
