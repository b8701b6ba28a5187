"""The steps that most dialects take with whole memories, on whichever side has them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.dialects import uuids
from byheart.errors import NotAllowed, NotFound, StoreError, VersionConflict
from byheart.model import limits
from byheart.model.arguments import ById, Find
from byheart.model.rows import LinkedPair, Record

if TYPE_CHECKING:
    from byheart.memory.recall import Found

COMMON = ["", "default", "general"]
"""The partitions of memories whose saver named none: ours, AI Memory's and Mnemoverse's."""

Test = Callable[[Record], bool]
"""For what a selection cannot say."""

_POOL = 200
_TRIES = 20


def every(api: Api, selection: Find, admits: Test | None = None) -> Iterator[Record]:
    """In the selection's order."""
    return filter(admits, (memory for page in pages(api, selection) for memory in page.memories))


def pages(api: Api, selection: Find) -> Iterator["Found"]:
    """They are read as they are asked for."""
    selection = replace(selection, limit=50)
    while True:
        found = api.run(operations.FIND, selection)
        yield found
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


def uuids_of(api: Api, ids: Iterable[str | None]) -> dict[str, str]:
    """The UUID for each id. An imported memory keeps the one that it came with."""
    shown = {id: uuids.encode(id) for id in ids if id}
    with suppress(StoreError):  # a store is out of reach, and these name the memories too
        shown |= {id: uuids.shown(m) for id, m in get(api, shown).items() if m.foreign_id}
    return shown


def own(memory: Record) -> Record:
    """For a tool that takes no reason, and so cannot propose a change to a teammate's memory."""
    if memory.own:
        return memory
    raise NotAllowed(
        f"{memory.id} was saved by {memory.author}, so nothing was changed.",
        "Propose the change with `revise` or `forget`, and a `reason`.",
    )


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
