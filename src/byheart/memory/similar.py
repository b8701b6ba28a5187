"""Finds the memories that a new one may repeat or contradict."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from byheart.memory.call import Call
from byheart.memory.views import Viewer
from byheart.model import limits
from byheart.model.rows import Stored
from byheart.quoting import label, quoted
from byheart.records import Memory
from byheart.search import conflicts, terms
from byheart.search.conflicts import Verdict
from byheart.search.passages import Passage
from byheart.search.query import Query
from byheart.store import memories

if TYPE_CHECKING:
    from byheart.search.models.embedder import Embedder

_COMPARED = 8
_ALIKE = 0.58


def find(
    call: Call,
    memory: Stored,
    passages: Sequence[Passage],
    embedder: "Embedder | None",
) -> list[Memory]:
    """Those that it most likely outdates come first, and are marked."""
    if memory.kind == "conversation":
        return []
    first = passages[0]
    text = f"{memory.title} {memory.text[: first.stop]}"
    vector = embedder.restore(first.vector) if embedder and first.vector else None
    query = Query(
        text="", terms=list(dict.fromkeys(terms.terms(text))), embedder=embedder, vector=vector
    )
    ranked: list[tuple[Verdict, float, Memory]] = []
    with call.read() as tx:
        spaces = call.visible(tx)
        hits = call.core.search.find(tx, spaces, query).hits[:_COMPARED]
        rows = memories.by_seq(tx, (hit.seq for hit in hits))
        viewer = Viewer(tx, call, spaces)
        for hit in hits:
            if not (other := rows.get(hit.seq)) or other.partition != memory.partition:
                continue
            similarity = hit.meaning if vector is not None else 0
            if conflicts.is_comparable(other) and conflicts.is_comparable(memory):
                similarity = max(similarity, conflicts.overlap(other, memory))
            verdict = (
                conflicts.judge(other, memory, similarity)
                if other.at <= memory.at
                else Verdict.APART
            )
            if verdict or max(similarity, hit.keywords) >= (
                _ALIKE if ranked else conflicts.RELATED
            ):
                shown = viewer.brief(other, (hit.start, hit.stop))
                shown.maybe_outdated_by = memory.id if verdict == Verdict.OUTDATES else None
                ranked.append((verdict, hit.score, shown))
    return [shown for *_, shown in sorted(ranked, key=lambda row: row[:2], reverse=True)]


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
