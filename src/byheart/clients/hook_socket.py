"""How a hook reaches a running `byheart serve`: a socket in a folder that only this user can open.

The hook sends its command line and variables. The server accepts or hangs up, and only then gets
the event. So a server that wakes too late does nothing for a hook that has gone on without it.

Every hook waits for this file's imports, and `socket` alone would add half a start of Python.
"""

import _socket
import os

from byheart.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_VARIABLES = (
    "BYHEART_HOME",
    "BYHEART_MODELS",
    "BYHEART_SEARCH",
    "BYHEART_DATABASE",
    "CLAUDECODE",
    "CLAUDE_CODE_SESSION_ID",
    "COPILOT_CLI",
    "MEMENTO_ROOT",
    "TZ",
)
"""Those that a hook's answer depends on, beside each client's NAME_PROJECT_DIR."""
BUILD = f"{VERSION} {os.stat(__file__).st_mtime_ns}"
"""With the time of the install, since code can change while its version does not."""
ACCEPTED = b"+"
END = b"\n"
"""Of a greeting and of a reply. Neither holds one."""
SUFFIX = ".sock"

_PATIENCE_SECONDS = 0.2
_MOST_SILENT = 2


def variables() -> dict[str, str]:
    """This process's, with its working directory as PWD."""
    found = {n: os.environ[n] for n in os.environ if n in _VARIABLES or n.endswith("_PROJECT_DIR")}
    try:
        return found | {"PWD": os.getcwd()}
    except OSError:  # it was deleted
        return found | {"PWD": os.sep}


def folder(home: str | None) -> str:
    """In the home as it is named, before any config is read."""
    named = home or os.environ.get("BYHEART_HOME") or "~/.byheart"
    return os.path.join(os.path.abspath(os.path.expanduser(named)), "run")


def is_private(path: str) -> bool:
    if os.name != "posix" or not os.path.isdir(path):
        return False
    status = os.lstat(path)
    return status.st_uid == os.geteuid() and not status.st_mode & 0o077


class Inside:
    """A socket's path may have only about 100 bytes, so it is named from within its folder."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __enter__(self) -> None:
        self._before = os.getcwd()
        os.chdir(self._path)

    def __exit__(self, *error: object) -> None:
        os.chdir(self._before)


def greeting(options: dict[str, str], began: float) -> bytes:
    pairs = {"build": BUILD, "began": str(began), **options, **variables()}
    text = "\0".join(f"{name}={value}" for name, value in pairs.items())
    return os.fsencode(text).hex().encode() + END


def read_greeting(line: bytes) -> dict[str, str]:
    pairs = os.fsdecode(bytes.fromhex(line.decode())).split("\0")
    return dict(pair.split("=", 1) for pair in pairs)


def ask(
    options: dict[str, str], event: bytes, began: float, deliver: "Callable[[bytes], None]"
) -> bool:
    """Whether a server has answered. If not, the hook must work alone."""
    path, hello = folder(options.get("--home")), greeting(options, began)
    server, reply = None, b""
    try:
        if is_private(path):
            with Inside(path):
                server = _find_server(hello)
        if server:
            server.settimeout(None)  # the hook has a deadline of its own
            server.sendall(event)
            server.shutdown(_socket.SHUT_WR)
            # It hangs up once it has recorded what it sent.
            while part := server.recv(65536):
                if (reply := reply + part).endswith(END):
                    deliver(reply.removesuffix(END))
    except OSError:
        pass
    if server:
        server.close()
    return reply.endswith(END)


def in_line(path: str) -> list[str]:
    """The sockets in a folder, oldest first, so that of many servers one holds the model."""
    names = (name for name in os.listdir(path) if name.endswith(SUFFIX))
    return sorted(names, key=lambda name: os.path.getmtime(os.path.join(path, name)))


def _find_server(hello: bytes) -> _socket.socket | None:
    silent = 0
    for name in in_line("."):
        server = _socket.socket(_socket.AF_UNIX)
        server.settimeout(_PATIENCE_SECONDS)
        try:
            server.connect(name)
            server.sendall(hello)
            if server.recv(1) == ACCEPTED:
                return server
        except ConnectionRefusedError:  # its server was killed
            os.unlink(name)
        except OSError:  # its client may be suspended, so it goes to the back
            os.utime(name)
            silent += 1
        server.close()
        if silent == _MOST_SILENT:
            break
    return None
