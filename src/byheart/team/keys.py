"""Keys, and the check of any bearer token: a key or an OAuth access token."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from byheart import times
from byheart.access import audit, rights
from byheart.errors import NotFound
from byheart.memory.core import Core
from byheart.model import ids, parameters, secrets
from byheart.model.caller import Caller
from byheart.team import credentials, members

_LONGEST_NAME = 100


class Key(Struct, omit_defaults=True):
    id: str
    read_only: bool
    created_at: str
    client: str | None = None
    """Set for an OAuth grant. Its `created_at` is when it was last renewed."""
    name: str | None = None
    used_at: str | None = None


def create(
    core: Core,
    org: str,
    member: str,
    *,
    read_only: bool = False,
    name: str | None = None,
    by: Caller | None = None,
) -> str:
    """The key itself. It cannot be read again. `name` says what it is for."""
    id, name = ids.new(), " ".join((name or "").split())
    parameters.check_storable("name", name)
    parameters.check_size("name", name, None, _LONGEST_NAME)
    secrets.refuse({"name": name})
    terms: dict[str, Any] = {"id": id, "read_only": read_only, "details": {"name": name or None}}
    with rights.server_write(core.store) as tx:
        audit.record(tx, by or audit.operator(org), "key.created", f"{member} {id}")
        return credentials.issue(tx, times.now(), "key", org, member, lifetime=None, **terms)


def authenticate(core: Core, key: str, audience: str | None = None) -> Caller | None:
    """`audience` is the server's URL. An access token holds only where it was issued."""
    found = credentials.find(core, key, "key", "access")
    if found is None or (found.kind == "access" and found.details["audience"] != audience):
        return None
    if (caller := members.caller_for(core, found.org, found.member)) is None:
        return None
    core.activity.used_key(caller, found.id)
    read_only = caller.read_only or found.read_only
    return replace(caller, read_only=read_only, client=found.details.get("client"))


def list_all(core: Core, org: str, member: str) -> list[Key]:
    """The member's keys, then the clients that they let in through OAuth."""
    core.activity.flush_for((org, member))
    kinds: tuple[credentials.Kind, ...] = ("key", "refresh")
    found = [k for kind in kinds for k in credentials.of_member(core, org, member, kind)]
    newest = {k.id: k for k in found}.values()  # a grant can have several refresh tokens
    return [
        Key(
            k.id,
            k.read_only,
            times.iso(k.created_at),
            k.details.get("client"),
            k.details.get("name"),
            times.iso(k.used_at) if k.used_at else None,
        )
        for k in newest
    ]


def revoke(core: Core, org: str, member: str, id_or_key: str, by: Caller | None = None) -> str:
    """Whoever finds a leaked key has the key, and not its id. Returns the id."""
    found = credentials.find(core, id_or_key, "key", "access", "refresh")
    id = found.id if found else id_or_key
    with rights.server_write(core.store) as tx:
        if not ids.is_native(id) or not credentials.revoke(tx, org, member, id):
            raise NotFound(
                f"{org}/{member} has no such key.",
                f"`byheart team keys {org}/{member}` lists them.",
            )
        audit.record(tx, by or audit.operator(org), "key.revoked", f"{member} {id}")
    return id
