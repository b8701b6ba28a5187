"""Finds the memories that a new one may repeat or contradict."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from byheart.memory import scopes
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.projects import Project
from byheart.memory.views import Viewer
from byheart.records import Memory
from byheart.search.passages import Passage
from byheart.search.query import Query
from byheart.store import memories
from byheart.store.rows import Stored

if TYPE_CHECKING:
    from byheart.search.models.embedder import Embedder


def find(
    core: Core,
    caller: Caller,
    project: Project | None,
    memory: Stored,
    passages: Sequence[Passage],
    embedder: "Embedder | None",
) -> list[Memory]:
    first = passages[0]
    vector = embedder.restore(first.vector) if embedder and first.vector else None
    query = Query(memory.text[: first.stop], list(first.terms), None, embedder, vector)
    with core.store.read() as tx:
        spaces = scopes.visible(tx, caller, project)
        hits = core.search.find(tx, spaces, query).hits[:6]
        hits = [hit for hit in hits if hit.keywords > 0.4 or (hit.meaning or 0) > 0.6]
        rows = memories.by_seq(tx, (hit.seq for hit in hits))
        viewer = Viewer(tx, caller, project, spaces)
    return [viewer.brief(rows[hit.seq], (hit.start, hit.stop)) for hit in hits if hit.seq in rows]


def advice(memory: Stored, alike: Sequence[Memory]) -> str | None:
    if not alike:
        return None
    return "If this outdates one of `similar`, call remember again with its id in `replaces`."
