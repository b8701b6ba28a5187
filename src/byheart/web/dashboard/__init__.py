"""The dashboard: the same pages for `byheart ui` and for the team server."""

import secrets
import socket
import threading
from contextlib import suppress

import uvicorn
from msgspec.structs import replace
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.errors import ByheartError, InvalidInput
from byheart.features import upkeep
from byheart.memory.core import Core
from byheart.model.caller import Caller
from byheart.web import pages
from byheart.web.dashboard import activity, editing, graph, history, memories, review, why
from byheart.web.dashboard.visit import Identify, Router

_HOST = "127.0.0.1"


def routes(core: Core, identify: Identify, *, team: bool) -> list[BaseRoute]:
    """`identify` gives the person who is signed in, or None. It may block."""
    router = Router(core, identify, team)
    return [
        *(_team_routes(router) if team else _local_routes(router)),
        pages.STATIC,
        router.get("/", memories.listed),
        router.get("/memory", memories.one),
        router.get("/memory/edit", editing.form),
        router.post("/memory/save", editing.save),
        router.post("/change", editing.change),
        router.post("/undo", editing.undo),
        router.get("/review", review.inbox),
        router.post("/review/settle", review.settle),
        router.post("/review/choose", review.choose),
        router.get("/graph", graph.page),
        router.get("/activity", activity.page),
        router.get("/transfer", memories.transfer),
        router.get("/export", memories.export),
        router.post("/import", memories.import_, memories.TEAM_BYTES if team else memories.BYTES),
    ]


def _local_routes(router: Router) -> list[BaseRoute]:
    return [
        router.get("/why", why.page),
        router.post("/why/unhelpful", why.did_not_help),
        router.get("/history", history.page),
        router.post("/history/forget", history.forget),
        router.post("/review/rule", history.settle_rule),
    ]


def _team_routes(router: Router) -> list[BaseRoute]:
    from byheart.web.dashboard import team  # which needs the extra `team`

    return [
        router.post("/review/decide", review.decide),
        router.get("/team", team.page),
        router.post("/team/members", team.change_members),
        router.post("/team/keys", team.change_keys),
        router.post("/team/rooms", team.change_rooms),
    ]


class Dashboard:
    """The dashboard of this machine's store: on loopback, for whoever has its token."""

    def __init__(self, core: Core, caller: Caller, port: int) -> None:
        """It listens from here on. Port 0 is any free one."""
        try:
            self._socket = socket.create_server((_HOST, port))
        except OSError as error:
            raise InvalidInput(
                f"Port {port} cannot be used ({error.strerror}).", "Choose another with --port."
            ) from None
        # Or each reply on a kept connection waits 40 ms for the acknowledgement of its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = self._socket.getsockname()[1]
        self._core, self._caller = core, replace(caller, person=True)
        self._token = secrets.token_urlsafe(24)
        self._cookie = f"byheart_ui_{port}"  # ports share their cookies
        self.url = f"http://{_HOST}:{port}/open?token={self._token}"
        app = Starlette(
            routes=[Route("/open", self._open), *routes(core, self._identify, team=False)],
            # Another site's name can be made to point at this machine.
            middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[_HOST, "localhost"])],
            exception_handlers={404: pages.no_such_page, 405: pages.no_such_page},
        )
        self._server = uvicorn.Server(
            uvicorn.Config(
                app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=3
            )
        )

    def serve(self) -> None:
        with self._socket, suppress(KeyboardInterrupt):
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True

    def work_in_background(self) -> None:
        threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        with suppress(ByheartError):  # loads the models before the first key is pressed
            api = Api(self._core, self._caller, counts_as_use=False)
            api.run(operations.BROWSE, {"query": "memory", "breadth": "everywhere"})
        upkeep.work_in_background(self._core)

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), self._token.encode())

    def _identify(self, request: Request) -> Caller | None:
        return self._caller if self._is_token(request.cookies.get(self._cookie)) else None

    async def _open(self, request: Request) -> Response:
        response = pages.redirect("/")
        if self._is_token(request.query_params.get("token")):
            response.set_cookie(self._cookie, self._token, httponly=True)
        return response
