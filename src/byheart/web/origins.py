"""Turns away requests that a page of another site made a browser send."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from byheart.errors import InvalidInput
from byheart.web.failures import Failure, respond

_AUTHORITY = r"([a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?"
_WRONG_HOST = Failure(
    421, "wrong_host", "The server does not answer to this name. Start it with --public-url."
)
_WRONG_ORIGIN = Failure(403, "wrong_origin", "Pages of other sites may not call this server.")


def normalise(url: str) -> str:
    """A server's URL as browsers write its origin."""
    url = url.strip().lower().removesuffix("/")
    if not re.fullmatch(f"https?://{_AUTHORITY}", url):
        raise InvalidInput(
            "--public-url must be a scheme and a host with no path, such as "
            "https://memory.example.com."
        )
    return url.removesuffix(":443" if url.startswith("https") else ":80")


class OriginCheck:
    def __init__(self, app: ASGIApp, public_url: str | None) -> None:
        self._app, self._public_url = app, public_url
        self._public = urlsplit(public_url or "")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        failure = self._check(scope) if scope["type"] == "http" else None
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
