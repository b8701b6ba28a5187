"""Refuses a text into which a model has run on with the rest of its own tool call."""

import re
from collections.abc import Mapping

from byheart.errors import InvalidInput

_CODE = r"(?s)```.*?```|`[^`\n]*`"
_CALL = r"(?:\w+:)?(?:parameter|invoke|function_calls|function|tool_call|arg_key|arg_value)"
_ARGUMENT = "text|content|title|scope|kind|tags|files|pin|replaces|reason|project"
_RUNS_ON = rf"\s{{0,40}}(?:</?{_CALL}[ =>]|</?(?:{_ARGUMENT})>)"
_OPENING = rf"""<(?:\w+:)?parameter(?: name=["']|=)(?:{_ARGUMENT})["']?>"""
_LEFT_OPEN = rf"(?<! ){_OPENING}[^<\n]*+\Z"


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
    opened = set()
    for tag in re.finditer(r"<(?P<closes>/)?(?P<name>[\w:]{1,40})>?", prose):
        if not tag["closes"] or tag["name"] in opened:
            opened.add(tag["name"])
            continue
        # "It ends with </text>" speaks of the tag.
        spoken_of = prose[tag.start() - 1 : tag.start()] == " "
        is_last = tag.end() == len(prose) and re.fullmatch(f"{_CALL}|{_ARGUMENT}", tag["name"])
        if (is_last and not spoken_of) or re.compile(_RUNS_ON).match(prose, tag.end()):
            return tag[0]
    left_open = re.search(_LEFT_OPEN, prose)
    return left_open[0] if left_open else None
