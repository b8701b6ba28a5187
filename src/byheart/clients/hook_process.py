"""`byheart hook`: one event in, context out. Whatever happens, it exits 0 and soon.

A running server usually does the work, so nothing more is imported until none has answered.
"""

import _thread
import os
import sys
import time

from byheart.clients import hook_socket
from byheart.clients.hook_options import read_options

# The promise is two seconds, and the system needs some of that to start and end a process.
SECONDS = 1.7


def main(words: list[str]) -> None:
    """It ends the process."""
    startup = time.process_time()
    began = time.time() - startup
    options: dict[str, str] = {}
    output = os.dup(1)
    os.dup2(2, 1)  # a library's prints must not pass for the reply
    replying = _thread.allocate_lock()

    def deliver(reply: bytes) -> None:
        with replying, open(output, "wb") as stream:
            stream.write(reply)
        replying.acquire()

    def leave(failure: str | None = None) -> None:
        try:
            if failure:
                _log(options, failure)
        finally:
            os._exit(0)

    def give_up() -> None:
        time.sleep(max(SECONDS - startup, 0))
        leave(f"Gave up after {SECONDS} seconds." if replying.acquire(blocking=False) else None)

    _thread.start_new_thread(give_up, ())
    try:
        options.update(read_options(words))
        event = sys.stdin.buffer.read()
        if not hook_socket.ask(options, event, began, deliver):
            from byheart.clients import hook

            hook.respond(hook.open_core(options), options, event, began, deliver=deliver)
    except BaseException as error:  # noqa: BLE001
        leave(f"{type(error).__name__}: {error}")
    leave()


def _log(options: dict[str, str], failure: str) -> None:
    from byheart import settings
    from byheart.errors import InvalidInput
    from byheart.features.hooks import failure_log

    home = options.get("--home")
    try:
        folder = settings.load(home, "keyword").home
    except InvalidInput:
        folder = settings.expand(hook_socket.folder(home)).parent
    failure_log.write(folder, options.get("--client", "unknown"), failure)
