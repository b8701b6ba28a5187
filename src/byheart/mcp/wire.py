"""The process's standard streams, kept for JSON-RPC alone."""

import os
import select
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec

from byheart.errors import InvalidInput
from byheart.mcp.catalogue import Json, text_result
from byheart.model import parameters

_ABANDONED = {
    "code": -32603,
    "message": "The server ended before this call finished. If it changes a memory, check whether "
    "it took effect. Then send it again, and keep the connection open until its reply.",
}


class Wire:
    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        # From here on, what a library prints or a child process reads cannot touch the client.
        os.dup2(2, 1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        sys.stdout = sys.stderr
        self._writing, self._counting = threading.Lock(), threading.Lock()
        self._unanswered: dict[str, list[object]] = {}
        """The ids of requests, by their text: to the SDK, 7 and "7" name the same one."""
        self._last_sent = 0.0

    def messages(self) -> Iterator[Json]:
        """What the client sends, until it closes. A line that is no message is answered here."""
        for line in self._input:
            if not (line := line.removeprefix(b"\xef\xbb\xbf").strip()):
                continue
            try:
                message = msgspec.json.decode(line, type=dict)
            except msgspec.ValidationError:
                self._refuse(line, -32600, "Send one JSON-RPC object a line.")
            except (ValueError, RecursionError):
                if reply := refusal_of_half_emoji(line):
                    self.send(reply, None)
                    continue
                self._refuse(
                    line, -32700, "The line is not valid JSON in UTF-8, or is nested too deeply."
                )
            else:
                self._count(message)
                yield message

    def send(self, line: bytes, id: object) -> None:
        with self._writing:
            self._write(line)
            self._tick_off(id)

    def reply(self, id: object, **body: Json) -> None:
        self.send(_encode(id, **body), id)

    def request(self, id: str, method: str) -> None:
        self.send(msgspec.json.encode({"jsonrpc": "2.0", "id": id, "method": method}), None)

    def wait_for_replies(self, give_up: Callable[[float], bool]) -> None:
        """Until every request has its reply, or no one reads them.

        `give_up` is asked with the seconds since the last reply.
        """
        started = time.monotonic()
        while self._unanswered and self._has_reader():
            if give_up(time.monotonic() - max(started, self._last_sent)):
                return
            time.sleep(0.01)

    def close(self) -> None:
        """Answers what is left with an error. Exit after it."""
        self._writing.acquire()  # for good, so that no request gets a second reply
        with self._counting:
            left = [id for ids in self._unanswered.values() for id in ids]
        for id in left if self._has_reader() else ():
            self._write(_encode(id, error=_ABANDONED))

    def _count(self, message: Json) -> None:
        match message:
            case {"result": _} | {"error": _}:
                pass
            case {"method": _, "id": id} if type(id) in (int, str):
                with self._counting:
                    self._unanswered.setdefault(str(id), []).append(id)
            case {
                "method": "notifications/cancelled",
                "params": {"requestId": int() | str() as id},
            }:
                self._tick_off(id)  # a cancelled request gets no reply

    def _tick_off(self, id: object) -> None:
        with self._counting:
            if id is not None and len(ids := self._unanswered.pop(str(id), [])) > 1:
                self._unanswered[str(id)] = ids[1:]

    def _write(self, line: bytes) -> None:
        try:
            self._output.write(line + b"\n")
            self._output.flush()
        except OSError:  # the client has gone
            os._exit(0)
        self._last_sent = time.monotonic()

    def _has_reader(self) -> bool:
        if sys.platform == "win32":  # where only a write can tell
            return True
        poll = select.poll()
        poll.register(self._output, select.POLLOUT)
        return not any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0))

    def _refuse(self, line: bytes, code: int, message: str) -> None:
        import json

        try:  # with its id, the client can tell which call failed
            id = json.loads(line.decode(errors="replace"))["id"]
        except (ValueError, RecursionError, LookupError, TypeError):
            id = None
        usable = type(id) is int or (isinstance(id, str) and id.isascii())
        self.send(_encode(id if usable else None, error={"code": code, "message": message}), None)


def refusal_of_half_emoji(request: bytes) -> bytes | None:
    """JSON allows a lone surrogate, which the SDK cannot read. The agent is told which it is."""
    import json

    with suppress(ValueError, RecursionError):
        match json.loads(request.decode()):
            case {"method": "tools/call", "id": id, "params": {"arguments": dict(arguments)}}:
                try:
                    for name, value in arguments.items():
                        parameters.check_storable(name[:50], value)
                except InvalidInput as error:
                    result = text_result(str(error), failed=True) | {"resultType": "complete"}
                    return _encode(id, result=result)
    return None


def _encode(id: object, **body: Json) -> bytes:
    return msgspec.json.encode({"jsonrpc": "2.0", "id": id, **body})
