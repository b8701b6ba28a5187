"""Users' text as HTML. Nothing in it can become markup of its own, a script or a request."""

import re
from datetime import date
from difflib import SequenceMatcher

import msgspec
from markdown_it import MarkdownIt
from markupsafe import Markup

from byheart.model.client_names import TITLES

_CONTEXT = 200
_MOST_COMPARED = 600
"""Comparing takes quadratic time, so longer texts are compared by line, or not at all."""


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


_markdown = _Markdown("js-default", {"html": False, "breaks": True, "maxNesting": 20})
_markdown.disable("image")  # what is left of one is a link


def markdown(source: str) -> Markup:
    tokens = _markdown.parse(source)
    for token in tokens:
        token.attrs.pop("style", None)  # a column's alignment, which the policy would refuse
        if token.type.startswith("heading"):  # below the page's own headings
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
    return Markup(_markdown.renderer.render(tokens, _markdown.options, {}))


def unmarked(source: str) -> str:
    """For a list: without the marks of fences, headings and bold."""
    source = re.sub(r"(?m)^(```\w*$|#{1,6} )", "", source)
    return re.sub(r"(?<![^\s])\*\*(\w[^*\n]*)\*\*", r"\1", source)


def with_code(source: str) -> Markup:
    """For a list: plain, but for what stands in backticks."""
    parts = re.split(r"(?<!`)`([^`\n]+)`(?!`)", source)
    return Markup().join(
        Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in enumerate(parts)
    )


def difference(
    before: object, after: object, only: str | None = None, *, whole: bool = False
) -> Markup:
    """Both in one text, or with `only` as `del` or `ins`, one of them with its own words marked.

    With `whole`, nothing that comes is cut: whoever merges it must be able to read it all.
    """
    old, new = _plain(before), _plain(after)
    for pattern in (r"\w+(?:\.\d+)*|\s+|.", r".*\n|.+"):
        a, b = re.findall(pattern, old), re.findall(pattern, new)
        if max(len(a), len(b)) <= _MOST_COMPARED:
            break
    parts = []
    for same, gone, come in _runs(a, b):
        parts.append(Markup.escape(same if only else _shortened(same, _CONTEXT)))
        for tag, words in (("del", gone), ("ins", come)):
            if words and only in (None, tag):
                shown = words if whole and tag == "ins" else _shortened(words, 20 * _CONTEXT)
                parts.append(Markup("<{0}>{1}</{0}>").format(tag, shown))
    return Markup().join(parts)


def _runs(a: list[str], b: list[str]) -> list[tuple[str, str, str]]:
    """Each is what stays, then what goes and what comes."""
    head = _shared(a, b)
    tail = _shared(a[head:][::-1], b[head:][::-1])
    start, end = "".join(a[:head]), "".join(a[len(a) - tail :])
    a, b = a[head : len(a) - tail], b[head : len(b) - tail]
    blocks = []
    if max(len(a), len(b)) <= _MOST_COMPARED:
        blocks = SequenceMatcher(str.isspace, a, b, autojunk=False).get_matching_blocks()
    runs, i, j = [], 0, 0
    for x, y, size in blocks:
        # A space or a small word in common would only chop a rewritten phrase to pieces.
        if len((same := "".join(a[x : x + size])).strip()) > 3:
            runs.append((start, "".join(a[i:x]), "".join(b[j:y])))
            start, i, j = same, x + size, y + size
    return [*runs, (start, "".join(a[i:]), "".join(b[j:])), (end, "", "")]


def _shared(a: list[str], b: list[str]) -> int:
    differing = (n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differing, min(len(a), len(b)))


def _shortened(words: str, keep: int) -> str:
    return words if len(words) <= 3 * keep else f"{words[:keep]} […] {words[-keep:]}"


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(value, dict):
        return msgspec.json.format(msgspec.json.encode(value).decode())
    return "" if value is None else str(value)


def count(number: int, one: str = "memory", many: str = "memories") -> str:
    return f"{number:,} {one if number == 1 else many}"


def _day(day: date) -> str:
    return f"{day.day} {day:%b}"


FILTERS = {
    "markdown": markdown,
    "unmarked": unmarked,
    "with_code": with_code,
    "difference": difference,
    "plain": _plain,
    "counted": count,
    "number": "{:,}".format,
    "day": _day,
    "minute": lambda moment: f"{moment[:10]} {moment[11:16]} UTC",
    "client": lambda name: TITLES.get(name, name),
}
