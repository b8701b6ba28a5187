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
    for name in [name for name in line if name not in ("text", "history")]:
        if name in lines.TIMES and isinstance(line[name], str):
            with suppress(InvalidInput):
                line[name] = times.iso(dates.parse(line[name], name))
        try:
            check({"text": "-", name: line[name]})
        except InvalidInput as error:
            if not items.is_blank(value := line.pop(name)):
                refused[f"original_{name}" if name == "metadata" else name] = value
                warnings.append(f"{error} It is imported with that value in its metadata instead.")
    line["metadata"] = refused | dict(items.decoded(line.get("metadata")) or {})
    return replace(item, line=line, warnings=(*item.warnings, *warnings))
