"""Requests to the team server. Everything that leaves this machine for it passes through here."""

import math
import os
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from byheart import errors
from byheart.memory import client_names, secrets, statuses
from byheart.memory.remote.login import Login

T = TypeVar("T")

SECONDS = 30.0
_PAUSES = (0.25, 1.0)
_PASSING = (429, 502, 503, 504)
_ERRORS = {code: kind for kind, (_, code) in statuses.KINDS.items()}
_ERRORS["too_large"] = errors.InvalidInput


class Unreachable(errors.StoreError):
    """No team server answered."""

    unsure = False
    """Whether the request may have taken effect all the same."""
    waited = 0.0
    """For how many seconds the request was out, if its time ran out."""


class Rejected(errors.NotAllowed):
    """The server does not accept the key."""


class _Failure(Struct):
    code: str
    message: str


class _Refusal(Struct):
    error: _Failure


class _Answer(Struct):
    status: int = 0
    """0 when none came."""
    body: bytes = b""
    pause: float = 0.0
    problem: str = "gave no answer in time"
    sent: bool = True
    waited: float = 0.0


class Connection:
    def __init__(self, login: Login, project: str | None, client: str | None) -> None:
        self.login = login
        self._headers = {
            "Authorization": f"Bearer {login.key}",
            "Content-Type": "application/json",
            "User-Agent": client if client and client in client_names.KNOWN else "byheart",
            "Byheart-Project": " ".join((project or "").split()),
            "Byheart-Scopes": "all" if login.private else "shared",
        }

    def call(
        self, name: str, arguments: Mapping[str, Any], reply: type[T], seconds: float = SECONDS
    ) -> T:
        """A save is tried again after a passing fault. Nothing takes longer than `seconds`."""
        given = {key: value for key, value in arguments.items() if value is not None}
        secrets.refuse(given)
        headers, pauses = dict(self._headers), []
        if name == "remember":
            headers["Idempotency-Key"], pauses = os.urandom(16).hex(), list(_PAUSES)
        body, deadline, unsure = msgspec.json.encode(given), time.monotonic() + seconds, False
        while True:
            answer = self._post(name, body, headers, deadline)
            unsure |= answer.sent and (answer.status == 0 or answer.status >= 500)
            if not pauses or answer.status not in (0, *_PASSING):
                break
            if time.monotonic() + (pause := max(pauses.pop(0), answer.pause)) >= deadline:
                break
            time.sleep(pause)
        if answer.status == 200:
            with suppress(msgspec.DecodeError, UnicodeError):
                return msgspec.json.decode(answer.body, type=reply)
        error = self._error(answer)
        if isinstance(error, Unreachable):
            error.unsure, error.waited = unsure, answer.waited
        raise error

    def _post(self, name: str, body: bytes, headers: dict[str, str], deadline: float) -> _Answer:
        """In a thread, since no timeout covers looking up a name, or a reply that trickles."""
        answers: list[_Answer] = []
        began = math.inf
        import httpx2

        def post(seconds: float) -> None:
            nonlocal began
            try:
                with httpx2.Client(
                    headers=[(k.encode(), v.encode(errors="replace")) for k, v in headers.items()],
                    timeout=httpx2.Timeout(seconds, connect=min(seconds, 5)),
                    follow_redirects=False,
                    trust_env=self.login.url.startswith("https"),  # a proxy would see plain http
                ) as client:
                    began = time.monotonic()  # making a client is slow, and not the server's doing
                    response = client.post(f"{self.login.url}/v1/{name}", content=body)
            except httpx2.ReadTimeout:
                pass
            # The last three come from the environment's settings for proxies and certificates.
            except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, ImportError) as error:
                lost = (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError)
                problem = f"cannot be reached ({str(error) or type(error).__name__})"
                answers.append(_Answer(problem=problem, sent=isinstance(error, lost)))
            else:
                pause = response.headers.get("retry-after", "")
                asked = float(pause) if pause.isdecimal() else 0
                answers.append(_Answer(response.status_code, response.content, asked))

        if (seconds := deadline - time.monotonic()) <= 0:
            return _Answer(sent=False)
        thread = threading.Thread(target=post, args=(seconds,), daemon=True)
        thread.start()
        thread.join(seconds)
        return answers[0] if answers else _Answer(waited=max(time.monotonic() - began, 0))

    def _error(self, answer: _Answer) -> errors.ByheartError:
        url = self.login.url
        server, advice = f"The team server {url}", "Try again later, or run `byheart doctor`."
        if answer.status == 0:
            if "certificate" in answer.problem.lower():
                advice = "If a private authority signed it, name its file in SSL_CERT_FILE."
            return Unreachable(f"{server} {self._clean(answer.problem, 200)}. {advice}")
        if 300 <= answer.status < 400:
            return Unreachable(
                f"{server} answered with a redirect, which the key does not follow. If it has "
                "moved, run `byheart login` with its new URL."
            )
        try:
            failure = msgspec.json.decode(answer.body, type=_Refusal).error
        except (msgspec.DecodeError, UnicodeError):
            return Unreachable(
                f"{server} did not answer as byheart does (status {answer.status}). {advice}"
            )
        if answer.status == 401:
            return Rejected(
                f"{server} rejected the key: it is unknown or revoked. Ask its operator for a "
                f"new one, and run `byheart login {url}`."
            )
        message = self._clean(failure.message, 1000)
        if kind := _ERRORS.get(failure.code):
            return kind(message)
        return Unreachable(f"{server} answered {answer.status}. {message}")

    def _clean(self, text: str, length: int) -> str:
        return " ".join(text.replace(self.login.key, "[key]").split())[:length]
