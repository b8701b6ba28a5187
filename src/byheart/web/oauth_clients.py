"""OAuth clients, registered or described by a document, and where a code may be sent."""

import asyncio
import re
import socket
from collections.abc import Awaitable, Callable
from ipaddress import IPv6Address, ip_address, ip_network

import httpx2
import msgspec
from mcp.shared.auth import InvalidRedirectUriError, OAuthClientInformationFull
from pydantic import AnyUrl

from byheart import times
from byheart.errors import InvalidInput
from byheart.model import client_names
from byheart.web.site import READ, SCOPES

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_NOT_APPS = ("about", "blob", "data", "file", "ftp", "javascript", "vbscript", "ws", "wss")

Resolver = Callable[[str], Awaitable[list[str]]]

_URL = re.compile(r"https://([a-z0-9.-]{1,253})(/[!-\"$-\[\]-~]{1,1000})")  # no # and no \
_LARGEST = 16 * 2**10
_SECONDS = 5
_FRESH = 300 * times.SECOND
_MOST_KEPT = 200
_GLOBAL_UNICAST = ip_network("2000::/3")


class Client(OAuthClientInformationFull):
    @property
    def title(self) -> str:
        name = "".join(filter(str.isprintable, self.client_name or "")).strip()
        return name[:100] or "A client with no name"

    @property
    def source(self) -> str:
        """What its memories name as their source."""
        return client_names.canonical(self.title)

    def validate_scope(self, requested_scope: str | None) -> list[str]:
        """Scopes of other servers, such as `offline_access`, are passed over."""
        known = set((requested_scope or "").split()) & set(SCOPES)
        return [READ] if known == {READ} else list(SCOPES)

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        # A program on the user's computer listens on whichever port is free (RFC 8252).
        for known in self.redirect_uris or ():
            if redirect_uri and is_loopback(known) and _but_port(known) == _but_port(redirect_uri):
                return redirect_uri
        if not is_safe(chosen := super().validate_redirect_uri(redirect_uri)):
            raise InvalidRedirectUriError(UNSAFE)
        return chosen


UNSAFE = "A redirect URI must be https, http on loopback or an app's own scheme, with no fragment."


def is_loopback(uri: AnyUrl) -> bool:
    return uri.scheme == "http" and uri.host in _LOOPBACK


def is_safe(uri: AnyUrl) -> bool:
    if uri.fragment is not None or uri.username or uri.password or uri.scheme in _NOT_APPS:
        return False
    return uri.scheme != "http" or is_loopback(uri)


def _but_port(uri: AnyUrl) -> tuple[str | None, ...]:
    return (
        uri.scheme,
        uri.username,
        uri.password,
        uri.host,
        uri.path or "/",
        uri.query,
        uri.fragment,
    )


class _Document(msgspec.Struct):
    client_id: str
    redirect_uris: list[str]
    client_name: str | None = None
    token_endpoint_auth_method: str = "none"
    token_endpoint_auth_methods_supported: list[str] = []


def from_document(url: str, body: bytes) -> Client:
    try:
        document = msgspec.json.decode(body, type=_Document)
        uris = [AnyUrl(uri) for uri in document.redirect_uris]
    except (ValueError, RecursionError):
        raise InvalidInput(
            "The client's metadata document is not JSON with `client_id` and `redirect_uris`."
        ) from None
    if document.client_id != url:
        raise InvalidInput("The `client_id` in the client's metadata document is not its URL.")
    methods = (document.token_endpoint_auth_method, *document.token_endpoint_auth_methods_supported)
    if "none" not in methods:
        raise InvalidInput("A client with a metadata document must allow the auth method `none`.")
    return Client(
        client_id=url,
        client_name=document.client_name,
        redirect_uris=uris,
        token_endpoint_auth_method="none",
    )


async def _resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, 443, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


def is_public(text: str) -> bool:
    address = ip_address(text)
    # Mapped, translated and tunnelled IPv6 addresses can wrap a private IPv4 one.
    if isinstance(address, IPv6Address) and (address not in _GLOBAL_UNICAST or address.sixtofour):
        return False
    return address.is_global and not address.is_multicast


class Documents:
    """Fetches metadata documents. A stranger names the URL, so it must lead to the internet."""

    def __init__(
        self, resolve: Resolver = _resolve, transport: httpx2.AsyncBaseTransport | None = None
    ) -> None:
        self._resolve, self._transport = resolve, transport
        self._kept: dict[str, tuple[int, bytes]] = {}

    async def get(self, url: str) -> bytes:
        if url in self._kept and times.now() < self._kept[url][0]:
            return self._kept[url][1]
        parts = _URL.fullmatch(url)
        if not parts or {".", ".."} & set(parts[2].split("/")):
            raise _unusable("its URL must be https, with a path, and no port, user or fragment")
        try:
            async with asyncio.timeout(_SECONDS):
                body = await self._fetch(*parts.groups())
        except (OSError, ValueError, httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise _unreachable() from error
        if len(self._kept) >= _MOST_KEPT:
            self._kept.clear()
        self._kept[url] = times.now() + _FRESH, body
        return body

    async def _fetch(self, host: str, path: str) -> bytes:
        addresses = await self._resolve(host)
        if not addresses or not all(map(is_public, addresses)):
            raise _unreachable()
        # The connection goes to the address that was checked: a second look-up could differ.
        address = min(addresses, key=lambda address: ":" in address)
        async with (
            httpx2.AsyncClient(transport=self._transport, trust_env=False) as client,
            client.stream(
                "GET",
                httpx2.URL(scheme="https", host=address, raw_path=path.encode()),
                headers={"Host": host, "Accept": "application/json", "Accept-Encoding": "identity"},
                extensions={"sni_hostname": host},
                follow_redirects=False,
            ) as response,
        ):
            if response.status_code != 200:
                raise _unusable(f"its server answered {response.status_code}")
            body = b""
            async for chunk in response.aiter_raw():
                if len(body := body + chunk) > _LARGEST:
                    raise _unusable(f"it is longer than {_LARGEST:,} bytes")
            return body


def _unreachable() -> InvalidInput:
    """One answer for a private name and an unknown one, which tells nothing of the network."""
    return _unusable("it cannot be fetched from a public address")


def _unusable(why: str) -> InvalidInput:
    return InvalidInput(f"The client's metadata document cannot be used: {why}.")
