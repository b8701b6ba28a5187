"""The prompts. Each asks the agent to use the tools, and reads no data itself."""

from byheart import dialects
from byheart.dialects.mnemoverse import arguments
from byheart.dialects.mnemoverse.wording import literal
from byheart.mcp.catalogue import Json, prompt_result
from byheart.memory.core import Core
from byheart.model import agent_rules
from byheart.model.caller import Caller

_PLACES = {
    "claude-code": "Claude Code: CLAUDE.md",
    "claude-ai": agent_rules.WEB_PLACES["claude-web"],
    "cursor": "Cursor: .cursor/rules/memory.mdc, with `alwaysApply: true` in its frontmatter",
    "codex": "Codex: AGENTS.md",
}


def recall(core: Core, caller: Caller, args: arguments.Recall) -> Json:
    return prompt_result(
        f"Search with memory_read for {literal(args.topic)}. Summarise what comes back, and add "
        "nothing to it. If nothing does, say so."
    )


def save(core: Core, caller: Caller, args: arguments.SaveInsight) -> Json:
    where = f" in the domain {literal(args.domain)}" if args.domain else ""
    return prompt_result(
        f"Save this with memory_write{where}, and tell me whether it was stored:\n\n{args.insight}"
    )


def brief(core: Core, caller: Caller, args: arguments.WhatDoYouKnow) -> Json:
    return prompt_result(
        f"Search with memory_read for {literal(args.subject)}, in more than one wording. Brief me "
        "from the results alone, and point out gaps and conflicts."
    )


def setup(core: Core, caller: Caller, args: arguments.Setup) -> Json:
    places = [_PLACES[args.host]] if args.host in _PLACES else _PLACES.values()
    listed = "\n".join(f"- {place}" for place in places)
    return prompt_result(
        "Show me the rules below and where they go, and offer to add them there. Keep what is "
        f"there already.\n\n{listed}\n\n{agent_rules.long(dialects.tools('mnemoverse'))}"
    )
