"""The schemas of the tools' structured replies. A name that ends in `?` may be absent."""

from byheart.mcp.catalogue import Json

_TEXT, _NUMBER, _COUNT, _FLAG = ({"type": t} for t in ("string", "number", "integer", "boolean"))
_TEXT_OR_NULL = {"type": ["string", "null"]}


def _object(fields: dict[str, Json]) -> Json:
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
