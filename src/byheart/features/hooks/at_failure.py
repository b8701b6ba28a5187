"""The known fix for an error, from a failed command or from output that a person pasted."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from byheart.features.hooks.lines import Match
from byheart.features.hooks.sources import Sources
from byheart.model import secrets, shell
from byheart.model.arguments import Find
from byheart.search.terms import STOP_WORDS

QUOTES = "quotes the error"
_MOST, _READ = 2, 8
_COMPARED = 3000
_WORD = re.compile(r"\w+(?:[-.]\w+)*")
_QUOTATION = re.compile(r'"([^"\n]+)"|`([^`\n]+)`|“([^“”\n]+)”')
_VALUE = re.compile(r"(?<!\w)['‘]([\w./@:-]+)['’]")
"""As tools name the thing that is at fault."""
_CODE = re.compile(r"\b(?:[A-Z]+-?\d{3,}|E[A-Z]{4,}|[A-Za-z]+(?:_[A-Za-z\d]+)+)\b(?<!ERROR)")
# A memory quotes a line if they share so many words in a row. One fewer will do where that is a
# whole quotation in the memory, or most of the line.
_RUN, _MOST_OF_LINE = 4, 0.6
# The lead that a memory needs if it quotes nothing, and if it has the error's code. Everything
# about errors is near an error, so these are higher than at a prompt.
_LEAD, _LEAD_WITH_CODE = 0.33, 0.15


def matches(sources: Sources, output: str, *, failed: bool = False) -> list[Match]:
    if not (lines := shell.error_lines(secrets.redact(output), failed=failed)):
        return []
    error = "\n".join(lines)
    found = sources.find(Find(query=error, limit=_READ))
    found = [match for match in found if not is_about_another(_text(match), error)]
    if not found:
        return []
    if quoting := _quoting(found, lines):
        return quoting
    best = max(found, key=lambda match: match.lead)
    if set(_CODE.findall(error)).intersection(_CODE.findall(_text(best))):
        known = best.lead >= _LEAD_WITH_CODE
    else:
        known = best.strong and best.lead >= _LEAD
    return [best.because("stands out for the error")] if known else []


def _text(match: Match) -> str:
    return f"{match.memory.title} {match.memory.text[:_COMPARED]}"


def is_about_another(text: str, error: str) -> bool:
    """The fix for `No module named 'yaml'` is none for `No module named 'redis'`."""
    theirs, ours = _VALUE.findall(text), _VALUE.findall(error)
    shared = any(value in error for value in theirs) or any(value in text for value in ours)
    return bool(theirs and ours) and not shared


def _quoting(found: Sequence[Match], lines: Sequence[str]) -> list[Match]:
    """Those that quote the most of a line."""
    lengths = {match: max(_quoted(_text(match), line) for line in lines) for match in found}
    longest = max(lengths.values(), default=0)
    best = (match for match in found if lengths[match] == longest > 0)
    return [match.because(QUOTES) for match in best][:_MOST]


def _quoted(text: str, line: str) -> int:
    """How many words of the line the text quotes. 0 if they could be shared by chance."""
    theirs, ours = _words(text), _words(line)
    start, _, size = SequenceMatcher(None, ours, theirs, autojunk=False).find_longest_match()
    run = ours[start : start + size]
    if size < _RUN - 1 or sum(word not in STOP_WORDS for word in run) < 2:
        return 0
    if run in (_words("".join(parts)) for parts in _QUOTATION.findall(text)):
        return size
    following = ours[start + size : start + size + 1]
    if any(value.lower() in following and value not in text for value in _VALUE.findall(line)):
        return 0  # it stops just short of what is at fault
    return size if size >= min(_RUN, _MOST_OF_LINE * len(ours)) else 0


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())
