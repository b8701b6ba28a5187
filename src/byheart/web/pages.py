"""HTML pages: templates, security headers, the CSRF check, and users' text within a page.

Nothing in that text can become markup of its own, a script or a request.
"""

import hashlib
import re
import secrets
from collections.abc import Sequence
from datetime import date
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import msgspec
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from byheart import times
from byheart.errors import NotAllowed
from byheart.model.client_names import TITLES
from byheart.plural import count
from byheart.web.failures import Failure

_FOLDER = Path(__file__).parent
_OK = 200, None, dict[str, str]()
_CSRF_COOKIE = "byheart_csrf"
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
)
HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",  # with no-referrer, a form's Origin would be null
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
# The longest text, at four bytes a character and three for each escaped byte.
_FIELD_BYTES = 13 * 2**20

STATIC = Mount("/static", StaticFiles(directory=_FOLDER / "static"))
"""The style and scripts. They hold no data, so they need no sign-in."""

_CONTEXT = 200
_MOST_COMPARED = 600
"""Comparing takes quadratic time, so longer texts are compared by line, or not at all."""


@cache
def _static(name: str) -> str:
    """The address changes with the content, so that no browser keeps an old release's file."""
    digest = hashlib.sha256((_FOLDER / "static" / name).read_bytes()).hexdigest()
    return f"/static/{name}?v={digest[:8]}"


templates = Environment(
    loader=FileSystemLoader(_FOLDER / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals["static"] = _static


def render(
    request: Request,
    template: str,
    failure: Failure | None = None,
    /,
    *,
    form_targets: Sequence[str] = (),
    **context: Any,
) -> Response:
    """A page. Each of its forms that posts must hold `{{ csrf }}` in a field named `csrf`.

    A `failure` gives its status, its headers and the template's `error`.
    `form_targets` are other origins, or schemes, that the answer to a form may redirect to.
    """
    token = request.cookies.get(_CSRF_COOKIE) or secrets.token_urlsafe(24)
    status, error, headers = (failure.status, failure.message, failure.headers) if failure else _OK
    body = templates.get_template(template).render(
        context, request=request, csrf=token, error=error
    )
    policy = {"Content-Security-Policy": " ".join([_POLICY, *form_targets])}
    response = HTMLResponse(body, status, HEADERS | policy | headers)
    if token != request.cookies.get(_CSRF_COOKIE):
        response.set_cookie(
            _CSRF_COOKIE, token, httponly=True, secure=request.url.scheme == "https"
        )
    return response


def message(request: Request, title: str, failure: Failure) -> Response:
    return render(request, "message.html", failure, title=title)


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def no_such_page(request: Request, error: Exception) -> Response:
    """For an address that no route takes."""
    assert isinstance(error, HTTPException)
    told = "Check the address, or go to the start page."
    failure = Failure(error.status_code, "not_found", told, dict(error.headers or {}))
    return message(request, "There is no such page", failure)


def sign_in_first(destination: str) -> Response:
    return redirect(f"/sign-in?{urlencode({'next': destination})}")


def redirect(location: str) -> Response:
    return RedirectResponse(location, 303, HEADERS)


def local_path(given: object, otherwise: str = "/") -> str:
    """A place to return to, if it is on this site."""
    if isinstance(given, str) and given.isprintable() and "\\" not in given:
        return given if given.startswith("/") and not given.startswith("//") else otherwise
    return otherwise


async def form(request: Request) -> FormData:
    """The posted form. Raises NotAllowed unless one of our own pages sent it."""
    # Cookies are shared between ports and subdomains, so the token alone would not be enough.
    if _is_same_origin(request):
        data = await request.form(max_files=1, max_part_size=_FIELD_BYTES)
        sent, kept = data.get("csrf"), request.cookies.get(_CSRF_COOKIE)
        if kept and isinstance(sent, str) and secrets.compare_digest(sent.encode(), kept.encode()):
            return data
        await data.close()
    raise NotAllowed(
        "This form has expired or came from another site, so nothing was changed.",
        "Load the page again, and repeat it.",
    )


def _is_same_origin(request: Request) -> bool:
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    origin = request.headers.get("origin")
    return origin is None or origin.partition("://")[2] == request.headers.get("host")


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


def _day(day: date) -> str:
    return f"{day.day} {day:%b}"


templates.filters |= {
    "markdown": markdown,
    "unmarked": unmarked,
    "with_code": with_code,
    "difference": difference,
    "plain": _plain,
    "counted": count,
    "number": "{:,}".format,
    "day": _day,
    "date": times.day,
    "minute": times.minute,
    "client": lambda name: TITLES.get(name, name),
}
