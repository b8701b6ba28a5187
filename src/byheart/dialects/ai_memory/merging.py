"""Consolidation: alike memories give way to one of the type `merged`, which holds them all."""

from collections import defaultdict
from typing import Any

import msgspec

from byheart import times
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.dialects import records, uuids
from byheart.dialects.ai_memory import arguments, memories
from byheart.dialects.ai_memory.memories import CLUSTER, DEFAULT, MERGED
from byheart.model import ids, limits
from byheart.model.arguments import Group, Label, Link
from byheart.model.rows import Record


def consolidate(api: Api, args: arguments.Consolidate) -> list[list[Record]]:
    """Returns the groups that were merged. Together they are one run of `tidy`, to be undone."""
    run, groups = ids.new(), _groups(api, args)
    for group in groups:
        _merge(api, group, run)
    return groups


def _groups(api: Api, args: arguments.Consolidate) -> list[list[Record]]:
    """Only of this dialect's own memories. Other tools rely on the kinds and the text of theirs."""
    context = args.user_context or DEFAULT
    own = {m.id: m for m in memories.every(api, context) if m.partition == context and m.own}
    groups: dict[object, list[Record]] = defaultdict(list)
    sizes: dict[object, int] = defaultdict(int)
    for number, alike in enumerate(
        api.run(operations.GROUP, Group(threshold=args.threshold)).alike
    ):
        for memory in (own[id] for id in alike if id in own):
            key, size = (number, memory.scope), len(msgspec.json.encode(memories.content(memory)))
            if len(groups[key]) < limits.ITEMS and sizes[key] + size < limits.TEXT // 2:
                groups[key].append(memory)
                sizes[key] += size
    return [group for group in groups.values() if len(group) >= args.min_cluster_size]


def _contents(memory: Record) -> list[Any]:
    content = memories.content(memory)
    inner = content.get(MERGED) if memory.kind == MERGED and isinstance(content, dict) else None
    return inner if isinstance(inner, list) else [content]


def _merge(api: Api, group: list[Record], run: str) -> None:
    from byheart.features import tidy

    merged = [memory.id for memory in group]
    cluster, links = uuids.derive("cluster", merged[0]), records.links(api, group)
    contents = [content for memory in group for content in _contents(memory)]
    api.run(operations.LABEL, Label(ids=merged, key=CLUSTER, value=cluster))
    given = {
        "text": msgspec.json.encode({MERGED: contents}).decode(),
        "format": "json",
        "kind": MERGED,
        "tags": list(dict.fromkeys(tag for memory in group for tag in memory.tags))[: limits.TAGS],
        "confidence": max(memory.confidence for memory in group),
        "importance": max(memory.importance for memory in group),
        "metadata": {
            CLUSTER: cluster,
            "merged_from": [uuids.shown(memory) for memory in group],
            "merged_types": sorted({kind for memory in group for kind in memories.types(memory)}),
            "undo": f"byheart tidy --undo {run}",
        },
        "scope": group[0].scope,
        "partition": group[0].partition,
        "source": "consolidation",
        "replaces": merged,
        "reason": tidy.reason(run),
        "compare": False,
    }
    id = api.run(operations.SAVE, given).id
    for pair in links:
        source, target = (id if end.id in merged else end.id for end in (pair.source, pair.target))
        if source != target:
            link = Link(source=source, target=target, type=pair.type, weight=pair.weight)
            api.run(operations.LINK, link)
    if (until := max(memory.preserved_until or 0 for memory in group)) > times.now():
        limit = None if until == times.LATEST else times.iso(until)
        api.run(operations.PRESERVE, {"id": id, "until": limit})
