"""Clusters, merges, and changes that leave no mark of time."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from byheart.memory import limits, projects, scopes, writing
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.tending import conflicts, survey
from byheart.store import memories
from byheart.store.rows import Stored
from byheart.team import quota

CLUSTER = "cluster_id"
"""The key in a memory's metadata."""


def clusters(
    core: Core, caller: Caller, partitions: Sequence[str], threshold: float, smallest: int
) -> tuple[list[Stored], list[list[Stored]]]:
    """The caller's own memories here, and the groups of alike ones. Oldest first."""
    import networkx

    project = projects.locate(core.store, caller, None)
    with core.store.read() as tx:
        own = [s for s in scopes.visible(tx, caller, project) if s.owner == caller.member]
    found = survey.survey(core, own, threshold)
    # Tidy keeps repeats and conflicts out of its clusters, but they too are about one thing.
    close = [pair for pair in found.conflicts if conflicts.overlap(*pair) >= threshold]
    graph: networkx.Graph[int] = networkx.Graph()
    for group in (*found.clusters, *found.repeats, *close):
        networkx.add_path(graph, [memory.seq for memory in group])
    rows = {memory.seq: memory for memory in found.memories if memory.partition in partitions}
    groups = (sorted(seqs & rows.keys()) for seqs in networkx.connected_components(graph))
    return list(rows.values()), [[rows[seq] for seq in g] for g in groups if len(g) >= smallest]


def label(core: Core, caller: Caller, labels: dict[int, str | None]) -> None:
    """Record the cluster of each `seq` that `clusters` gave. It is derived, so no new version."""
    with core.store.write() as tx:
        for seq, memory in memories.by_seq(tx, labels).items():
            before = quota.weight(memory)
            memory.metadata.pop(CLUSTER, None)
            if labels[seq]:
                memory.metadata[CLUSTER] = labels[seq]
            memories.update(tx, memory)
            quota.charge(tx, caller.org, quota.weight(memory) - before)


def merge_repeats(
    core: Core, caller: Caller, rows: Sequence[Stored], apart: Callable[[Stored], Hashable]
) -> tuple[int, survey.Survey]:
    """Among these, let the newest of each true repeat replace the rest, at their best confidence.

    Only the caller's own are merged, within one scope, and only where `apart` gives the same.
    Returns how many were replaced, and the survey of their scopes.
    """
    with core.store.read() as tx:
        spaces = scopes.readable(tx, caller, (memory.space for memory in rows)).values()
    found = survey.survey(core, [s for s in spaces if s.owner == caller.member], 0.85)
    wanted, groups = {memory.seq for memory in rows}, defaultdict(list)
    for number, repeats in enumerate(found.repeats):
        for memory in (memory for memory in repeats if memory.seq in wanted):
            groups[number, memory.space, apart(memory)].append(memory)
    merged = 0
    for group in (group for group in groups.values() if len(group) > 1):
        with writing.writer(core.store.write(), caller, "a repeat, merged") as writer:
            now = memories.by_seq(writer.tx, (memory.seq for memory in group))
            if any(m.seq not in now or now[m.seq].version != m.version for m in group):
                continue
            keeper = writer.change(
                now[group[-1].seq],
                "revised",
                confidence=max(memory.confidence for memory in group),
                tags=list(dict.fromkeys(tag for m in group for tag in m.tags))[: limits.TAGS],
                pinned=any(memory.pinned for memory in group),
            )
            for memory in group[:-1]:
                writer.supersede(now[memory.seq], keeper)
            merged += len(group) - 1
    return merged, found


def change_in_place(core: Core, caller: Caller, id: str, **fields: Any) -> Stored:
    """A new version, with its entry in the history, that keeps `updated_at` as it was."""
    with writing.writer(core.store.write(), caller) as writer:
        old = scopes.require(writer.tx, caller, id)
        new = writer.change(old, "revised", **fields)
        new.updated_at = old.updated_at
        memories.update(writer.tx, new)
    return new
