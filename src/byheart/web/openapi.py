"""The OpenAPI document, derived from the operations, within what a Custom GPT can import."""

from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from byheart.api import operations
from byheart.api.pipeline import Operation
from byheart.model import parameters
from byheart.version import VERSION

Json = dict[str, Any]

_DESCRIPTION_LENGTH = 300  # ChatGPT refuses a longer one


class Problem(Struct):
    code: str
    message: str


class Failed(Struct):
    error: Problem


def document(url: str, tools: str) -> Json:
    return _document(tools) | {"servers": [{"url": url}]}


@cache
def _document(tools: str) -> Json:
    offered = operations.tools(tools)
    (failed, *replies), schemas = msgspec.json.schema_components(
        [Failed, *(operation.reply for operation in offered)],
        ref_template="#/components/schemas/{name}",
    )
    document = {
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
    return dict(with_properties(document))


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
