"""Reports what needs attention in one scope, and merges true repeats on request."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from byheart.errors import InvalidInput, NotFound
from byheart.memory import ids, limits, projects, scopes, views, writing
from byheart.memory.caller import Caller
from byheart.memory.core import Core, Progress, no_progress
from byheart.memory.extra_arguments import Tidy
from byheart.memory.tending import fading
from byheart.memory.tending.survey import Survey, survey
from byheart.memory.writing import Writer
from byheart.quoting import label
from byheart.store import memories
from byheart.store.rows import Stored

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


def tidy(core: Core, caller: Caller, args: Tidy, progress: Progress = no_progress) -> Tidied:
    if args.apply and args.undo:
        raise InvalidInput("Give either `apply` or `undo`, not both.")
    project = projects.locate(core.store, caller, args.project)
    scope = scopes.choose(caller, project, args.scope)
    with core.store.read() as tx:
        spaces = scopes.visible(tx, caller, project, scope)
    restored = _undo(core, caller, args.undo) if args.undo else 0
    found = survey(core, spaces, args.threshold, progress)
    groups = findings(found, core.now())
    reply = Tidied(
        scope=scope,
        memories=len(found.memories),
        found={name: len(items) for name, items in groups.items()},
        insights=_insights(found.memories, core.now()),
        restored=restored,
    )
    for name, items in groups.items():
        listed = [
            Finding([_glimpse(memory) for memory in group[-8:]]) for group in items[: args.limit]
        ]
        setattr(reply, name, listed[: views.fitting(listed, limits.REPLY // 6)])
    if args.draft:
        from byheart.memory.tending import drafts

        for finding, group in zip(reply.clusters, groups["clusters"], strict=False):
            finding.draft = drafts.summarise(core.settings, group[-8:])
    if args.apply and found.repeats:
        reply.run = ids.new()
        reply.merged = _merge(core, caller, found.repeats, reply.run, progress)
        reply.note = f"Merged by superseding. To undo it, run tidy with undo: {reply.run}."
    elif found.conflicts or found.clusters:
        reply.note = (
            "To settle a conflict or a cluster, remember the right text with their ids in "
            "`replaces`."
        )
    return reply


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


def _reason(run: str) -> str:
    return f"a repeat, merged by tidy run {run}"


def _merge(
    core: Core, caller: Caller, repeats: list[list[Stored]], run: str, progress: Progress
) -> int:
    """The oldest of a group stays, as that is when it became true. It gains the rest's labels."""
    merged = 0
    for start in range(0, len(repeats), _MERGED_AT_ONCE):
        groups = repeats[start : start + _MERGED_AT_ONCE]
        with writing.writer(core.store.write(), caller, _reason(run)) as writer:
            tx = writer.tx
            now = memories.by_seq(tx, (memory.seq for group in groups for memory in group))
            for group in groups:
                unchanged = [
                    now[m.seq] for m in group if m.seq in now and now[m.seq].version == m.version
                ]
                if len(unchanged) > 1 and writer.may_change(unchanged[0]):  # a group has one author
                    merged += _merge_group(writer, unchanged)
        progress("Merging", start + len(groups), len(repeats))
    return merged


def _merge_group(writer: Writer, group: list[Stored]) -> int:
    tags = list(dict.fromkeys(tag for memory in group for tag in memory.tags))
    files = list(dict.fromkeys(path for memory in group for path in memory.files))
    if len(tags) > limits.TAGS or len(files) > limits.FILES:
        return 0
    pinned = any(memory.pinned for memory in group)
    keeper = writer.change(group[0], "revised", tags=tags, files=files, pinned=pinned)
    for memory in group[1:]:
        writer.supersede(memory, keeper)
    return len(group) - 1


def _undo(core: Core, caller: Caller, run: str) -> int:
    """Takes back the run's changes, except where a memory has changed again since."""
    with writing.writer(core.store.write(), caller, f"undid tidy run {run}") as writer:
        tx, restored = writer.tx, 0
        spaces = [space.id for space in scopes.owned(tx, caller) + scopes.shared(tx, caller)]
        seqs = [seq for (seq,) in tx.all("changed_for", spaces=spaces, reason=_reason(run))]
        if not seqs:
            raise NotFound(
                f"There is no tidy run {run!r}. Give the `run` that `apply` replied with."
            )
        history = memories.history(tx, seqs)
        for seq, memory in memories.by_seq(tx, seqs).items():
            if (last := history[seq][-1]).reason == _reason(run):
                retired = "state" in last.was
                writer.change(
                    memory,
                    "restored" if retired else "revised",
                    **last.was,
                    **({"ended_at": None} if retired else {}),
                )
                restored += retired
    return restored
