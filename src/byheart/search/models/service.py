"""Calls to a model API that the user has configured, with its documented retries."""

import os
import random
import time
from typing import TypeVar

import httpx2
import msgspec

from byheart.errors import ModelError

T = TypeVar("T")

_ATTEMPTS = 5
_PASSING = (408, 409, 429)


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
        deadline = time.monotonic() + seconds
        for attempt in range(1, _ATTEMPTS + 1):
            pause = 0.25 * 2**attempt * random.uniform(0.75, 1)
            try:
                response = httpx2.post(
                    self.url + path,
                    json=body,
                    headers=self._headers,
                    timeout=max(deadline - time.monotonic(), 1),
                )
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                problem = f"cannot be reached ({error})"
            else:
                if response.is_success:
                    return self._decode(response, reply)
                problem = f"answered {response.status_code}: {response.text}"
                if not _worth_retrying(response):
                    break
                pause = _asked_pause(response) or pause
            if attempt == _ATTEMPTS or time.monotonic() + pause > deadline:
                break
            time.sleep(pause)
        if self._key:
            problem = problem.replace(self._key, "[key]")
        raise ModelError(
            f"{self.url} {problem[:300]}.", "Check the URL, the model's name and the key."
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
