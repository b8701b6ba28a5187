"""Runs the command without the cost of a new interpreter: in this process, or in a forked one."""

import io
import multiprocessing.connection
import os
import subprocess
import sys
from contextlib import chdir, nullcontext
from pathlib import Path
from unittest import mock

from byheart.__main__ import main
from byheart.memory import core

CLOCK = str(Path(__file__).parent / "release/clock")
"""On PYTHONPATH, it stops a new interpreter's clock at FIXTURE_TIME."""

_OPEN_STORE = core._open_store
_PRELOADED = [
    "pytest",  # a fork imports the main module again
    "httpx2",
    "byheart.__main__",
    "byheart.cli.main",
    "byheart.mcp.stdio",
    "byheart.mcp.native",
    "byheart.mcp.handover",
    "byheart.mcp.server",
    "byheart.memory.recall",
    "byheart.memory.remember",
    "byheart.memory.revise",
    "byheart.remote.routing",
    "byheart.search.engine",
    "byheart.search.ranking",
    "byheart.store.postgres.store",
]


def _stopped_clock(env):
    if not (moment := env.get("FIXTURE_TIME")):
        return nullcontext()
    return mock.patch.multiple(
        "time", time_ns=lambda: int(moment) * 10**9, time=lambda: float(moment)
    )


def in_process(args, env, input="", cwd=None):
    """As `subprocess.run` with text. An exception that the command does not handle is raised."""
    given = io.BytesIO(input.encode(errors="surrogateescape"))
    stdin, stdout, stderr = (
        io.TextIOWrapper(buffer, encoding="utf-8", write_through=True)
        for buffer in (given, io.BytesIO(), io.BytesIO())
    )
    code = 0
    with (
        mock.patch.dict(os.environ, env, clear=True),
        mock.patch.multiple(
            sys, argv=["byheart", *args], stdin=stdin, stdout=stdout, stderr=stderr
        ),
        mock.patch.object(core, "_open_store", _OPEN_STORE),  # the environment alone decides
        chdir(cwd or "."),
        _stopped_clock(env),
    ):
        try:
            main()
        except SystemExit as ended:
            code = ended.code or 0
        if isinstance(code, str):
            print(code, file=sys.stderr)
            code = 1
    printed = (io.StringIO(s.buffer.getvalue().decode(), None).read() for s in (stdout, stderr))
    return subprocess.CompletedProcess(args, code, *printed)


class Forked:
    """As `subprocess.Popen` with pipes, but forked from a process that has done the imports."""

    def __init__(self, args, env, cwd=None):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(_PRELOADED)
        (its_input, our_input), (our_output, its_output) = context.Pipe(False), context.Pipe(False)
        errors = multiprocessing.connection.Connection(os.dup(2))
        streams = (its_input, its_output, errors)
        self._process = context.Process(target=_run, args=(args, env, cwd, streams))
        with mock.patch.dict(os.environ, OPENBLAS_NUM_THREADS="1"):  # a fork loses threads
            self._process.start()
        self.pid = self._process.pid
        self.stdin = os.fdopen(os.dup(our_input.fileno()), "wb")
        self.stdout = os.fdopen(os.dup(our_output.fileno()), "rb")
        for end in (*streams, our_input, our_output):
            end.close()

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("byheart", timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()


def _run(args, env, cwd, streams):
    for number, stream in enumerate(streams):
        os.dup2(stream.fileno(), number)
        stream.close()
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd or ".")
    sys.argv = ["byheart", *args]
    with _stopped_clock(env):
        main()
