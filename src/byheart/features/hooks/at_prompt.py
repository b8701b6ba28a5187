"""What a prompt brings: one or two memories that stand out, or none."""

import re
from functools import partial

from byheart import times
from byheart.features.hooks import at_failure
from byheart.features.hooks.lines import Match, is_own, is_own_rule, is_rule
from byheart.features.hooks.sources import Sources
from byheart.model import secrets
from byheart.model.arguments import Find
from byheart.search import periods, terms

_READ, _LOGS = 5, 5
_QUERY = 2000
"""Of a long prompt, this much of its two ends is searched. The middle is mostly pasted."""
_PASTED = 50_000
"""The most that is read for error lines."""
# A memory must be this near, since in a small store a lead comes easily. So it does with a prompt
# of few words, such as "hmm, wait", when one of them is shared by chance.
_WORDS, _NEAR = 0.35, 0.42
_SHORT, _NEAR_IF_SHORT = 3, 0.65
# It also needs this lead, unless it is so near that others may be just as good.
_LEAD, _CERTAIN = 0.16, 0.8
# A second memory is sent if it stands out by this much, or is this close to the first.
_CLEAR, _CLOSE = 0.4, 0.05
# "Push it" is too short to be a strong match, yet it is plainly about a rule on pushing.
# These words frame a rule, and are not what it is about.
_RULE_LEAD = 0.23
_FRAMING = frozenset(
    terms.terms("always never no not only must before after without all run use make keep ask go")
)
_ASKS_WHAT_HAPPENED = (
    r"(?i)\b(?:what|where|recap|summar|remind me|catch me up).{0,60}"
    r"\b(?:do|did|done|doing|work|happen|chang|ship|finish|leave|left|stop)|\b(?:recap|summar)"
)
_FEW_TERMS = 6


def matches(sources: Sources, prompt: str) -> list[Match]:
    if sources.second and secrets.kind_in(prompt):
        sources = sources.here()  # a part of a secret is no longer recognised as one
    query = _shortened(prompt)
    fixes = at_failure.matches(sources, prompt[-_PASTED:]) if "\n" in prompt else []
    return fixes or _logs(sources, query) or _standing_out(sources, query)


def _shortened(prompt: str) -> str:
    if len(prompt) <= _QUERY:
        return prompt
    start, end = prompt[: _QUERY // 2], prompt[-_QUERY // 2 :]
    return f"{start.rsplit(' ', 1)[0]} {end.split(' ', 1)[-1]}"  # no half words


def _logs(sources: Sources, query: str) -> list[Match]:
    """For "What did we do last week?", which has nothing to search for but its period."""
    if not re.search(_ASKS_WHAT_HAPPENED, query) or len(terms.terms(query)) > _FEW_TERMS:
        return []
    if not (period := periods.named_in(query, sources.call.now)):
        return []
    since, until = map(times.iso, period)
    logs = sources.find(Find(kind="log", since=since, until=until, limit=_LOGS))
    logs.sort(key=lambda match: -match.memory.at)
    return [match.because("a log of the period that the prompt names") for match in logs[:_LOGS]]


def _standing_out(sources: Sources, query: str) -> list[Match]:
    stands_out = partial(_stands_out, words=set(terms.terms(query)))
    found = list(filter(stands_out, sources.find(Find(query=query, limit=_READ))))
    if len(found) >= _READ and not all(is_own(match.memory) for match in found):
        # Others' entries have taken every place.
        own = sources.here().find(Find(query=query, limit=_READ, files=False, own=True))
        found += (match for match in own if is_own_rule(match.memory) and stands_out(match))
    if not found:
        return []
    best, *others = sorted(found, key=lambda match: -match.lead)
    seconds = [
        *(match for match in others if is_own_rule(match.memory) and match.lead >= _RULE_LEAD),
        *(match for match in others if match.memory.remote != best.memory.remote),
        *(match for match in others if match.lead >= min(_CLEAR, best.lead - _CLOSE)),
    ]
    return [match.because("stands out for the prompt") for match in (best, *seconds[:1])]


def _stands_out(match: Match, words: set[str]) -> bool:
    if (
        is_rule(match.memory)
        and match.lead >= _RULE_LEAD
        and (words - _FRAMING).intersection(terms.terms(match.memory.text[:_QUERY]))
    ):
        return True
    nearness = match.meaning + _WORDS * match.keywords
    if not match.strong or nearness < (_NEAR_IF_SHORT if len(words) <= _SHORT else _NEAR):
        return False
    return match.lead >= _LEAD or nearness >= _CERTAIN
