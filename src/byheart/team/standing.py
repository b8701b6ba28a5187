"""Whether a caller may use the server at this moment. A `Caller` can outlive its rights."""

from byheart.errors import InvalidInput, NotAllowed
from byheart.memory.caller import Caller
from byheart.store.base import Store


def require(store: Store, caller: Caller, *, even_if_off: bool = False) -> None:
    if not caller.in_team:
        return
    with caller.acting(), store.read() as tx:
        rows = tx.all("member_standing", org=caller.org, member=caller.member)
    for removed_at, memory_on in rows:
        if removed_at is not None:
            raise NotAllowed(f"{caller.full_name} is no longer a member. Ask an admin.")
        if not memory_on and not even_if_off:
            raise NotAllowed(
                f"Memory is turned off for {caller.org}. Nothing was deleted, and an admin can "
                "turn it on again."
            )


def require_admin(store: Store, caller: Caller, what: str) -> None:
    require(store, caller, even_if_off=True)
    if not caller.admin:
        raise NotAllowed(f"Only an admin can {what}. Ask an admin of {caller.org}.")


def require_writer(caller: Caller, what: str) -> None:
    if caller.read_only:
        raise NotAllowed(f"{what} needs the right to write, and this caller may only read.")


def require_team(caller: Caller, what: str) -> None:
    if not caller.in_team:
        raise InvalidInput(
            f"{what} needs a team server, and none is connected here. Connect to one with "
            "`byheart login URL`, start one with `byheart team serve`, or share through git with "
            "the scope `repo`. Import, export and forgetting by filter never use a login."
        )
