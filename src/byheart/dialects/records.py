"""The steps that most dialects take with whole memories, on whichever side has them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from msgspec.structs import replace

from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.errors import NotFound, VersionConflict
from byheart.model import limits
from byheart.model.arguments import ById, Find
from byheart.model.rows import LinkedPair, Record

COMMON = ["", "default", "general"]
"""The partitions of memories whose saver named none: ours, AI Memory's and Mnemoverse's."""

Test = Callable[[Record], bool]
"""For what a selection cannot say."""

_POOL = 200
_TRIES = 20


def every(api: Api, selection: Find, admits: Test | None = None) -> Iterator[Record]:
    """In the selection's order. Pages are read as they are asked for."""
    selection = replace(selection, limit=50)
    while True:
        found = api.run(operations.FIND, selection)
        yield from filter(admits, found.memories)
        if not found.cursor:
            return
        selection = replace(selection, cursor=found.cursor, limit=limits.RECORDS)


def search(
    api: Api, selection: Find, admits: Test | None = None, least: float = 0.0
) -> list[Record]:
    """The best hits of at least this likeness. `admits` is applied to the best 200."""
    wanted = min(max(_POOL if admits else 20, 2 * selection.limit), limits.RECORDS)
    hits = filter(admits, api.run(operations.FIND, replace(selection, limit=wanted)).memories)
    found = list(islice((hit for hit in hits if hit.likeness >= least), selection.limit))
    # The order knows more than likeness does, and callers expect scores to fall with it.
    for n in reversed(range(len(found) - 1)):
        found[n].likeness = max(found[n].likeness, found[n + 1].likeness)
    return found


def used(api: Api, found: list[Record]) -> list[Record]:
    """Count one recall, which showed these."""
    api.run(operations.USE, ById(ids=[memory.id for memory in found]))
    return found


def get(api: Api, ids: Iterable[str]) -> dict[str, Record]:
    """In any state, by each id that was found."""
    found: dict[str, Record] = {}
    for batch in batches(ids):
        found |= api.run(operations.GET, ById(ids=batch)).memories
    return found


def one(api: Api, id: str) -> Record:
    if found := get(api, [id]).get(id):
        return found
    raise NotFound(f"There is no memory {id!r}.", "Use `recall` to find the right id.")


def change(
    api: Api, id: str, edit: Callable[[Record], Mapping[str, Any]], reason: str | None = None
) -> Record:
    """`edit` gives the arguments of a change to the memory as it is now, and may be asked again."""
    for _ in range(_TRIES):
        old = one(api, id)
        with suppress(VersionConflict):
            given = {"id": id, "if_version": old.version, "reason": reason, **edit(old)}
            return one(api, api.run(operations.EDIT, given).id)
    raise VersionConflict(f"{id!r} keeps changing.", "Read it again, then repeat the change.")


def links(api: Api, found: Iterable[Record]) -> list[LinkedPair]:
    """From and to these memories, with both ends active, strongest first."""
    pairs = {
        (pair.source.id, pair.target.id, pair.type): pair
        for batch in batches(memory.id for memory in found)
        for pair in api.run(operations.LINKED, ById(ids=batch)).pairs
    }
    return sorted(pairs.values(), key=lambda pair: -pair.weight)


def batches(ids: Iterable[str]) -> Iterator[list[str]]:
    rest = iter(dict.fromkeys(ids))
    while batch := list(islice(rest, limits.ITEMS)):
        yield batch
