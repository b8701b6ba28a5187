"""A catalogue as a server of the official SDK, for any transport."""

import logging
from collections.abc import Callable
from typing import Any

import mcp_types as types
from anyio import to_thread
from mcp import MCPError
from mcp.server import Server, ServerRequestContext

from byheart.errors import ByheartError
from byheart.mcp.catalogue import Catalogue, Json, text_result
from byheart.memory.caller import Caller
from byheart.memory.core import Core

Context = ServerRequestContext[Any, Any]


def build(
    catalogue: Catalogue,
    core: Core,
    identify: Callable[[Context], Caller],
    instructions: str | None,
) -> Server[Any]:
    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        listings = [tool.listing for tool in catalogue.tools.values()]
        return types.ListToolsResult.model_validate({"tools": listings})

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if (tool := catalogue.tools.get(params.name)) is None:
            known = ", ".join(catalogue.tools)
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool. The tools are: {known}.")
        caller = identify(context)

        def call() -> Json:
            try:
                return tool.handler(core, caller, params.arguments or {})
            except ByheartError as error:
                return text_result(str(error), failed=True)
            except MCPError:
                raise
            except Exception as error:
                logging.getLogger("byheart").exception("The tool %s failed", params.name)
                return text_result(
                    f"byheart hit an internal error ({type(error).__name__}). The server's log "
                    "has the details; please report it.",
                    failed=True,
                )

        return types.CallToolResult.model_validate(await to_thread.run_sync(call))

    return Server(
        catalogue.name,
        version=catalogue.version,
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def client_name(context: Context) -> str | None:
    params = context.session.client_params
    return params.client_info.name[:100] if params and params.client_info else None
