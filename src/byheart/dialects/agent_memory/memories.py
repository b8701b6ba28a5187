"""Memories, corrections and preferences in Agent Memory's terms.

Its scopes and places are labels. They live in `metadata`, as after an import.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from byheart import features, times
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.dialects import records, uuids
from byheart.dialects.agent_memory.variables import folder_label
from byheart.errors import NotFound
from byheart.mcp.catalogue import Json
from byheart.model import limits
from byheart.model.arguments import Find, Group, Merge
from byheart.model.rows import FOLDER_LABEL, Record, agrees
from byheart.quoting import label, visible

if TYPE_CHECKING:
    from byheart.features.preferences import Preference

LABELS = ("scope", "workspace", "repo_path", "session_id")
_HIDDEN = (*LABELS, FOLDER_LABEL)
CORRECTS = "corrects"
"""The type of the link from a correction to what it corrects."""

_SCOPES = ("user", "repo", "session")
_LEAST = 0.05


class View:
    """What recall covers, and this dialect's own memories of other repositories too.

    With `repo_path`: that repository's memories, and those that name none.
    """

    def __init__(
        self,
        api: Api,
        repo_path: str | None = None,
        scope: str | None = None,
        also: records.Test = lambda _: True,
    ) -> None:
        self._api, self._path, self._scope, self._also = api, repo_path, scope, also
        self.project, self._folder = checkout(api, repo_path), folder_label(api)
        self.selection = Find(scope=None if self.project else "all", project=self.project)

    def includes(self, memory: Record) -> bool:
        named = memory.metadata.get("repo_path")
        if not self._path:
            placed = not memory.elsewhere or memory.metadata.get("scope") in _SCOPES
        elif self.project and memory.scope not in ("user", "session"):
            placed = not memory.elsewhere
        elif named:
            placed = os.path.normpath(str(named)) == os.path.normpath(self._path)
        else:
            placed = memory.scope == "user" or not (self._api.caller.folder or memory.elsewhere)
        return (
            placed
            and memory.key is None  # a preference that was set is not listed as a memory
            and agrees(memory, self._folder)
            and self._scope in (None, scope_of(memory))
            and self._also(memory)
        )

    def every(self, **filters: object) -> Iterator[Record]:
        return records.every(self._api, replace(self.selection, **filters), self.includes)

    def search(self, least: float = 0.0, **filters: object) -> list[Record]:
        return records.search(self._api, replace(self.selection, **filters), self.includes, least)

    def recall(self, query: str, limit: int, kind: str | None = None) -> list[tuple[Record, float]]:
        """With their scores. A correction comes before what it corrects, even if it is no hit."""
        found = self.search(query=query, kind=kind, limit=2 * limit + 10)
        scored = sorted(((m, m.likeness * m.confidence) for m in found), key=lambda p: -p[1])
        pairs = [pair for pair in records.links(self._api, found) if pair.type == CORRECTS]
        pairs.sort(key=lambda pair: -pair.source.at)
        ordered: dict[str, tuple[Record, float]] = {}
        for memory, score in (pair for pair in scored if pair[1] > _LEAST):
            for above in (pair.source for pair in pairs if pair.target.id == memory.id):
                if self.includes(replace(above, elsewhere=False)) and kind in (None, above.kind):
                    ordered.setdefault(above.id, (above, score))
            ordered.setdefault(memory.id, (memory, score))
        chosen = list(ordered.values())[:limit]
        records.used(self._api, [memory for memory, _ in chosen])
        return chosen

    def merge_repeats(self, rows: dict[str, Record]) -> tuple[int, list[list[str]]]:
        """The newest of each true repeat replaces the rest, at their best confidence.

        Only those of one scope, with the same labels. Returns how many went, and the conflicts.
        """
        survey = Group(scope=self.selection.scope, project=self.project, threshold=0.85)
        found, groups, merged = self._api.run(operations.GROUP, survey), defaultdict(list), 0
        for number, repeats in enumerate(found.repeats):
            for memory in (rows[id] for id in repeats if id in rows):
                labels = (str(memory.metadata.get(name, "")) for name in _HIDDEN)
                groups[number, memory.scope, memory.project, *labels].append(memory)
        reason = "a repeat, merged"
        for *older, keeper in groups.values():
            if (best := max((m.confidence for m in older), default=0)) > keeper.confidence:
                move(self._api, keeper, best - keeper.confidence, reason)
            for ids in records.batches(memory.id for memory in older):
                merge = Merge(id=keeper.id, ids=ids, reason=reason)
                merged += len(self._api.run(operations.MERGE, merge).forgotten)
        return merged, [pair for pair in found.conflicts if rows.keys() >= set(pair)]


def checkout(api: Api, path: str | None) -> str | None:
    """The path, if it is a checkout on the caller's own disk."""
    with suppress(NotFound):
        if path and api.caller.folder and api.at(path).project():
            return path
    return None


def require(api: Api, id: str) -> Record:
    for memory in records.get(api, [uuids.decode(id)]).values():
        if agrees(memory, folder_label(api)):
            return memory
    raise NotFound("Memory not found")


def save(api: Api, given: Json) -> tuple[Record, bool]:
    """The memory, and whether it is new. The same words with other labels are another memory."""
    folder = folder_label(api)
    given = given | {"compare": False, "metadata": given["metadata"] | folder}
    reply = api.run(operations.SAVE, given)
    known = records.one(api, reply.id)
    if reply.result != "known":
        return known, True

    def is_same(memory: Record) -> bool:
        said = memory.text, memory.kind, folder | memory.metadata
        return said == (known.text, given["kind"], given["metadata"])

    if not is_same(known):
        alike = Find(query=known.text[: limits.QUERY], project=given.get("project"), by_words=True)
        if not (found := records.search(api, alike, is_same)):
            return records.one(api, api.run(operations.SAVE, given | {"distinct": True}).id), True
        known = found[0]
    return move(api, known, max(given["confidence"] - known.confidence, 0)), False


def move(api: Api, memory: Record, delta: float, reason: str | None = None) -> Record:
    """Add to its confidence. For a teammate's memory, that is a proposal."""

    def moved(now: Record) -> Json:
        return {"confidence": round(min(max(now.confidence + delta, 0.0), 1.0), 6), "exact": True}

    return records.change(api, memory.id, moved, reason)


def is_avoided(correction: Record, target: Record | None) -> bool:
    """Whether the correction says, of a short memory, not to do that."""
    text = correction.text.removeprefix("Correction: ")
    negative = re.match(r"(?i)(do )?not\b", text)
    return bool(target and negative and max(len(text), len(target.text)) <= 200)


def taught(api: Api, project: str | None) -> "list[Preference]":
    given = {"project": project, "labels": folder_label(api) or None}
    return api.run(operations.ALL_PREFERENCES, given).preferences


def preferences(api: Api, project: str | None = None) -> "list[Preference]":
    """The surest first. What a correction teaches has a key of its own, and its confidence."""
    folder = folder_label(api)
    selection, ours = Find(kind="correction", project=project), partial(agrees, labels=folder)
    corrections = {memory.id: memory for memory in records.every(api, selection, ours)}
    found = [
        replace(p, key=f"correction/{p.key}", confidence=source.confidence)
        if (source := corrections.get(p.sources[0]))
        else p
        for p in taught(api, project)
    ]
    known = {(p.key, p.value) for p in found}
    found += [
        features.preferences.Preference(
            key="correction/avoid_pattern",
            value=pair.target.text,
            confidence=0.85,
            stated=False,
            at=times.iso(pair.source.at),
            sources=[pair.source.id],
        )
        for pair in records.links(api, corrections.values())
        if pair.type == CORRECTS and is_avoided(pair.source, pair.target)
        if ("correction/avoid_pattern", pair.target.text) not in known
    ]
    return sorted(found, key=lambda p: (-p.confidence, -times.parse(p.at, "at")))


def cited(memory: Record) -> str:
    return f"[{label(uuids.shown(memory))}]"


def scope_of(memory: Record) -> str:
    named = (memory.metadata.get("scope"), memory.scope)
    return next((str(scope) for scope in named if scope in _SCOPES), "repo")


def content(memory: Record) -> str:
    return memory.text if memory.title in ("", memory.text) else f"{memory.title}: {memory.text}"


def one_line(text: str, length: int) -> str:
    """So that a memory cannot pass for the next."""
    return visible(" ".join(text[:length].splitlines()))


def memory_row(memory: Record) -> Json:
    row = {
        "id": uuids.shown(memory),
        "content": content(memory),
        "type": memory.kind,
        **{name: memory.metadata.get(name) for name in LABELS},
        "scope": scope_of(memory),
        "created_at": memory.created_at // 1000,
        "updated_at": memory.updated_at // 1000,
        "access_count": memory.access_count,
        "last_accessed": (memory.accessed_at or memory.created_at) // 1000,
        "confidence": memory.confidence,
        "metadata": {k: v for k, v in memory.metadata.items() if k not in _HIDDEN} or None,
    }
    return {name: value for name, value in row.items() if value is not None}


def preference_row(preference: "Preference", sources: list[Record]) -> Json:
    own = uuids.derive(preference.key, preference.value)
    return {
        "id": uuids.shown(sources[0]) if preference.stated else own,
        "key": preference.key,
        "value": preference.value,
        "source_memory_ids": [uuids.shown(memory) for memory in sources[preference.stated :]],
        "confidence": preference.confidence,
        "created_at": min(memory.created_at for memory in sources) // 1000,
        "updated_at": max(memory.updated_at for memory in sources) // 1000,
    }
