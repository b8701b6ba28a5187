"""One request of a signed-in person, and what comes before and after every page."""

import re
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from contextvars import copy_context
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlencode

import msgspec
from msgspec.structs import replace
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from byheart import times
from byheart.api import operations
from byheart.api.pipeline import Api
from byheart.errors import ByheartError, InvalidInput, NotFound
from byheart.features import inspect
from byheart.features.health import Finding
from byheart.features.review import Findings
from byheart.lazy import cached_property
from byheart.memory.core import Core
from byheart.model import limits, parameters, secrets
from byheart.model.arguments import ById, Find
from byheart.model.caller import Caller
from byheart.model.rows import Record
from byheart.records import Memory
from byheart.web import failures, fairness, pages
from byheart.web.dashboard.wording import for_a_person

T = TypeVar("T")

_PATIENCE_SECONDS = 0.08
_QUICK_SECONDS = 2.0
_REST = 10
"""Slow work is not begun again until this many times its duration has passed."""
_KEPT = 500

Identify = Callable[[Request], Caller | None]
View = Callable[["Visit"], Response]

_OUTCOME = "dashboard/outcome.html"
_FORM_BYTES = 16 * 2**20
_SURVEY_LIFETIME_SECONDS, _CHECKS_LIFETIME_SECONDS = 60.0, 300.0


class Job(Generic[T]):
    def __init__(self, stamp: Hashable, earlier: T | None) -> None:
        self.value = earlier
        """The earlier result, until this one is there."""
        self.error: str | None = None
        self._stamp, self._done = stamp, threading.Event()
        self._began = self._ended = time.monotonic()

    @property
    def running(self) -> bool:
        return not self._done.is_set()

    def start(self, work: Callable[[], T]) -> None:
        threading.Thread(target=copy_context().run, args=(self._run, work), daemon=True).start()
        self._done.wait(_PATIENCE_SECONDS)

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self.value = work()
        except (ByheartError, OSError) as error:
            self.error = str(error)
        finally:
            self._ended = time.monotonic()
            self._done.set()

    def is_due(self, stamp: Hashable, lifetime: float) -> bool:
        took, age = self._ended - self._began, time.monotonic() - self._ended
        rested = took < _QUICK_SECONDS or age > _REST * took
        return rested and (stamp != self._stamp or age > lifetime)


class Background(Generic[T]):
    """Keeps the results of work that can be too slow for a request."""

    def __init__(self, lifetime: float) -> None:
        """A result is out of date after `lifetime` seconds, or when its stamp changes."""
        self._lifetime, self._lock = lifetime, threading.Lock()
        self._jobs: dict[Hashable, Job[T]] = {}

    def get(
        self, key: Hashable, work: Callable[[], T], stamp: Hashable = None, *, again: bool = False
    ) -> Job[T]:
        """Waits a moment for new work, so that a small store never shows that it is running."""
        with self._lock:
            last = self._jobs.get(key)
            if last and (last.running or not (again or last.is_due(stamp, self._lifetime))):
                return last
            self._jobs.pop(key, None)
            job = self._jobs[key] = Job(stamp, last.value if last else None)
            if len(self._jobs) > _KEPT:
                del self._jobs[next(iter(self._jobs))]
        job.start(work)
        return job


class Router:
    """Makes the dashboard's routes, and holds what all its visits share."""

    def __init__(self, core: Core, identify: Identify, team: bool) -> None:
        self.core, self.team, self._identify = core, team, identify
        self.surveys = Background[Findings](_SURVEY_LIFETIME_SECONDS)
        self.checks = Background[list[Finding]](_CHECKS_LIFETIME_SECONDS)

    def get(self, path: str, view: View) -> Route:
        return self._route(path, view, "GET", 0)

    def post(self, path: str, view: View, most: int = _FORM_BYTES) -> Route:
        """Only a form of our own pages reaches the view."""
        return self._route(path, view, "POST", most)

    def _route(self, path: str, view: View, method: str, most: int) -> Route:
        async def answer(request: Request) -> Response:
            form = FormData()
            try:
                if (caller := await fairness.run_check(self._identify, request)) is None:
                    return self._stranger(request)
                if method == "POST":
                    form = await pages.form(request)
                return await fairness.run_for(caller, self._show, view, request, caller, form)
            except ByheartError as error:
                failure = failures.describe(error)
                told = failure.message if self.team else str(error)  # a server hides its faults
                failure = replace(failure, message=for_a_person(secrets.redact(told)))
                back = pages.local_path(form.get("back"))
                return pages.render(
                    request, _OUTCOME, failure, team=self.team, onward=back, argument=error.argument
                )
            finally:
                await form.close()

        return Route(path, answer, methods=[method], max_body_size=most)

    def _show(self, view: View, request: Request, caller: Caller, form: FormData) -> Response:
        with caller.acting():
            return view(Visit(self, request, caller, form))

    def _stranger(self, request: Request) -> Response:
        if self.team and request.method != "POST":
            return pages.sign_in_first(_address(request))
        local = "Open the address that `byheart ui` printed when it started."
        how = "Load the page again to sign in." if self.team else local
        return pages.message(
            request, "Not signed in", failures.Failure(401, "unauthenticated", how)
        )


class Visit:
    def __init__(self, router: Router, request: Request, caller: Caller, form: FormData) -> None:
        self.router, self.core, self.request, self.form = router, router.core, request, form
        self._enter(replace(caller, client="dashboard", project=self.given("project") or None))

    def _enter(self, caller: Caller) -> None:
        self.caller, self.project = caller, caller.project
        self.api = Api(self.core, caller, counts_as_use=False)
        """A person's look is not a use: it is in no plot, and keeps nothing from fading."""

    def given(self, name: str) -> str:
        """A field of the form, or else of the address, trimmed."""
        value = self.form.get(name, self.request.query_params.get(name))
        return _checked(name, value.strip()) if isinstance(value, str) else ""

    def find(self, **given: object) -> Find:
        """In the chosen project, or in all. Conversations belong to none."""
        wide = not self.project or given.get("scope") == "session"
        given |= {"breadth": "everywhere" if wide else "rooms", "utc_offset": self._utc_offset()}
        return parameters.parse(Find, given)

    def _utc_offset(self) -> int:
        """In minutes: the browser's, as its script has noted, or else this machine's."""
        noted = self.request.cookies.get("byheart_utc_offset", "")
        if re.fullmatch(r"-?[0-9]{1,3}", noted):
            return int(noted)
        return times.offset(times.now()) // (60 * times.SECOND)

    @cached_property
    def _read_only_scopes(self) -> list[str]:
        return self.api.read(inspect.read_only_scopes)

    def may_write(self, scope: str) -> bool:
        return not self.caller.read_only and scope not in self._read_only_scopes

    def destinations(self) -> list[str]:
        """The scopes that a memory can be put in."""
        scopes = self.api.read(inspect.scope_names)
        return [scope for scope in scopes if scope != "session" and self.may_write(scope)]

    def labels(self) -> inspect.Labels:
        return self.api.read(inspect.labels, self.find())

    def target(self) -> "Target":
        """The memory that `id` names. The visit moves to its folder, where its page's ids hold."""
        target = Target.of(self.api, self.given("id"))
        self._enter(target.api.caller)
        return target

    def targets(self) -> list["Target"]:
        """The memories that the form names, in fields called `id` or `id@PROJECT`."""
        chosen = dict.fromkeys(
            (_checked("project", name[3:]) or self.project, _checked("id", value))
            for name, value in self.form.multi_items()
            if name.partition("@")[0] == "id" and isinstance(value, str)
        )
        parameters.check_size("ids", [id for _, id in chosen], None, limits.ITEMS)
        return [Target.of(self.api.at(project), id) for project, id in chosen]

    def one_of(self, name: str, choices: Sequence[str]) -> str:
        if (value := self.given(name)) not in choices:
            raise InvalidInput(f"`{name}` must be one of: {', '.join(choices)}.")
        return value

    def link(self, path: str, **query: object) -> str:
        """An address that stays in the chosen project."""
        kept = {name: value for name, value in ({"project": self.project} | query).items() if value}
        return f"{path}?{urlencode(kept)}" if kept else path

    def link_to(self, path: str, memory: Memory, **query: object) -> str:
        return self.link(
            path, **{"id": memory.id, "project": _home(memory) or self.project} | query
        )

    def page(self, name: str, /, **context: Any) -> Response:
        return pages.render(
            self.request,
            f"dashboard/{name}.html",
            me=self.caller,
            team=self.router.team,
            link=self.link,
            link_to=self.link_to,
            id_field=lambda memory: f"id@{home}" if (home := _home(memory)) else "id",
            given=self.given,
            here=_address(self.request),
            projects=partial(self.api.read, inspect.project_names),
            scopes=partial(self.api.read, inspect.scope_names),
            destinations=self.destinations,
            may_write=self.may_write,
            for_a_person=for_a_person,
            **context,
        )

    def done(
        self, message: str, undo: Sequence[object] = (), onward: str | None = None
    ) -> Response:
        """The answer to a change. The script shows it as a note over the page that follows."""
        return pages.render(
            self.request,
            _OUTCOME,
            message=for_a_person(message),
            undo=msgspec.json.encode(undo).decode() if undo else None,
            onward=onward or pages.local_path(self.form.get("back")),
        )


class Target(NamedTuple):
    """A memory's id, and the place where that id means it."""

    api: Api
    id: str

    @classmethod
    def of(cls, api: Api, id: str) -> "Target":
        folder = api.read(inspect.folder_of, id)
        return cls(api.at(folder) if folder else api, id)

    def find(self) -> Record | None:
        return self.api.run(operations.GET, ById(ids=[self.id])).memories.get(self.id)

    def require(self) -> tuple[Api, Record]:
        """The memory, after the caller as if working where it belongs."""
        if not (memory := self.find()):
            raise NotFound(f"There is no memory {self.id!r}.", "Search the list for it.")
        stays = memory.scope == "repo" or not memory.project  # a checkout has its own entries
        return self.api if stays else self.api.at(memory.project), memory


def _home(memory: Memory) -> str | None:
    """The project of another project's entry, since a hand-written id means nothing without it."""
    return memory.project if memory.scope == "repo" else None


def _address(request: Request) -> str:
    return request.url.path + (f"?{request.url.query}" if request.url.query else "")


def _checked(name: str, value: str) -> str:
    parameters.check_storable(name, value)
    if name != "undo":  # which may hold a whole text, and more
        parameters.check_size(name, value, None, limits.TEXT)
    return value
