"""Counts, clusters and fading."""

from collections import Counter
from statistics import fmean

from byheart import times
from byheart.dialects import uuids
from byheart.dialects.ai_memory import arguments, shapes
from byheart.mcp.catalogue import Json
from byheart.memory import fading, views
from byheart.memory.core import Core
from byheart.memory.whole import finding, tending, ties
from byheart.memory.whole.finding import Stored
from byheart.memory.whole.tending import CLUSTER
from byheart.memory.whole.ties import Tie
from byheart.model import limits
from byheart.model.caller import Caller


def _rows(core: Core, caller: Caller, context: str | None = None) -> list[Stored]:
    return [held.memory for held in finding.every(core, caller, shapes.among(context))]


def _relations(core: Core, caller: Caller, rows: list[Stored]) -> list[Tie]:
    seqs = {memory.seq for memory in rows}
    found = filter(shapes.is_relation, ties.around(core, caller, rows))
    return [tie for tie in found if tie.source.seq in seqs]


def stats(core: Core, caller: Caller, args: arguments.Stats | None = None) -> Json:
    context = args.user_context if args else None
    rows, yesterday = _rows(core, caller, context), times.now() - times.DAY
    links = [tie.link for tie in _relations(core, caller, rows)]
    kinds, relations = Counter(m.kind for m in rows), Counter(link.type for link in links)
    top_kinds, top_relations = (
        views.first_few(counts.most_common(), limits.PAGE, limits.REPLY // 4)
        for counts in (kinds, relations)
    )
    note = views.left_out(
        {"types": len(kinds) - len(top_kinds), "relations": len(relations) - len(top_relations)}
    )
    return {
        "total_memories": len(rows),
        "recent_memories_24h": sum(memory.created_at >= yesterday for memory in rows),
        "clustered_memories": sum(bool(memory.metadata.get(CLUSTER)) for memory in rows),
        "type_distribution": [{"type": kind, "count": n} for kind, n in top_kinds],
        "user_context": context or shapes.DEFAULT,
        "total_relationships": len(links),
        "relationship_distribution": [
            {"relation_type": name, "count": n} for name, n in top_relations
        ],
        "avg_relationship_strength": round(fmean(link.weight for link in links), 4) if links else 0,
        # No reply is cached here.
        "cache_stats": {"redis": False, "localKeys": 0, "localHits": 0, "localMisses": 0},
    } | ({"note": note} if note else {})


def types(core: Core, caller: Caller) -> list[str]:
    return _commonest("types", Counter(memory.kind for memory in _rows(core, caller)))


def tags(core: Core, caller: Caller) -> list[str]:
    return _commonest("tags", Counter(tag for m in _rows(core, caller) for tag in m.tags))


def _commonest(what: str, counts: Counter[str]) -> list[str]:
    """The reply is a bare list, so its last item says what was left out."""
    names = [name for name, _ in counts.most_common()]
    listed = sorted(names[: views.fitting(names)])
    note = views.left_out({what: len(names) - len(listed)})
    return [*listed, note] if note else listed


def relationships(core: Core, caller: Caller) -> list[Json]:
    found = _relations(core, caller, _rows(core, caller))
    found.sort(key=lambda tie: -tie.link.created_at)
    return [shapes.relation(tie) for tie in found[:100]]


def clusters(core: Core, caller: Caller) -> list[Json]:
    sizes = Counter(str(id) for m in _rows(core, caller) if (id := m.metadata.get(CLUSTER)))
    return [{"cluster_id": id, "count": n} for id, n in sizes.most_common(20)]


def consolidate(core: Core, caller: Caller, args: arguments.Consolidate) -> str:
    partitions = shapes.partitions(args.user_context)
    rows, groups = tending.clusters(core, caller, partitions, args.threshold, args.min_cluster_size)
    ids = {m.seq: uuids.derive("cluster", group[0].id) for group in groups for m in group}
    changed = {m.seq: ids.get(m.seq) for m in rows if m.metadata.get(CLUSTER) != ids.get(m.seq)}
    tending.label(core, caller, changed)
    # As in the original, "archived" is the number that joined a cluster.
    return f"Consolidated {len(groups)} clusters, archived {len(ids)} memories"


def decay(core: Core, caller: Caller, args: arguments.One) -> Json:
    memory, now = shapes.require(core, caller, args.memory_id, args.user_context), times.now()
    score = shapes.decay(memory, now)
    return {
        "state": fading.stage(score),
        "decayScore": score,
        "lastDecayUpdate": times.iso(now),
        "predictedNextState": fading.stage(shapes.decay(memory, now + times.HOUR)),
        "isPreserved": shapes.is_preserved(memory, now),
    }
