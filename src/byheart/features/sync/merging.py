"""How two documents of one memory become one, and what memory a document stands for.

`join` is commutative, associative and idempotent, and `read` looks at nothing but the document.
So machines that have heard of the same changes hold the same memory.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from msgspec import Struct

from byheart import times
from byheart.features.sync.documents import Document, Edit, Register, encode
from byheart.model import fields
from byheart.model.rows import Stored
from byheart.records import Change

T = TypeVar("T")

DEFAULTS = fields.values(Stored(), fields.VERSIONED)


class Outcome(Struct):
    """What a document's edits come to."""

    values: dict[str, Any]
    version: int
    history: list[Change]
    rivals: list[str]
    """Texts that were written without knowledge of the present one. The history has them too."""


def join(first: Document, second: Document) -> Document:
    ids = sorted({*first.ids, *second.ids})
    if first.erased or second.erased:
        return Document(ids, erased=True)
    return Document(
        ids,
        born=_union(first.born, second.born, min),
        edits=_in_order([*first.edits, *second.edits]),
        values=_union(first.values, second.values, later),
        links=_union(first.links, second.links, later),
        ratings=_union(first.ratings, second.ratings, _most),
    )


def later(first: Register, second: Register) -> Register:
    if first[0] != second[0]:
        return first if first[0] > second[0] else second
    return max(first, second, key=encode)


def _most(first: tuple[int, int], second: tuple[int, int]) -> tuple[int, int]:
    return max(first[0], second[0]), max(first[1], second[1])


def _union(first: dict[str, T], second: dict[str, T], choose: Callable[[T, T], T]) -> dict[str, T]:
    union = first | second
    for key in first.keys() & second.keys():
        union[key] = choose(first[key], second[key])
    return dict(sorted(union.items()))


def _in_order(edits: Iterable[Edit]) -> list[Edit]:
    """An edit has a higher version than all that its machine knew. Clocks only break ties."""
    distinct = {(edit.version, edit.step, edit.at, encode(edit)): edit for edit in edits}
    return [distinct[key] for key in sorted(distinct)]


def ratings(document: Document) -> tuple[int, int]:
    """How often it was rated helpful, and unhelpful."""
    counts = document.ratings.values()
    return sum(count[0] for count in counts), sum(count[1] for count in counts)


def read(document: Document) -> Outcome:
    """Plays the edits in order. Each entry of the history gets the values that it replaced."""
    values, history, version = dict(DEFAULTS), list[Change](), 0
    texts: list[str] = []  # those that no edit has knowingly replaced
    for edit in document.edits:
        before = values
        was = DEFAULTS | edit.was
        values = before | {n: _applied(n, before[n], was[n], now) for n, now in edit.now.items()}
        texts = [text for text in texts if text not in edit.settles]
        if "text" in edit.now:
            texts = [text for text in texts if text not in (was["text"], values["text"])]
            texts.append(values["text"])
        lost = {n: before[n] for n in ("text", "title") if before[n] not in ("", values[n])}
        if edit.action is None and not lost:
            version = max(version, edit.version)
            continue
        version = max(version + 1, edit.version)
        if edit.action is None:
            at = times.iso(document.values.get("updated_at", (0, 0))[1])
            history.append(Change(version=version, action="merged", at=at, was=lost))
        else:
            history.append(_entry(edit, version, before))
    return Outcome(values, version, history, [text for text in texts if text != values["text"]])


def _entry(edit: Edit, version: int, before: dict[str, Any]) -> Change:
    return Change(
        version=version,
        action=edit.action or "",
        at=edit.at,
        author=edit.author,
        source=edit.source,
        reason=edit.reason,
        was={name: before.get(name, value) for name, value in edit.was.items()},
    )


def _applied(name: str, present: Any, was: Any, now: Any) -> Any:
    """Of a list or an object, an edit changes only the items that it touched."""
    if present == was:
        return now
    if all(isinstance(value, list) for value in (present, was, now)):
        kept = [item for item in present if item in now or item not in was]
        added = [item for item in now if item not in was and item not in kept]
        return (kept + added)[: fields.most_items(name)]
    if all(isinstance(value, dict) for value in (present, was, now)):
        others = {key: value for key, value in present.items() if key in now or key not in was}
        return others | {key: now[key] for key in now if key not in was or now[key] != was[key]}
    return now
