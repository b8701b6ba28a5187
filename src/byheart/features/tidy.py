"""Reports what needs attention in one scope, and merges true repeats on request."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from byheart.access import scopes
from byheart.errors import InvalidInput, NotFound
from byheart.features.survey import Survey, survey
from byheart.features.sync import conflicts
from byheart.memory import fading, revise, views, writing
from byheart.memory.call import Call
from byheart.memory.writing import Writer
from byheart.model import fields, ids, limits
from byheart.model.arguments import Group, Tidy
from byheart.model.rows import Stored
from byheart.quoting import label
from byheart.search import updates
from byheart.store import memories

FADED = fading.STAGES["dormant"]
DOUBTFUL = 0.3
_DISLIKED = -0.5
_SHOWN = 160
_MERGED_AT_ONCE = 200


class Glimpse(Struct):
    id: str
    text: str


class Finding(Struct, omit_defaults=True):
    memories: list[Glimpse]
    """Oldest first."""
    draft: str | None = None


class Tidied(Struct, kw_only=True, omit_defaults=True):
    scope: str
    memories: int
    found: dict[str, int] = {}
    """How many there are of each type of finding. The lists below hold the first few."""
    repeats: list[Finding] = []
    conflicts: list[Finding] = []
    clusters: list[Finding] = []
    faded: list[Finding] = []
    low_confidence: list[Finding] = []
    insights: list[str] = []
    merged: int = 0
    restored: int = 0
    run: str | None = None
    note: str | None = None


class Groups(Struct):
    """Ids, the oldest of a group first."""

    repeats: list[list[str]]
    conflicts: list[list[str]]
    alike: list[list[str]]


def tidy(call: Call, args: Tidy) -> Tidied:
    if args.apply and args.undo:
        raise InvalidInput("Give either `apply` or `undo`, not both.")
    project = call.project
    scope = scopes.choose(call.caller, project, args.scope)
    with call.read() as tx:
        spaces = call.visible(tx, scope)
    restored = _undo(call, args.undo) if args.undo else 0
    found = survey(call.core, spaces, args.threshold, call.progress)
    groups = findings(found, call.now)
    groups["conflicts"] = conflicts.versions(call, spaces) + groups["conflicts"]
    reply = Tidied(
        scope=scope,
        memories=len(found.memories),
        found={name: len(items) for name, items in groups.items()},
        insights=_insights(found.memories, call.now),
        restored=restored,
    )
    for name, items in groups.items():
        listed = [
            Finding([_glimpse(memory) for memory in group[-8:]]) for group in items[: args.limit]
        ]
        setattr(reply, name, listed[: views.fitting(listed, limits.REPLY // 6)])
    if args.draft:
        from byheart.features import drafts

        for finding, group in zip(reply.clusters, groups["clusters"], strict=False):
            finding.draft = drafts.summarise(call.core.settings, group[-8:])
    if args.apply and found.repeats:
        reply.run = ids.new()
        reply.merged = _merge(call, found.repeats, reply.run)
        reply.note = f"Merged by superseding. To undo it, run tidy with undo: {reply.run}."
    elif groups["conflicts"] or found.clusters:
        reply.note = (
            "To settle a conflict or a cluster, remember the right text with their ids in "
            "`replaces`."
        )
    return reply


def group(call: Call, args: Group) -> Groups:
    """Surveys the caller's private memories, and changes nothing."""
    import networkx

    with call.read() as tx:
        own = [space for space in call.visible(tx, args.scope) if space.owner == call.caller.member]
    found = survey(call.core, own, args.threshold)
    # The clusters leave out repeats and conflicts, but those too are about one thing.
    close = [pair for pair in found.conflicts if updates.overlap(*pair) >= args.threshold]
    graph: networkx.Graph[int] = networkx.Graph()
    for related in (*found.clusters, *found.repeats, *close):
        networkx.add_path(graph, [memory.seq for memory in related])
    ids = {memory.seq: memory.id for memory in found.memories}
    return Groups(
        [[memory.id for memory in repeats] for repeats in found.repeats],
        [[old.id, new.id] for old, new in found.conflicts],
        [[ids[seq] for seq in sorted(seqs)] for seqs in networkx.connected_components(graph)],
    )


def findings(found: Survey, now: int) -> dict[str, list[list[Stored]]]:
    faded = sorted((fading.score(memory, now), n) for n, memory in enumerate(found.memories))
    doubtful = [m for m in found.memories if m.confidence < DOUBTFUL or m.valence < _DISLIKED]
    return {
        "repeats": found.repeats,
        "conflicts": [list(pair) for pair in found.conflicts],
        "clusters": found.clusters,
        "faded": [[found.memories[n]] for score, n in faded if score < FADED],
        "low_confidence": [[m] for m in sorted(doubtful, key=lambda m: m.confidence + m.valence)],
    }


def _glimpse(memory: Stored) -> Glimpse:
    return Glimpse(
        memory.id, memory.text if len(memory.text) <= _SHOWN else memory.text[:_SHOWN] + "…"
    )


def _insights(rows: Sequence[Stored], now: int) -> list[str]:
    if not rows:
        return []
    kinds = Counter(memory.kind for memory in rows).most_common(3)
    tags = Counter(tag for memory in rows for tag in memory.tags).most_common(5)
    stages = Counter(fading.stage(fading.score(memory, now)) for memory in rows)
    tasks = sum(memory.kind == "task" and memory.status != "done" for memory in rows)
    used = sum(memory.accessed_at is not None for memory in rows)
    lines = [
        "Commonest kinds: "
        + ", ".join(f"{label(kind)} {n / len(rows):.0%}" for kind, n in kinds)
        + ".",
        tags and "Commonest tags: " + ", ".join(f"{label(tag)} {n:,}" for tag, n in tags) + ".",
        "Fading: " + ", ".join(f"{stages[s]:,} {s}" for s in fading.STAGES if stages[s]) + ".",
        f"Recalled or rated helpful at least once: {used:,} of {len(rows):,}.",
        tasks and f"Tasks not marked done: {tasks:,}.",
    ]
    return [line for line in lines if isinstance(line, str)]


def reason(run: str) -> str:
    """What the history says of a run's changes, and so how they are found again."""
    return f"a repeat, merged by tidy run {run}"


def _merge(call: Call, repeats: list[list[Stored]], run: str) -> int:
    """The oldest of a group stays, as that is when it became true. It gains the rest's labels."""
    merged = 0
    for start in range(0, len(repeats), _MERGED_AT_ONCE):
        groups = repeats[start : start + _MERGED_AT_ONCE]
        with writing.writer(call, reason(run)) as writer:
            tx = writer.tx
            now = memories.by_seq(tx, (memory.seq for group in groups for memory in group))
            for group in groups:
                unchanged = [
                    now[m.seq] for m in group if m.seq in now and now[m.seq].version == m.version
                ]
                if len(unchanged) > 1 and _may_merge(writer, unchanged):
                    keeper, *others = unchanged
                    merged += len(revise.merge_repeats(writer, keeper, others).forgotten)
        call.progress("Merging", start + len(groups), len(repeats))
    return merged


def _may_merge(writer: Writer, group: list[Stored]) -> bool:
    try:
        fields.validate(replace(group[0], **fields.merged(group[0], group)))
    except InvalidInput:  # their labels are too many for one memory
        return False
    return writer.may_change(group[0])  # a group has one author


def _undo(call: Call, run: str) -> int:
    """Takes back the run's changes, except where a memory has changed again since."""
    with writing.writer(call, f"undid tidy run {run}") as writer:
        tx, restored = writer.tx, 0
        spaces = [
            space.id for space in scopes.owned(tx, call.caller) + scopes.shared(tx, call.caller)
        ]
        seqs = [seq for (seq,) in tx.all("changed_for", spaces=spaces, reason=reason(run))]
        if not seqs:
            raise NotFound(
                f"There is no tidy run {run!r}.", "Give the `run` that `apply` replied with."
            )
        history = memories.history(tx, seqs)
        for seq, memory in memories.by_seq(tx, seqs).items():
            if (last := history[seq][-1]).reason == reason(run):
                if last.version == 1:  # the run made it, of the others
                    writer.change(memory, "archived", state="archived")
                    continue
                retired = "state" in last.was
                writer.change(
                    memory,
                    "restored" if retired else "revised",
                    **last.was,
                    **({"ended_at": None} if retired else {}),
                )
                restored += retired
    return restored
