"""OAuth clients, registered or described by a document, and where a code may be sent."""

import msgspec
from mcp.shared.auth import InvalidRedirectUriError, OAuthClientInformationFull
from pydantic import AnyUrl

from byheart.errors import InvalidInput
from byheart.model import client_names
from byheart.web.site import READ, SCOPES

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_NOT_APPS = ("about", "blob", "data", "file", "ftp", "javascript", "vbscript", "ws", "wss")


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
