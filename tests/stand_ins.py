"""A model API on loopback. It answers as OpenAI's and Anthropic's references say."""

import json
import re
import threading
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import cli

KEY = "stand-in-key"


class Api(ThreadingHTTPServer):
    def __init__(self, embed):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.embed, self.requests, self.faults = embed, [], []


class Handler(BaseHTTPRequestHandler):
    def handle(self):
        with suppress(ConnectionError):  # a server that is ended does not wait for its answer
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        status, reply = self.server.faults.pop(0) if self.server.faults else self.answer(body)
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def answer(self, body):
        if self.path == "/v1/messages":
            valid = self.headers["x-api-key"] == KEY and self.headers["anthropic-version"]
            if not valid or "max_tokens" not in body or body["messages"][0]["role"] != "user":
                return 400, {"type": "error", "error": {"type": "invalid_request_error"}}
            return 200, {
                "content": [{"type": "text", "text": "A draft."}],
                "stop_reason": "end_turn",
            }
        if self.headers["Authorization"] != f"Bearer {KEY}":
            return 401, {"error": {"message": f"Incorrect key: {self.headers['Authorization']}"}}
        if self.path == "/v1/chat/completions":
            return 200, {"choices": [{"message": {"content": "A draft."}, "finish_reason": "stop"}]}
        texts = body["input"]
        if not 0 < len(texts) <= 2048 or not all(texts) or sum(map(len, texts)) > 300_000:
            return 400, {"error": {"message": "Invalid 'input'."}}
        data = [
            {"index": n, "embedding": vector} for n, vector in enumerate(self.server.embed(texts))
        ]
        return 200, {"data": data[::-1]}  # the order is given by `index` alone

    def log_message(self, *args):
        pass


def hashed(texts):
    """Vectors from letter triples: a poor model of another width, but a quick one."""
    vectors = [[0.0] * 512 for _ in texts]
    for vector, text in zip(vectors, texts, strict=True):
        for triple in re.findall(r"(?=(\w{3}))", text.lower()):
            vector[zlib.crc32(triple.encode()) % 512] += 1
    return vectors


@contextmanager
def model_api(embed=hashed):
    with Api(embed) as api:
        threading.Thread(target=api.serve_forever, args=(0.01,), daemon=True).start()
        yield api
        api.shutdown()


def use(api, name="small", *flags, **options):
    return cli(
        "models", "use", name, *flags, "--url", api.url, "--key-variable", "STAND_IN_KEY", **options
    )
