"""The JSON API: `POST /v1/OPERATION`, its OpenAPI document, and `endpoint` for other APIs."""

import json
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import msgspec
from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from byheart.api import operations
from byheart.api.pipeline import Api, Operation
from byheart.errors import ByheartError, InvalidInput
from byheart.model import parameters
from byheart.model.caller import Caller
from byheart.version import VERSION
from byheart.web import failures, fairness
from byheart.web.failures import Failure, json_response
from byheart.web.site import LARGEST_BODY, Site

Handler = Callable[[Api, Request, dict[str, Any]], object]
"""Gets the request's JSON body last, and returns the reply. It runs in a thread."""

Json = dict[str, Any]

_DESCRIPTION_LENGTH = 300  # ChatGPT refuses a longer one


def routes(site: Site) -> list[BaseRoute]:
    def document(request: Request) -> Response:
        tools = request.query_params.get("tools", "core")
        return json_response(_document(tools) | {"servers": [{"url": site.url(request)}]})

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
            caller = await fairness.run_check(site.caller, request, key_header)
            return await fairness.run_for(caller, answer, caller, request, await request.body())
        except ByheartError as error:
            return refuse(failures.describe(error))

    return Route(path, handle, methods=[method], max_body_size=LARGEST_BODY)


def _operate(
    operation: Operation[Any, Any], api: Api, request: Request, given: dict[str, Any]
) -> object:
    return api.run(operation, given, retry_key=request.headers.get("idempotency-key"))


def _arguments(body: bytes) -> dict[str, Any]:
    try:
        # Unlike msgspec, this reads half an emoji, so that the argument with it can be named.
        given = json.loads(body.decode("utf-8-sig").strip() or "{}", parse_constant=int)
        return msgspec.convert(given, dict)
    except (ValueError, RecursionError):
        raise InvalidInput(
            "The body is not a JSON object in UTF-8, or is nested too deeply.",
            "Send the arguments as one object.",
        ) from None


class Problem(Struct):
    code: str
    message: str


class Failed(Struct):
    error: Problem


@cache
def _document(tools: str) -> Json:
    """Derived from the operations, within what a Custom GPT can import."""
    offered = operations.tools(tools)
    (failed, *replies), schemas = msgspec.json.schema_components(
        [Failed, *(operation.reply for operation in offered)],
        ref_template="#/components/schemas/{name}",
    )
    openapi = {
        "openapi": "3.1.0",
        "info": {"title": "byheart", "version": VERSION, "description": "Lasting memory."},
        "paths": {
            f"/v1/{operation.name}": {"post": _post(operation, reply, failed)}
            for operation, reply in zip(offered, replies, strict=True)
        },
        "components": {
            "schemas": schemas,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"key": []}],
    }
    return dict(with_properties(openapi))


def _post(operation: Operation[Any, Any], reply: Json, failed: Json) -> Json:
    def content(schema: Json) -> Json:
        return {"content": {"application/json": {"schema": schema}}}

    description = operation.description
    if len(description) > _DESCRIPTION_LENGTH:
        description = description[: description.rindex(". ", 0, _DESCRIPTION_LENGTH) + 1]
    arguments = parameters.schema(operation.arguments, advanced=True)
    return {
        "operationId": operation.name,
        "description": description,
        # Otherwise ChatGPT asks before every POST, even a recall.
        "x-openai-isConsequential": operation.effect == "deletes",
        "requestBody": {"required": "required" in arguments, **content(arguments)},
        "responses": {
            "200": {"description": "The reply.", **content(reply)},
            "default": {"description": "The cause, and the next step.", **content(failed)},
        },
    }


def with_properties(value: Any) -> Any:
    """ChatGPT rejects an object schema that has no `properties`."""
    if isinstance(value, list):
        return [with_properties(item) for item in value]
    if not isinstance(value, dict):
        return value
    value = {key: with_properties(item) for key, item in value.items()}
    if value.get("type") == "object" and "properties" not in value:
        return {"properties": {}, "additionalProperties": True} | value
    return value
