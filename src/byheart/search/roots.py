"""What is left of a word without its affixes, in the scripts that tell which affixes to expect."""

import re
from functools import lru_cache

from byheart.search.terms import stem, without_accents

_SNOWBALL = {
    "greek": "\u0370-\u03ff\u1f00-\u1fff",
    "russian": "\u0400-\u052f",
    "armenian": "\u0530-\u058f",
    "arabic": "\u0620-\u06ff",
    "hindi": "\u0900-\u097f",
    "tamil": "\u0b80-\u0bff",
}
_HEBREW, _HANGUL = "\u0591-\u05ea", "\uac00-\ud7af"
_SCRIPTS = _SNOWBALL | {"hebrew": _HEBREW, "korean": _HANGUL}
# "And", "that", the prepositions and the article, in the order in which they join a word.
_PREFIXES = {"hebrew": "ו?(?:[כמ]?ש)?[בכלמ]?ה?", "arabic": "[وف]?(?:[بكل]?(?:ال)?|لل)"}
_FINAL_LETTERS = str.maketrans("ךםןףץ", "כמנפצ")
_PARTICLES = (
    "들?(?:에서|에게|한테|께서|으?로[서써]?|부터|까지|보다|처럼|마다|이?랑|이?나|[에와과만])?"
    "(?:[은는이가을를의도만]|입니다|이다|이에요|예요|이?라고|이?란)?"
)


@lru_cache(maxsize=20_000)
def roots(token: str, shortest: int = 2) -> tuple[str, ...]:
    """As terms. A letter may be an affix or part of the word, so each reading gives one.

    `shortest` is the least that a prefix may leave.
    """
    found = (
        root
        for language, letters in _SCRIPTS.items()
        for word in re.findall(f"[{letters}]+", token.lower())
        for root in _readings(word, language, shortest)
    )
    return tuple(dict.fromkeys(f"~{without_accents(root)}" for root in found if root))


def _readings(word: str, language: str, shortest: int) -> list[str]:
    if language == "korean":
        ends = range(max(len(word) - 6, 1), len(word) + 1)
        return [word[:end] for end in ends if re.fullmatch(_PARTICLES, word[end:])]
    words = [word]
    if prefix := _PREFIXES.get(language):
        word = without_accents(word)
        starts = range(1, min(len(word) - shortest, 5) + 1)
        words = [word, *(word[at:] for at in starts if re.fullmatch(prefix, word[:at]))]
    if language == "hebrew":  # which Snowball lacks
        return [re.sub("(?<=...)(ים|ות|ה)$", "", w).translate(_FINAL_LETTERS) for w in words]
    # A stemmer can take a bare word's end for an ending, so the word counts as it is too.
    return words + [stem(word, language) for word in words]
