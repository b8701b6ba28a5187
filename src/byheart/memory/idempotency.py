"""Makes a save safe to retry: the same key gives the same answer for a day, and saves nothing."""

import hashlib

import msgspec
from msgspec import Struct

from byheart import times
from byheart.errors import InvalidInput
from byheart.model.arguments import Remember, Save
from byheart.model.caller import Caller
from byheart.records import Remembered
from byheart.store.base import Transaction

_LIFE = times.DAY


class Receipt(Struct, frozen=True):
    org: str
    owner: str
    digest: str
    request: str

    def find(self, tx: Transaction, now: int) -> Remembered | None:
        """The first answer, without `similar`: that would keep text which may since be erased."""
        whose = {"org": self.org, "owner": self.owner}
        for request, id, result in tx.all(
            "find_receipt", digest=self.digest, since=now - _LIFE, **whose
        ):
            if request != self.request:
                raise InvalidInput(
                    "Not saved: this idempotency key was used for another save.",
                    "Send a new key with each save, and the same one only to retry it.",
                )
            return Remembered(id, result, [])
        return None

    def keep(self, tx: Transaction, reply: Remembered, now: int) -> None:
        tx.run("delete_old_receipts", org=self.org, owner=self.owner, since=now - _LIFE)
        fields = msgspec.structs.asdict(self)
        tx.run("add_receipt", id=reply.id, result=reply.result, now=now, **fields)


def of(caller: Caller, key: str, args: Save) -> Receipt:
    secret = key.encode(errors="backslashreplace")
    native = {name: getattr(args, name) for name in Remember.__struct_fields__}
    request = secret + msgspec.json.encode((native, caller.project), order="sorted")
    digests = (hashlib.sha256(data).hexdigest() for data in (secret, request))
    return Receipt(caller.org, caller.member, *digests)
