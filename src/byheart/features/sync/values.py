"""The fields that history does not keep: as a document names them, and as this store does."""

from typing import Any

from byheart.features.sync.documents import Document, Register
from byheart.features.sync.pairing import Directory
from byheart.memory import anchors
from byheart.model import fields
from byheart.model.rows import Space, Stored

Place = tuple[str, str, str]
"""A space's scope, project and place."""

_PLACE = "place"
_ANCHOR = "anchor "
_ANCHORS_PROJECT = _ANCHOR + anchors.PROJECT
_UNSET = fields.values(Stored(), fields.SYNCED)


def of_memory(memory: Stored, space: Space, projects: Directory) -> dict[str, Any]:
    values = {n: v for n, v in fields.values(memory, fields.SYNCED).items() if v != _UNSET[n]}
    values |= {_ANCHOR + path: hash for path, hash in memory.anchors.items()}
    values[_PLACE] = [space.scope, space.project, space.place]
    projects.share(anchors.home(space, memory.anchors))
    if _ANCHORS_PROJECT in values:  # which may since have become one with another
        values[_ANCHORS_PROJECT] = projects.local(values[_ANCHORS_PROJECT])
    return values


def of_document(document: Document, projects: Directory) -> dict[str, Register]:
    """With this store's ids for projects."""
    values = dict(document.values)
    if _PLACE in values:
        count, (scope, project, place) = values[_PLACE]
        values[_PLACE] = count, [scope, projects.local(project), place]
    if _ANCHORS_PROJECT in values:
        count, project = values[_ANCHORS_PROJECT]
        values[_ANCHORS_PROJECT] = count, projects.local(project)
    return values


def as_fields(document: Document, projects: Directory) -> tuple[dict[str, Any], Place]:
    given = {n: v for n, (_, v) in of_document(document, projects).items() if v is not None}
    found = {name: value for name, value in given.items() if name in _UNSET}
    found["anchors"] = {n.removeprefix(_ANCHOR): given[n] for n in given if n.startswith(_ANCHOR)}
    return found, tuple(given[_PLACE])
