"""Reading text files as editors and Windows save them."""

import codecs
from pathlib import Path

from byheart.errors import InvalidInput

MAX_BYTES = 2 * 1024**3


def check_size(path: Path) -> int:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise unreadable(path, error) from error
    if size > MAX_BYTES:
        raise InvalidInput(f"{path} is over the limit of 2 GB for an import file.", "Split it.")
    return size


def encoding_of(start: bytes) -> str:
    """The Unicode encoding that a file's first bytes show."""
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if len(start) > 1 and (start[0] == 0) != (start[1] == 0):
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def read_text(path: Path) -> str:
    """The file's text, without a byte order mark and with `\\n` line endings."""
    try:
        data = path.read_bytes()
        text = data.decode(encoding_of(data))
    except OSError as error:
        raise unreadable(path, error) from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInput(
            f"{path}:{line} is not UTF-8 text.", "Save the file as UTF-8."
        ) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unreadable(path: Path, error: OSError) -> InvalidInput:
    return InvalidInput(
        f"Cannot read {path}: {error.strerror}.", "Check the path and its permissions."
    )
