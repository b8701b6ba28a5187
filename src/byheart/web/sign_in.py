"""Signing in to a browser. Only the cookie counts here, never a key or a token."""

from collections.abc import Callable
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from byheart import times
from byheart.errors import ByheartError, InvalidInput, NotAllowed
from byheart.model.caller import Caller
from byheart.team import passwords
from byheart.web import dashboard, failures, pages
from byheart.web.failures import Failure
from byheart.web.site import LARGEST_ANONYMOUS_BODY, Site

Page = Callable[[Site, Request, dict[str, str]], Response]
"""Gets the fields of the query, or of the form if one was posted. It runs in a thread."""


def routes(site: Site) -> list[BaseRoute]:
    return [
        page(site, "/sign-in", _sign_in),
        page(site, "/sign-out", _sign_out),
        page(site, "/password", _password),
        *dashboard.routes(site.core, partial(person, site), team=True),
    ]


def page(site: Site, path: str, answer: Page) -> Route:
    async def handle(request: Request) -> Response:
        try:
            site.charge_stranger(request)
            given = await pages.form(request) if request.method == "POST" else request.query_params
            fields = {name: value for name, value in given.items() if isinstance(value, str)}
            return await run_in_threadpool(answer, site, request, fields)
        except ByheartError as error:
            return pages.message(request, "That did not work", failures.describe(error))
        finally:
            await request.close()

    return Route(path, handle, methods=["GET", "POST"], max_body_size=LARGEST_ANONYMOUS_BODY)


def person(site: Site, request: Request) -> Caller | None:
    session = request.cookies.get(_cookie(request))
    if caller := passwords.person(site.core, session) if session else None:
        request.state.member = caller.full_name  # for the log
    return caller


def _cookie(request: Request) -> str:
    # With the prefix, no other host of the same domain can plant its own session.
    return "__Host-byheart_session" if request.url.scheme == "https" else "byheart_session"


def _enter(request: Request, session: str, destination: str) -> Response:
    response = pages.redirect(destination)
    response.set_cookie(
        _cookie(request),
        session,
        max_age=passwords.SESSION_LIFETIME // times.SECOND,
        httponly=True,
        secure=request.url.scheme == "https",
    )
    return response


def _sign_in(site: Site, request: Request, fields: dict[str, str]) -> Response:
    name, destination = fields.get("name", ""), pages.local_path(fields.get("next"))
    failure = None
    if request.method == "POST":
        try:
            session = passwords.sign_in(site.core, name, fields.get("password", ""))
            return _enter(request, session, destination)
        except passwords.TooManyAttempts as error:
            failure = Failure(429, "rate_limited", str(error), {"Retry-After": str(error.seconds)})
        except NotAllowed as error:
            failure = failures.describe(error)
    return pages.render(request, "sign_in.html", failure, name=name, next=destination)


def _sign_out(site: Site, request: Request, fields: dict[str, str]) -> Response:
    if request.method != "POST":
        return pages.render(request, "sign_out.html")
    passwords.sign_out(site.core, request.cookies.get(_cookie(request), ""))
    response = pages.redirect("/sign-in")
    response.delete_cookie(_cookie(request), secure=request.url.scheme == "https")
    return response


def _password(site: Site, request: Request, fields: dict[str, str]) -> Response:
    """Opening the link does not use it up, since chat and mail programs open links too."""
    token, failure = fields.get("token", ""), None
    link = passwords.check_link(site.core, token)
    if request.method == "POST":
        try:
            session = passwords.set_through_link(site.core, token, fields.get("password", ""))
            return _enter(request, session, "/")
        except InvalidInput as error:
            failure = failures.describe(error)
    name, shortest = f"{link.org}/{link.member}", passwords.SHORTEST
    return pages.render(
        request, "password.html", failure, name=name, token=token, shortest=shortest
    )
