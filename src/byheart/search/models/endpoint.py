"""Calls to a model API that the user has configured, such as OpenAI's or Ollama's embeddings."""

import os
import random
from collections.abc import Sequence
from typing import TypeVar

import httpx2
import msgspec
import numpy as np
from numpy.typing import NDArray

from byheart import network
from byheart.errors import ModelError
from byheart.search.models.spec import ModelSpec, Prefixes
from byheart.times import Deadline

# OpenAI takes 2,048 inputs and 300,000 tokens a request, and 8,192 tokens an input. A token is
# at least a byte, so these bounds hold for any text.
_BATCH = 2048
_BATCH_BYTES = 300_000
_INPUT_BYTES = 8000

T = TypeVar("T")

_ATTEMPTS = 5
_PASSING = (408, 409, 429)


class _Item(msgspec.Struct):
    index: int
    embedding: list[float]


class _Reply(msgspec.Struct):
    data: list[_Item]


class EndpointEmbedder:
    def __init__(self, spec: ModelSpec) -> None:
        self._model, self._prefixes = spec.name, spec.prefixes or Prefixes()
        self._service = Service(spec.url or "", spec.key_variable)

    def embed(
        self, texts: Sequence[str], *, query: bool = False, urgent: bool = True
    ) -> NDArray[np.float32]:
        batches: list[list[str]] = [[]]
        size, prefix = 0, self._prefixes.query if query else self._prefixes.passage
        for text in texts:
            data = (prefix + text).encode()[:_INPUT_BYTES]
            if len(batches[-1]) == _BATCH or size + len(data) > _BATCH_BYTES:
                batches.append([])
                size = 0
            batches[-1].append(data.decode(errors="ignore"))
            size += len(data)
        rows = [row for batch in batches for row in self._request(batch, urgent)]
        if len({len(row) for row in rows}) != 1 or not rows[0]:
            raise ModelError(
                f"{self._service.url} sent vectors of uneven width.", "Check the model."
            )
        return np.array(rows, np.float32)

    def knows(self, word: str) -> bool:
        return len(word) < 7  # no vocabulary to ask, and short words have many real neighbours

    def _request(self, batch: list[str], urgent: bool) -> list[list[float]]:
        body = {"model": self._model, "input": batch, "encoding_format": "float"}
        reply = self._service.post("/embeddings", body, _Reply, seconds=10 if urgent else 120)
        items = sorted(reply.data, key=lambda item: item.index)
        if [item.index for item in items] != list(range(len(batch))):
            raise ModelError(f"{self._service.url} left out some embeddings.", "Check the model.")
        return [item.embedding for item in items]


class Service:
    def __init__(self, url: str, key_variable: str | None, *, anthropic: bool = False) -> None:
        self.url = url.rstrip("/")
        self._key = os.environ.get(key_variable or "", "").strip()
        if key_variable and not self._key:
            raise ModelError(
                f"{self.url} needs the key in {key_variable}, which is not set.",
                "Set it where byheart runs: for a client, in the `env` of its server entry.",
            )
        self._headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        if anthropic:
            self._headers = {"x-api-key": self._key, "anthropic-version": "2023-06-01"}

    def post(self, path: str, body: object, reply: type[T], *, seconds: float) -> T:
        """Tries again after passing faults, for as long as `seconds` allows."""
        deadline = Deadline(seconds)
        for attempt in range(1, _ATTEMPTS + 1):
            pause = 0.25 * 2**attempt * random.uniform(0.75, 1)
            try:
                with network.client(self.url, timeout=max(deadline.left(), 1)) as client:
                    response = client.post(self.url + path, json=body, headers=self._headers)
            except httpx2.HTTPError as error:
                problem = f"cannot be reached ({error})"
            else:
                if response.is_success:
                    return self._decode(response, reply)
                problem = f"answered {response.status_code}: {response.text}"
                if not _worth_retrying(response):
                    break
                pause = _asked_pause(response) or pause
            if attempt == _ATTEMPTS or not deadline.pause(pause):
                break
        if self._key:
            problem = problem.replace(self._key, "[key]")
        raise ModelError(
            f"{self.url} {problem[:300]}.",
            "Check the URL, the model's name, the key and any proxy.",
        )

    def _decode(self, response: httpx2.Response, reply: type[T]) -> T:
        try:
            return msgspec.json.decode(response.content, type=reply)
        except msgspec.DecodeError as error:
            raise ModelError(
                f"{self.url} did not answer as its API should ({error}).",
                "The URL usually ends in /v1.",
            ) from error


def _worth_retrying(response: httpx2.Response) -> bool:
    if "insufficient_quota" in response.text:  # a 429 that waiting does not cure
        return False
    return response.status_code in _PASSING or response.status_code >= 500


def _asked_pause(response: httpx2.Response) -> float | None:
    try:
        return max(float(response.headers["retry-after"]), 0.01)
    except (KeyError, ValueError):
        return None
