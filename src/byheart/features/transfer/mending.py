"""Makes a line fit to be stored, so that a fault in one part of it does not cost the rest."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from byheart import times
from byheart.errors import InvalidInput
from byheart.formats import dates, items, lines
from byheart.formats.items import Item
from byheart.model import secrets


def mended(item: Item, check: Callable[[dict[str, Any]], object]) -> Item:
    """With its secrets masked, and each field that `check` refuses moved to `metadata`."""
    kinds: list[str] = []
    line = secrets.redact_all(item.line, kinds)
    warnings = [f"What looks like {kind} is masked." for kind in dict.fromkeys(kinds)]
    refused = {}
    for name in [name for name in line if name != "text"]:
        if name in lines.TIMES and isinstance(line[name], str):
            with suppress(InvalidInput):
                line[name] = times.iso(dates.parse(line[name], name))
        try:
            needed = {"version": line.get("version")} if name == "history" else {}
            check({"text": "-", name: line[name]} | needed)
        except InvalidInput as error:
            if not items.is_blank(value := line.pop(name)):
                refused[f"original_{name}" if name == "metadata" else name] = value
                warnings.append(f"{error} It is imported with that value in its metadata instead.")
    own = items.decoded(line.get("metadata"))
    line["metadata"] = refused | (own if isinstance(own, dict) else {})
    return replace(item, line=line, warnings=(*item.warnings, *warnings))
