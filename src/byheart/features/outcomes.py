"""How tools did on tasks. Outcomes are memories in a space that recall never covers."""

from collections import defaultdict
from statistics import fmean

from msgspec import Struct

from byheart.access import scopes
from byheart.memory import reading, remember, writing
from byheart.memory.call import Call
from byheart.model.arguments import Find, RecommendTools, RecordOutcome, Save
from byheart.model.caller import Caller
from byheart.model.rows import ACTIVE, Filter, Space, Stored, agrees
from byheart.store import memories
from byheart.store.base import Transaction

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


def record_outcome(call: Call, args: RecordOutcome) -> Recorded:
    facts = {
        name: getattr(args, name)
        for name in ("tool", "success", "duration_ms", "tokens", "summary")
    }
    metadata = (args.metadata or {}) | {name: v for name, v in facts.items() if v is not None}
    # Hooks record these, so the vector is left for later.
    memory = remember.draft(call, Save(text=args.task, kind=SCOPE, metadata=metadata))
    with writing.writer(call) as writer:
        memory.space = scopes.open_space(writer.tx, call.caller, SCOPE, "", "")[0].id
        old = writer.tx.all("beyond_newest", space=memory.space, kept=_KEPT, limit=_PRUNED_AT_MOST)
        if len(old) >= _PRUNED_AT_LEAST:
            writer.discard(list(memories.by_seq(writer.tx, (seq for (seq,) in old)).values()))
        writer.add(writing.New(memory))
    return Recorded(memory.id)


def spaces(tx: Transaction, caller: Caller) -> list[Space]:
    return scopes.find_space(tx, caller, SCOPE, "", "")


def successes(call: Call, since: int) -> list[bool]:
    """Whether each outcome from that time on was a success."""
    with call.read() as tx:
        rows = memories.newest(tx, spaces(tx, call.caller), Filter(since=since), _KEPT)
    return [bool(memory.metadata.get("success")) for memory in rows]


def recommend_tools(call: Call, args: RecommendTools) -> Recommendations:
    found = reading.find(call, Find(query=args.task, limit=200), lambda tx: spaces(tx, call.caller))
    # Some outcomes have no vector yet, or miss the cut. The best hit for a task speaks for all.
    likeness = {
        row.stored.text: min(max((row.hit.meaning or row.hit.keywords) - 0.25, 0) / 0.35, 1)
        for row in reversed(found.results)
        if row.hit
    }
    with call.read() as tx:
        rows = {m.seq: m for m in memories.newest(tx, spaces(tx, call.caller), ACTIVE, _KEPT)}
    labels = getattr(args, "labels", None)
    by_tool: dict[str, list[tuple[Stored, float]]] = defaultdict(list)
    for memory in (rows | {row.stored.seq: row.stored for row in found.results}).values():
        if isinstance(tool := memory.metadata.get("tool"), str) and agrees(memory, labels):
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
