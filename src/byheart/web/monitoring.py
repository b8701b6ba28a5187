"""Health, metrics and logs. None of them holds memory text or a credential."""

import logging
import os
import time
import traceback
from pathlib import Path
from typing import Any

import msgspec
import prometheus_client as prometheus
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from byheart import times
from byheart.errors import ByheartError
from byheart.team import credentials
from byheart.web import fairness
from byheart.web.failures import Failure, json_response, respond
from byheart.web.site import Site

_logger = logging.getLogger("byheart")
_REQUESTS = prometheus.Counter("byheart_requests", "Requests answered.", ["route", "status"])
_SECONDS = prometheus.Histogram("byheart_request_seconds", "Time to answer.", ["route"])
_BUG = Failure(
    500, "internal", "byheart hit an internal error. The server's log has its place; report it."
)


def routes(site: Site) -> list[BaseRoute]:
    async def health(request: Request) -> Response:
        try:
            await fairness.run_check(credentials.check_store, site.core)
        except ByheartError as error:
            _logger.error("The store cannot be read: %s", error)
            return json_response({"status": "unavailable"}, 503, {"Retry-After": "5"})
        return json_response({"status": "ok"})

    def metrics(request: Request) -> Response:
        registry = prometheus.REGISTRY
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # the sum of all workers
            registry = prometheus.CollectorRegistry()
            MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        text = prometheus.generate_latest(registry)
        return Response(text, media_type=prometheus.CONTENT_TYPE_LATEST)

    return [Route("/healthz", health), Route("/metrics", metrics)]


class Monitor:
    """Counts and logs each request by its route's pattern, since paths and queries hold data."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0
        state = scope.setdefault("state", {})

        async def watch(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, watch)
        except ClientDisconnect:
            status = status or 499
        except Exception:
            _logger.exception("A request failed")
            if not status:
                await respond(_BUG)(scope, receive, watch)
        seconds = time.perf_counter() - started
        route = getattr(scope.get("route"), "path", "other")
        _REQUESTS.labels(route, status).inc()
        _SECONDS.labels(route).observe(seconds)
        if status != 200 or route not in ("/healthz", "/metrics"):
            fields = {"method": scope["method"][:10], "route": route, "status": status}
            fields |= {"ms": round(seconds * 1000, 1), "member": state.get("member")}
            _logger.info("request", extra={"fields": fields})


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Other libraries' messages, and any exception's, may quote what a caller sent.
        trusted = record.name.partition(".")[0] in ("byheart", "uvicorn")
        place = f"{record.name}, line {record.lineno}"
        line: dict[str, Any] = {
            "time": times.iso(times.now()),
            "level": record.levelname.lower(),
            "event": record.getMessage().strip() if trusted else place,
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            frames = traceback.extract_tb(record.exc_info[2])
            line["error"] = record.exc_info[0].__name__
            line["stack"] = [f"{Path(f.filename).name}:{f.lineno} {f.name}" for f in frames]
        return msgspec.json.encode(line).decode()
