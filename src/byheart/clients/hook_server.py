"""The end of hook_socket.py that is in `byheart serve`. It runs what a hook would run alone."""

import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.clients import hook_socket
from byheart.errors import ByheartError
from byheart.memory.core import Core
from byheart.model.caller import local_caller

_QUIET_SECONDS = 2
_WAIT_SECONDS = 5
_LONGEST_GREETING = 100_000
_OF_THE_PROCESS = ("MEMENTO_ROOT", "TZ")
"""Variables that a server cannot change for one hook."""


def listen(core: Core) -> Callable[[], None]:
    """Returns what removes the socket. If none can be made, hooks work alone.

    Call it before any thread starts, since it changes the working directory for a moment.
    """
    folder, name = hook_socket.folder(None), f"{os.getpid()}-{os.urandom(4).hex()}"
    path = os.path.join(folder, name + hook_socket.SUFFIX)
    with suppress(OSError):
        os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
        os.makedirs(folder, 0o700, exist_ok=True)
        if hook_socket.is_private(folder):
            listener = socket.socket(socket.AF_UNIX)
            with hook_socket.Inside(folder):
                listener.bind(name)
                os.chmod(name, 0o600)
                listener.listen()
                os.rename(name, path)  # only now, since a hook removes a socket that refuses it
            threading.Thread(target=_accept, args=(core, listener), daemon=True).start()
            threading.Thread(target=_warm_up, args=(core, path), daemon=True).start()

    def remove() -> None:
        with suppress(OSError):
            os.unlink(path)

    return remove


def _warm_up(core: Core, path: str) -> None:
    """Loads the model while the user types, if hooks are in use and will ask this server."""
    time.sleep(_QUIET_SECONDS)
    folder, name = os.path.split(path)
    with suppress(ByheartError, OSError):
        first = hook_socket.in_line(folder)[:1] == [name]
        if first and (core.settings.home / "sent").exists():
            api = Api(core.for_hooks(), local_caller(None), counts_as_use=False)
            api.hurried().run(operations.BROWSE, {"query": "memory"})


def _accept(core: Core, listener: socket.socket) -> None:
    with listener, suppress(OSError):
        while True:
            connection, _ = listener.accept()
            threading.Thread(target=_answer, args=(core, connection), daemon=True).start()


def _answer(core: Core, connection: socket.socket) -> None:
    """After any failure it hangs up. The hook then works alone, and logs what it meets itself."""
    with suppress(Exception), connection, connection.makefile("rb") as incoming:
        connection.settimeout(_WAIT_SECONDS)
        given = hook_socket.read_greeting(incoming.readline(_LONGEST_GREETING))
        options = {name: value for name, value in given.items() if name.startswith("--")}
        if given["build"] != hook_socket.BUILD or not _answers_alike(core, options, given):
            return
        connection.sendall(hook_socket.ACCEPTED)
        if not (event := incoming.read()):
            return
        from byheart.clients import hook

        def deliver(reply: bytes) -> None:
            connection.sendall(reply + hook_socket.END)

        hook.respond(core.for_hooks(), options, event, float(given["began"]), given, deliver)


def _answers_alike(core: Core, options: dict[str, str], variables: dict[str, str]) -> bool:
    """Whether this server has the settings that the hook would have alone."""
    from byheart.clients import hook

    if hook.settings_of(options, variables) != core.settings.without_reranker():
        return False
    if (key := core.search.model().key_variable) and not os.environ.get(key):
        return False
    return all(variables.get(name) == os.environ.get(name) for name in _OF_THE_PROCESS)
