"""Puts a team server under load, and times a bare loop of the model to compare it with."""

import asyncio
import json
import multiprocessing
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import cycle

from benchmarks.client import ServerError
from benchmarks.options import Options, environment
from benchmarks.systems.baselines import default_model

CORES = os.cpu_count() or 1
_MOST_REQUESTS = 50_000


@dataclass
class Load:
    seconds: float = 0
    latencies: list[float] = field(default_factory=list)
    errors: int = 0
    """Failures, and replies with a note: those were searched by keywords only."""
    with_hits: int = 0


@contextmanager
def team_server(options: Options, url: str) -> Iterator[int]:
    """`byheart team serve` with a worker for each core. Gives its port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = f"team serve --port {port} --workers {CORES} --rate-limit 0".split()
    with options.home() as home, (home / "log").open("wb") as log:
        models = str(options.cache / "models")
        env = environment(home, BYHEART_DATABASE=url, BYHEART_MODELS=models, BYHEART_SEARCH="fast")
        command = [sys.executable, "-m", "byheart", *arguments]
        with subprocess.Popen(command, env=env, cwd=home, stdout=log, stderr=log) as server:
            try:
                deadline = time.monotonic() + 120
                while (home / "log").read_bytes().count(b"startup complete") < CORES:
                    if server.poll() is not None or time.monotonic() > deadline:
                        raise ServerError((home / "log").read_text("utf-8")[-2000:])
                    time.sleep(0.1)
                yield port
            finally:
                server.terminate()


def recalls(
    port: int, keys: Sequence[str], queries: Sequence[str], clients: int, seconds: float
) -> Load:
    """Each client keeps one connection, and asks as one member after the other.

    It speaks HTTP by hand, because a library would take a good part of the cores being measured.
    """
    load, work = Load(), zip(cycle(keys), cycle(queries), range(_MOST_REQUESTS), strict=False)
    started = time.perf_counter()

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for key, query, _ in work:
            if (sent := time.perf_counter()) > started + seconds:
                break
            body = json.dumps({"query": query})
            writer.write(
                f"POST /v1/recall HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n"
                f"Authorization: Bearer {key}\r\nContent-Type: application/json\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = int(head.partition(b"content-length:")[2].split()[0])
            reply = json.loads(await reader.readexactly(length))
            load.latencies.append(time.perf_counter() - sent)
            load.errors += head.split()[1] != b"200" or bool(reply.get("note"))
            load.with_hits += bool(reply.get("memories"))
        writer.close()

    async def together() -> None:
        tasks = (asyncio.wait_for(client(), seconds + 60) for _ in range(clients))
        load.errors += sum(map(bool, await asyncio.gather(*tasks, return_exceptions=True)))

    asyncio.run(together())
    load.seconds = time.perf_counter() - started
    return load


def bare_rate(options: Options, queries: Sequence[str], seconds: float) -> float:
    """Queries embedded a second, by one single-threaded process on each core."""
    with multiprocessing.get_context("spawn").Pool(CORES) as pool:
        return sum(pool.starmap(_embed_for, [(options, queries, seconds)] * CORES, chunksize=1))


def _embed_for(options: Options, queries: Sequence[str], seconds: float) -> float:
    model = default_model(options)
    model.embed(queries[:1], query=True, urgent=False)
    count, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        model.embed([queries[count % len(queries)]], query=True, urgent=False)
        count += 1
    return count / elapsed
