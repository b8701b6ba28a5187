"""Refuses a text into which a model has run on with the rest of its own tool call."""

import re
from collections.abc import Mapping

from byheart.errors import InvalidInput

_CODE = r"(?s)```.*?```|`[^`\n]*`"
_CALL = r"(?:\w+:)?(?:parameter|invoke|function_calls|function|tool_call|arg_key|arg_value)"
_TEXT = "text|content|title|reason"
_ARGUMENT = f"{_TEXT}|scope|kind|tags|files|pin|replaces|project|importance|confidence|metadata"
_RUNS_ON = rf"\s{{0,40}}(?:</?{_CALL}(?:[ =>]|\Z)|</?(?:{_ARGUMENT})>)"
# After a word and a space, as in "It ends with </text>", a tag is spoken of.
_NOT_SPOKEN_OF = r"(?<![\w:,] )"
_LAST = rf"{_NOT_SPOKEN_OF}</(?:{_CALL}|{_TEXT})>?\Z"
_LEFT_OPEN = rf"""{_NOT_SPOKEN_OF}<(?:\w+:)?parameter(?: name=["']|=)\w+["']?>[^<\n]*+\Z"""


def refuse(given: Mapping[str, object]) -> None:
    for name, text in given.items():
        if isinstance(text, str) and "<" in text and (tag := _leaked(text)):
            raise InvalidInput(
                f"Not saved: `{name}` ends in leaked tool-call markup, from {tag[:60]!r} on, so "
                "the arguments after it were lost.",
                "Call again with each argument on its own. If the markup is meant, put it in "
                "backticks.",
                argument=name,
            )


def _leaked(text: str) -> str | None:
    """The call opened its tag outside the text. XML that is meant opens its own."""
    prose = re.sub(_CODE, "code", text).rstrip()
    opened, last, runs_on = set(), re.compile(_LAST), re.compile(_RUNS_ON)
    for tag in re.finditer(r"<(?P<closes>/)?(?P<name>[\w:]{1,40})>?", prose):
        if not tag["closes"] or tag["name"] in opened:
            opened.add(tag["name"])
        elif last.match(prose, tag.start()) or runs_on.match(prose, tag.end()):
            return tag[0]
    left_open = re.search(_LEFT_OPEN, prose)
    return left_open[0] if left_open else None
