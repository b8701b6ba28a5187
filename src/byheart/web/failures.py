"""Errors in HTTP's terms. An API with an error body of its own starts from `describe`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
from msgspec import Struct
from starlette.responses import Response

from byheart import errors
from byheart.errors import ByheartError
from byheart.model.caller import Caller


class Refused(ByheartError):
    """A request that never reached an operation."""

    def __init__(
        self, status: int, code: str, message: str, headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.failure = Failure(status, code, message, headers or {})


class Failure(Struct, frozen=True):
    status: int
    code: str
    message: str
    headers: dict[str, str] = {}
    fields: dict[str, str | None] = {}
    """The parts of the message, for a client that words its own."""


@contextmanager
def advising(caller: Caller) -> Iterator[None]:
    """The core knows that a caller may only read, and not how one gets more."""
    try:
        yield
    except errors.NotAllowed as error:
        if caller.read_only:
            error.reword(
                fix=f"{error.fix} To write, connect again and allow memory:write, or ask the "
                "server's operator for a key that is not read-only.".strip()
            )
        raise


def describe(error: ByheartError) -> Failure:
    if isinstance(error, Refused):
        return error.failure
    if error.status != ByheartError.status:
        fields = {"cause": error.cause, "fix": error.fix, "argument": error.argument}
        return Failure(error.status, error.code, str(error), fields=fields)
    # The cause names the server's files or database, and only its operator can act on it.
    logging.getLogger("byheart").error("The server cannot work: %s", error)
    message = "The server cannot use its store or model now. Retry; its log has the cause."
    return Failure(error.status, error.code, message, {"Retry-After": "5"})


def respond(failure: Failure) -> Response:
    body = {"error": {"code": failure.code, "message": failure.message, **failure.fields}}
    return json_response(body, failure.status, failure.headers)


def json_response(
    body: object, status: int = 200, headers: dict[str, str] | None = None
) -> Response:
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"} | (headers or {})
    return Response(msgspec.json.encode(body), status, headers, "application/json")
