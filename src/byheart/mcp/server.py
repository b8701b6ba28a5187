"""A catalogue as a server of the official SDK, for HTTP or for a stdio connection."""

import asyncio
import gc
import logging
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping
from itertools import chain
from typing import Any, Literal, cast
from urllib.parse import unquote

import mcp_types as types
import msgspec
import pydantic_core
from anyio import to_thread
from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from byheart.api.pipeline import Api
from byheart.errors import ByheartError, InvalidInput, NotFound
from byheart.mcp.catalogue import Catalogue, Endpoint, Json, text_result
from byheart.mcp.wire import Wire
from byheart.memory.core import Core
from byheart.model import client_names, ids, secrets
from byheart.model.caller import Caller

Context = ServerRequestContext[Any, Any]

_REPLAYED = f"handshake-{ids.new()}"


def build(
    catalogue: Catalogue,
    core: Core,
    identify: Callable[[Context], Caller],
    instructions: str | None,
    in_thread: Callable[..., Awaitable[Any]] = to_thread.run_sync,
) -> Server[Any]:
    async def run(endpoint: Endpoint, context: Context, given: Mapping[str, Any]) -> Any:
        return await in_thread(endpoint.handler, Api(core, identify(context)), given)

    async def run_or_refuse(endpoint: Endpoint, context: Context, given: Mapping[str, Any]) -> Any:
        try:
            return await run(endpoint, context, given)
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
        endpoint, given = _named(catalogue, "prompt", params.name), params.arguments or {}
        for argument in endpoint.listing["arguments"]:
            if argument["required"] and not given.get(argument["name"], "").strip():
                raise MCPError(types.INVALID_PARAMS, f"This prompt needs `{argument['name']}`.")
        return types.GetPromptResult.model_validate(await run_or_refuse(endpoint, context, given))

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
    endpoints = catalogue.tools if what == "tool" else catalogue.prompts
    for endpoint in endpoints:
        if endpoint.listing["name"] == name:
            return endpoint
    known = ", ".join(endpoint.listing["name"] for endpoint in endpoints)
    message = f"Unknown {what}: {secrets.redact(name[:1000])[:100]}. The {what}s are: {known}."
    raise MCPError(catalogue.unknown_codes.get(what, types.INVALID_PARAMS), message)


def client_name(context: Context) -> str | None:
    info = (params := context.session.client_params) and params.client_info
    return client_names.canonical(info.name[:100]) if info else None


class _Reply(msgspec.Struct):
    id: int | str | None = None


class _Streams:
    """The files that the SDK reads and writes. Its own would hop threads for each line."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        self.closed = asyncio.Event()

    def __aiter__(self) -> "_Streams":
        return self

    async def __anext__(self) -> str:
        return await self._lines.get()

    def receive(self, message: Json) -> None:
        try:
            line = msgspec.json.encode(message)
            # The SDK could not always tell whose line it had failed to read.
            pydantic_core.from_json(line, cache_strings=False)
        except (ValueError, RecursionError):
            id = message.get("id")
            error = {"code": -32700, "message": "The line is nested too deeply."}
            self._wire.reply(id if type(id) in (int, str) else None, error=error)
        else:
            self._lines.put_nowait(line.decode())

    async def write(self, line: str) -> None:
        id = msgspec.json.decode(line, type=_Reply).id
        if id != _REPLAYED:
            self._wire.send(line.rstrip("\n").encode(), id)

    async def flush(self) -> None:
        pass


def take_over(
    server: Server[Any], wire: Wire, handshake: Json | None, rest: Iterator[Json]
) -> None:
    """Gives the connection to the SDK until `rest` ends. Calls may still run, so exit after it."""
    logging.basicConfig(level=logging.WARNING, format="byheart: %(message)s")
    if handshake:
        initialized = {"jsonrpc": "2.0", "method": "notifications/initialized"}
        rest = chain([handshake | {"id": _REPLAYED}, initialized], rest)
    loop = asyncio.new_event_loop()
    streams = _Streams(wire)

    def read() -> None:
        try:
            for message in rest:
                loop.call_soon_threadsafe(streams.receive, message)
        finally:
            loop.call_soon_threadsafe(streams.closed.set)

    async def run() -> None:
        try:
            async with stdio_server(cast(Any, streams), cast(Any, streams)) as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
        except Exception:
            logging.getLogger("byheart").exception("The connection failed")
            streams.closed.set()

    gc.freeze()  # or every full collection walks all of the SDK
    threading.Thread(target=read, daemon=True).start()
    _running.append(loop.create_task(run()))
    loop.run_until_complete(streams.closed.wait())


# Cancelling would wait for a model that is still loading. The task is kept until the exit.
_running: list[asyncio.Task[None]] = []
