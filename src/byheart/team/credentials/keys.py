"""Keys: what an agent or a script sends as its bearer token."""

from msgspec import Struct

from byheart import times
from byheart.errors import NotFound
from byheart.memory.core import Core
from byheart.team.credentials import issued


class Key(Struct):
    id: str
    read_only: bool
    created_at: str


def create(core: Core, org: str, member: str, *, read_only: bool = False) -> str:
    """The key itself. It cannot be read again."""
    with issued.writing(core) as tx:
        return issued.issue(tx, core.now(), "key", org, member, lifetime=None, read_only=read_only)


def list_all(core: Core, org: str, member: str) -> list[Key]:
    held = issued.held(core, org, member, "key")
    return [Key(key.id, key.read_only, times.iso(key.created_at)) for key in held]


def revoke(core: Core, org: str, member: str, id: str) -> None:
    if not issued.revoke(core, org, member, id):
        raise NotFound(
            f"{org}/{member} has no key with this id. `byheart team keys {org}/{member}` lists "
            "them."
        )
