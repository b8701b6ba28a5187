"""Finds the aliases that a text states, such as "Kubernetes (k8s)".

A memory that states one is indexed under a marker for each name. So an alias applies just where
that memory is recalled, and goes when the memory goes.
"""

import re

from byheart.search.terms import STOP_WORDS

MARK = "="
LONGEST = 4
"""Words in a name."""

_WORD = r"[^\W_](?:[\w.+#-]{0,40}[\w+#])?"
_NAME = rf'"[^"\n]{{1,100}}"|`[^`\n]{{1,100}}`|{_WORD}'
_SAID = (
    r"(?:is |are )?(?:also known as|also called|a\.k\.a\.|aka|short for|stands for|"
    r"an alias (?:of|for))"
)
_CUES = ("also known", "also called", "a.k.a", "aka ", "short for", "stands for", "an alias")


def marker(name: str) -> str:
    return MARK + " ".join(re.findall(r"[\w+#]+", name.casefold()))


def stated(text: str) -> list[tuple[str, str]]:
    """Pairs of names that mean the same."""
    pairs = []
    if "(" in text:
        for found in re.finditer(r" \(([^()\n]{2,60})\)", text):
            before = re.split(r"[,;:()\n]|\. ", text[max(found.start() - 80, 0) : found.start()])
            if pair := _abbreviation(before[-1].split()[-LONGEST:], found[1].split()):
                pairs.append(pair)
    if any(map(text.__contains__, _CUES)):
        for found in re.finditer(
            rf"(?<![\w.+#-])({_NAME}),? \(?{_SAID} (?:the )?({_NAME})((?: {_WORD}){{0,3}})", text
        ):
            short, words = found[1].strip('"`'), [found[2].strip('"`'), *found[3].split()]
            spans = (words[:count] for count in range(len(words), 0, -1))
            long = next((span for span in spans if _shortens(short, span)), words[:1])
            if short.lower() not in STOP_WORDS:
                pairs.append((" ".join(long), short))
    return [pair for pair in pairs if marker(pair[0]) != marker(pair[1])]


def _abbreviation(before: list[str], inside: list[str]) -> tuple[str, str] | None:
    """Brackets hold many things. Only a name and its own short form count."""
    if len(inside) == 1:
        for count in range(1, len(before) + 1):
            if _shortens(inside[0], before[-count:]):
                return " ".join(before[-count:]), inside[0]
    if before and 0 < len(inside) <= LONGEST and _shortens(before[-1], inside):
        return " ".join(inside), before[-1]
    return None


def _shortens(short: str, words: list[str]) -> bool:
    short, long = short.lower(), " ".join(words).lower()
    if not short.isalnum() or not 2 <= len(short) < len(long) - 1 or short[0] != long[0]:
        return False
    if numeronym := re.fullmatch(r"\D(\d+)(\D)", short):  # k8s, i18n
        return len(long) == int(numeronym[1]) + 2 and long[-1] == numeronym[2]
    # Its letters come in order, and it starts on the last word too.
    letters = iter(long)
    return all(letter in letters for letter in short) and words[-1][0].lower() in short
