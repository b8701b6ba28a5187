"""Reads the preferences that a text states outright, such as "I prefer tabs to spaces"."""

import re

from byheart.search import terms

CUES = (
    "prefer like want always usually never avoid keep use limit save reduce token concise brief "
    "detailed don't"
)
"""Words of which every such statement has one, to find them by."""

_PHRASE = r"([^,;\n]{2,120}?)(?:[.!](?:\s|$)|[,;\n]|$| because | since )"
_WHO = r"\b(?:i|we|user|team)(?: really| would| strongly|'d)? "
# A note often leaves out who. A bare "like" there means "such as".
_CLAUSE = r"(?:^(?:correction: )?(?:please )?|(?<=[.,;:!] ))(?!like )"
# A setting has one value at a time.
_SETTINGS = (
    (
        "style/verbosity",
        "concise",
        r"\bkeep (it|them|answers|replies|responses) (short|concise|brief)\b|\b(be|prefers?|"
        r"wants?|likes?) (concise|brief)\b|\b(prefers?|wants?|likes?) short (answers|replies|"
        r"responses)\b",
    ),
    (
        "style/verbosity",
        "detailed",
        r"\b(be|prefers?|wants?|likes?|give( me)?|keep it) (more )?(detailed|thorough)\b",
    ),
    ("style/format", "bullets", r"\b(use|prefers?|wants?|likes?) (bullets?|bulleted|lists)\b"),
    ("style/format", "prose", r"\b(use|prefers?|wants?|likes?) (prose|paragraphs)\b"),
    (
        "optimization/tokens",
        "minimize",
        r"\btoken.efficient\b|\b(limit|save|reduce|minimi[sz]e) tokens\b",
    ),
    ("tool/selection_policy", "local_first", r"\b(use|prefers?) local tools\b"),
    ("tool/selection_policy", "web_search_when_needed", r"\b(use|prefers?) web search\b"),
)
# These gather: a new value stands beside the earlier ones.
_LISTS = (
    ("user/preference", rf"(?:{_WHO}|{_CLAUSE})(?:prefers?|likes?|wants?) {_PHRASE}"),
    ("tool/recommendation", rf"\b(?:always|usually) uses? {_PHRASE}"),
    (
        "user/avoid",
        rf"(?:{_WHO}|{_CLAUSE})(?:never|avoids?|don't|do not|doesn't|does not|dislikes?) "
        rf"(?:(?:uses?|likes?|wants?) )?{_PHRASE}",
    ),
)
SETTINGS = frozenset(key for key, *_ in _SETTINGS)


def stated(text: str) -> list[tuple[str, str]]:
    """Pairs of key and value."""
    text = text[:2000].replace("’", "'")
    found = [
        (key, value)
        for key, value, cue in _SETTINGS
        if (match := re.search(cue, text, re.I))
        and not re.search(r"(?i)(not|n't|never) $", text[: match.start()])
    ]
    for key, cue in _LISTS:
        found += ((key, match[1].strip()) for match in re.finditer(cue, text, re.I))
    return found


def topic(value: str) -> frozenset[str]:
    """The same for "tabs to spaces" and "spaces over tabs", so that the later one can win."""
    return frozenset(terms.terms(value)) - {"over", "rather", "instead"}
