"""What every reader yields: lines in byheart's own format, and what it had to skip."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

FORMAT_VERSION = 1
_BLANKS = ("", "n/a", "#n/a", "na", "nan", "nat", "none", "null", "nil", "unknown", "tbd", "tba")


class Item(Struct, gc=False):
    place: str
    """Where it is in the source, such as `notes.jsonl:12`."""
    line: dict[str, Any]
    private: bool = False
    """Its source keeps it out of git, so an import must too."""
    warnings: tuple[str, ...] = ()
    """What of it could not be taken as written."""


class Skipped(Struct, omit_defaults=True):
    place: str
    reason: str
    harmless: bool = False
    """Left out on purpose, as a template is. The user has nothing to mend."""


Items = Iterator[Item | Skipped]


def memory(place: str, text: object, /, **fields: Any) -> Item:
    return Item(place, {"text": text} | filled(fields))


def link(place: str, source: object, target: object, relation: object, /, **fields: Any) -> Item:
    ends = {"source": source, "target": target, "relation": relation}
    return Item(place, {"type": "link"} | filled(ends | fields))


def statement(place: str, subject: object, relation: str, target: object, source: str) -> Item:
    """A relation as a memory. So it can be recalled, and it survives an end that is missing."""
    text = f"{subject} {relation.replace('_', ' ')} {target}"
    return memory(place, text, concepts=[subject, target], source=source)


def memories_of(export: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """For a format with no `project` lines: the memories alone, each with its project."""
    projects: dict[str | None, dict[str, Any]] = {}
    for line in export:
        if "text" in line:
            project = projects.get(line.get("project"), {})
            yield line | {"project": project.get("name"), "checkouts": project.get("checkouts")}
        elif line["type"] == "project":
            projects[line["id"]] = line


def filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def translate(
    item: Item, names: dict[str, str], dropped: tuple[str, ...] = (), **fields: Any
) -> Item:
    """Rename another tool's fields, and set `fields`. Those not in `names` go to `metadata`."""
    line: dict[str, Any] = {"text": None}
    others = {}
    for name, value in filled(item.line).items():
        if name in names and line.get(names[name]) is None:
            line[names[name]] = value
        elif name not in dropped:
            others[name] = value
    own = decoded(others.pop("metadata", {}))
    line["metadata"] = others | (own if isinstance(own, dict) else {"metadata": own})
    return Item(item.place, line | fields)


def decoded(value: Any) -> Any:
    """The value of a column that holds JSON. Text that is not JSON stays text."""
    try:
        return msgspec.json.decode(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def is_blank(value: object) -> bool:
    """Whether it is one of the ways in which people write that a field has no value."""
    return isinstance(value, str) and value.strip(" *_`()-–—?.").lower() in _BLANKS


def listed(value: Any) -> list[Any]:
    if value in (None, ""):
        return []
    return value if isinstance(value, list) else [value]
