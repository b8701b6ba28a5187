"""What each field of a memory takes part in. Every list of fields is derived from this table."""

import hashlib
from collections.abc import Iterable, Mapping
from enum import Flag, auto
from functools import cache
from typing import Any

import msgspec

from byheart.errors import InvalidInput
from byheart.model import limits, markup, parameters, secrets
from byheart.model.rows import Stored


class Trait(Flag):
    CONTENT = auto()
    """What the memory says. `revert` brings it back."""
    VERSIONED = auto()
    """The history keeps its earlier value."""
    INDEXED = auto()
    """A change rebuilds the memory's passages."""
    MARKED = auto()
    """A change is noted on its passages."""
    FILED = auto()
    """In the scope `repo`, the file decides it."""
    PUBLISHED = auto()
    """It goes into the file when a private memory is shared there, and comes back out."""
    CARRIED = auto()
    """It goes along to a team, a room or another store, and into a proposal."""
    IMPORTED = auto()
    """A later import of the same memory updates it."""
    RATING = auto()
    """What the user thought of it. It makes no version, and holds in every working tree."""
    SYNCED = auto()
    """Sync takes the later of two values. It carries VERSIONED fields too, with their history."""


CONTENT, VERSIONED, INDEXED, MARKED, FILED, PUBLISHED, CARRIED, IMPORTED, RATING, SYNCED = Trait
_SAID = CONTENT | VERSIONED | CARRIED
_WRITTEN = FILED | PUBLISHED

# A field's traits, then its most characters, and for a list its most items.
_TABLE: dict[str, tuple[Trait, *tuple[int, ...]]] = {
    "text": (_SAID | _WRITTEN | IMPORTED | INDEXED, limits.TEXT),
    "title": (_SAID | _WRITTEN | IMPORTED | INDEXED, limits.TITLE),
    "kind": (_SAID | _WRITTEN | IMPORTED | MARKED, limits.LABEL),
    "tags": (_SAID | _WRITTEN | IMPORTED | INDEXED, limits.LABEL, limits.TAGS),
    "files": (_SAID | _WRITTEN | IMPORTED | INDEXED, limits.PATH, limits.FILES),
    "concepts": (_SAID | INDEXED, limits.LABEL, limits.CONCEPTS),
    "state": (VERSIONED | _WRITTEN | IMPORTED | MARKED,),
    "status": (_SAID | _WRITTEN | IMPORTED, limits.LABEL),
    "pinned": (_SAID | _WRITTEN | IMPORTED,),
    "superseded_by": (VERSIONED | FILED | IMPORTED,),
    "confidence": (_SAID | _WRITTEN,),
    "importance": (_SAID | _WRITTEN,),
    "metadata": (_SAID | FILED | IMPORTED, limits.TEXT),
    "source": (VERSIONED, limits.LABEL),
    "at": (_WRITTEN | CARRIED | MARKED | SYNCED,),
    "ended_at": (IMPORTED | SYNCED,),
    "anchors": (_WRITTEN,),
    "partition": (CARRIED | SYNCED, limits.LABEL),
    "key": (CARRIED | SYNCED, limits.LABEL),
    "format": (CARRIED | SYNCED,),
    "space": (INDEXED,),
    "author": (SYNCED, limits.LABEL),
    "foreign_id": (SYNCED, limits.PATH),
    "helpful": (RATING,),
    "unhelpful": (RATING,),
    "valence": (RATING | SYNCED,),
    "accessed_at": (RATING | SYNCED,),
    "access_count": (SYNCED,),
    "created_at": (SYNCED,),
    "updated_at": (SYNCED,),
    "preserved_until": (SYNCED,),
}
_LIMITS = {name: row[1:] for name, row in _TABLE.items() if row[1:]}
# Events: the same words at another time are another memory.
_DATED_KINDS = ("log", "conversation")


@cache
def names(traits: Trait) -> tuple[str, ...]:
    """The fields that have any of these traits."""
    return tuple(name for name, row in _TABLE.items() if row[0] & traits)


def values(memory: Stored, traits: Trait) -> dict[str, Any]:
    return {name: getattr(memory, name) for name in names(traits)}


def differing(old: Stored, new: Stored, traits: Trait) -> dict[str, Any]:
    """The values of `old` that `new` does not have."""
    return {n: getattr(old, n) for n in names(traits) if getattr(old, n) != getattr(new, n)}


def most_items(name: str) -> int:
    return _LIMITS[name][1]


def merged(keeper: Stored, repeats: Iterable[Stored]) -> dict[str, Any]:
    """A memory's labels once it stands for its repeats too. Those keep any that do not fit."""
    group = [keeper, *repeats]
    lists = {
        name: [*dict.fromkeys(item for m in group for item in getattr(m, name))][: most_items(name)]
        for name in ("tags", "files", "concepts")
    }
    anchors = {path: hash for memory in group for path, hash in memory.anchors.items()}
    return lists | {"anchors": anchors, "pinned": any(memory.pinned for memory in group)}


def validate(memory: Stored, **others: object) -> None:
    """The gate for everything that is stored. It also gives the memory its digest."""
    if not memory.text.strip():
        raise InvalidInput("`text` is empty.", "Give the statement to remember.", argument="text")
    given = {name: value for name in _LIMITS if (value := getattr(memory, name))}
    for name, value in given.items():
        parameters.check_storable(name, value)
        if isinstance(value, list):
            parameters.check_size(name, value, None, _LIMITS[name][1])
            parameters.check_size(f"an item of {name}", max(value, key=len), None, _LIMITS[name][0])
        else:
            text = msgspec.json.encode(value).decode() if name == "metadata" else value
            parameters.check_size(name, text, None, _LIMITS[name][0])
    secrets.refuse(given | others)
    memory.digest = digest(memory)


def digest(memory: Stored) -> int:
    content = f"{memory.title}\0{memory.text}".encode()
    return int.from_bytes(hashlib.blake2b(content, digest_size=7).digest())


def refuse_leaks(given: Mapping[str, object]) -> None:
    """For what a caller writes now. Stored and imported text is never held to this."""
    markup.refuse({name: given.get(name) for name in _LIMITS})


def identity(memory: Stored, dated: bool = True) -> tuple[object, ...]:
    """Two memories of one scope are the same statement if this is equal."""
    at = memory.at if dated and memory.kind in _DATED_KINDS else None
    return memory.text, memory.title, memory.partition, memory.key, at
