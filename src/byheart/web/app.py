"""The team server as an ASGI application."""

from collections.abc import Callable, Sequence

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute
from starlette.types import Lifespan

from byheart.errors import ByheartError
from byheart.memory.core import Core
from byheart.web import dialects, failures, mcp_http, monitoring, origins, rest, sign_in
from byheart.web.oauth import endpoints as oauth
from byheart.web.oauth.documents import Documents
from byheart.web.site import Site

GROUPS: tuple[Callable[[Site], Sequence[BaseRoute]], ...] = (
    monitoring.routes,
    mcp_http.routes,
    rest.routes,
    dialects.mnemoverse_routes,
    oauth.routes,
    sign_in.routes,
    sign_in.dashboard_routes,
)
"""Every route of the server comes from one of these. Another API is one more line."""


def build(
    core: Core,
    *,
    public_url: str | None = None,
    rate_limit: int = 0,
    documents: Documents | None = None,
    lifespan: Lifespan[Starlette] | None = None,
) -> Starlette:
    """`rate_limit` is each member's requests a minute, and 0 is no limit."""
    site = Site(
        core, public_url and origins.normalise(public_url), rate_limit, documents or Documents()
    )
    return Starlette(
        routes=[route for group in GROUPS for route in group(site)],
        middleware=[
            Middleware(monitoring.Monitor),
            Middleware(origins.OriginCheck, site.public_url),
        ],
        exception_handlers={ByheartError: _refuse, HTTPException: _refuse},
        lifespan=lifespan,
    )


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        code = {404: "not_found", 405: "wrong_method", 413: "too_large"}.get(error.status_code)
        message = f"{error.detail.rstrip('.')}. /openapi.json describes what this server takes."
        headers = dict(error.headers or {})
        error = failures.Refused(error.status_code, code or "invalid_input", message, headers)
    assert isinstance(error, ByheartError)
    return failures.respond(failures.describe(error))
