"""`byheart team serve` as a process, on a free loopback port."""

import os
import re
import subprocess
from contextlib import contextmanager

import httpx2

from tests.support import BYHEART, eventually


@contextmanager
def serving(log, *args, env=None):
    """Yields the process and its URL. Its standard error goes to the file `log`."""
    with log.open("wb") as file:
        command = [*BYHEART, "team", "serve", "--port", "0", *map(str, args)]
        process = subprocess.Popen(command, stderr=file, env=os.environ | (env or {}))

    def address():
        text = log.read_text(encoding="utf-8")
        assert process.poll() is None, text
        return "startup complete" in text and re.search(r"http://127\.0\.0\.1:\d+", text)

    try:
        url = eventually(address)[0]
        httpx2.get(f"{url}/healthz", trust_env=False, timeout=60).raise_for_status()
        yield process, url
    finally:
        process.terminate()
        process.wait(60)
