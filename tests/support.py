"""Helpers that tests share: the command, a raw MCP client, git and a clock."""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import psycopg
import pytest

from tests import running, teams

ROOT = Path(__file__).parent.parent
MODELS = ROOT / ".cache" / "models"
DATA = ROOT.parent / "shared" / "data"
BYHEART = [sys.executable, "-m", "byheart"]

needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the public data sets are not at ../shared/data"
)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX processes or permissions")


def cli(*args, code=0, env=None, process=False, **options):
    """Runs the command, and checks its exit code. Any other home is on SQLite.

    It runs in this process, and so sees `clock` and other patches, unless it needs one of its own.
    """
    if env and "BYHEART_HOME" in env:
        env = {"BYHEART_DATABASE": ""} | env
    args, env = [*map(str, args)], _environment(env)
    if (
        process
        or (args[:1] in (["hook"], ["serve"]) and "--help" not in args)
        or threading.current_thread() is not threading.main_thread()
        or _needs_interpreter(env, options.keys() - {"input", "cwd"})
    ):
        options = {"input": "", "timeout": 300} | options
        done = subprocess.run(
            [*BYHEART, *args], capture_output=True, encoding="utf-8", env=env, **options
        )
    else:
        done = running.in_process(args, env, **options)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def _environment(changes):
    return os.environ | {name: str(value) for name, value in (changes or {}).items()}


def _python_variables(env):
    found = {name: value for name, value in env.items() if name.startswith(("PYTHON", "LC_"))}
    path = found.get("PYTHONPATH", "").removeprefix(running.CLOCK).lstrip(os.pathsep)
    return found | {"PYTHONPATH": path}


_STARTED_WITH = _python_variables(os.environ)


def _needs_interpreter(env, other_options):
    return bool(other_options) or _python_variables(env) != _STARTED_WITH


def cli_json(*args, **options):
    return json.loads(cli(*args, "--json", **options).stdout)


def member_key(org, member, **rights):
    """Adds the member, and returns a key."""
    with teams.open_core() as core:
        return teams.join(core, f"{org}/{member}", **rights).key()


def git(folder, *args):
    command = ["git", "-C", str(folder), *map(str, args)]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def make_repo(path, origin=None):
    path.mkdir(parents=True)
    git(path, "init", "-q", "-b", "main")
    git(path, "commit", "-q", "--allow-empty", "-m", "Start")
    if origin:
        git(path, "remote", "add", "origin", origin)
    return path


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return path


def texts(reply):
    return [memory.text for memory in reply.memories]


def every_byte(folder):
    """For a home whose store is on PostgreSQL, the rows too: its files hold none of them."""
    data = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    url = os.environ.get("BYHEART_DATABASE")
    return data + _every_row(url) if url and str(folder) == os.environ["BYHEART_HOME"] else data


def _every_row(url):
    with psycopg.connect(url, options="-c byheart.server=on") as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'byheart'")
        rows = [connection.execute(f"TABLE byheart.{t}").fetchall() for (t,) in tables.fetchall()]
    values = (value for table in rows for row in table for value in row)
    return b"\0".join(v if isinstance(v, bytes) else str(v).encode() for v in values)


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.1)
    return result


class Clock:
    def __init__(self):
        self.set("2026-06-17T12:00:00Z")

    def set(self, moment):
        self.now = int(datetime.fromisoformat(moment).timestamp()) * 1_000_000

    def advance(self, *, days=0, hours=0):
        self.now += round((days * 24 + hours) * 3600) * 1_000_000

    def __call__(self):
        return self.now


class Server:
    """`byheart serve`, spoken to line by line. Every line that it prints must be JSON-RPC.

    It is a forked process with the SDK already imported. `process=True` starts a new interpreter.
    """

    def __init__(
        self,
        *args,
        command=BYHEART,
        env=None,
        handshake=True,
        client="test",
        process=sys.platform != "linux",
        **options,
    ):
        args, env = ["serve", *map(str, args)], _environment(env)
        if process or command != BYHEART or _needs_interpreter(env, options.keys() - {"cwd"}):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.process = subprocess.Popen([*command, *args], env=env, **pipes, **options)
        else:
            self.process = running.Forked(args, env, **options)
        self._lines = queue.Queue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self._last_id = 0
        self.greeting = self.initialize(client=client) if handshake else None

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(None)

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, method, params=None):
        self._last_id += 1
        message = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params or {}}
        self.write(json.dumps(message, ensure_ascii=False).encode())
        return self._last_id

    def receive(self):
        line = self._lines.get(timeout=120)
        assert line is not None, "the server has ended"
        message = json.loads(line)
        assert message["jsonrpc"] == "2.0"
        return message

    def request(self, method, params=None):
        id = self.send(method, params)
        reply = self.receive()
        assert reply["id"] == id
        return reply

    def initialize(self, revision="2025-11-25", client="test"):
        info = {"name": client, "version": "1"}
        reply = self.request(
            "initialize", {"protocolVersion": revision, "capabilities": {}, "clientInfo": info}
        )
        self.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}')
        return reply["result"]

    def result(self, tool, /, **arguments):
        return self.request("tools/call", {"name": tool, "arguments": arguments})["result"]

    def call(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert not result["isError"], result
        assert [json.loads(block["text"]) for block in result["content"]] == [
            result["structuredContent"]
        ]
        return result["structuredContent"]

    def error(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert result["isError"], result
        return result["content"][0]["text"]

    def end(self):
        self.process.kill()
        self.process.wait()
        self._reader.join()
        with suppress(OSError):
            self.process.stdin.close()
        self.process.stdout.close()


def put(path, text):
    """Writes the text's exact bytes, with any folders that it needs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def commit(folder, message="Work"):
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "-m", message)


def memory_files(folder):
    return sorted((folder / "docs/memory").rglob("*.md"))
