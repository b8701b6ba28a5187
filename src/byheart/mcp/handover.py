"""Gives a stdio connection to the SDK."""

import asyncio
import gc
import logging
import threading
from collections.abc import Iterator
from itertools import chain
from typing import Any, cast

import msgspec
import pydantic_core
from mcp.server import Server
from mcp.server.stdio import stdio_server

from byheart.mcp.catalogue import Json
from byheart.mcp.wire import Wire
from byheart.model import ids

_REPLAYED = f"opening-{ids.new()}"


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


def serve(server: Server[Any], wire: Wire, handshake: Json | None, rest: Iterator[Json]) -> None:
    """Returns once `rest` has ended. Calls may still be running, so exit after it."""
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
