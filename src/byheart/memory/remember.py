"""Saving a memory."""

from collections.abc import Sequence

from msgspec.structs import replace

from byheart import times
from byheart.errors import NotFound
from byheart.memory import anchors, ids, projects, receipts, scopes, similar, writing
from byheart.memory.arguments import Remember
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.projects import Project
from byheart.memory.writing import Writer
from byheart.records import Remembered
from byheart.search import engine
from byheart.search.passages import Passage
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import Space, Stored
from byheart.team import audit, rights, standing


def remember(
    core: Core, caller: Caller, args: Remember, retry_key: str | None = None
) -> Remembered:
    return save(core, caller, args, draft(core, caller, args), retry_key=retry_key)


def draft(core: Core, caller: Caller, args: Remember) -> Stored:
    """The memory that these arguments ask for. A dialect may fill in more before `save`."""
    now = core.now()
    return Stored(
        id=ids.new(),
        text=args.text,
        title=(args.title or "").strip(),
        kind=args.kind,
        tags=args.tags or [],
        files=args.files or [],
        pinned=bool(args.pin),
        at=times.parse(args.at, "at") if args.at else now,
        created_at=now,
        updated_at=now,
        author=caller.member,
        source=caller.client,
        confidence=1.0 if args.confidence is None else args.confidence,
        importance=0.5 if args.importance is None else args.importance,
        metadata=args.metadata or {},
    )


def save(
    core: Core,
    caller: Caller,
    args: Remember,
    memory: Stored,
    *,
    compare: bool = True,
    retry_key: str | None = None,
) -> Remembered:
    """With `compare`, the reply lists the memories that this one may repeat or outdate.

    A save with the `retry_key` of an earlier one gets that one's answer, and changes nothing.
    """
    standing.require_writer(caller, "Saving")
    writing.admit(memory, reason=args.reason)
    scopes.require_server(caller, args.scope)
    project = projects.locate(core.store, caller, args.project)
    scope = scopes.choose(caller, project, args.scope)
    if args.project:  # `replaces` then means the entries of that checkout
        caller = replace(caller, project=args.project)
    receipt = receipts.of(caller, retry_key, args) if retry_key else None
    memory.files, held = anchors.tie(project, memory.files)
    # The slow work comes before the write, so that the lock is held only briefly.
    passages, embedder = core.search.prepare(memory)
    alike = similar.find(core, caller, project, memory, passages, embedder) if compare else []
    with writing.writer(core.store.write(), caller, args.reason) as writer:
        tx = writer.tx
        if receipt and (earlier := receipt.find(tx, writer.now)):
            return earlier
        outdated = _outdated(tx, caller, args.replaces or [])
        if args.pin is None:
            memory.pinned = any(old.pinned for old in outdated)
        if all(map(writer.may_change, outdated)):
            if embedder and embedder.choice != engine.state(tx).choice:
                for passage in passages:
                    passage.vector = None
            memory.anchors = anchors.placed(tx, caller, project, scope, held)
            memory, known = _put(writer, project, scope, memory, passages, args.pin)
            for old in outdated:
                writer.supersede(old, memory)
            settled = {memory.id, *(old.id for old in outdated)}
            alike = [other for other in alike if other.id not in settled][:3]
            note = _narrowed(tx, scope, memory, outdated) or similar.advice(memory, alike)
            reply = Remembered(memory.id, "known" if known else "saved", alike, note)
        else:
            from byheart.team import proposing

            reply = proposing.replacement(writer, outdated, memory, args.scope)
        if receipt:
            receipt.keep(tx, reply, writer.now)
    return reply


def _put(
    writer: Writer,
    project: Project | None,
    scope: str,
    memory: Stored,
    passages: list[Passage],
    pin: bool | None,
) -> tuple[Stored, bool]:
    """The memory as it is now stored, and whether it was known."""
    tx, caller = writer.tx, writer.caller
    spaces = scopes.destination(tx, caller, project, scope)
    if spaces[0].shared:
        memory.author = rights.signature(caller, spaces[0])
    originals = [s for s in scopes.visible(tx, caller, project, scope) if s.holds_original]
    if known := _twin(tx, caller, spaces + originals, memory):
        return _reinforce(writer, known, memory, pin), True
    memory.space = spaces[0].id
    if scope == "session":
        memory.expires_at = writer.now + writing.SESSION_LIFE
    writer.add([(memory, passages, [writing.first_change(memory, writer.reason)])])
    if spaces[0].shared:
        audit.record(tx, caller, "memory.saved", memory.id)
    return memory, False


def _outdated(tx: Transaction, caller: Caller, replaces: Sequence[str]) -> list[Stored]:
    if not replaces:
        return []
    found = scopes.lookup(tx, caller, replaces)
    if missing := [id for id in replaces if id not in found]:
        raise nothing_to_replace(missing)
    heads = (writing.current(tx, caller, memory) for memory in found.values())
    return list({head.seq: head for head in heads}.values())


def nothing_to_replace(missing: Sequence[str]) -> NotFound:
    return NotFound(
        f"Not saved: `replaces` names {', '.join(map(repr, missing[:5]))}, and there is no such "
        "memory. Use `recall` to find the right id, or leave `replaces` out."
    )


def _twin(
    tx: Transaction, caller: Caller, spaces: Sequence[Space], memory: Stored
) -> Stored | None:
    for other in memories.select(tx, "memories_by_digest", digests=[memory.digest]):
        alive = other.state == "active" and (other.expires_at or times.LATEST) > memory.created_at
        here = any(other.space == s.id and rights.is_own(caller, other, s) for s in spaces)
        if alive and here and writing.identity(other) == writing.identity(memory):
            return other
    return None


def _reinforce(writer: Writer, known: Stored, repeat: Stored, pin: bool | None) -> Stored:
    return writer.change(
        known,
        "revised",
        tags=list(dict.fromkeys(known.tags + repeat.tags)),
        files=list(dict.fromkeys(known.files + repeat.files)),
        anchors=known.anchors | repeat.anchors,
        pinned=known.pinned or repeat.pinned if pin is None else pin,
    )


def _narrowed(tx: Transaction, scope: str, new: Stored, outdated: Sequence[Stored]) -> str | None:
    """Warn when a replacement reaches fewer conversations than what it retired."""
    for old in outdated:
        home = scopes.space_of(tx, old)
        before = home.scope
        if home.shared and not rights.same_readers(home, scopes.space_of(tx, new)):
            return (
                f"{old.id} was shared and is now archived, and those who read it do not see its "
                "replacement. To share that too, revise it with the scope that the old one had."
            )
        if before == "repo" and old.space != new.space:
            return (
                f"{old.id} is hidden for you alone, and its file is unchanged. To correct it for "
                "everyone, revise it, or save the replacement in its folder with scope: repo."
            )
        if before != scope and (before == "user" or scope == "session"):
            return (
                f"{old.id} had the scope {before}, and its replacement has only {scope}. To keep "
                f"that reach, revise the new memory with scope: {before}."
            )
    return None
