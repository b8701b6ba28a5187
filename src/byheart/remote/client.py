"""Requests to the team server. Everything that leaves this machine for it passes through here."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from hashlib import sha256
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from byheart import errors, network, times
from byheart.access import scopes
from byheart.errors import InvalidInput, NotFound
from byheart.memory import reading
from byheart.memory.call import Call
from byheart.model import client_names, parameters, secrets
from byheart.model.arguments import Remember, Revise
from byheart.model.rows import Record
from byheart.records import Memory
from byheart.remote import login as logins
from byheart.remote.login import Login

T = TypeVar("T")
A = TypeVar("A", bound=Struct)
R = TypeVar("R")

SECONDS = 30.0
TRY_LATER = "Try again later, or run `byheart doctor`."
_PAUSES = (0.25, 1.0)
_PASSING = (429, 502, 503, 504)
_KINDS = (InvalidInput, errors.SecretRefused, errors.NotAllowed, NotFound, errors.VersionConflict)
_ERRORS = {kind.code: kind for kind in _KINDS} | {"too_large": InvalidInput}
_EXTENDS = {"save": ("remember", Remember), "edit": ("revise", Revise)}
"""Operations that add arguments to one which every server has."""
_NEWER = (
    "save",
    "edit",
    "find",
    "get",
    "use",
    "score",
    "label",
    "merge",
    "linked",
    "trace",
    "partitions",
    "group",
    "all_preferences",
    "labelled_entities",
    "set_preference",
)


_PRIVATE = ("project", "user")


class Unreachable(errors.StoreError):
    """No team server answered."""

    unsure = False
    """Whether the request may have taken effect all the same."""
    waited = 0.0
    """For how many seconds the request was out, if its time ran out."""


class _TooOld(Unreachable):
    """The server does not have the operation."""


class Rejected(errors.NotAllowed):
    """The server does not accept the key."""


class _Failure(Struct):
    code: str
    message: str
    cause: str | None = None
    fix: str = ""
    argument: str | None = None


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
        self,
        name: str,
        arguments: Mapping[str, Any],
        reply: type[T],
        seconds: float = SECONDS,
        retry_key: str | None = None,
    ) -> T:
        """A save is tried again after a passing fault. Nothing takes longer than `seconds`."""
        given = {key: value for key, value in arguments.items() if value is not None}
        secrets.refuse(given)
        headers, pauses = dict(self._headers), []
        if name in ("remember", "save"):
            key = (
                sha256(retry_key.encode(errors="replace")).digest() if retry_key else os.urandom(16)
            )
            headers["Idempotency-Key"], pauses = key.hex(), list(_PAUSES)
        body, deadline, unsure = msgspec.json.encode(given), times.Deadline(seconds), False
        while True:
            answer = self._post(name, body, headers, deadline)
            unsure |= answer.sent and (answer.status == 0 or answer.status >= 500)
            if not pauses or answer.status not in (0, *_PASSING):
                break
            if not deadline.pause(max(pauses.pop(0), answer.pause)):
                break
        if answer.status == 200:
            with suppress(msgspec.DecodeError, UnicodeError):
                return msgspec.json.decode(answer.body, type=reply)
        error = self._error(name, answer)
        if isinstance(error, Unreachable):
            error.unsure, error.waited = unsure, answer.waited
        raise error

    def _post(
        self, name: str, body: bytes, headers: dict[str, str], deadline: times.Deadline
    ) -> _Answer:
        """In a thread, since no timeout covers looking up a name, or a reply that trickles."""
        answers: list[_Answer] = []
        began = math.inf
        import httpx2

        def post(seconds: float) -> None:
            nonlocal began
            try:
                with network.client(
                    self.login.url,
                    headers=[(k.encode(), v.encode(errors="replace")) for k, v in headers.items()],
                    timeout=httpx2.Timeout(seconds, connect=min(seconds, 5)),
                    follow_redirects=False,
                    direct=not self.login.url.startswith("https"),  # a proxy would see plain http
                ) as client:
                    began = time.monotonic()  # making a client is slow, and not the server's doing
                    response = client.post(f"{self.login.url}/v1/{name}", content=body)
            except httpx2.ReadTimeout:
                pass
            except httpx2.HTTPError as error:
                lost = (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError)
                problem = f"cannot be reached ({str(error) or type(error).__name__})"
                answers.append(_Answer(problem=problem, sent=isinstance(error, lost)))
            else:
                pause = response.headers.get("retry-after", "")
                asked = float(pause) if pause.isdecimal() else 0
                answers.append(_Answer(response.status_code, response.content, asked))

        if (seconds := deadline.left()) <= 0:
            return _Answer(sent=False)
        thread = threading.Thread(target=post, args=(seconds,), daemon=True)
        thread.start()
        thread.join(seconds)
        return answers[0] if answers else _Answer(waited=max(time.monotonic() - began, 0))

    def _error(self, name: str, answer: _Answer) -> errors.ByheartError:
        url = self.login.url
        server, advice = f"The team server {url}", TRY_LATER
        if answer.status == 0:
            if "certificate" in answer.problem.lower():
                advice = "If a private authority signed it, name its file in SSL_CERT_FILE."
            return Unreachable(f"{server} {self._clean(answer.problem, 200)}.", advice)
        if 300 <= answer.status < 400:
            return Unreachable(
                f"{server} answered with a redirect, which the key does not follow.",
                "If it has moved, run `byheart login` with its new URL.",
            )
        try:
            failure = msgspec.json.decode(answer.body, type=_Refusal).error
        except (msgspec.DecodeError, UnicodeError):
            return Unreachable(
                f"{server} did not answer as byheart does (status {answer.status}).", advice
            )
        if answer.status == 401:
            return Rejected(
                f"{server} rejected the key: it is unknown or revoked.",
                f"Ask its operator for a new one, and run `byheart login {url}`.",
            )
        message = self._clean(failure.message, 1000)
        if failure.code == NotFound.code and name in _NEWER and failure.cause is None:
            return _TooOld(f"{server} is too old for this call.", "Ask its operator to upgrade it.")
        if kind := _ERRORS.get(failure.code):
            cause, fix = (
                self._clean(text, 1000) for text in (failure.cause or message, failure.fix)
            )
            return kind(cause, fix, argument=failure.argument)
        return Unreachable(f"{server} answered {answer.status}. {message}")

    def _clean(self, text: str, length: int) -> str:
        return " ".join(text.replace(self.login.key, "[key]").split())[:length]


class TeamClient:
    """The team server as one call sees it: only from a project that the user has named."""

    def __init__(self, call: Call, connection: Connection) -> None:
        self.call, self.connection, self.login = call, connection, connection.login

    def send(self, name: str, args: Struct, reply: type[T], seconds: float = SECONDS) -> T:
        """Only the arguments that are set, since an older server refuses those it does not know."""
        if self.call.unreachable:
            raise Unreachable(self.call.unreachable)
        described = parameters.describe(type(args))
        given = {n: value for n, value in asdict(args).items() if value != described[n].default}
        given.pop("project", None)  # it may be a path of this machine; the connection names it
        # "Yesterday" is this machine's, and the server may be in another zone.
        given |= {n: times.iso(instant) for n, instant in reading.time_bounds(args).items()}
        if name in _EXTENDS and given.keys() - {"compare"} <= {
            *_EXTENDS[name][1].__struct_fields__
        }:
            name = _EXTENDS[name][0]
            given.pop("compare", None)
        try:
            return self.connection.call(name, given, reply, seconds, self.call.retry_key)
        except Unreachable as error:
            if isinstance(error, _TooOld) and "anchors" in given:  # it can still keep the memory
                return self.send(name, replace(args, anchors=None), reply, seconds)
            self.call.unreachable = str(error)
            raise

    def saves_remotely(self, scope: str | None) -> bool:
        return scopes.is_shared(scope) or (self.login.private and scope in (None, *_PRIVATE))

    def searches_remotely(self, scope: str | None) -> bool:
        return scope in (None, "all") or self.saves_remotely(scope)

    def foreign(self, ids: Iterable[str]) -> list[str]:
        """The ids that this machine does not know, and that may so be the server's."""
        ids, caller = list(ids), self.call.caller
        with self.call.read() as tx:
            known = scopes.lookup(tx, caller, ids)
            return [
                id for id in ids if id not in known and not scopes.saved_elsewhere(tx, caller, id)
            ]

    def wrote(self, author: str | None) -> bool:
        """In a room an author is ORG/MEMBER, and elsewhere MEMBER or no one."""
        return author in (None, self.login.member, self.login.member.partition("/")[2])

    def record(self, memory: Memory) -> Record:
        """As far as a brief reply tells. Its text may be cut, so the version is its digest."""
        given = {n: value for n, value in asdict(memory).items() if hasattr(Record, n)}
        for name, fallback in (("at", "at"), ("created_at", "at"), ("updated_at", "created_at")):
            given[name] = times.parse(given[name], name) if given[name] else given[fallback]
        own = not scopes.is_shared(memory.scope) or self.wrote(memory.author)
        given |= {"author": memory.author or "", "preserved_until": None}
        return Record(**given, digest=memory.version, own=own, remote=True)


def connect(call: Call, login: Login, named: str | None) -> TeamClient | None:
    """None where nothing may be sent. `named` is a `project` argument, and `*` is all of them."""
    every = named == logins.EVERYWHERE
    call = call if every else call.at(named)
    try:
        checkout = call.project.checkout if call.project else None
    except NotFound:  # which the local operation reports
        return None
    if (call.project and not checkout) or not login.covers(checkout):
        return None
    name = logins.EVERYWHERE if every else logins.project_name(checkout) if checkout else None
    return TeamClient(call, Connection(login, name, call.caller.client))


class Both(Generic[A, R]):
    """One operation, on this machine and on the server. A route chooses between them."""

    def __init__(
        self, server: TeamClient, name: str, reply: type[R], local: Callable[[Call, A], R]
    ) -> None:
        self.server, self.call, self._name, self._reply = server, server.call, name, reply
        self._local = local

    def here(self, args: A) -> R:
        return self._local(self.call, args)

    def there(self, args: A, seconds: float = SECONDS) -> R:
        return self.server.send(self._name, args, self._reply, seconds)
