"""How tools did on tasks. Outcomes are memories in a space that recall never covers."""

from collections import defaultdict
from statistics import fmean

from msgspec import Struct

from byheart.memory import ids, retrieval, scopes, writing
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.extra_arguments import RecommendTools, RecordOutcome
from byheart.search import indexing, passages
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.store.rows import ACTIVE, Filter, Space, Stored
from byheart.team import quota

SCOPE = "outcome"
_KEPT = 5000
# Taking memories out of the index rewrites whole blocks, so they go in batches.
_PRUNED_AT_LEAST, _PRUNED_AT_MOST = 100, 500
# Every tool starts as if it had this many tries, half of them failed.
_PRIOR_TRIES = 4
# What an outcome on an unlike task still says about a tool.
_UNLIKE = 0.02
_COST = 0.05


class Recorded(Struct):
    id: str


class Recommendation(Struct, kw_only=True, omit_defaults=True):
    tool: str
    score: float
    tries: int
    """On similar tasks if `similar`, else on all. So are the figures below."""
    similar: bool
    success_rate: float
    mean_ms: int | None = None
    mean_tokens: int | None = None


class Recommendations(Struct):
    tools: list[Recommendation]


def record_outcome(core: Core, caller: Caller, args: RecordOutcome) -> Recorded:
    now = core.now()
    facts = {
        name: getattr(args, name)
        for name in ("tool", "success", "duration_ms", "tokens", "summary")
    }
    memory = Stored(
        id=ids.new(),
        text=args.task,
        kind=SCOPE,
        at=now,
        created_at=now,
        updated_at=now,
        author=caller.member,
        source=caller.client,
        metadata=(args.metadata or {})
        | {name: value for name, value in facts.items() if value is not None},
    )
    writing.admit(memory)
    parts = passages.split(memory)  # hooks record these, so the vector is left for later
    with writing.writer(core.store.write(), caller) as writer:
        space = scopes.open_space(writer.tx, caller, SCOPE, "", "")[0]
        _prune(writer.tx, space)
        memory.space = space.id
        writer.add([(memory, parts, [writing.first_change(memory)])])
    return Recorded(memory.id)


def _prune(tx: Transaction, space: Space) -> None:
    """Old outcomes expire as a log's lines do. That is no erase, so backups keep them."""
    rows = tx.all("beyond_newest", space=space.id, kept=_KEPT, limit=_PRUNED_AT_MOST)
    if len(seqs := [seq for (seq,) in rows]) < _PRUNED_AT_LEAST:
        return
    old, history = memories.by_seq(tx, seqs).values(), memories.history(tx, seqs)
    quota.count(tx, ((memory, space, history[memory.seq]) for memory in old), -1)
    for memory in old:
        indexing.drop(tx, memory)
    indexing.purge(tx, seqs)
    tx.run("delete_memories", seqs=seqs)


def spaces(tx: Transaction, caller: Caller) -> list[Space]:
    return scopes.find_space(tx, caller, SCOPE, "", "")


def successes(core: Core, caller: Caller, since: int) -> list[bool]:
    """Whether each outcome from that time on was a success."""
    with core.store.read() as tx:
        rows = memories.newest(tx, spaces(tx, caller), Filter(since=since), _KEPT)
    return [bool(memory.metadata.get("success")) for memory in rows]


def recommend_tools(core: Core, caller: Caller, args: RecommendTools) -> Recommendations:
    found = retrieval.search(
        core, caller, None, None, args.task, ACTIVE, 200, within=lambda tx: spaces(tx, caller)
    )
    # Some outcomes have no vector yet, or miss the cut. The best hit for a task speaks for all.
    likeness = {
        row.stored.text: min(max((row.hit.meaning or row.hit.keywords) - 0.25, 0) / 0.35, 1)
        for row in reversed(found.rows)
    }
    with core.store.read() as tx:
        rows = {m.seq: m for m in memories.newest(tx, spaces(tx, caller), ACTIVE, _KEPT)}
    by_tool: dict[str, list[tuple[Stored, float]]] = defaultdict(list)
    for memory in (rows | {row.stored.seq: row.stored for row in found.rows}).values():
        if isinstance(tool := memory.metadata.get("tool"), str):
            by_tool[tool].append((memory, likeness.get(memory.text, 0.0)))
    ranked = sorted(
        (_recommend(*entry) for entry in by_tool.items()), key=lambda r: (-r.score, r.tool)
    )
    return Recommendations(ranked[: args.limit])


def _recommend(tool: str, outcomes: list[tuple[Stored, float]]) -> Recommendation:
    weights = [max(likeness, min(_UNLIKE, 1 / len(outcomes))) for _, likeness in outcomes]
    won = sum(
        w
        for (memory, _), w in zip(outcomes, weights, strict=True)
        if memory.metadata.get("success")
    )
    rate = (won + _PRIOR_TRIES / 2) / (sum(weights) + _PRIOR_TRIES)
    similar = [memory for memory, likeness in outcomes if likeness > 0]
    counted = similar or [memory for memory, _ in outcomes]
    ms, tokens = (_mean(counted, name) for name in ("duration_ms", "tokens"))
    cost = min((ms or 0) / 10_000, 1) + min((tokens or 0) / 10_000, 1)
    fit = 0.5 + 0.5 * max(likeness for _, likeness in outcomes)
    return Recommendation(
        tool=tool,
        score=round(rate * fit * (1 - _COST * cost), 3),
        tries=len(counted),
        similar=bool(similar),
        success_rate=round(fmean(bool(m.metadata.get("success")) for m in counted), 3),
        mean_ms=ms,
        mean_tokens=tokens,
    )


def _mean(outcomes: list[Stored], name: str) -> int | None:
    values = [value for m in outcomes if isinstance(value := m.metadata.get(name), int | float)]
    return round(fmean(values)) if values else None
