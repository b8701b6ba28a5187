"""What the server's route groups share: the core, the server's URL, and who is calling."""

from urllib.parse import quote

from msgspec.structs import replace
from starlette.requests import Request

from byheart.errors import InvalidInput
from byheart.memory.core import Core
from byheart.model import client_names, parameters
from byheart.model.caller import Caller
from byheart.team import keys
from byheart.web import origins
from byheart.web.failures import Refused
from byheart.web.oauth.documents import Documents
from byheart.web.rate_limits import RateLimit

READ, WRITE = SCOPES = ("memory:read", "memory:write")
RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
LARGEST_BODY = 16 * 2**20  # the longest text, with every character escaped
LARGEST_ANONYMOUS_BODY = 32 * 2**10
_ANONYMOUS_PER_MINUTE = 120


class Site:
    def __init__(
        self, core: Core, public_url: str | None, rate_limit: int, documents: Documents
    ) -> None:
        self.core, self.public_url, self.documents = core, public_url, documents
        self._members = RateLimit(rate_limit)
        self._strangers = RateLimit(min(rate_limit, _ANONYMOUS_PER_MINUTE))

    def url(self, request: Request) -> str:
        """With no slash at its end. The Host header has been checked by now."""
        own = f"{request.url.scheme}://{request.headers['host']}"
        return self.public_url or origins.normalise(own)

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
