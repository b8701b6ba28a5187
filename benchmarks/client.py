"""A bare JSON-RPC client for MCP over stdio.

An SDK client would add milliseconds of its own to each call, which would hide a fast server.
"""

import json
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Self, cast

import psutil


class ServerError(Exception):
    """A server could not start, died, or is not fit to be measured."""


class ToolError(ServerError):
    """A tool answered with `isError`."""


class Client:
    """Starts a server and completes the opening, up to and including `tools/list`."""

    def __init__(self, command: Sequence[str | Path], env: Mapping[str, str], cwd: Path) -> None:
        # A file, because a pipe that nobody reads would stall a talkative server.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._last_id = 0
        self.spawned = time.perf_counter()
        self._process = subprocess.Popen(
            command,
            env=env,
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        try:
            self._request(
                "initialize",
                protocolVersion="2025-06-18",
                capabilities={},
                clientInfo={"name": "benchmark", "version": "1"},
            )
            self._send(method="notifications/initialized")
            self.tools: list[Any] = self._request("tools/list")["tools"]
        except BaseException:
            self.close()
            raise
        self.ready_ms = (time.perf_counter() - self.spawned) * 1000

    def call(self, tool: str, **arguments: object) -> str:
        result = self._request("tools/call", name=tool, arguments=arguments)
        text = "".join(block.get("text", "") for block in result["content"])
        if result.get("isError"):
            raise ToolError(f"{tool}: {text}")
        return text

    def resident_mb(self) -> float:
        """Counts child processes too: a launcher or a worker is part of the cost."""
        process = psutil.Process(self._process.pid)
        family = [process, *process.children(recursive=True)]
        return float(sum(member.memory_info().rss for member in family)) / 2**20

    def close(self) -> None:
        try:
            self._process.communicate(timeout=15)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.communicate()
        self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, **message: object) -> None:
        try:
            self._input.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self._input.flush()
        except BrokenPipeError:
            raise self._exited() from None

    def _request(self, method: str, **params: object) -> Any:
        self._last_id += 1
        self._send(id=self._last_id, method=method, params=params)
        for line in self._output:
            reply = json.loads(line)
            if "method" in reply:  # A notification, such as a log line.
                continue
            if "error" in reply:
                raise ServerError(f"{method}: {reply['error']}")
            return reply["result"]
        raise self._exited()

    def _exited(self) -> ServerError:
        self._log.seek(0)
        log = self._log.read()[-2000:].decode(errors="replace")
        return ServerError(f"{self._process.args!r} exited. Its log ends:\n{log}")
