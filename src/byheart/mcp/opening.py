"""Answers a client's first requests while the SDK, which is slow to import, is not loaded."""

from collections.abc import Callable
from typing import Any

from byheart.mcp.catalogue import Catalogue, Json

HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_REVISIONS = ("2026-07-28",)
_META = "io.modelcontextprotocol/"


class Opening:
    def __init__(self, catalogue: Catalogue, instructions: Callable[[], str | None]) -> None:
        self._catalogue, self._instructions = catalogue, instructions
        self._info = {"name": catalogue.name, "version": catalogue.version}
        self.handshake: Json | None = None
        """The `initialize` request, which the SDK must see too."""

    def answer(self, request: Json) -> Json | None:
        """The result, or None if the request is one for the SDK."""
        method, params = request.get("method"), request.get("params", {})
        if not isinstance(params, dict) or not isinstance(meta := params.get("_meta", {}), dict):
            return None
        if method == "initialize":
            return self._initialize(request, params)
        if f"{_META}protocolVersion" not in meta:
            if method == "ping":
                return {}
            return self._tools(params) if method == "tools/list" and self.handshake else None
        if self.handshake or not _is_stateless(meta):
            return None
        result = None
        if method == "server/discover":
            result = {"supportedVersions": list(STATELESS_REVISIONS), **self._greeting()}
        elif method == "tools/list":
            result = self._tools(params)
        return result and result | {
            "resultType": "complete",
            "ttlMs": 0,
            "cacheScope": "private",
            "_meta": {f"{_META}serverInfo": self._info},
        }

    def _initialize(self, request: Json, params: Json) -> Json | None:
        match params:
            case {
                "protocolVersion": str(asked),
                "capabilities": {},
                "clientInfo": {"name": str(), "version": str()},
            }:
                self.handshake = request
                revision = asked if asked in HANDSHAKE_REVISIONS else HANDSHAKE_REVISIONS[-1]
                return {"protocolVersion": revision, "serverInfo": self._info, **self._greeting()}
        return None

    def _greeting(self) -> Json:
        greeting: Json = {"capabilities": self._catalogue.capabilities()}
        if instructions := self._instructions():
            greeting["instructions"] = instructions
        return greeting

    def _tools(self, params: Json) -> Json | None:
        if params.get("cursor") is not None:
            return None
        return {"tools": [tool.listing for tool in self._catalogue.tools.values()]}


def _is_stateless(meta: dict[str, Any]) -> bool:
    return meta[f"{_META}protocolVersion"] in STATELESS_REVISIONS and isinstance(
        meta.get(f"{_META}clientCapabilities"), dict
    )
