"""Preferences: set by key, or learned from what memories state.

Learned ones are read from the memories when asked for. A corrected or erased memory therefore
takes its preferences with it.
"""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from byheart import times
from byheart.memory import projects, remember, revise, scopes, views
from byheart.memory.arguments import Remember, Revise
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.extra_arguments import Prefer, Preferences
from byheart.memory.learning import statements
from byheart.records import Remembered
from byheart.search import indexing, terms
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import Space, Stored
from byheart.team import rights

_READ = 2000
_LEARNED, _CORRECTED = 0.8, 0.9


class Preference(Struct, kw_only=True):
    key: str
    value: str
    confidence: float
    stated: bool
    """Set by its key, not learned."""
    at: str
    sources: list[str]


class PreferenceList(Struct):
    preferences: list[Preference]
    omitted: int


def prefer(core: Core, caller: Caller, args: Prefer) -> Remembered:
    project = projects.locate(core.store, caller, args.project)
    with core.store.read() as tx:
        spaces = scopes.visible(tx, caller, project, scopes.choose(caller, project, args.scope))
        earlier = [m.id for m in _of_kind(tx, spaces) if (m.key or "").lower() == args.key.lower()]
    saving = Remember(
        text=args.value,
        title=args.key,
        kind="preference",
        scope=args.scope,
        project=args.project,
        replaces=earlier,
        confidence=args.confidence,
    )
    memory = remember.draft(core, caller, saving)
    memory.key = args.key
    reply = remember.save(core, caller, saving, memory, compare=False)
    if reply.result == "known" and args.confidence is not None:
        revise.revise(core, caller, Revise(id=reply.id, confidence=args.confidence))
    return reply


def preferences(core: Core, caller: Caller, args: Preferences) -> PreferenceList:
    found = chosen(every(core, caller, args.project), args)
    count = views.fitting(found[: args.limit])
    return PreferenceList(found[:count], len(found) - count)


def every(core: Core, caller: Caller, named: str | None = None) -> list[Preference]:
    """All that apply here, or in the named project: the stated ones first, then the surest."""
    project = projects.locate(core.store, caller, named)
    with core.store.read() as tx:
        spaces = scopes.visible(tx, caller, project)
        cued = indexing.memories_with(tx, spaces, terms.terms(statements.CUES), _READ)
        rows = memories.by_seq(tx, cued) | {memory.seq: memory for memory in _of_kind(tx, spaces)}
    homes = {space.id: space for space in spaces}
    rows = {seq: m for seq, m in rows.items() if rights.is_own(caller, m, homes[m.space])}
    everywhere = {space.id for space in spaces if space.scope == "user"}
    filed = {space.id for space in spaces if space.scope == "repo"}
    # The first to claim a key keeps it: stated before learned, a project's before the user's, and
    # the user's own before a file's, which anyone can have written.
    ordered = sorted(
        rows.values(),
        key=lambda m: (
            m.key is None,
            m.key is not None and m.space in everywhere,
            m.space in filed,
            -times.recency(m.at),
            -m.seq,
        ),
    )
    own = {memory.id for memory in ordered if memory.space not in filed}
    return sorted(
        _settle(ordered), key=lambda p: (not p.stated, own.isdisjoint(p.sources), -p.confidence)
    )


def chosen(found: Sequence[Preference], args: Preferences) -> list[Preference]:
    """Keys match in any case, as other servers keep theirs as given."""

    def wanted(key: str) -> bool:
        return key == args.key.lower() if args.key else key.startswith((args.prefix or "").lower())

    return [p for p in found if wanted(p.key.lower()) and p.confidence >= args.min_confidence]


def _of_kind(tx: Transaction, spaces: Sequence[Space]) -> list[Stored]:
    return memories.select(tx, "preference_memories", spaces=[s.id for s in spaces], limit=_READ)


def held_in(memory: Stored) -> Iterator[Preference]:
    """The preferences that one memory sets or teaches."""
    pairs, trust = [(memory.key or "", memory.text)], 1.0
    if memory.key is None:
        pairs = (
            statements.stated(memory.text)
            if memory.kind not in ("conversation", "log", "error")
            else []
        )
        if not pairs and memory.kind == "preference":
            pairs = [("user/preference", memory.text[:300])]
        trust = _CORRECTED if memory.kind == "correction" else _LEARNED
    for key, value in pairs:
        yield Preference(
            key=key,
            value=value,
            confidence=round(trust * memory.confidence, 2),
            stated=memory.key is not None,
            at=times.iso(memory.at),
            sources=[memory.id],
        )


def _settle(ordered: Sequence[Stored]) -> list[Preference]:
    """One preference for each setting and each topic. Those that agree become its sources."""
    kept: dict[object, Preference] = {}
    for memory in ordered:
        for new in held_in(memory):
            single = new.stated or new.key in statements.SETTINGS
            first = kept.setdefault(new.key if single else statements.topic(new.value), new)
            agrees = (first.key, first.value.casefold()) == (new.key, new.value.casefold())
            if agrees and memory.id not in first.sources and len(first.sources) < 20:
                first.sources.append(memory.id)
    return list(kept.values())
