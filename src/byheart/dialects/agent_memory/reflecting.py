"""The tool `reflect`."""

from collections import Counter

from byheart import times
from byheart.dialects import uuids
from byheart.dialects.agent_memory import arguments, labels
from byheart.features import outcomes, preferences
from byheart.features.tidy import DOUBTFUL
from byheart.memory.core import Core
from byheart.memory.whole import finding, tending
from byheart.memory.whole.finding import Filter, Stored
from byheart.model.caller import Caller
from byheart.quoting import label

_FEWEST = 5
_NAMED = 5


def reflect(core: Core, caller: Caller, args: arguments.Reflect) -> str:
    where = Filter(since=args.since * 1000)
    among = labels.among(
        core, caller, where=where, repo_path=args.repo_path, workspace=args.workspace
    )
    rows = [held.memory for held in finding.every(core, caller, among)]
    if len(rows) < _FEWEST:
        summary = f"Not enough memories to reflect on: {len(rows)} of the {_FEWEST} needed."
        return _report(summary, [], (0, 0, 0), ["Save more memories, or widen the filters."])
    merged, survey = tending.merge_repeats(core, caller, rows, labels.of)
    ids = {memory.id for memory in rows}
    taught = preferences.every(core, caller, among.project)
    learned = sum(not p.stated and not ids.isdisjoint(p.sources) for p in taught)
    doubtful = [memory for memory in rows if memory.confidence < DOUBTFUL]
    conflicts = [(old, new) for old, new in survey.conflicts if {old.id, new.id} <= ids]
    actions = [
        *(
            f"Check whether [{label(uuids.shown(new))}] outdates [{label(uuids.shown(old))}]."
            for old, new in conflicts[:_NAMED]
        ),
        *(f"Confirm or correct [{label(uuids.shown(memory))}]." for memory in doubtful[:_NAMED]),
    ]
    summary = (
        f"Analyzed {len(rows)} memories, merged {merged}, learned {learned} preferences, "
        f"flagged {len(doubtful)}."
    )
    counts = (merged, learned, len(doubtful))
    return _report(summary, _insights(core, caller, rows), counts, actions or ["None."])


def _insights(core: Core, caller: Caller, rows: list[Stored]) -> list[str]:
    kinds = Counter(memory.kind for memory in rows)
    lines = [
        f"{n / len(rows):.0%} of the memories are of type {label(kind)}."
        for kind, n in kinds.most_common()
        if n > 0.3 * len(rows)
    ]
    if kinds["correction"]:
        lines.append(f"Corrections recorded: {kinds['correction']}.")
    if tries := outcomes.successes(core, caller, times.now() - 7 * times.DAY):
        lines.append(f"Tool success rate in the last 7 days: {sum(tries) / len(tries):.0%}.")
    return lines


def _report(summary: str, insights: list[str], counts: tuple[int, ...], actions: list[str]) -> str:
    blocks = (
        [summary],
        ["Insights:", *(f"- {line}" for line in insights)],
        ["Merged memories: {}\nNew preferences: {}\nLow confidence: {}".format(*counts)],
        ["Recommended actions:", *(f"- {line}" for line in actions)],
    )
    return "\n\n".join(map("\n".join, blocks))
