"""Adds to a document what was done to its memory on this machine."""

from collections.abc import Mapping, Sequence
from typing import Any

from byheart import times
from byheart.features.sync import merging
from byheart.features.sync.documents import Document, Edit, Register
from byheart.features.sync.merging import DEFAULTS, Outcome
from byheart.model import fields
from byheart.model.rows import Stored
from byheart.records import Change
from byheart.store.sync_state import SETTLED

_RISING = ("updated_at", "accessed_at", "access_count")


def edits(document: Document, outcome: Outcome, memory: Stored, changes: Sequence[Change]) -> None:
    """`changes` are the entries of the memory's history that the document lacks.

    Two stores with the same history, as after an import, make the same edits of it.
    """
    values, made = fields.values(memory, fields.VERSIONED), []
    for change in reversed(changes):
        names = {*change.was, "superseded_by"} if "state" in change.was else change.was
        made.append((change, {name: values[name] for name in DEFAULTS if name in names}))
        values = values | {name: change.was[name] for name in DEFAULTS if name in change.was}
    version = outcome.version
    if differing := [name for name in DEFAULTS if values[name] != outcome.values[name]]:
        was = {n: outcome.values[n] for n in differing if outcome.values[n] != DEFAULTS[n]}
        _add_unlisted(document, version, was, {name: values[name] for name in differing})
    rivals = outcome.rivals
    for change, now in reversed(made):
        version = max(version + 1, change.version)
        who = change.author, change.source, change.reason
        edit = Edit(version, 0, change.was, now, change.action, change.at, *who)
        if "text" in now or change.action == SETTLED:
            edit.settles, rivals = rivals, []
        document.edits.append(edit)
    if memory.version > version:  # it was imported with a part of its history
        _add_unlisted(document, memory.version, {}, {})


def _add_unlisted(
    document: Document, version: int, was: dict[str, Any], now: dict[str, Any]
) -> None:
    step = 1 + max((edit.step for edit in document.edits), default=0)
    document.edits.append(Edit(version, step, was, now))


def departure(document: Document, memory: Stored) -> int:
    """It has moved to a session, so the other machines archive it. Returns its version before."""
    outcome = merging.read(document)
    if outcome.values["state"] == "active":
        edit = Edit(outcome.version + 1, was={"state": "active"}, now={"state": "archived"})
        edit.action, edit.at = "archived", times.iso(memory.updated_at)
        edit.reason = "Moved to a session on another machine."
        document.edits.append(edit)
    return outcome.version


def registers(
    kept: dict[str, Register], before: Mapping[str, Register], now: Mapping[str, Any]
) -> dict[str, Register]:
    """`before` is what `kept` means on this machine. What `now` lacks is removed."""
    changed = {}
    for key in before.keys() | now.keys():
        count, value = before.get(key, (0, None))
        if (new := now.get(key)) != value:
            # Of two dates that were set without knowledge of each other, the later one stays.
            changed[key] = (max(count + 1, new or 0) if key in _RISING else count + 1, new)
    return dict(sorted((kept | changed).items()))


def ratings(document: Document, memory: Stored, rater: str) -> None:
    helpful, unhelpful = merging.ratings(document)
    more = max(memory.helpful - helpful, 0), max(memory.unhelpful - unhelpful, 0)
    if any(more):
        own = document.ratings.get(rater, (0, 0))
        counted = document.ratings | {rater: (own[0] + more[0], own[1] + more[1])}
        document.ratings = dict(sorted(counted.items()))
