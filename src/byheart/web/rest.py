"""`POST /v1/OPERATION`, and `endpoint`, from which any JSON API's routes are made."""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from byheart.api import operations
from byheart.api.pipeline import Api, Operation
from byheart.errors import ByheartError, InvalidInput
from byheart.model.caller import Caller
from byheart.web import failures, openapi, threads
from byheart.web.failures import Failure, json_response
from byheart.web.site import LARGEST_BODY, Site

Handler = Callable[[Api, Request, dict[str, Any]], object]
"""Gets the request's JSON body last, and returns the reply. It runs in a thread."""


def routes(site: Site) -> list[BaseRoute]:
    def document(request: Request) -> Response:
        tools = request.query_params.get("tools", "core")
        return json_response(openapi.document(site.url(request), tools))

    return [
        Route("/openapi.json", document),
        *(
            endpoint(site, "POST", f"/v1/{operation.name}", partial(_operate, operation))
            for operation in operations.SERVED
        ),
    ]


def endpoint(
    site: Site,
    method: str,
    path: str,
    handler: Handler,
    *,
    key_header: str | None = None,
    refuse: Callable[[Failure], Response] = failures.respond,
) -> Route:
    """A route behind sign-in and the rate limit. `refuse` shapes its errors."""

    def answer(caller: Caller, request: Request, body: bytes) -> Response:
        with failures.advising(caller):
            reply = handler(Api(site.core, caller), request, _arguments(body))
        return reply if isinstance(reply, Response) else json_response(reply)

    async def handle(request: Request) -> Response:
        try:
            caller = await threads.run_check(site.caller, request, key_header)
            return await threads.run_for(caller, answer, caller, request, await request.body())
        except ByheartError as error:
            return refuse(failures.describe(error))

    return Route(path, handle, methods=[method], max_body_size=LARGEST_BODY)


def _operate(
    operation: Operation[Any, Any], api: Api, request: Request, given: dict[str, Any]
) -> object:
    return api.run(operation, given, retry_key=request.headers.get("idempotency-key"))


def _arguments(body: bytes) -> dict[str, Any]:
    try:
        return msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf").strip() or b"{}", type=dict)
    except (ValueError, RecursionError):
        raise InvalidInput(
            "The body is not a JSON object in UTF-8, or is nested too deeply.",
            "Send the arguments as one object.",
        ) from None
