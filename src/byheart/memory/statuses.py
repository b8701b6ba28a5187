"""Each kind of error as an HTTP status and a code, for the APIs and dialects that show those."""

from byheart import errors
from byheart.errors import ByheartError

UNAVAILABLE = (503, "unavailable")
KINDS: dict[type[ByheartError], tuple[int, str]] = {
    errors.SecretRefused: (400, "secret_refused"),
    errors.InvalidInput: (400, "invalid_input"),
    errors.NotAllowed: (403, "not_allowed"),
    errors.NotFound: (404, "not_found"),
    errors.VersionConflict: (409, "conflict"),
}


def of(error: ByheartError) -> tuple[int, str]:
    return next((pair for kind, pair in KINDS.items() if isinstance(error, kind)), UNAVAILABLE)
