"""byheart's own format: one JSON object a line."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from byheart.formats import records
from byheart.formats.items import Item, Items

_OTHER_LINES = ("byheart", "project", "link")


def recognises(record: dict[str, Any]) -> bool:
    return "text" in record or record.get("type") == "byheart"


def convert(found: Iterable[Item]) -> Items:
    for item in found:
        if "text" not in item.line and item.line.get("type") not in _OTHER_LINES:
            item.line = records.renamed(item.line)
        yield item


def write(lines: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    for line in lines:
        data = msgspec.json.encode(line)
        # Many readers take these for line breaks.
        for separator in "\x85\u2028\u2029":
            data = data.replace(separator.encode(), b"\\u%04x" % ord(separator))
        yield data + b"\n"
