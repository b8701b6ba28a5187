"""A throw-away PostgreSQL with pgvector, on loopback, for the tests and the benchmark.

Run as a program, this installs one with micromamba if there is none.
"""

import itertools
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import Any, Self

import psycopg

MISSING = (
    "There is no PostgreSQL with pgvector. Install micromamba and run `python -m "
    "benchmarks.postgres`, or put the folder of `initdb` on PATH."
)
_IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
# PostgreSQL refuses to run as root.
_AS_USER: dict[str, Any] = (
    {"user": "nobody", "group": 65534, "extra_groups": []} if _IS_ROOT else {}
)


def _prefix() -> Path:
    prefix = Path(__file__).resolve().parent.parent / ".cache" / "postgres"
    closed = any(path.exists() and not path.stat().st_mode & 0o001 for path in prefix.parents)
    return Path("/var/cache/byheart-postgres") if _IS_ROOT and closed else prefix


@cache
def programs() -> Path | None:
    """The folder of `initdb` and `postgres`."""
    if os.name != "posix":
        return None
    on_path = shutil.which("initdb")
    for folder in (_prefix() / "bin", *([Path(on_path).resolve().parent] if on_path else [])):
        if (folder / "pg_config").exists():
            shared = subprocess.check_output([folder / "pg_config", "--sharedir"], text=True)
            if Path(shared.strip(), "extension", "vector.control").exists():
                return folder
    return None


class Cluster:
    """`settings` are those of postgresql.conf."""

    def __init__(self, **settings: str) -> None:
        if not (folder := programs()):
            raise RuntimeError(MISSING)
        self.programs = folder
        self.folder = Path(tempfile.mkdtemp(prefix="byheart-postgres-"))
        self._password, self._numbers = secrets.token_hex(16), itertools.count()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._settings = settings | {
            "port": str(self.port),
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
        }

    def __enter__(self) -> Self:
        (self.folder / "password").write_text(self._password, "utf-8")
        if _IS_ROOT:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, "nobody")
        options = "-D data -U postgres -A scram-sha-256 --pwfile=password -E UTF8 --no-locale -N"
        if self._run("initdb", *options.split()).wait():
            raise RuntimeError(self._log())
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.crash()
        shutil.rmtree(self.folder)

    def _run(self, program: str, *arguments: str) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(
                [self.programs / program, *arguments],
                cwd=self.folder,
                env={"LC_ALL": "C"},
                stdout=log,
                stderr=log,
                **_AS_USER,
            )

    def _log(self) -> str:
        return (self.folder / "log").read_text("utf-8", errors="replace")[-2000:]

    def start(self) -> None:
        settings = (f"--{name}={value}" for name, value in self._settings.items())
        self._server = self._run("postgres", "-D", "data", *settings)
        deadline = time.monotonic() + 120
        while True:
            try:
                return self.execute("SELECT")
            except psycopg.OperationalError:
                if self._server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(self._log()) from None
                time.sleep(0.05)

    def crash(self) -> None:
        """Stops it with no checkpoint, so that the next start must recover from the log."""
        self._server.send_signal(signal.SIGQUIT)
        self._server.wait()

    def url(self, database: str, user: str = "postgres") -> str:
        return f"postgresql://{user}:{self._password}@127.0.0.1:{self.port}/{database}"

    def execute(self, statement: str, database: str = "postgres") -> None:
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            connection.execute(statement)

    def add_role(self, name: str, attributes: str = "") -> None:
        self.execute(f"CREATE ROLE {name} LOGIN {attributes} PASSWORD '{self._password}'")

    def new_database(self, options: str = "") -> str:
        name = f"store_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return name


if __name__ == "__main__":
    if not programs() and os.name == "posix" and shutil.which("micromamba"):
        print(f"Installing PostgreSQL and pgvector into {_prefix()}", file=sys.stderr)
        create = ["micromamba", "create", "-q", "-y", "--override-channels", "-c", "conda-forge"]
        subprocess.run([*create, "-p", _prefix(), "postgresql>=15", "pgvector>=0.7"], check=False)
        programs.cache_clear()
    if not programs():
        sys.exit(MISSING)
