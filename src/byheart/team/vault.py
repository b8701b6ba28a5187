"""Where a member's secrets are kept. It holds aliases and places, never a value."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from byheart.errors import NotAllowed, NotFound
from byheart.memory import limits, parameters, secrets, views
from byheart.memory.arguments import NoArguments
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.parameters import About
from byheart.team import standing


class Secret(Struct, kw_only=True):
    alias: Annotated[str, About("A name for it, such as stripe-live.", most=limits.LABEL)]
    location: Annotated[str, About("Where it is kept, such as env:STRIPE_KEY.", most=limits.PATH)]
    context: Annotated[str, About("What it is for.", most=limits.PATH)] = ""
    concepts: Annotated[list[str], About("Words to find it by.", most=limits.TAGS)] = []


class Vault(Struct, omit_defaults=True):
    secrets: list[Secret]
    omitted: int = 0


def add(core: Core, caller: Caller, given: Mapping[str, Any]) -> Secret:
    """`given` has the fields of a `Secret`. It replaces an entry of the same alias."""
    _require_writer(core, caller)
    secret = parameters.parse(Secret, given)
    for concept in secret.concepts:
        parameters.check_size("an item of concepts", concept, None, limits.LABEL)
    # Many values show themselves only beside their name, as in `db-password: ...`.
    secrets.refuse(asdict(secret))
    secrets.refuse({"location": f"{secret.alias}: {secret.location}"} if _is_bare(secret) else {})
    whose = {"org": caller.org, "owner": caller.member}
    with caller.acting(), core.store.write() as tx:
        if (
            len({row[0] for row in tx.all("vault_entries", **whose)} | {secret.alias})
            > limits.ITEMS
        ):
            raise NotAllowed(f"A vault holds up to {limits.ITEMS} entries. Remove one first.")
        concepts = msgspec.json.encode(secret.concepts).decode()
        tx.run("set_vault_entry", **asdict(secret) | whose | {"concepts": concepts})
    return secret


def _is_bare(secret: Secret) -> bool:
    """Whether its location is one word, unlike a path, an address or a description."""
    return not any(sign in secret.location for sign in " :/\\")


def remove(core: Core, caller: Caller, alias: str) -> None:
    _require_writer(core, caller)
    parameters.check_storable("alias", alias)
    with caller.acting(), core.store.write() as tx:
        if not tx.run("delete_vault_entry", org=caller.org, owner=caller.member, alias=alias):
            raise NotFound("The vault has no such alias. `byheart vault list` shows them.")


def list_all(core: Core, caller: Caller) -> list[Secret]:
    standing.require(core.store, caller)
    with caller.acting(), core.store.read() as tx:
        rows = tx.all("vault_entries", org=caller.org, owner=caller.member)
    return [
        Secret(alias=alias, location=location, context=context, concepts=msgspec.json.decode(words))
        for alias, location, context, words in rows
    ]


def vault_list(core: Core, caller: Caller, args: NoArguments) -> Vault:
    found = list_all(core, caller)
    count = views.fitting(found)
    return Vault(found[:count], len(found) - count)


def _require_writer(core: Core, caller: Caller) -> None:
    standing.require(core.store, caller)
    standing.require_writer(caller, "Changing the vault")
