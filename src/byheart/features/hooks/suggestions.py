"""One line that suggests a save: when a person states a rule, or a struggle has ended."""

from byheart.features.hooks.conversation import Conversation, HookEvent
from byheart.features.hooks.lines import Match, is_rule
from byheart.features.hooks.sources import Sources
from byheart.model import prompts, secrets, shell
from byheart.model.arguments import Find

_RULE = (
    "This prompt seems to state a lasting rule that memory lacks. If it is meant for later "
    "conversations too, the memory tool `{}` keeps it."
)
_FIX = (
    "That command failed several times and now works. If the cause could come back, the memory "
    "tool `{}` keeps the error line with its fix."
)
_MOST_RULES = 2
_STRUGGLE = 2
_KNOWN = 0.5
"""A strong match with this share of a rule's words says it already."""


def for_rule(sources: Sources, event: HookEvent) -> str:
    conversation = event.conversation
    for rule in prompts.stated_rules(event.prompt)[:_MOST_RULES]:
        if secrets.kind_in(rule):
            continue
        found = sources.find(Find(query=rule, limit=3))
        if any(_says_it(match) for match in found):
            continue
        new = conversation.mark(conversation.key("rule", rule))
        if new and _count(conversation, "suggested-rule", _MOST_RULES):
            return _RULE.format(conversation.tools.remember)
    return ""


def _says_it(match: Match) -> bool:
    return match.strong and (is_rule(match.memory) or match.keywords >= _KNOWN)


def for_fix(event: HookEvent, *, known: bool) -> str:
    """Counts each command's failures until it works. `known`: memory has this failure's fix."""
    conversation, struggled = event.conversation, False
    for words in shell.commands(event.command):
        key = conversation.key("failed", shell.name(words))
        if event.failed and not known and shell.error_lines(event.error):
            _count(conversation, key, _STRUGGLE)
        elif known or not event.failed:
            failures = sum(conversation.unmark(f"{key}-{n}") for n in range(_STRUGGLE))
            struggled |= failures == _STRUGGLE
    if struggled and not event.failed and _count(conversation, "suggested-fix", 1):
        return _FIX.format(conversation.tools.remember)
    return ""


def _count(conversation: Conversation, name: str, most: int) -> bool:
    """False once `most` have been counted."""
    return any(conversation.mark(f"{name}-{number}") for number in range(most))
