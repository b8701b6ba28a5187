"""Clusters, and changes that leave no mark of time."""

from collections.abc import Sequence
from typing import Any

from byheart.memory import projects, scopes
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.tending import survey
from byheart.memory.writing import Writer
from byheart.store import memories
from byheart.store.rows import Stored

CLUSTER = "cluster_id"
"""The key in a memory's metadata."""


def clusters(
    core: Core, caller: Caller, partitions: Sequence[str], threshold: float, smallest: int
) -> tuple[list[Stored], list[list[Stored]]]:
    """The caller's own memories here, and the groups of alike ones. Repeats count as alike."""
    project = projects.locate(core.store, caller, None)
    with core.store.read() as tx:
        own = [s for s in scopes.visible(tx, caller, project) if s.owner == caller.member]
    found = survey.survey(core, own, threshold)
    repeats = {group[-1].seq: group for group in found.repeats}
    groups = [
        [twin for memory in group for twin in repeats.pop(memory.seq, [memory])]
        for group in found.clusters
    ]
    groups += repeats.values()
    return (
        [memory for memory in found.memories if memory.partition in partitions],
        [g for g in groups if len(g) >= smallest and g[0].partition in partitions],
    )


def label(core: Core, caller: Caller, labels: dict[int, str | None]) -> None:
    """Record the cluster of each `seq` that `clusters` gave. It is derived, so no new version."""
    with core.store.write() as tx:
        for seq, memory in memories.by_seq(tx, labels).items():
            memory.metadata.pop(CLUSTER, None)
            if labels[seq]:
                memory.metadata[CLUSTER] = labels[seq]
            memories.update(tx, memory)


def change_in_place(core: Core, caller: Caller, id: str, **fields: Any) -> Stored:
    """A new version, with its entry in the history, that keeps `updated_at` as it was."""
    with core.store.write() as tx:
        old = scopes.require(tx, caller, id)
        new = Writer(tx, caller, core.now()).change(old, "revised", **fields)
        new.updated_at = old.updated_at
        memories.update(tx, new)
    return new
