"""Takes the words of erased memories out of episodes, also of those that are learned later.

An erased sentence is remembered as a fingerprint: a short hash of each term. Many words share a
hash, so a fingerprint recognises the sentence and does not spell it.
"""

import math
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable

from byheart.history_index.lines import LABEL
from byheart.search import terms

MASK = "[erased]"
_HASHES = 1 << 14
# A sentence repeats an erased one if it has this share of that one's terms.
_SHARE = 0.6
_SENTENCE_END = re.compile(r"\n|(?<=[.!?;。]) ")
_MASKS = re.compile(rf"{re.escape(MASK)}(?: {re.escape(MASK)})+")


def sentences(text: str) -> list[set[str]]:
    """The terms of each. Beside longer ones, a sentence of two words would match by chance."""
    found = [terms.distinct(sentence) for sentence in _SENTENCE_END.split(text)]
    return [each for each in found if len(each) > 2] or [terms.distinct(text)]


def needed(count: int) -> int:
    """How many of an erased sentence's terms another must have to repeat it."""
    return max(math.ceil(_SHARE * count), min(count, 3))


def fingerprint(sentence: Iterable[str]) -> str:
    return " ".join(map(str, sorted(_hashes(sentence))))


def _hashes(found: Iterable[str]) -> set[int]:
    return {zlib.crc32(term.encode()) % _HASHES for term in found}


class Eraser:
    def __init__(self, fingerprints: Iterable[str]) -> None:
        self._erased = [set(map(int, each.split())) for each in fingerprints]
        self._holding: dict[int, list[int]] = defaultdict(list)
        for number, hashes in enumerate(self._erased):
            for hash in hashes:
                self._holding[hash].append(number)

    def mask(self, text: str) -> str:
        """A text that repeats an erased sentence loses that sentence's words, wherever they are."""
        gone: set[int] = set()
        for sentence in _SENTENCE_END.split(text) if self._erased else ():
            hashes = _hashes(terms.distinct(sentence))
            shared = Counter(number for hash in hashes for number in self._holding.get(hash, ()))
            for number, count in shared.items():
                if count >= needed(len(self._erased[number])):
                    gone |= self._erased[number]
        if not gone:
            return text

        def masked(word: re.Match[str]) -> str:
            return MASK if word[1] and gone & _hashes(terms.terms(word[1])) else word[0]

        return _MASKS.sub(MASK, re.sub(rf"{LABEL}|(\S+)", masked, text))
