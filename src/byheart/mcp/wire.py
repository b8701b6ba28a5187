"""The process's standard streams, kept for JSON-RPC alone."""

import os
import sys
import threading
from collections.abc import Iterator

import msgspec

from byheart.mcp.catalogue import Json


class Wire:
    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        # From here on, what a library prints or a child process reads cannot touch the client.
        os.dup2(2, 1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        sys.stdout = sys.stderr
        self._writing = threading.Lock()

    def messages(self) -> Iterator[Json]:
        """What the client sends, until it closes. A line that is no message is answered here."""
        for line in self._input:
            if not (line := line.removeprefix(b"\xef\xbb\xbf").strip()):
                continue
            try:
                yield msgspec.json.decode(line, type=dict)
            except msgspec.ValidationError:
                self._refuse(line, -32600, "Send one JSON-RPC object a line.")
            except (ValueError, RecursionError):
                self._refuse(
                    line, -32700, "The line is not valid JSON in UTF-8, or is nested too deeply."
                )

    def send(self, line: bytes) -> None:
        try:
            with self._writing:
                self._output.write(line + b"\n")
                self._output.flush()
        except OSError:  # the client has gone
            os._exit(0)

    def reply(self, id: object, **body: Json) -> None:
        self.send(msgspec.json.encode({"jsonrpc": "2.0", "id": id, **body}))

    def _refuse(self, line: bytes, code: int, message: str) -> None:
        import json

        try:  # with its id, the client can tell which call failed
            id = json.loads(line.decode(errors="replace"))["id"]
        except (ValueError, RecursionError, LookupError, TypeError):
            id = None
        usable = type(id) is int or (isinstance(id, str) and id.isascii())
        self.reply(id if usable else None, error={"code": code, "message": message})
