"""The start of an id stands for the whole, as in git, while only one memory's id starts so."""

from collections.abc import Callable, Collection
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from byheart.access import scopes
from byheart.errors import InvalidInput
from byheart.memory.call import Call
from byheart.model import arguments, ids
from byheart.model.arguments import ById

A = TypeVar("A", bound=Struct)
_LISTED = 5
_TAKE_PREFIXES: dict[type[Struct], tuple[str, ...]] = {
    arguments.Remember: ("replaces",),
    arguments.Revise: ("id", "superseded_by"),
    **dict.fromkeys(
        (arguments.Show, arguments.Revert, arguments.Preserve, arguments.Walk), ("id",)
    ),
    **dict.fromkeys((arguments.Forget, arguments.Rate), ("ids",)),
    **dict.fromkeys((arguments.Link, arguments.Unlink), ("source", "target")),
}


class Matches(Struct):
    ids: dict[str, list[str]]
    """By each prefix. One that is itself a memory's id matches only that."""


def match(call: Call, args: ById) -> Matches:
    found = {}
    _ = call.project  # which reads the memory files that have changed
    with call.read() as tx:
        for prefix in filter(ids.is_prefix, args.ids):
            first, last = ids.range_of(prefix)
            longer = [id for (id,) in tx.all("ids_between", first=first, last=last)]
            known = scopes.lookup(tx, call.caller, [prefix, *filter(ids.is_native, longer)])
            found[prefix] = [prefix] if prefix in known else list(known)
    return Matches(found)


def expand(call: Call, args: A, elsewhere: Callable[[ById], Matches] | None = None) -> A:
    """With whole ids. `elsewhere` gives the matches of another store."""
    names = _TAKE_PREFIXES.get(type(args), ())
    given = {name: value for name in names if (value := getattr(args, name))}
    named: list[str] = []
    for value in given.values():
        named += [value] if isinstance(value, str) else value
    if not (asked := ById(ids=list(filter(ids.is_prefix, named)))).ids:
        return args
    stores = [match(call, asked), *([elsewhere(asked)] if elsewhere else [])]

    def whole(id: str) -> str:
        return only(id, {other for store in stores for other in store.ids.get(id, ())})

    values = {n: whole(v) if isinstance(v, str) else list(map(whole, v)) for n, v in given.items()}
    return replace(args, **values)


def only(prefix: str, matches: Collection[str]) -> str:
    """The one id that it stands for, or itself if there is none."""
    if prefix in matches or not matches:
        return prefix
    first, *others = found = sorted(matches)
    if others:
        listed = ", ".join(found[:_LISTED]) + " and more" * (len(found) > _LISTED)
        raise InvalidInput(
            f"{prefix!r} is ambiguous: it is the start of {listed}.", "Give more of the id."
        )
    return first
