"""What the tools' texts have in common."""

from byheart.mcp.catalogue import Json, text_result
from byheart.quoting import quoted

LONGEST = 96_000
FITTING = 90_000
"""For a list as JSON, so that its text has room too."""


def result(text: str, structured: Json) -> Json:
    if len(text) > LONGEST:
        text = f"{text[: LONGEST - 100]}\n\n[…truncated. Narrow the call to see the rest.]"
    return text_result(text) | {"structuredContent": structured}


def literal(name: str) -> str:
    """In quotes, and with what is invisible spelled out, so that it can be typed again exactly."""
    return quoted(name).replace("\u200c", "\\u200c").replace("\u200d", "\\u200d")


def minute(time: str) -> str:
    return f"{time[:10]} {time[11:16]}Z"


def left_out(count: int) -> list[str]:
    return [f"[…truncated: {count} more did not fit.]"] if count else []


def picked(reply: Json, names: str) -> Json:
    return {name: reply[name] for name in names.split() if reply.get(name) is not None}
