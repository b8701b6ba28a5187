"""`byheart serve`: MCP over standard input and output, for as long as the client is there.

The SDK is slow to import, so a client's first requests are answered without it.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from typing import Any, NoReturn

from msgspec.structs import replace

from byheart import settings
from byheart.api.pipeline import Api
from byheart.mcp.catalogue import Catalogue, Json
from byheart.mcp.roots import Roots
from byheart.mcp.wire import Wire
from byheart.memory.core import Core
from byheart.model import client_names, ids
from byheart.model.caller import Caller, local_caller

HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_REVISIONS = ("2026-07-28",)
_META = "io.modelcontextprotocol/"

_QUIET_SECONDS = 2.0
_PATIENCE_SECONDS = 10.0


class Handshake:
    """Answers the greeting and the lists, as the SDK would."""

    def __init__(self, catalogue: Catalogue, instructions: Callable[[], str | None]) -> None:
        self._catalogue, self._instructions = catalogue, instructions
        self._info = {"name": catalogue.name, "version": catalogue.version}
        self.request: Json | None = None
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
            return self._list(method, params) if self.request else None
        if self.request or not _is_stateless(meta):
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
                self.request = request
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


def _client_of(request: Json) -> str | None:
    """The name that a client gives for itself in a request, if it does."""
    params = request.get("params")
    if isinstance(params, dict) and isinstance(meta := params.get("_meta", {}), dict):
        info = params.get("clientInfo") or meta.get(f"{_META}clientInfo")
        if isinstance(info, dict) and isinstance(name := info.get("name"), str):
            return client_names.canonical(name[:100])
    return None


def serve(
    catalogue: Catalogue,
    project: str | None = None,
    listen: Callable[[Core], Callable[[], None]] | None = None,
) -> NoReturn:
    """`listen` starts answering hooks, and returns what stops that."""
    core = Core(settings.load(), "background")
    stop_listening = listen(core) if listen else lambda: None

    def leave(code: int) -> NoReturn:
        """Many clients end a server by a signal. `doctor` goes by the counts, so they are kept."""
        try:
            stop_listening()
            core.activity.flush()
        finally:
            os._exit(code)

    caller = local_caller(None, project)
    caller = replace(caller, session=caller.session or ids.new())
    wire = Wire()
    threading.Thread(
        target=_exit_with_parent, args=(leave, wire, os.getppid()), daemon=True
    ).start()
    threading.Thread(target=_work_in_background, args=(core,), daemon=True).start()
    for number in (signal.SIGINT, signal.SIGTERM):
        # In a thread, since the interrupted one may hold a lock.
        signal.signal(number, lambda n, _: threading.Thread(target=leave, args=(128 + n,)).start())
    _converse(core, wire, caller, catalogue)
    stop_listening()
    wire.close()
    core.close()
    # Every acknowledged save is on disk. Nothing is gained by waiting for a download or a model.
    os._exit(0)


def _messages(core: Core, wire: Wire) -> Iterator[Json]:
    """Ends when the input has ended and every request in it has been answered."""
    yield from wire.messages()
    # Every other wait has a limit of its own.
    wire.wait_for_replies(lambda quiet: quiet > _PATIENCE_SECONDS and core.search.models.loading)


def _converse(core: Core, wire: Wire, caller: Caller, catalogue: Catalogue) -> None:
    instructions = cache(lambda: catalogue.instructions(Api(core, caller)))
    handshake = Handshake(catalogue, instructions)
    roots = Roots(wire, caller)
    messages = roots.watch(_messages(core, wire))
    client = None
    for message in messages:
        if not client and (client := _client_of(message)):
            core.activity.count(replace(caller, client=client), "connect")
        if "id" not in message and "method" in message:
            continue  # a notification, and no call is running that it could concern
        valid = message.get("jsonrpc") == "2.0" and type(message.get("id")) in (int, str)
        if valid and (result := handshake.answer(message)) is not None:
            wire.reply(message["id"], result=result)
            continue
        from byheart.mcp import server

        sdk_server = server.build(
            catalogue,
            core,
            lambda context: replace(roots.caller(), client=server.client_name(context)),
            instructions(),
        )
        server.take_over(sdk_server, wire, handshake.request, chain([message], messages))
        return


def _work_in_background(core: Core) -> None:
    time.sleep(_QUIET_SECONDS)  # the client's opening comes first
    from byheart.features import upkeep

    upkeep.work_in_background(core)


def _exit_with_parent(leave: Callable[[int], None], wire: Wire, parent: int) -> None:
    """A killed client may leave stdin open in another process, so that no end of input comes."""
    if sys.platform == "win32":
        import _winapi

        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
        _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
    else:
        while os.getppid() == parent:
            time.sleep(1)
    # Another process may still read the replies, or may only hold the pipe open.
    wire.wait_for_replies(lambda quiet: quiet > _PATIENCE_SECONDS)
    threading.Timer(_QUIET_SECONDS, leave, (1,)).start()
    wire.close()
    leave(0)
