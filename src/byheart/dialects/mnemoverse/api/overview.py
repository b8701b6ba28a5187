"""Counts, the graph of concepts, and the vault."""

from collections import Counter
from statistics import fmean

from msgspec.structs import asdict

from byheart import times
from byheart.api import operations
from byheart.dialects.mnemoverse import arguments, concepts
from byheart.dialects.mnemoverse.api import domains, relay
from byheart.errors import InvalidInput
from byheart.mcp.catalogue import Json
from byheart.memory.core import Core
from byheart.model import parameters
from byheart.model.arguments import NoArguments
from byheart.model.caller import Caller


def stats(core: Core, caller: Caller, args: NoArguments) -> Json:
    rows = concepts.rows(core, caller, domains.among(None))
    summaries = sum(row.kind == "summary" for row in rows)
    status = operations.run(core, caller, "status", {})
    return {
        "total_atoms": len(rows),
        "episodes": len(rows) - summaries,
        "prototypes": summaries,
        "singletons": sum(not row.concepts for row in rows),
        "episodic_fingerprints": len(rows),  # each has the digest that finds a repeat
        "hebbian_edges": concepts.Graph(rows).count_edges(),
        "domains": sorted({domains.name(row.partition) for row in rows}),
        "avg_valence": round(fmean([row.valence for row in rows] or [0]), 3),
        "avg_importance": round(fmean([row.importance for row in rows] or [0]), 3),
        "identity": status.member or "the user of this machine",
        "store": status.store,
    }


@relay.for_rooms
def graph(core: Core, caller: Caller, args: arguments.Graph) -> Json:
    parameters.check_size("an item of seeds", max(args.seeds, key=len), None, 200)
    least = args.min_weight if args.min_weight is not None else 0.05 if args.depth > 1 else 0.0
    if not 0 <= least < float("inf"):
        raise InvalidInput("`min_weight` must be a number of 0 or more.")
    rows = concepts.rows(core, caller, domains.room_or_all(args.domain))
    found, truncated = concepts.Graph(rows).around(args.seeds, args.depth, least, args.limit)
    edges = [_edge(edge) for edge in found]
    return {
        "nodes": nodes(edges),
        "edges": edges,
        "truncated": truncated,
        "min_weight_applied": least,
    }


def _edge(edge: concepts.Edge) -> Json:
    return asdict(edge) | {
        "weight": round(edge.weight, 3),
        "valence": round(edge.valence, 3),
        "updated_at": times.iso(edge.updated_at),
    }


def nodes(edges: list[Json]) -> list[Json]:
    degrees = Counter(edge[end] for edge in edges for end in ("source", "target"))
    return [{"concept": name, "degree": degree} for name, degree in degrees.most_common()]


def vault(core: Core, caller: Caller, args: NoArguments) -> Json:
    reply = operations.run(core, caller, "vault_list", {})
    listed = [
        {"alias": s.alias, "context": s.context, "concepts": s.concepts} for s in reply.secrets
    ]
    return {"secrets": listed} | ({"omitted": reply.omitted} if reply.omitted else {})
