"""byheart's own format: one JSON object a line."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from byheart.errors import InvalidInput
from byheart.interchange.items import Item, Skipped
from byheart.text_files import encoding_of, unreadable

MAX_BYTES = 2 * 1024**3


def read(path: Path, progress: Callable[[int, int], None]) -> Iterator[Item | Skipped]:
    """`progress` gets the bytes read and the size of the file."""
    try:
        size = path.stat().st_size
        if size > MAX_BYTES:
            raise InvalidInput(f"{path} is over the limit of 2 GB for an import file. Split it.")
        with path.open("rb") as raw:
            encoding = encoding_of(raw.peek(4))
            lines = io.TextIOWrapper(raw, encoding, errors="surrogateescape")
            for number, line in enumerate(lines, 1):
                if line := line.strip().lstrip("\ufeff"):
                    yield _parse(f"{path.name}:{number}", line)
                if number % 500 == 0 and size:
                    progress(raw.tell(), size)
        progress(size, size)
    except OSError as error:
        raise unreadable(path, error) from error
    except UnicodeError as error:
        raise InvalidInput(f"{path} is not valid {encoding} text. Save it as UTF-8.") from error


def _parse(place: str, line: str) -> Item | Skipped:
    try:
        line.encode()
        value = json.loads(line)
    except UnicodeError:
        return Skipped(place, "The line is not UTF-8. Save the file as UTF-8.")
    except RecursionError:
        return Skipped(place, "The JSON is nested deeper than 64 levels. Flatten it.")
    except ValueError as error:
        cause = (
            f"{error.msg} at column {error.colno}"
            if isinstance(error, json.JSONDecodeError)
            else "a number is too long"
        )
        return Skipped(place, f"The line is not JSON ({cause}). Write one object a line.")
    if not isinstance(value, dict):
        return Skipped(place, 'The line is not a JSON object. Write it as {"text": "..."}.')
    return Item(place, value)


def write(lines: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    for line in lines:
        data = msgspec.json.encode(line)
        # Many readers take these for line breaks.
        for separator in "\x85\u2028\u2029":
            data = data.replace(separator.encode(), b"\\u%04x" % ord(separator))
        yield data + b"\n"
