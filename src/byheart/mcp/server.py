"""A catalogue as a server of the official SDK, for any transport."""

import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal
from urllib.parse import unquote

import mcp_types as types
import msgspec
from anyio import to_thread
from mcp import MCPError
from mcp.server import Server, ServerRequestContext

from byheart.api.pipeline import Api
from byheart.errors import ByheartError, InvalidInput, NotFound
from byheart.mcp.catalogue import Catalogue, Endpoint, text_result
from byheart.memory.core import Core
from byheart.model import client_names
from byheart.model.caller import Caller

Context = ServerRequestContext[Any, Any]


def build(
    catalogue: Catalogue,
    core: Core,
    identify: Callable[[Context], Caller],
    instructions: str | None,
    in_thread: Callable[..., Awaitable[Any]] = to_thread.run_sync,
) -> Server[Any]:
    async def run(offer: Endpoint, context: Context, given: Mapping[str, Any]) -> Any:
        return await in_thread(offer.handler, Api(core, identify(context)), given)

    async def run_or_refuse(offer: Endpoint, context: Context, given: Mapping[str, Any]) -> Any:
        try:
            return await run(offer, context, given)
        except ByheartError as error:
            mistaken = isinstance(error, InvalidInput | NotFound)
            raise MCPError(
                types.INVALID_PARAMS if mistaken else types.INTERNAL_ERROR, str(error)
            ) from error

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            tool = _named(catalogue, "tool", params.name)
        except MCPError as error:
            if not catalogue.unknown_tool:
                raise
            return types.CallToolResult.model_validate(catalogue.unknown_tool(str(error)))
        try:
            result = await run(tool, context, params.arguments or {})
        except ByheartError as error:
            result = text_result(str(error), failed=True)
        except MCPError:
            raise
        except Exception as error:
            logging.getLogger("byheart").exception("The tool %s failed", params.name)
            result = text_result(
                f"byheart hit an internal error ({type(error).__name__}). The server's log has "
                "the details; please report it.",
                failed=True,
            )
        return types.CallToolResult.model_validate(result)

    async def get_prompt(
        context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        offer, given = _named(catalogue, "prompt", params.name), params.arguments or {}
        for argument in offer.listing["arguments"]:
            if argument["required"] and not given.get(argument["name"], "").strip():
                raise MCPError(types.INVALID_PARAMS, f"This prompt needs `{argument['name']}`.")
        return types.GetPromptResult.model_validate(await run_or_refuse(offer, context, given))

    async def read_resource(
        context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if (found := catalogue.resource(params.uri)) is None:
            message = "Unknown resource. resources/list names them."
            code = catalogue.unknown_codes.get("resource", types.INVALID_PARAMS)
            raise MCPError(code, message, {"uri": params.uri})
        variables = {name: unquote(value) for name, value in found[1].items()}
        text = msgspec.json.encode(await run_or_refuse(found[0], context, variables)).decode()
        content = {"uri": params.uri, "mimeType": "application/json", "text": text}
        return types.ReadResourceResult.model_validate({"contents": [content]})

    def lister(method: str, result: type[types.Result]) -> Any:
        async def handle(context: Context, params: object) -> types.Result:
            return result.model_validate(catalogue.listing(method))

        return handle if catalogue.listing(method) else None

    return Server(
        catalogue.name,
        version=catalogue.version,
        instructions=instructions,
        on_list_tools=lister("tools/list", types.ListToolsResult),
        on_call_tool=call_tool,
        on_list_prompts=lister("prompts/list", types.ListPromptsResult),
        on_get_prompt=get_prompt if catalogue.prompts else None,
        on_list_resources=lister("resources/list", types.ListResourcesResult),
        on_list_resource_templates=lister(
            "resources/templates/list", types.ListResourceTemplatesResult
        ),
        on_read_resource=read_resource if catalogue.resources else None,
    )


def _named(catalogue: Catalogue, what: Literal["tool", "prompt"], name: str) -> Endpoint:
    offers = catalogue.tools if what == "tool" else catalogue.prompts
    for offer in offers:
        if offer.listing["name"] == name:
            return offer
    known = ", ".join(offer.listing["name"] for offer in offers)
    from byheart.model import secrets

    message = f"Unknown {what}: {secrets.redact(name[:1000])[:100]}. The {what}s are: {known}."
    raise MCPError(catalogue.unknown_codes.get(what, types.INVALID_PARAMS), message)


def client_name(context: Context) -> str | None:
    params = context.session.client_params
    return (
        client_names.canonical(params.client_info.name[:100])
        if params and params.client_info
        else None
    )
