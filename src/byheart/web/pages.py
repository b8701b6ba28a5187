"""What every page shares: templates, security headers, the CSRF check and static files."""

import hashlib
import secrets
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from byheart.errors import NotAllowed

_FOLDER = Path(__file__).parent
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
    /,
    *,
    status_code: int = 200,
    form_targets: Sequence[str] = (),
    **context: Any,
) -> Response:
    """A page. Each of its forms that posts must hold `{{ csrf }}` in a field named `csrf`.

    `form_targets` are other origins, or schemes, that the answer to a form may redirect to.
    """
    token = request.cookies.get(_CSRF_COOKIE) or secrets.token_urlsafe(24)
    body = templates.get_template(template).render(context, request=request, csrf=token)
    policy = {"Content-Security-Policy": " ".join([_POLICY, *form_targets])}
    response = HTMLResponse(body, status_code, HEADERS | policy)
    if token != request.cookies.get(_CSRF_COOKIE):
        response.set_cookie(
            _CSRF_COOKIE, token, httponly=True, secure=request.url.scheme == "https"
        )
    return response


def message(request: Request, title: str, text: str, status_code: int = 200) -> Response:
    return render(request, "message.html", status_code=status_code, title=title, text=text)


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
