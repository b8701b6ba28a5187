"""Runs a registered command as a client would: with no PATH to speak of, and few variables."""

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from byheart.errors import InvalidInput

_SECONDS = 120
_PASSED = ("HOME", "USER", "LANG", "TMPDIR", "USERPROFILE", "SYSTEMROOT", "APPDATA", "TEMP")
_TEXT = "The setup check saved this: Đường → 完了 ✅"


def _environment(variables: Mapping[str, str]) -> dict[str, str]:
    passed = {name: os.environ[name] for name in _PASSED if name in os.environ}
    return {**passed, "PATH": os.defpath, **variables}


def _last_line(output: bytes) -> str:
    return (output.decode(errors="replace").strip().splitlines() or ["it gave no reason"])[-1]


def status(command: Sequence[str], variables: Mapping[str, str]) -> tuple[str | None, str]:
    """The store that the command opens. Else None, and what went wrong."""
    try:
        done = subprocess.run(
            [*command, "status", "--json"],
            env=_environment(variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        return None, getattr(error, "strerror", None) or str(error)
    try:
        return str(json.loads(done.stdout)["store"]), ""
    except (ValueError, LookupError, TypeError):
        return None, _last_line(done.stderr)


def save_and_recall(command: Sequence[str], models: Path, search: str) -> None:
    """Over MCP, in a scratch store. Raises, with the cause, unless the memory comes back."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as errors:
        variables = {"BYHEART_HOME": scratch, "BYHEART_MODELS": str(models)}
        try:
            with subprocess.Popen(
                [*command, "serve"],
                env=_environment(variables | {"BYHEART_SEARCH": search}),
                cwd=scratch,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            ) as server:
                timer = threading.Timer(_SECONDS, server.kill)
                timer.start()
                try:
                    _converse(server)
                finally:
                    timer.cancel()
                    with suppress(OSError, subprocess.TimeoutExpired):
                        server.communicate(timeout=5)
                    server.kill()
        except (OSError, ValueError, LookupError) as error:
            errors.seek(0)
            cause = _last_line(output) if (output := errors.read()) else str(error)
            raise InvalidInput(
                f"`{' '.join(command)} serve` could not save and recall: {cause.rstrip('.')}.",
                "Install byheart again, then repeat `byheart setup`.",
            ) from error


def _converse(server: "subprocess.Popen[bytes]") -> None:
    def send(message: dict[str, Any]) -> None:
        assert server.stdin
        server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        server.stdin.flush()

    def ask(id: int, method: str, **params: Any) -> Any:
        assert server.stdout
        send({"id": id, "method": method, "params": params})
        if not (line := server.stdout.readline()):
            raise ValueError("it ended without an answer")
        result = json.loads(line)["result"]
        if result.get("isError"):
            raise ValueError(result["content"][0]["text"])
        return result

    client = {"name": "setup", "version": "1"}
    ask(1, "initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
    send({"method": "notifications/initialized"})
    ask(2, "tools/call", name="remember", arguments={"text": _TEXT})
    found = ask(3, "tools/call", name="recall", arguments={"query": "setup check"})
    if [memory["text"] for memory in found["structuredContent"]["memories"]] != [_TEXT]:
        raise ValueError("recall did not return what was saved")
