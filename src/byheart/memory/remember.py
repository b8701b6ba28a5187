"""Saving a memory, in a way that is safe to retry."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from byheart import times
from byheart.access import rights, scopes
from byheart.errors import ByheartError, InvalidInput, NotFound, VersionConflict
from byheart.memory import anchors, proposing, similar, views, writing
from byheart.memory.call import Call
from byheart.memory.writing import New, Writer
from byheart.model import fields, ids, parameters, secrets
from byheart.model.arguments import Remember, RememberMany, Save
from byheart.model.caller import Caller
from byheart.model.rows import Space, Stored
from byheart.quoting import label
from byheart.records import Batch, ItemResult, Remembered
from byheart.search import engine
from byheart.search.passages import Passage
from byheart.store import memories
from byheart.store.base import Transaction

_RETRY_WINDOW = times.DAY
_NO_PROJECT = (
    "No project was found, so this has the scope `user` and applies everywhere. If it is about one "
    "repository, save it again with `project` and `replaces`."
)


class _Receipt(Struct, frozen=True):
    """With it, the same retry key gives the same answer for a day, and saves nothing."""

    org: str
    owner: str
    digest: str
    request: str

    def find(self, tx: Transaction, now: int) -> Remembered | None:
        """The first answer, without `similar`: that would keep text which may since be erased."""
        whose = {"org": self.org, "owner": self.owner}
        for request, id, result in tx.all(
            "find_idempotent_reply", digest=self.digest, since=now - _RETRY_WINDOW, **whose
        ):
            if request != self.request:
                raise InvalidInput(
                    "Not saved: this idempotency key was used for another save.",
                    "Send a new key with each save, and the same one only to retry it.",
                )
            return Remembered(id, result, [])
        return None

    def keep(self, tx: Transaction, reply: Remembered, now: int) -> None:
        tx.run(
            "delete_old_idempotent_replies",
            org=self.org,
            owner=self.owner,
            since=now - _RETRY_WINDOW,
        )
        fields = msgspec.structs.asdict(self)
        tx.run("add_idempotent_reply", id=reply.id, result=reply.result, now=now, **fields)


def _receipt(caller: Caller, key: str, args: Save) -> _Receipt:
    secret = key.encode(errors="backslashreplace")
    native = {name: getattr(args, name) for name in Remember.__struct_fields__}
    request = secret + msgspec.json.encode((native, caller.project), order="sorted")
    digests = (hashlib.sha256(data).hexdigest() for data in (secret, request))
    return _Receipt(caller.org, caller.member, *digests)


def remember(call: Call, args: Remember) -> Remembered:
    args = as_save(args)
    memory, caller, project = draft(call, args), call.caller, call.project
    scope = scopes.choose(caller, project, args.scope)
    fell_back = scope == "user" and not args.scope and not caller.is_end_user
    fallback = _NO_PROJECT if fell_back else None
    receipt = _receipt(caller, call.retry_key, args) if call.retry_key else None
    memory.files, hashes = anchors.fingerprint_files(project, memory.files, memory.text)
    hashes = hashes if args.anchors is None else anchors.carried(memory.files, args.anchors)
    lost = anchors.missing(project, memory.files)
    # The slow work comes before the write, so that the lock is held only briefly.
    passages, embedder = call.core.search.prepare(memory)
    alike = similar.find(call, memory, passages, embedder) if args.compare else []
    with writing.writer(call, args.reason) as writer:
        tx = writer.tx
        if receipt and (earlier := receipt.find(tx, writer.now)):
            return replace(earlier, note=fallback)
        outdated = _outdated(tx, caller, args.replaces or [])
        if args.pin is None:
            memory.pinned = any(old.pinned for old in outdated)
        memory.anchors = anchors.placed(tx, caller, project, scope, hashes)
        if all(map(writer.may_change, outdated)):
            if embedder and embedder.spec != engine.state(tx).model:
                for passage in passages:
                    passage.vector = None
            memory, known = _put(call, writer, scope, memory, passages, args)
            for old in outdated:
                writer.supersede(old, memory)
            settled = {memory.id, *(old.id for old in outdated)}
            alike = [other for other in alike if other.id not in settled][:3]
            note = _narrowed(tx, scope, memory, outdated) or similar.advice(memory, alike)
            reply = Remembered(memory.id, "known" if known else "saved", alike, note)
        else:
            reply = proposing.replacement(writer, outdated, memory, args.scope)
        reply.note = views.notes(None if reply.proposal else fallback, reply.note, lost)
        if receipt:
            receipt.keep(tx, reply, writer.now)
    return reply


def remember_many(
    call: Call, args: RememberMany, save: Callable[[Call, Save], Remembered]
) -> Batch:
    results, key, note = [], call.retry_key, None
    for number, item in enumerate(args.items):
        call.retry_key = key and f"{key}\n{number}"
        try:
            one = Save(**asdict(parameters.parse(Remember, item)), compare=False)
            reply = save(call, one)
            results.append(ItemResult(reply.result, reply.id))
            note = _NO_PROJECT if _NO_PROJECT in (reply.note or "") else note
        except ByheartError as error:
            results.append(ItemResult("failed", error=secrets.redact(str(error))))
    return Batch(results, sum(item.result == "failed" for item in results), note)


def as_save(args: Remember) -> Save:
    return args if isinstance(args, Save) else Save(**asdict(args))


def draft(call: Call, args: Save) -> Stored:
    """The memory that these arguments ask for, if it may be stored."""
    given: dict[str, Any] = {"source": call.caller.client}
    given |= {n: v for n, v in asdict(args).items() if v is not None and hasattr(Stored, n)}
    given.pop("anchors", None)
    given["title"], given["pinned"] = (args.title or "").strip(), bool(args.pin)
    given["at"] = times.parse(args.at, "at") if args.at else call.now
    given |= {"created_at": call.now, "updated_at": call.now, "author": call.caller.member}
    memory = Stored(id=ids.new(), **given)
    fields.validate(memory, reason=args.reason)
    fields.refuse_leaks(given)
    return memory


def _put(
    call: Call, writer: Writer, scope: str, memory: Stored, passages: list[Passage], args: Save
) -> tuple[Stored, bool]:
    """The memory as it is now stored, and whether it was known."""
    tx, caller = writer.tx, call.caller
    spaces = scopes.destination(tx, caller, call.project, scope)
    memory.space, memory.author = spaces[0].id, rights.signature(caller, spaces[0])
    if memory.foreign_id:
        here = {memory.space, *(space.id for space in call.visible(tx))}
        if any(
            m.space in here for m in memories.select(tx, "memories_by_id", ids=[memory.foreign_id])
        ):
            raise VersionConflict(f"The id {label(memory.foreign_id)} is taken.", "Try another.")
    originals = [space for space in call.visible(tx, scope) if space.holds_original]
    if not args.distinct and (known := _twin(tx, caller, spaces + originals, memory)):
        gained = fields.merged(known, [memory])
        gained |= {} if args.pin is None else {"pinned": args.pin}
        return writer.change(known, **gained), True
    writer.add(New(memory, passages))
    return memory, False


def _outdated(tx: Transaction, caller: Caller, replaces: Sequence[str]) -> list[Stored]:
    if not replaces:
        return []
    found = scopes.lookup(tx, caller, replaces)
    if missing := [id for id in replaces if id not in found]:
        raise nothing_to_replace(missing)
    heads = (scopes.current(tx, caller, memory) for memory in found.values())
    return list({head.seq: head for head in heads}.values())


def nothing_to_replace(missing: Sequence[str]) -> NotFound:
    return NotFound(
        f"Not saved: `replaces` names {', '.join(map(repr, missing[:5]))}, and there is no such "
        "memory.",
        "Use `recall` to find the right id, or leave `replaces` out.",
    )


def _twin(
    tx: Transaction, caller: Caller, spaces: Sequence[Space], memory: Stored
) -> Stored | None:
    homes = {space.id: space for space in spaces}
    for other in memories.select(
        tx, "memories_by_digest", digests=[memory.digest], spaces=list(homes)
    ):
        alive = other.state == "active" and (other.expires_at or times.LATEST) > memory.created_at
        own = rights.is_own(caller, other, homes[other.space])
        if alive and own and fields.identity(other) == fields.identity(memory):
            return other
    return None


def _narrowed(tx: Transaction, scope: str, new: Stored, outdated: Sequence[Stored]) -> str | None:
    """Warn when a replacement reaches fewer conversations than what it retired."""
    for old in outdated:
        home = scopes.space_of(tx, old)
        before = home.scope
        if home.shared and not rights.same_readers(home, scopes.space_of(tx, new)):
            return (
                f"{label(old.id)} was shared and is now archived, and those who read it do not "
                "see its replacement. To share that too, revise it with the scope that the old one "
                "had."
            )
        if before == "repo" and old.space != new.space:
            return (
                f"{label(old.id)} is hidden for you alone, and its file is unchanged. To correct "
                "it for everyone, revise it, or save the replacement in its folder with scope: "
                "repo."
            )
        if before != scope and (before == "user" or scope == "session"):
            return (
                f"{label(old.id)} had the scope {before}, and its replacement has only {scope}. "
                f"To keep that reach, revise the new memory with scope: {before}."
            )
    return None
