"""Gives a stdio connection to the SDK, and finishes its calls when the client closes it."""

import asyncio
import gc
import logging
import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, cast

import msgspec
from mcp.server import Server
from mcp.server.stdio import stdio_server

from byheart.mcp.catalogue import Json
from byheart.mcp.wire import Wire

_REPLAYED = "byheart-opening"
_GRACE_SECONDS = 4.0


class _Reply(msgspec.Struct):
    id: int | str | None = None


class _Streams:
    """The files that the SDK reads and writes. Its own would hop threads for each line."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        self._unanswered: set[object] = set()
        self.closed = asyncio.Event()

    def __aiter__(self) -> "_Streams":
        return self

    async def __anext__(self) -> str:
        return await self._lines.get()

    def receive(self, message: Json) -> None:
        if "method" in message and isinstance(message.get("id"), int | str):
            self._unanswered.add(message["id"])
        self._lines.put_nowait(msgspec.json.encode(message).decode())

    async def write(self, line: str) -> None:
        id = msgspec.json.decode(line, type=_Reply).id
        if id != _REPLAYED:
            self._wire.send(line.rstrip("\n").encode())
        self._unanswered.discard(id)

    async def flush(self) -> None:
        pass

    async def drain(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_GRACE_SECONDS):
                while self._unanswered:
                    await asyncio.sleep(0.01)


def serve(server: Server[Any], wire: Wire, handshake: Json | None, rest: Iterator[Json]) -> None:
    """Returns once the client has closed. Calls may still be running, so exit after it."""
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
    loop.run_until_complete(streams.drain())


# Cancelling would wait for a model that is still loading. The task is kept until the exit.
_running: list[asyncio.Task[None]] = []
