"""`byheart serve`: MCP over standard input and output, for as long as the client is there."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from typing import NoReturn

from msgspec.structs import replace

from byheart import settings
from byheart.api.pipeline import Api
from byheart.errors import ByheartError
from byheart.mcp.catalogue import Catalogue, Json
from byheart.mcp.handshake import Handshake, client_of
from byheart.mcp.wire import Wire
from byheart.memory.core import Core
from byheart.model import ids
from byheart.model.caller import Caller, local_caller

_QUIET_SECONDS = 2.0
_PATIENCE_SECONDS = 10.0


def serve(offer: Callable[[], Catalogue], project: str | None = None) -> NoReturn:
    try:
        core = Core(settings.load(), "background")
        catalogue = offer()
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


def _messages(core: Core, wire: Wire) -> Iterator[Json]:
    """Ends when the input has ended and every request in it has been answered."""
    yield from wire.messages()
    # Every other wait has a limit of its own.
    wire.wait_for_replies(lambda quiet: quiet > _PATIENCE_SECONDS and core.search.shelf.loading)


def _converse(core: Core, wire: Wire, caller: Caller, catalogue: Catalogue) -> None:
    instructions = cache(lambda: catalogue.instructions(Api(core, caller)))
    opening = Handshake(catalogue, instructions)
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
    from byheart.features import upkeep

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
