"""Holds a server on loopback against the MCP conformance suite and schemathesis.

    python -m tests.web.conformance [--postgres] [WORD...]

The words choose checks by their names. It needs Node 22 or later and uv on PATH, and fetches both
tools. So pytest does not run it.
"""

import os
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.postgres import Cluster
from tests.support import cli_json
from tests.web.process import serving

SUITE = ["npx", "--yes", "@modelcontextprotocol/conformance@0.2.0-alpha.12"]
SCHEMATHESIS = ["uv", "tool", "run", "--from", "schemathesis>=4,<5", "schemathesis"]
_BOTH = ("tools-list", "resources-list", "prompts-list", "dns-rebinding-protection")
SCENARIOS = {
    "2025-11-25": (*_BOTH, "server-initialize", "ping"),
    "2026-07-28": (
        *_BOTH,
        "sep-2164-resource-not-found",
        "caching",
        "http-header-validation",
        "server-sse-multiple-streams",
    ),
}
"""Those that need no tool, prompt or resource made for the suite."""


@contextmanager
def signed_in(url, key):
    """The suite cannot send a key, and the server has no mode without one. This relay adds it."""

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server = HTTPConnection(url.removeprefix("http://"))
            headers = dict(self.headers) | {"Authorization": f"Bearer {key}"}
            server.request(self.command, self.path, body, headers)
            response = server.getresponse()
            self.send_response_only(response.status)
            for header in response.getheaders():
                self.send_header(*header)
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(response.read())
            server.close()

        do_GET = do_POST = do_DELETE = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_port}"
        relay.shutdown()


def main():
    words = [word for word in sys.argv[1:] if word != "--postgres"]
    with TemporaryDirectory() as folder, ExitStack() as stack:
        env = {"HOME": folder, "BYHEART_HOME": folder, "BYHEART_SEARCH": "keyword"}
        env["BYHEART_DATABASE"] = env["BYHEART_PUBLIC_URL"] = ""
        if "--postgres" in sys.argv:
            env["BYHEART_DATABASE"] = stack.enter_context(Cluster(fsync="off")).url("postgres")
        key = cli_json("team", "add", "acme/ana", env=env)["key"]
        log = Path(folder, "log")
        with serving(log, "--rate-limit", 0, env=env) as (_, url), signed_in(url, key) as relay:
            checks = {
                f"{name} {revision}": [
                    *(*SUITE, "server", "--url", f"{relay}/mcp"),
                    *("--scenario", name, "--spec-version", revision),
                ]
                for revision, names in SCENARIOS.items()
                for name in names
            }
            checks["schemathesis"] = [
                *(*SCHEMATHESIS, "run", f"{url}/openapi.json?tools=all", "--url", url),
                *("--header", f"Authorization: Bearer {key}", "--seed", "1"),
                *("--checks", "not_a_server_error,response_schema_conformance,ignored_auth"),
                *("--max-examples", "40"),
            ]
            wanted = {n: c for n, c in checks.items() if all(word in n for word in words)}
            codes = {name: subprocess.run(c, cwd=folder).returncode for name, c in wanted.items()}
        lines = log.read_text(encoding="utf-8").splitlines()
        errors = [line for line in lines if '"level":"error"' in line or '"status":5' in line]
    print(*errors[:20], f"{len(errors)} errors in {len(lines)} lines of log", sep=os.linesep)
    for name, code in codes.items():
        print("FAILED" if code else "passed", name)
    return bool(errors) or not codes or any(codes.values())


if __name__ == "__main__":
    sys.exit(main())
