"""Rooms are on the team server, so a machine that has logged in passes their calls on."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import asdict

from byheart.dialects.mnemoverse.api import domains
from byheart.mcp.catalogue import Json
from byheart.memory.core import Core
from byheart.model.caller import Caller

F = TypeVar("F", bound=Callable[..., Json])


def ask(core: Core, caller: Caller, name: str, args: Struct) -> Json | None:
    """The server's reply to the function of this name, or None where no server is used."""
    if not core.logged_in(caller):
        return None
    from byheart.remote import client

    server = client.find(core, caller)
    return server.call(f"mnemoverse/{name}", asdict(args), Json) if server else None


def for_rooms(reply: F) -> F:
    @wraps(reply)
    def relayed(core: Core, caller: Caller, args: Any, **options: Any) -> Json:
        theirs = domains.room(args.domain) and ask(core, caller, reply.__name__, args)
        return theirs or reply(core, caller, args, **options)

    return cast(F, relayed)
