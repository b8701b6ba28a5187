"""Logging in and out, and checking that a login still works."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from byheart.errors import ByheartError, InvalidInput, NotAllowed, NotFound
from byheart.features.health import Finding
from byheart.features.opening import Opening
from byheart.memory.call import Call
from byheart.memory.core import Core
from byheart.model.caller import Caller
from byheart.remote import login as logins
from byheart.remote.client import TRY_LATER, Connection, Rejected, Unreachable
from byheart.remote.login import EVERYWHERE, OUTSIDE, Login

_NAMES = {EVERYWHERE: "every project", OUTSIDE: "outside any repository"}
_SECONDS = 15
_CHECK = "Try again later, and check that it runs and that this machine can reach it."


def present(core: Core) -> Login | None:
    """A damaged one counts as none, so that logging in or out mends it."""
    with suppress(InvalidInput):
        return logins.load(core.settings)
    return None


def log_in(
    core: Core, caller: Caller, url: str, key: str, named: Sequence[str], private: bool | None
) -> tuple[Login, bool]:
    """The login, and whether it may only read. With no project named, it is the caller's.

    The same server keeps what was chosen before, and another inherits nothing.
    """
    url, before = logins.check_url(url), present(core)
    login = before if before and before.url == url else Login(url=url, key="", member="")
    settled = logins.check_key(key or login.key), login.private if private is None else private
    # Whoever comes back with a new key has not asked to share the place where they happen to be.
    only_changing = login is before and settled != (login.key, login.private)
    login.key, login.private = settled
    added: Sequence[str | None] = named if named or only_changing else (None,)
    for given in added:
        identities, name = _project(core, caller, given)
        if given and OUTSIDE in identities:
            raise NotFound(f"{given!r} is in no git repository.", "Give the path of one.")
        if login.projects.keys().isdisjoint(identities):
            login.projects[identities[0]] = name
    opening = _open(login)
    login.member = opening.member
    logins.save(core.settings, login)
    return login, opening.read_only


def log_out(core: Core, caller: Caller, named: Sequence[str]) -> Login | None:
    """Of these projects, or with none of the server. Returns what remains."""
    if not named or not (login := logins.load(core.settings)):
        logins.save(core.settings, None)
        return None
    for given in named:
        # By the listed name too, since the folder may be gone.
        found = [identity for identity, name in login.projects.items() if name == given]
        found = found or [i for i in _project(core, caller, given)[0] if i in login.projects]
        if not found or (EVERYWHERE in login.projects and EVERYWHERE not in found):
            raise NotFound(
                f"The server is used in: {', '.join(places(login)) or 'no project'}.",
                f"To leave {given!r} out, give one of those, or log out and name the projects to "
                "keep.",
            )
        for identity in found:
            del login.projects[identity]
    logins.save(core.settings, login)
    return login


def places(login: Login) -> list[str]:
    """Where the server is used, in words."""
    if EVERYWHERE in login.projects:
        return [_NAMES[EVERYWHERE]]
    return list((login.projects | ({OUTSIDE: _NAMES[OUTSIDE]} if login.private else {})).values())


def _project(core: Core, caller: Caller, given: str | None) -> tuple[list[str], str]:
    if given == EVERYWHERE:
        return [EVERYWHERE], _NAMES[EVERYWHERE]
    project = Call(core, caller).at(given).project
    if project is None:
        return [OUTSIDE], _NAMES[OUTSIDE]
    if project.checkout is None:
        raise NotFound(f"No checkout of {project.name!r} was found.", "Give the path of one.")
    return logins.identities(project.checkout), logins.project_name(project.checkout)


def _open(login: Login) -> Opening:
    try:
        return Connection(login, None, None).call("opening", {}, Opening, _SECONDS)
    except NotFound:
        raise Unreachable(
            f"{login.url} is no team server that this byheart can use.",
            "Check the URL, and that the server is up to date.",
        ) from None


def examine(core: Core) -> Iterator[Finding]:
    def finding(check: str, error: ByheartError) -> Finding:
        return Finding("team server", check, error.cause, error.fix)

    path = core.settings.login_path
    try:
        if not (login := logins.load(core.settings)):
            return
    except InvalidInput as error:
        yield finding("damaged-login", error)
        return
    if os.name == "posix" and path.stat().st_mode & 0o077:
        yield finding(
            "exposed-key",
            NotAllowed(f"Others may read the key in {path}.", "Run `chmod 600` on it."),
        )
    try:
        if _open(login).read_only:
            yield finding(
                "read-only",
                NotAllowed(
                    "The key is read-only, so every save to the server is refused.",
                    "Ask its operator for a key that may write, and run "
                    f"`byheart login {login.url}`.",
                ),
            )
    except Rejected as error:
        yield finding("rejected-key", error)
    except Unreachable as error:
        yield finding("unreachable", error.reword(fix=_CHECK if error.fix == TRY_LATER else None))
    except ByheartError as error:
        yield finding("refused", error)
