"""The team server: its application, and the processes that run it."""

import logging
import os
import signal
import socket
import threading
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from tempfile import TemporaryDirectory

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Lifespan

from byheart import settings
from byheart.errors import ByheartError, InvalidInput
from byheart.features import upkeep
from byheart.memory.core import Core
from byheart.team import credentials
from byheart.web import dialects, failures, mcp_http, monitoring, oauth, pages, rest, sign_in
from byheart.web.oauth_clients import Documents
from byheart.web.site import OriginCheck, Site, normalise_url

_OPTIONS = "BYHEART_WORKER_OPTIONS"  # how a worker process learns them
_GRACE_SECONDS = 20
_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "byheart.web.monitoring.JsonLines"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"byheart": {"level": "INFO"}, "uvicorn.error": {"level": "INFO"}},
}


def build(
    core: Core,
    *,
    public_url: str | None = None,
    rate_limit: int = 0,
    documents: Documents | None = None,
    lifespan: Lifespan[Starlette] | None = None,
) -> Starlette:
    """`rate_limit` is each member's requests a minute, and 0 is no limit."""
    site = Site(core, public_url and normalise_url(public_url), rate_limit)
    return Starlette(
        routes=[
            *monitoring.routes(site),
            *mcp_http.routes(site),
            *rest.routes(site),
            *dialects.mnemoverse_routes(site),
            *oauth.routes(site, documents or Documents()),
            *sign_in.routes(site),
        ],
        middleware=[Middleware(monitoring.Monitor), Middleware(OriginCheck, site.public_url)],
        exception_handlers={ByheartError: _refuse, HTTPException: _refuse},
        lifespan=lifespan,
    )


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        if error.status_code in (404, 405) and pages.wants_page(request):
            return pages.no_such_page(request, error)
        code = {404: "not_found", 405: "wrong_method", 413: "too_large"}.get(error.status_code)
        message = f"{error.detail.rstrip('.')}. /openapi.json describes what this server takes."
        headers = dict(error.headers or {})
        error = failures.Refused(error.status_code, code or "invalid_input", message, headers)
    assert isinstance(error, ByheartError)
    return failures.respond(failures.describe(error))


def serve(host: str, port: int, workers: int, public_url: str | None, rate_limit: int) -> None:
    """Returns after SIGINT or SIGTERM, once the requests under way have been answered."""
    public_url = public_url and normalise_url(public_url)
    with closing(Core(settings.load(), "never")) as core:
        credentials.check_store(core)
    _check_address(host, port)
    options = {"public_url": public_url, "rate_limit": rate_limit}
    os.environ[_OPTIONS] = msgspec.json.encode(options).decode()
    # uvicorn raises the signal again when it is done, and that should be an ordinary end.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        if workers > 1:
            folder = stack.enter_context(TemporaryDirectory(prefix="byheart-metrics-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        uvicorn.run(
            f"{__name__}:worker",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            ws="none",
            log_config=_LOGGING,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
            timeout_keep_alive=75,  # longer than a proxy's, which would else reuse a closed one
            timeout_worker_healthcheck=60,
        )


def worker() -> Starlette:
    core = Core(settings.load(), "background")

    @asynccontextmanager
    async def lifespan(application: Starlette) -> AsyncIterator[None]:
        threading.Thread(target=upkeep.work_in_background, args=(core,), daemon=True).start()
        yield
        core.close()

    logging.captureWarnings(True)
    return build(core, lifespan=lifespan, **msgspec.json.decode(os.environ[_OPTIONS]))


def _check_address(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except (OSError, TypeError) as error:
        raise InvalidInput(
            f"The server cannot listen on {host}, port {port}: {error}.",
            "Choose another --host or --port.",
        ) from error
