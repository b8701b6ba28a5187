"""OAuth grants: a person lets a client in, and gets it a code, then tokens that rotate."""

from typing import Any

from msgspec import Struct

from byheart import times
from byheart.access import audit, rights
from byheart.errors import NotAllowed
from byheart.memory.core import Core
from byheart.model.caller import Caller
from byheart.store.base import Transaction
from byheart.team import credentials
from byheart.team.credentials import Credential

ACCESS_LIFETIME = times.HOUR
_CODE_LIFETIME = 300 * times.SECOND
_REFRESH_LIFETIME = 30 * times.DAY
# Several processes of one client refresh at the same moment, and a lost reply is asked for again.
_REFRESH_GRACE = 60 * times.SECOND
_UNUSED_CLIENT_LIFETIME = 30 * times.DAY
_MOST_UNUSED_CLIENTS = 2000


class Tokens(Struct, frozen=True):
    access: str
    refresh: str
    read_only: bool


def register_client(core: Core, id: str, registration: str) -> None:
    """Anyone may register, so clients that no member lets in are dropped, the oldest first."""
    now = times.now()
    with rights.server_write(core.store) as tx:
        tx.run("drop_unused_oauth_clients", now=now, most=_MOST_UNUSED_CLIENTS)
        expires_at = now + _UNUSED_CLIENT_LIFETIME
        tx.run("add_oauth_client", id=id, registration=registration, expires_at=expires_at)


def registration_of(core: Core, id: str) -> str | None:
    with rights.server_read(core.store) as tx:
        rows = tx.all("oauth_client", id=id) if id.isprintable() else []
    return rows[0][0] if rows else None


def allow(
    core: Core,
    caller: Caller,
    *,
    client_id: str,
    client: str,
    audience: str,
    read_only: bool,
    request: dict[str, Any],
) -> str:
    """The code for a client. `request` is what the exchange of that code is checked against."""
    if not caller.person:
        raise NotAllowed("Only a person who is signed in to a browser can let a client in.")
    with rights.server_write(core.store) as tx:
        tx.run("keep_oauth_client", id=client_id)
        audit.record(tx, caller, "app.connected", client)
        return credentials.issue(
            tx,
            times.now(),
            "code",
            caller.org,
            caller.member,
            lifetime=_CODE_LIFETIME,
            read_only=read_only or caller.read_only,
            details={
                "client_id": client_id,
                "client": client,
                "audience": audience,
                "request": request,
            },
        )


def exchange(core: Core, found: Credential, *, read_only: bool = False) -> Tokens | None:
    """New tokens for a code or a refresh token.

    A second use means that two parties hold it, unless it is a refresh within the grace. That ends
    the whole grant, and gives None.
    """
    now, org, member = times.now(), found.org, found.member
    details = {name: found.details[name] for name in ("client_id", "client", "audience")}
    with rights.server_write(core.store) as tx:
        if not _redeem(tx, now, found):
            _end(tx, found, audit.operator(org))
            return None

        def token(kind: credentials.Kind, lifetime: int, read_only: bool) -> str:
            shared: dict[str, Any] = {"id": found.id, "details": details, "read_only": read_only}
            return credentials.issue(tx, now, kind, org, member, lifetime=lifetime, **shared)

        read_only = read_only or found.read_only
        return Tokens(
            token("access", ACCESS_LIFETIME, read_only),
            token("refresh", _REFRESH_LIFETIME, found.read_only),
            read_only,
        )


def revoke(core: Core, found: Credential) -> None:
    """At the client's own request."""
    with rights.server_write(core.store) as tx:
        _end(tx, found, Caller(org=found.org, member=found.member))


def _end(tx: Transaction, found: Credential, by: Caller) -> None:
    if credentials.revoke(tx, found.org, found.member, found.id):
        audit.record(tx, by, "app.disconnected", f"{found.member} {found.details['client']}")


def _redeem(tx: Transaction, now: int, found: Credential) -> bool:
    if credentials.spend(tx, now, found):
        # The others from one grace are spent with it, or a thief could keep a line of their own.
        tx.run("spend_refresh_tokens", org=found.org, owner=found.member, id=found.id, now=now)
        return True
    spent_at = credentials.spent_at(tx, now, found)
    return found.kind == "refresh" and spent_at is not None and now - spent_at <= _REFRESH_GRACE
