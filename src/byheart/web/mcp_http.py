"""MCP over streamable HTTP. Each request gets a server of its own, made for its caller."""

import re
from collections.abc import Mapping
from functools import cache, partial
from typing import Any, NoReturn

import msgspec
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import Message, Receive, Scope, Send

from byheart import dialects
from byheart.api.pipeline import Api
from byheart.errors import ByheartError, NotAllowed, NotFound
from byheart.mcp import native, server, wire
from byheart.mcp.catalogue import Catalogue, Endpoint
from byheart.model.caller import Caller
from byheart.team import members
from byheart.web import failures, fairness
from byheart.web.dialects import corespeed_refusal
from byheart.web.site import LARGEST_BODY, Site

_OPENINGS = ("initialize", "server/discover")
_CHECKED_ALREADY = TransportSecuritySettings(enable_dns_rebinding_protection=False)  # in `origins`
_OFF = "An admin has turned memory off for this organisation. Ask them to turn it on."


class _Envelope(msgspec.Struct):
    method: str = ""


def routes(site: Site) -> list[BaseRoute]:
    paths = ("/mcp", "/mcp/", "/mcp/{dialect}")
    return [Route(path, _Endpoint(site), max_body_size=LARGEST_BODY) for path in paths]


class _Endpoint:
    def __init__(self, site: Site) -> None:
        self._site = site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        dialect = request.path_params.get("dialect")
        try:
            caller = await fairness.run_check(self._site.caller, request, dialect and "x-api-key")
        except ByheartError as error:
            refuse = corespeed_refusal if dialect == "corespeed" else failures.respond
            await refuse(failures.describe(error))(scope, receive, send)
            return
        body = await request.body()
        if re.search(rb"\\u[dD][89a-fA-F]", body) and (reply := wire.refusal_of_half_emoji(body)):
            await Response(reply, media_type="application/json")(scope, receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        manager = StreamableHTTPSessionManager(
            await fairness.run_for(caller, self._server, request, caller, _method(body)),
            stateless=True,
            security_settings=_CHECKED_ALREADY,
            json_response=True,
            max_request_body_size=LARGEST_BODY,
        )
        async with manager.run():
            await manager.handle_request(scope, replay, send)

    def _server(self, request: Request, caller: Caller, method: str) -> Server[Any]:
        core, instructions = self._site.core, None
        tools = request.query_params.get("tools", "core")
        catalogue = _catalogue(request.path_params.get("dialect"), tools)
        with caller.acting():
            if not members.memory_is_on(core, caller.org):
                catalogue, instructions = _turned_off(catalogue, method), _OFF
            elif method in _OPENINGS:
                instructions = catalogue.instructions(Api(core, caller))
            elif caller.read_only:
                catalogue = replace(catalogue, tools=[_advising(tool) for tool in catalogue.tools])

        def identify(context: server.Context) -> Caller:
            return replace(caller, client=server.client_name(context) or caller.client)

        return server.build(
            catalogue, core, identify, instructions, partial(fairness.run_for, caller)
        )


@cache
def _catalogue(dialect: str | None, tools: str) -> Catalogue:
    if dialect is None:
        return native.catalogue(tools)
    if dialect not in dialects.NAMES:
        raise NotFound("Unknown dialect.", f"The dialects are: {', '.join(dialects.NAMES)}.")
    return dialects.catalogue(dialect)


def _advising(tool: Endpoint) -> Endpoint:
    def call(api: Api, given: Mapping[str, Any]) -> Any:
        with failures.advising(api.caller):
            return tool.handler(api, given)

    return replace(tool, handler=call)


def _turned_off(catalogue: Catalogue, method: str) -> Catalogue:
    """Nothing is listed. A client that still has an old list is told why its call fails."""

    def refuse(*call: object) -> NoReturn:
        raise NotAllowed(_OFF)

    tools = [replace(tool, handler=refuse) for tool in catalogue.tools if method == "tools/call"]
    return replace(catalogue, tools=tools, prompts=[], resources=[])


def _method(body: bytes) -> str:
    try:
        return msgspec.json.decode(body, type=_Envelope).method
    except (ValueError, RecursionError):
        return ""  # the SDK words the error
