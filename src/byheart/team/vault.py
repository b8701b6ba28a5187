"""Where a member's secrets are kept. It holds aliases and places, never a value."""

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from byheart.errors import NotAllowed, NotFound
from byheart.memory import views
from byheart.memory.call import Call
from byheart.model import limits, parameters, secrets
from byheart.model.arguments import NoArguments, Secret, SecretName


class Vault(Struct, omit_defaults=True):
    secrets: list[Secret]
    omitted: int = 0


def add(call: Call, secret: Secret) -> Secret:
    """It replaces an entry of the same alias."""
    for concept in secret.concepts:
        parameters.check_size("an item of concepts", concept, None, limits.LABEL)
    # Many values show themselves only beside their name, as in `db-password: ...`.
    secrets.refuse(asdict(secret))
    secrets.refuse({"location": f"{secret.alias}: {secret.location}"} if _is_bare(secret) else {})
    whose = call.caller.as_owner
    with call.core.store.write() as tx:
        if (
            len({row[0] for row in tx.all("vault_entries", **whose)} | {secret.alias})
            > limits.ITEMS
        ):
            raise NotAllowed(f"A vault holds up to {limits.ITEMS} entries.", "Remove one first.")
        concepts = msgspec.json.encode(secret.concepts).decode()
        tx.run("set_vault_entry", **asdict(secret) | whose | {"concepts": concepts})
    return secret


def _is_bare(secret: Secret) -> bool:
    """Whether its location is one word, unlike a path, an address or a description."""
    return not any(sign in secret.location for sign in " :/\\")


def remove(call: Call, args: SecretName) -> None:
    with call.core.store.write() as tx:
        if not tx.run("delete_vault_entry", **call.caller.as_owner, alias=args.alias):
            raise NotFound("The vault has no such alias.", "`byheart vault list` shows them.")


def list_all(call: Call) -> list[Secret]:
    with call.read() as tx:
        rows = tx.all("vault_entries", **call.caller.as_owner)
    return [
        Secret(alias=alias, location=location, context=context, concepts=msgspec.json.decode(words))
        for alias, location, context, words in rows
    ]


def vault_list(call: Call, args: NoArguments) -> Vault:
    found = list_all(call)
    count = views.fitting(found)
    return Vault(found[:count], len(found) - count)
