"""The memories that name a shell command."""

import re

from byheart.features.hooks.conversation import Conversation
from byheart.features.hooks.lines import Match, is_own_rule, is_rule
from byheart.features.hooks.sources import Sources
from byheart.model import shell
from byheart.model.arguments import Find

_MOST, _READ = 2, 30
# What happened once says nothing about running the command again.
_RECORDS = ("log", "conversation", "summary")


def matches(sources: Sources, conversation: Conversation, script: str) -> list[Match]:
    found: dict[str, Match] = {}
    for words in shell.commands(script):
        name = shell.name(words)
        # A second store is asked once for each command, since asking it is slow.
        asked = sources.second and not conversation.mark(conversation.key("asked", name))
        where, naming = sources.here() if asked else sources, _naming(words, name)
        for match in where.find(Find(query=name, by_words=True, limit=_READ)):
            memory = match.memory
            if memory.kind not in _RECORDS and re.search(naming, f"{memory.title} {memory.text}"):
                found[memory.id] = match.because("names the command")
    return sorted(found.values(), key=_precedence)[:_MOST]


def _naming(words: list[str], name: str) -> str:
    """A program alone, such as `make` or `find`, counts only where it reads as a command."""
    program, end = re.escape(words[0]), r"(?![\w:/-]|\.\w)"
    forms = [rf"{re.escape(name)}{end}"] if " " in name else []
    forms += (rf"{program} {re.escape(w)}{end}" for w in words[1:6] if re.match(r"-+\w", w))
    forms.append(rf"(?<=`){program}`")
    if " " not in name:
        forms.append(rf"(?:`|\b(?i:run|running|use|using|call) ){program}{end}(?! [a-z:-]+`)")
    return rf"(?<![\w./-])(?:{'|'.join(forms)})"


def _precedence(match: Match) -> tuple[bool, bool, float, float]:
    memory = match.memory
    return not is_own_rule(memory), not is_rule(memory), -memory.importance, -match.lead
