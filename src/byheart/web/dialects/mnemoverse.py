"""Mnemoverse's REST routes, for its npm client, its SDK and its ChatGPT actions."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from byheart.dialects import dialect
from byheart.dialects.dialect import Effect
from byheart.dialects.mnemoverse import arguments as args
from byheart.dialects.mnemoverse import error_body
from byheart.dialects.mnemoverse.api import overview, reading, rooms, writing
from byheart.errors import ByheartError
from byheart.memory.core import Core
from byheart.model.arguments import NoArguments
from byheart.model.caller import Caller
from byheart.team import credentials
from byheart.version import VERSION
from byheart.web import rest
from byheart.web.dialects import mnemoverse_actions
from byheart.web.failures import Failure, json_response
from byheart.web.site import Site

BASE = "/api/v1"

Reply = Callable[[Core, Caller, Any], object]

ROUTES: dict[str, tuple[Reply, type[Struct], Effect]] = {
    "POST /memory/write": (writing.write, args.RestWrite, "adds"),
    "POST /memory/write-batch": (writing.write_batch, args.Batch, "adds"),
    "POST /memory/read": (reading.read, args.RestRead, "reads"),
    "POST /memory/recent": (reading.recent, args.Recent, "reads"),
    "POST /memory/feedback": (writing.feedback, args.RestFeedback, "adds"),
    "GET /memory/stats": (overview.stats, NoArguments, "reads"),
    "POST /memory/graph": (overview.graph, args.Graph, "reads"),
    "GET /memory/rooms": (rooms.listed, NoArguments, "reads"),
    "POST /memory/rooms": (rooms.create, args.CreateRoom, "adds"),
    "POST /memory/rooms/join": (rooms.join, args.Join, "adds"),
    "POST /memory/rooms/{room_id}/invites": (rooms.invite, args.Invite, "adds"),
    "GET /memory/atoms/{atom_id}": (reading.get, args.One, "reads"),
    "DELETE /memory/atoms/{atom_id}": (writing.delete, args.One, "deletes"),
    "DELETE /memory/domain/{domain:path}": (writing.delete_domain, args.Domain, "deletes"),
    "GET /vault/secrets": (overview.vault, NoArguments, "reads"),
}
RELAYED = {
    f"/v1/mnemoverse/{reply.__name__}": (reply, arguments, effect)
    for reply, arguments, effect in ROUTES.values()
    if "domain" in arguments.__struct_fields__
}
"""What a machine that has logged in asks about a room. It needs POST, and our own errors."""


def routes(site: Site) -> list[BaseRoute]:
    def health(request: Request) -> Response:
        try:
            credentials.check_store(site.core)
        except ByheartError:
            return json_response({"status": "error", "database": False, "version": VERSION}, 503)
        return json_response({"status": "ok", "database": True, "version": VERSION})

    def actions(request: Request) -> Response:
        return json_response(mnemoverse_actions.document(site.url(request) + BASE))

    found: list[BaseRoute] = [
        Route(f"{BASE}/health", health),
        Route(f"{BASE}/openapi.json", actions),
    ]
    for route, declared in ROUTES.items():
        method, path = route.split()
        handler = partial(_answer, *declared)
        found.append(
            rest.endpoint(
                site, method, BASE + path, handler, key_header="x-api-key", refuse=_refuse
            )
        )
    for path, declared in RELAYED.items():
        found.append(rest.endpoint(site, "POST", path, partial(_answer, *declared)))
    return found


def _answer(
    reply: Reply,
    arguments: type[Struct],
    effect: Effect,
    core: Core,
    caller: Caller,
    request: Request,
    body: dict[str, Any],
) -> object:
    def work() -> object:
        aliases = args.ALIASES.get(arguments)
        return reply(core, caller, dialect.read(arguments, body | request.path_params, aliases))

    return dialect.guarded(core, caller, effect, work)


def _refuse(failure: Failure) -> Response:
    body = error_body(failure.status, failure.code, failure.message)
    return json_response(body, failure.status, failure.headers)
