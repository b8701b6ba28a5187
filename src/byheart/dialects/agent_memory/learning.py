"""Preferences, and which tools work."""

import re

from msgspec.structs import replace

from byheart import times
from byheart.api import operations
from byheart.dialects import uuids
from byheart.dialects.agent_memory import arguments
from byheart.features import preferences
from byheart.features.preferences import Preference
from byheart.mcp.catalogue import Json
from byheart.memory.core import Core
from byheart.memory.whole import finding, ties
from byheart.memory.whole.finding import Among, Filter, Stored
from byheart.model import limits
from byheart.model.arguments import Prefer, Preferences
from byheart.model.caller import Caller
from byheart.quoting import label, visible

_NAMED = 0.15


def is_avoided(correction: Stored, target: Stored | None) -> bool:
    """Whether the correction says, of a short memory, not to do that."""
    text = correction.text.removeprefix("Correction: ")
    negative = re.match(r"(?i)(do )?not\b", text)
    return bool(target and negative and max(len(text), len(target.text)) <= 200)


def every(core: Core, caller: Caller, project: str | None = None) -> list[Preference]:
    """The surest first. What a correction teaches has a key of its own, and its confidence."""
    among = Among(where=Filter(kind="correction"), project=project)
    corrections = {held.memory.id: held.memory for held in finding.every(core, caller, among)}
    found = [
        replace(p, key=f"correction/{p.key}", confidence=source.confidence)
        if (source := corrections.get(p.sources[0]))
        else p
        for p in preferences.every(core, caller, project)
    ]
    found += [
        Preference(
            key="correction/avoid_pattern",
            value=tie.target.text,
            confidence=0.85,
            stated=False,
            at=times.iso(tie.source.at),
            sources=[tie.source.id],
        )
        for tie in ties.around(core, caller, corrections.values())
        if tie.link.type == ties.CORRECTS and is_avoided(tie.source, tie.target)
    ]
    return sorted(found, key=lambda p: (-p.confidence, -times.parse(p.at, "at")))


def one_line(text: str) -> str:
    return visible(" ".join(text[: limits.WHOLE_TEXT].splitlines()))


def listed(core: Core, caller: Caller, args: arguments.Preferences) -> str:
    wanted = Preferences(key=args.key, prefix=args.prefix, min_confidence=args.min_confidence)
    lines = [
        f"{n}. {label(p.key)} = {one_line(p.value)} (confidence={p.confidence:.2f}, "
        f"sources={len(p.sources) - p.stated})"
        for n, p in enumerate(preferences.chosen(every(core, caller), wanted)[: args.limit], 1)
    ]
    return "\n".join(lines) or "No matching preferences found."


def rows(core: Core, caller: Caller) -> list[Json]:
    found = every(core, caller)[:100]
    sources = finding.get_many(core, caller, [id for p in found for id in p.sources])
    return [
        _row(p, held) for p in found if (held := [sources[i] for i in p.sources if i in sources])
    ]


def _row(preference: Preference, sources: list[Stored]) -> Json:
    own = uuids.derive(preference.key, preference.value)
    return {
        "id": uuids.shown(sources[0]) if preference.stated else own,
        "key": preference.key,
        "value": preference.value,
        "source_memory_ids": [uuids.shown(memory) for memory in sources[preference.stated :]],
        "confidence": preference.confidence,
        "created_at": min(memory.created_at for memory in sources) // 1000,
        "updated_at": max(memory.updated_at for memory in sources) // 1000,
    }


def prefer(core: Core, caller: Caller, args: arguments.Prefer) -> str:
    setting = Prefer(key=args.key, value=args.value, confidence=args.confidence)
    memory = finding.get(core, caller, preferences.prefer(core, caller, setting).id)
    core.activity.count(caller, "prefer")
    return f"Preference set [{label(uuids.shown(memory))}]: {args.key} = {args.value}"


def record(core: Core, caller: Caller, args: arguments.Outcome) -> str:
    others = ("args_hash", "context", "workspace", "repo_path")
    given = {
        "tool": args.tool_name,
        "task": args.task_summary,
        "success": args.success,
        "duration_ms": args.duration_ms,
        "tokens": args.tokens_used,
        "summary": args.outcome_summary,
        "metadata": {name: value for name in others if (value := getattr(args, name))},
    }
    id = operations.run(core, caller, "record_outcome", given).id
    return f"Tool outcome recorded [{uuids.encode(id)}] for {args.tool_name}."


def recommend(core: Core, caller: Caller, args: arguments.Recommend) -> str:
    task = f"{args.task} {args.context or ''}"[: limits.QUERY]
    tools = operations.run(core, caller, "recommend_tools", {"task": task, "limit": 20}).tools
    for tool in tools:
        if re.search(rf"(?i)(?<!\w){re.escape(tool.tool)}(?!\w)", args.task):
            tool.score = min(tool.score + _NAMED, 1.0)
    lines = []
    for n, tool in enumerate(sorted(tools, key=lambda tool: -tool.score)[: args.limit], 1):
        reasons = (
            f"{tool.success_rate:.0%} historical success",
            tool.mean_tokens is not None and f"avg {tool.mean_tokens} tokens",
            tool.mean_ms is not None and f"avg {tool.mean_ms}ms",
            tool.similar and "task pattern match",
        )
        because = ", ".join(reason for reason in reasons if isinstance(reason, str))
        lines.append(f"{n}. {visible(tool.tool)} (score={tool.score:.2f})\n   {because}")
    return "\n".join(lines) or "No tool history available. remember_tool_outcome records some."
