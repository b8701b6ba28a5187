"""HTTP clients for the services that a user has named."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import httpx2


def is_loopback(url: str) -> bool:
    host = (urlsplit(url).hostname or "").removesuffix(".")
    with suppress(OSError):
        host = socket.inet_ntoa(socket.inet_aton(host))  # such as 127.1
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


@contextmanager
def client(url: str, *, direct: bool = False, **options: Any) -> Iterator["httpx2.Client"]:
    """It uses the environment's proxy, but never for this machine. Raises only httpx2's errors."""
    import httpx2
    from socksio import SOCKSError

    try:
        local = is_loopback(url) or (urlsplit(url).hostname or "").endswith(".localhost")
        # A transport of its own ignores the proxy, and still heeds SSL_CERT_FILE.
        transport = httpx2.HTTPTransport() if direct or local else None
        with httpx2.Client(transport=transport, **options) as opened:
            yield opened
    except SOCKSError as error:
        raise httpx2.ProxyError(f"the proxy does not answer as SOCKS5 does: {error}") from error
    except (OSError, ValueError, httpx2.InvalidURL) as error:  # as from a proxy's or a CA's setting
        raise httpx2.ConnectError(str(error)) from error
