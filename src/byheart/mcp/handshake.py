"""Answers a client's first requests while the SDK, which is slow to import, is not loaded."""

from collections.abc import Callable
from typing import Any

from byheart.mcp.catalogue import Catalogue, Json
from byheart.model import client_names

HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_REVISIONS = ("2026-07-28",)
_META = "io.modelcontextprotocol/"


class Handshake:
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
            return self._list(method, params) if self.handshake else None
        if self.handshake or not _is_stateless(meta):
            return None
        result = self._list(method, params)
        if method == "server/discover":
            result = {"supportedVersions": list(STATELESS_REVISIONS), **self._greeting()}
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

    def _list(self, method: object, params: Json) -> Json | None:
        return self._catalogue.listing(method) if params.get("cursor") is None else None


def _is_stateless(meta: dict[str, Any]) -> bool:
    return meta[f"{_META}protocolVersion"] in STATELESS_REVISIONS and isinstance(
        meta.get(f"{_META}clientCapabilities"), dict
    )


def client_of(request: Json) -> str | None:
    """The name that a client gives for itself in a request, if it does."""
    params = request.get("params")
    if isinstance(params, dict) and isinstance(meta := params.get("_meta", {}), dict):
        info = params.get("clientInfo") or meta.get(f"{_META}clientInfo")
        if isinstance(info, dict) and isinstance(name := info.get("name"), str):
            return client_names.canonical(name[:100])
    return None
