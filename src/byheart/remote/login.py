"""What `byheart login` keeps: the server, the key, and the projects that use them."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from byheart import files, network
from byheart.errors import InvalidInput
from byheart.repo import origins
from byheart.repo.checkout import Checkout
from byheart.settings import Settings

EVERYWHERE = "*"
OUTSIDE = ""
"""Stands for every place that is in no repository."""


class Login(Struct, kw_only=True):
    url: str
    key: str
    member: str
    private: bool = False
    projects: dict[str, str] = {}
    """Their names, by what `identities` gave."""

    def __repr__(self) -> str:
        return f"Login({self.url!r})"  # a traceback may show it

    def covers(self, checkout: Checkout | None) -> bool:
        if EVERYWHERE in self.projects or (checkout is None and self.private):
            return True
        return not self.projects.keys().isdisjoint(identities(checkout))


def identities(checkout: Checkout | None) -> list[str]:
    """What a project is known by, best first. A name will not do: strangers can share one."""
    if checkout is None:
        return [OUTSIDE]
    source = checkout.upstream()
    former = origins.as_written(source.remote)  # which earlier releases kept
    # Not the written marker, which a copy of the folder would inherit.
    return [
        *dict.fromkeys(filter(None, [checkout.origin(), former, f"clone:{source.markers()[-1]}"]))
    ]


def project_name(checkout: Checkout) -> str:
    """The same on each teammate's machine, and never a path of this one."""
    origin = checkout.origin()
    if origin and not os.path.isabs(origin):
        return origin
    return (Path(origin) if origin else checkout.upstream().main).name.removesuffix(".git")


def check_url(given: str) -> str:
    """The server's origin. The error does not quote it, as it may hold a key."""
    given = given.strip().lower()
    found = re.fullmatch(
        r"(https?://)?((?:[a-z0-9_-]{1,63}\.?)++|\[[0-9a-f:.]+\])(:\d{1,5})?(/mcp)?/?", given
    )
    url = f"{found[1] or 'https://'}{found[2]}{found[3] or ''}" if found else ""
    try:
        valid = found and urlsplit(url).port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InvalidInput(
            "Give the team server's URL with no path and no key in it, such as "
            "https://memory.example.com."
        )
    if url.startswith("http:") and not network.is_loopback(url):
        raise InvalidInput(
            "Plain http would show your key and memories to the network, so it works only for "
            "localhost.",
            "Use the server's https URL.",
        )
    return url.removesuffix(":443" if url.startswith("https") else ":80")


def check_key(given: str) -> str:
    if not re.fullmatch(r"[!-~]{1,500}", key := given.strip().removeprefix("\ufeff")):
        raise InvalidInput(
            "No key was given, or more than a key.",
            "Paste the one that `byheart team add` printed, or pipe it in alone.",
        )
    return key


def silence_path(settings: Settings) -> Path:
    """Its time is when the server last hung."""
    return settings.login_path.with_suffix(".silent")


def load(settings: Settings) -> Login | None:
    path = settings.login_path
    if not os.path.exists(path):
        return None
    try:
        login = msgspec.json.decode(files.read_text(path), type=Login)
        login.url, login.key = check_url(login.url), check_key(login.key)
    except (msgspec.DecodeError, InvalidInput):
        raise InvalidInput(
            f"{path} is damaged or unreadable, so the team server is not used.",
            "Run `byheart login URL` again.",
        ) from None
    return login


def save(settings: Settings, login: Login | None) -> None:
    """None logs out."""
    files.keep_private(silence_path(settings), None)
    files.keep_private(settings.login_path, login)
