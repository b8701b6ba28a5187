"""Finds the memories that a new one may repeat or contradict."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from byheart.memory.call import Call
from byheart.memory.views import Viewer
from byheart.model import limits
from byheart.model.rows import Stored
from byheart.quoting import label, quoted
from byheart.records import Memory
from byheart.search import terms, updates
from byheart.search.passages import Passage
from byheart.search.query import Hit, Query
from byheart.store import memories

if TYPE_CHECKING:
    from byheart.search.models.embedder import Embedder

_COMPARED = 8
# One this similar is listed even if it has no lead, since others may be repeats too.
_ALIKE = 1.4


def find(
    call: Call,
    memory: Stored,
    passages: Sequence[Passage],
    embedder: "Embedder | None",
) -> list[Memory]:
    """Those that it almost surely outdates come first, and are marked."""
    if memory.kind == "conversation":
        return []
    first = passages[0]
    text = f"{memory.title} {memory.text[: first.stop]}"
    vector = embedder.restore(first.vector) if embedder and first.vector else None
    query = Query(
        text="", terms=list(dict.fromkeys(terms.terms(text))), embedder=embedder, vector=vector
    )
    with call.read() as tx:
        spaces = call.visible(tx)
        hits = call.core.search.find(tx, spaces, query).hits[:_COMPARED]
        rows = memories.by_seq(tx, (hit.seq for hit in hits))
        viewer = Viewer(tx, call, spaces)
    near = {
        hit: _likeness(hit, rows[hit.seq], memory, embedded=vector is not None)
        for hit in hits
        if hit.seq in rows and rows[hit.seq].partition == memory.partition
    }
    listed = []
    for hit in sorted(near, key=lambda hit: -near[hit]):
        other, rest = rows[hit.seq], [near[another] for another in near if another is not hit]
        sure = other.at <= memory.at and updates.outdates(other, memory)
        if sure or near[hit] >= _ALIKE or updates.same_point(near[hit], rest):
            listed.append(viewer.brief(other, (hit.start, hit.stop)))
            listed[-1].maybe_outdated_by = memory.id if sure else None
    return sorted(listed, key=lambda shown: not shown.maybe_outdated_by)


def _likeness(hit: Hit, other: Stored, memory: Stored, *, embedded: bool) -> float:
    """Shared words count by their rarity, but in a small store that says little."""
    plain = updates.likeness(hit.meaning if embedded else 0, other, memory)
    return max(plain, hit.meaning + hit.keywords) if embedded else plain


def advice(memory: Stored, alike: Sequence[Memory]) -> str | None:
    """`memory` is the one that the save ended with, which may have been known before."""
    if outdated := [other for other in alike if other.maybe_outdated_by]:
        for other in outdated:
            other.maybe_outdated_by = memory.id
        return (
            f"This may outdate {label(outdated[0].id)}. If it does, remember the same text again "
            f"with replaces: [{quoted(outdated[0].id, limits.LABEL)}]. "
            "If both are true, do nothing."
        )
    if alike:
        return (
            "If this outdates one in `similar`, remember the same text again with its id in "
            "`replaces`."
        )
    return None
