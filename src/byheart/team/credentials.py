"""The secrets that the server hands out. They are long and random, so SHA-256 protects them."""

import hashlib
import secrets
from typing import Any, Literal

import msgspec
from msgspec import Struct

from byheart import times
from byheart.access import rights
from byheart.errors import NotAllowed
from byheart.memory.core import Core
from byheart.model import ids
from byheart.store.base import Row, Transaction

Kind = Literal["key", "link", "session", "code", "access", "refresh"]

# Of one kind, for one member. A client that refreshes every hour holds 720 spent tokens.
_MOST_OF_A_KIND = 50_000


class Credential(Struct, frozen=True):
    digest: str
    org: str
    member: str
    kind: Kind
    id: str
    read_only: bool
    details: dict[str, Any]
    created_at: int
    expires_at: int | None
    spent_at: int | None
    used_at: int | None


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(
    tx: Transaction,
    now: int,
    kind: Kind,
    org: str,
    member: str,
    *,
    lifetime: int | None,
    id: str | None = None,
    read_only: bool = False,
    details: dict[str, Any] | None = None,
) -> str:
    # All start like a key, so that the check for secrets keeps each kind out of memory.
    secret = ("bhk_" if kind == "key" else f"bhk_{kind}_") + secrets.token_hex(24)
    tx.run("drop_expired_credentials", now=now)
    if tx.all("count_credentials", org=org, owner=member, kind=kind)[0][0] >= _MOST_OF_A_KIND:
        raise NotAllowed(
            f"{org}/{member} has {_MOST_OF_A_KIND:,} credentials of this kind, which is the limit.",
            "Revoke the keys and apps that are not needed.",
        )
    tx.run(
        "add_credential",
        digest=digest(secret),
        org=org,
        owner=member,
        kind=kind,
        id=id or ids.new(),
        read_only=int(read_only),
        details=msgspec.json.encode(details or {}).decode(),
        created_at=now,
        expires_at=None if lifetime is None else now + lifetime,
    )
    return secret


def find(core: Core, secret: str, *kinds: Kind) -> Credential | None:
    """Read from the store every time, so that a revocation holds at once on every replica."""
    with rights.server_read(core.store) as tx:
        rows = tx.all("credential_by_digest", digest=digest(secret), now=times.now())
    return next((found for found in map(_from_row, rows) if found.kind in kinds), None)


def check_store(core: Core) -> None:
    """Raises StoreError unless a credential can be checked, which every request needs."""
    find(core, "")


def of_member(core: Core, org: str, member: str, kind: Kind) -> list[Credential]:
    with rights.server_read(core.store) as tx:
        rows = tx.all("credentials_of_member", org=org, owner=member, kind=kind, now=times.now())
    return [_from_row(row) for row in rows]


def spend(tx: Transaction, now: int, found: Credential) -> bool:
    """True for the first to use a one-time secret, however many try at once."""
    return tx.run("spend_credential", digest=found.digest, now=now) == 1


def spent_at(tx: Transaction, now: int, found: Credential) -> int | None:
    """When it was first used, as the store has it at this moment. None if it was revoked."""
    rows = tx.all("credential_by_digest", digest=found.digest, now=now)
    return _from_row(rows[0]).spent_at if rows else None


def revoke(tx: Transaction, org: str, member: str, id: str) -> bool:
    return tx.run("revoke_credential", org=org, owner=member, id=id) > 0


def _from_row(row: Row) -> Credential:
    found = dict(zip(Credential.__struct_fields__, row, strict=True))
    found["read_only"] = bool(found["read_only"])
    found["details"] = msgspec.json.decode(found["details"])
    return Credential(**found)
