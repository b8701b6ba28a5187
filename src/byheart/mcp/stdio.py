"""`byheart serve`: MCP over standard input and output, for as long as the client is there."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import NoReturn

from msgspec.structs import replace

from byheart import settings
from byheart.errors import ByheartError, InvalidInput
from byheart.mcp import dialects, native
from byheart.mcp.catalogue import Catalogue, Json
from byheart.mcp.opening import Opening, client_of
from byheart.mcp.wire import Wire
from byheart.memory import ids
from byheart.memory.caller import Caller, local_caller
from byheart.memory.core import Core

_QUIET_SECONDS = 2.0
_PATIENCE_SECONDS = 10.0


def serve(project: str | None = None, tools: str = "core", dialect: str | None = None) -> NoReturn:
    try:
        core = Core(settings.load(), "background")
        catalogue = _catalogue(tools, dialect)
    except ByheartError as error:
        sys.exit(f"byheart: {error}")
    caller = local_caller(None, project)
    caller = replace(caller, session=caller.session or ids.new())
    wire = Wire()
    threading.Thread(target=_exit_with_parent, args=(core, wire, os.getppid()), daemon=True).start()
    threading.Thread(target=_work_in_background, args=(core,), daemon=True).start()
    for number in (signal.SIGINT, signal.SIGTERM):
        # In a thread, since the interrupted one may hold a lock.
        signal.signal(
            number, lambda n, _: threading.Thread(target=_exit, args=(core, 128 + n)).start()
        )
    _converse(core, wire, caller, catalogue)
    wire.close()
    core.close()
    # Every acknowledged save is on disk. Nothing is gained by waiting for a download or a model.
    os._exit(0)


def _catalogue(tools: str, dialect: str | None) -> Catalogue:
    if dialect and tools != "core":
        raise InvalidInput("A dialect replaces the native tools. Leave out --tools or --dialect.")
    return dialects.catalogue(dialect) if dialect else native.catalogue(tools)


def _messages(core: Core, wire: Wire) -> Iterator[Json]:
    """Ends when the input has ended and every request in it has been answered."""
    yield from wire.messages()
    # Every other wait has a limit of its own.
    wire.wait_for_replies(lambda quiet: quiet > _PATIENCE_SECONDS and core.search.shelf.loading)


def _converse(core: Core, wire: Wire, caller: Caller, catalogue: Catalogue) -> None:
    instructions = cache(lambda: catalogue.instructions(core, caller))
    opening = Opening(catalogue, instructions)
    messages = _messages(core, wire)
    client = None
    for message in messages:
        if not client and (client := client_of(message)):
            core.activity.count(replace(caller, client=client), "connect")
        if "id" not in message and "method" in message:
            continue  # a notification, and no call is running that it could concern
        valid = message.get("jsonrpc") == "2.0" and type(message.get("id")) in (int, str)
        if valid and (result := opening.answer(message)) is not None:
            wire.reply(message["id"], result=result)
            continue
        from byheart.mcp import handover, server

        sdk_server = server.build(
            catalogue,
            core,
            lambda context: replace(caller, client=server.client_name(context)),
            instructions(),
        )
        handover.serve(sdk_server, wire, opening.handshake, chain([message], messages))
        return


def _work_in_background(core: Core) -> None:
    time.sleep(_QUIET_SECONDS)  # the client's opening comes first
    from byheart.memory import upkeep

    upkeep.work_in_background(core)


def _exit_with_parent(core: Core, wire: Wire, parent: int) -> None:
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
    threading.Timer(_QUIET_SECONDS, _exit, (core, 1)).start()
    wire.close()
    _exit(core, 0)


def _exit(core: Core, code: int) -> NoReturn:
    """Many clients end a server by a signal. `doctor` goes by the counts, so they are kept."""
    try:
        core.activity.flush()
    finally:
        os._exit(code)
