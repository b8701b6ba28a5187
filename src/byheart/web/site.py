"""The door of the team server: the URL that it answers to, and who is calling."""

import re
from ipaddress import ip_address
from urllib.parse import quote, urlsplit

from msgspec.structs import replace
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from byheart.errors import InvalidInput
from byheart.memory.core import Core
from byheart.model import client_names, parameters
from byheart.model.caller import Caller
from byheart.team import keys
from byheart.web import pages
from byheart.web.failures import Failure, Refused, respond
from byheart.web.fairness import RateLimit

READ, WRITE = SCOPES = ("memory:read", "memory:write")
RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
LARGEST_BODY = 16 * 2**20  # the longest text, with every character escaped
LARGEST_ANONYMOUS_BODY = 32 * 2**10
_ANONYMOUS_PER_MINUTE = 120
_AUTHORITY = r"([a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?"
_WRONG_HOST = Failure(
    421, "wrong_host", "The server does not answer to this name. Start it with --public-url."
)
_WRONG_ORIGIN = Failure(403, "wrong_origin", "Pages of other sites may not call this server.")


class Site:
    def __init__(self, core: Core, public_url: str | None, rate_limit: int) -> None:
        self.core, self.public_url = core, public_url
        self._members = RateLimit(rate_limit)
        self._strangers = RateLimit(min(rate_limit, _ANONYMOUS_PER_MINUTE))

    def url(self, request: Request) -> str:
        """With no slash at its end. The Host header has been checked by now."""
        own = f"{request.url.scheme}://{request.headers['host']}"
        return self.public_url or normalise_url(own)

    def caller(self, request: Request, key_header: str | None = None) -> Caller:
        """Who holds the request's key or token. It reads the store, so call it in a thread.

        `key_header` names a header that may carry the key in place of `Authorization`.
        """
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            token = request.headers.get(key_header, "") if key_header else ""
        caller = keys.authenticate(self.core, token.strip(), self.url(request)) if token else None
        if caller is None:
            self.charge_stranger(request)
            raise self._challenge(request, sent=bool(token))
        request.state.member = caller.full_name  # for the log
        self._members.charge(caller.full_name)
        return replace(
            caller,
            project=_project(request),
            client=caller.client or _client(request),
            shared_only=request.headers.get("byheart-scopes") == "shared",
        )

    def charge_stranger(self, request: Request) -> None:
        self._strangers.charge(request.client and request.client.host)

    def _challenge(self, request: Request, *, sent: bool) -> Refused:
        path = request.url.path if request.url.path.startswith("/mcp") else ""
        metadata = self.url(request) + RESOURCE_METADATA + quote(path)
        challenge = f'Bearer resource_metadata="{metadata}", scope="{READ} {WRITE}"'
        message = "Send a key as `Authorization: Bearer KEY`, or connect through OAuth."
        if sent:
            challenge += ', error="invalid_token"'
            message = (
                "This key or token is unknown, expired or revoked. Connect again, or ask the "
                "server's operator for a new key."
            )
        return Refused(401, "unauthenticated", message, {"WWW-Authenticate": challenge})


def _project(request: Request) -> str | None:
    try:
        name = request.headers.get("byheart-project", "").encode("latin-1").decode().strip()
    except UnicodeError:
        raise InvalidInput("The Byheart-Project header is not UTF-8.", "Send it as such.") from None
    parameters.check_storable("Byheart-Project", name)
    parameters.check_size("Byheart-Project", name, None, 4096)
    return name or None


def _client(request: Request) -> str:
    """Without sessions, a client's name comes with each request or not at all."""
    name = client_names.canonical(request.headers.get("user-agent", "")[:100])
    return name if name in client_names.KNOWN else "http"


def normalise_url(url: str) -> str:
    """A server's URL as browsers write its origin."""
    url = url.strip().lower().removesuffix("/")
    if not re.fullmatch(f"https?://{_AUTHORITY}", url):
        raise InvalidInput(
            "--public-url must be a scheme and a host with no path, such as "
            "https://memory.example.com."
        )
    return url.removesuffix(":443" if url.startswith("https") else ":80")


class OriginCheck:
    """Turns away requests that a page of another site made a browser send."""

    def __init__(self, app: ASGIApp, public_url: str | None) -> None:
        self._app, self._public_url = app, public_url
        self._public = urlsplit(public_url or "")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        failure = self._check(scope) if scope["type"] == "http" else None
        if failure and pages.wants_page(Request(scope)):  # the style would be refused too
            await PlainTextResponse(failure.message, failure.status)(scope, receive, send)
        else:
            await (respond(failure) if failure else self._app)(scope, receive, send)

    def _check(self, scope: Scope) -> Failure | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not (found := re.fullmatch(_AUTHORITY, host)):
            return _WRONG_HOST
        name = found[1].strip("[]")
        if name == self._public.hostname:
            scope["scheme"] = self._public.scheme  # TLS ended at a proxy
        elif not _cannot_be_rebound(name):
            return _WRONG_HOST
        own = (None, self._public_url, f"{scope['scheme']}://{host}")
        return None if headers.get("origin") in own else _WRONG_ORIGIN


def _cannot_be_rebound(name: str) -> bool:
    """DNS rebinding needs a name that a stranger controls. Probes come by address."""
    try:
        ip_address(name)
    except ValueError:
        return name == "localhost"
    return True
