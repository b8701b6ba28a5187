"""The arguments of CoreSpeed's tools. Few of their names are published, so each has several."""

from typing import Annotated, Any, Literal

from msgspec import Struct

from byheart.model import limits
from byheart.model.arguments import Id, Pin, Reason
from byheart.model.parameters import About

_OTHER_NAMES = {
    "id": "memory_id memoryId proposal_id",
    "memory": "content text",
    "pinned": "pin",
    "source_id": "sourceId sourceMemoryId source_memory_id from_id source",
    "target_id": "targetId targetMemoryId target_memory_id to_id target",
    "superseded_by": "supersededBy",
    "version": "expectedVersion",
    "idempotency_key": "idempotencyKey",
}

Scope = Literal["private", "shared"]
_Metadata = Annotated[dict[str, Any] | None, About("Any JSON to keep with it.")]
_Source = Annotated[str, About("The id that the link starts from.", most=limits.LABEL)]
_Target = Annotated[str, About("The id that it points to.", most=limits.LABEL)]


def aliases(arguments: type[Struct]) -> dict[str, str]:
    names = arguments.__struct_fields__
    return {other: name for name in names for other in _OTHER_NAMES.get(name, "").split()}


class Remember(Struct, kw_only=True):
    memory: Annotated[
        str, About("One fact that makes sense on its own.", most=limits.TEXT, verbatim=True)
    ]
    scope: Annotated[Scope, About("shared lets the whole organisation read it.")] = "private"
    pinned: Pin = None
    supersedes: Annotated[
        list[str] | None, About("Ids of the memories that this one outdates.", most=limits.ITEMS)
    ] = None
    reason: Reason = None
    metadata: _Metadata = None
    idempotency_key: Annotated[
        str | None, About("Makes the call safe to send again.", most=128, advanced=True)
    ] = None


class Search(Struct, kw_only=True):
    query: Annotated[str, About("A short question, or keywords.", most=limits.QUERY)]
    limit: Annotated[int, About("The most results.", 1, limits.PAGE)] = 10


class Get(Struct, kw_only=True):
    id: Id
    offset: Annotated[int, About("Where to go on in a very long text.", 0, limits.TEXT)] = 0


class One(Struct, kw_only=True):
    id: Id


class List(Struct, kw_only=True):
    limit: Annotated[int, About("The most memories.", 1, limits.PAGE)] = 25
    cursor: Annotated[str | None, About("From the page before.")] = None
    state: Annotated[
        Literal["active", "archived", "superseded"], About("The last two can be restored.")
    ] = "active"


class Update(Struct, kw_only=True):
    id: Id
    memory: Annotated[str | None, About("The whole new text.", most=limits.TEXT, verbatim=True)] = (
        None
    )
    scope: Annotated[Scope | None, About("Share it, or make it private.")] = None
    pinned: Pin = None
    metadata: _Metadata = None
    reason: Reason = None
    version: Annotated[int | None, About("Refuse unless it is still at this version.")] = None


class Restore(Struct, kw_only=True):
    id: Id
    reason: Reason = None


class Archive(Restore, kw_only=True):
    superseded_by: Annotated[str | None, About("Its replacement's id.", most=limits.LABEL)] = None


class Delete(Restore, kw_only=True):
    purge: Annotated[bool, About("Erase it for good. Only if the user asks.")] = False


class Clear(Struct, kw_only=True):
    confirm: Annotated[bool, About("True, once the user has agreed.")]


class Link(Struct, kw_only=True):
    source_id: _Source
    target_id: _Target
    kind: Annotated[str, About("How they relate, in your own word.", most=64)] = "relates_to"
    weight: Annotated[float, About("Its strength.", 0, 1)] = 1.0


class Unlink(Struct, kw_only=True):
    source_id: _Source
    target_id: _Target
    kind: Annotated[str | None, About("Only this kind. Default: all.", most=64)] = None


class Proposal(Struct, kw_only=True):
    id: Annotated[str, About("The proposal's id.", most=limits.LABEL)]


class Approval(Struct, kw_only=True):
    approval_id: Annotated[str, About("A reply's `proposal_id`.", most=limits.LABEL)]
