"""How a person signs in: a password, set through a one-time link, opens a browser session.

Only the operator or a signed-in admin makes a link, and only a password or a link makes a session.
So no key or token leads to either.
"""

import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from msgspec.structs import replace

from byheart import times
from byheart.access import audit, rights
from byheart.errors import InvalidInput, NotAllowed
from byheart.memory.core import Core
from byheart.model.caller import Caller
from byheart.store.base import Transaction
from byheart.team import credentials, members

SHORTEST, LONGEST = 12, 1024
SESSION_LIFETIME = 12 * times.HOUR
_LINK_LIFETIME = 3 * times.DAY
_ATTEMPTS = 5
_ATTEMPTS_WINDOW = times.HOUR // 4
_DEAD_LINK = "This link was used, replaced or has expired. Ask whoever sent it for a new one."

_hasher = PasswordHasher()
_hashing = threading.Semaphore(2)  # each takes 64 MB


class TooManyAttempts(NotAllowed):
    def __init__(self, seconds: int) -> None:
        super().__init__(f"Too many attempts. Try again in {-(-seconds // 60)} min.")
        self.seconds = seconds


def create_link(core: Core, org: str, member: str) -> str:
    """The secret of a link that sets this member's password. It ends their earlier links."""
    with rights.server_write(core.store) as tx:
        audit.record(tx, audit.operator(org), "password.link_made", member)
        return issue_link(tx, org, member)


def issue_link(tx: Transaction, org: str, member: str) -> str:
    tx.run("revoke_credentials_of_kind", org=org, owner=member, kind="link")
    return credentials.issue(tx, times.now(), "link", org, member, lifetime=_LINK_LIFETIME)


def check_link(core: Core, secret: str) -> credentials.Credential:
    link = credentials.find(core, secret, "link")
    if link is None or link.spent_at is not None:
        raise NotAllowed(_DEAD_LINK)
    return link


def set_through_link(core: Core, secret: str, password: str) -> str:
    """Ends the member's other browser sessions, and returns a new one."""
    link = check_link(core, secret)
    if not SHORTEST <= len(password) <= LONGEST:
        raise InvalidInput(f"Choose a password of {SHORTEST} to {LONGEST:,} characters.")
    with _hashing:
        hashed = _hasher.hash(_encoded(password))
    now, org, member = times.now(), link.org, link.member
    with rights.server_write(core.store) as tx:
        if not credentials.spend(tx, now, link):
            raise NotAllowed(_DEAD_LINK)
        tx.run("set_password", org=org, owner=member, hash=hashed)
        audit.record(tx, Caller(org=org, member=member), "password.set", member)
        tx.run("revoke_credentials_of_kind", org=org, owner=member, kind="session")
        tx.run("clear_sign_in_attempts", name=credentials.digest(f"{org}/{member}"))
        return credentials.issue(tx, now, "session", org, member, lifetime=SESSION_LIFETIME)


def sign_in(core: Core, name: str, password: str) -> str:
    """A new session for ORG/MEMBER. A wrong name fails like a wrong password, and as slowly."""
    name = name.strip().lower()
    org, _, member = name.partition("/")
    now, counter = times.now(), credentials.digest(name)
    with rights.server_write(core.store) as tx:  # counted first, so that parallel guesses count too
        tx.run("drop_expired_sign_in_attempts", now=now)
        [(attempts, until)] = tx.all(
            "count_sign_in_attempt", name=counter, expires_at=now + _ATTEMPTS_WINDOW
        )
        stored = tx.all("password_hash", org=org, owner=member) if name.isprintable() else []
    if attempts > _ATTEMPTS:
        raise TooManyAttempts(-((now - until) // times.SECOND))
    if _matches(stored[0][0] if stored else _decoy(), password) and stored:
        with rights.server_write(core.store) as tx:
            if tx.all("password_hash", org=org, owner=member) == stored:  # not reset meanwhile
                tx.run("clear_sign_in_attempts", name=counter)
                return credentials.issue(tx, now, "session", org, member, lifetime=SESSION_LIFETIME)
    raise NotAllowed("The name or the password is wrong.", "The name has the form ORG/MEMBER.")


def person(core: Core, session: str) -> Caller | None:
    found = credentials.find(core, session, "session")
    caller = members.caller_for(core, found.org, found.member) if found else None
    return replace(caller, person=True, client="dashboard") if caller else None


def sign_out(core: Core, session: str) -> None:
    if found := credentials.find(core, session, "session"):
        with rights.server_write(core.store) as tx:
            credentials.revoke(tx, found.org, found.member, found.id)


def _matches(hashed: str, password: str) -> bool:
    try:
        with _hashing:
            return _hasher.verify(hashed, _encoded(password))
    except VerificationError:
        return False


def _encoded(password: str) -> bytes:
    """Keyboards differ in how they compose accents."""
    return unicodedata.normalize("NFKC", password[: LONGEST + 1]).encode(errors="replace")


@cache
def _decoy() -> str:
    return _hasher.hash("")
