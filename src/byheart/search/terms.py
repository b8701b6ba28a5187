"""Turns queries and memories alike into the terms of the keyword index, in any language."""

import re
import sys
import threading
from functools import cache, lru_cache
from typing import Any

from byheart import unicode

STOP_WORDS = frozenset(
    """a about am an and any are aren as at be been being but by can could d did didn do does
    doesn doing don for from had has have having he her here hers him his how i if in into is isn
    it its just ll m me my of on or our ours re s shall she should so some such t than that the
    their theirs them then there these they this those to us ve very was wasn we were what when
    where which while who whom whose why will with would you your yours""".split()  # noqa: SIM905
)
# Without those that are as common in German, Dutch or Italian.
_ENGLISH_WORDS = STOP_WORDS - {"in", "an", "am", "so", "was"}
# Frequent words of other languages in Latin script that are rare in English and in code.
_FOREIGN_WORDS = frozenset(
    """der die das und ist nicht ein eine einer einen den dem des mit von für auf wird werden wurde
    wurden sind wir wie welche welcher welches wer wann warum im zu zum zur bei nach auch
    le la les une est et du dans pour que qui avec sur pas nous sont quel quelle
    el los las una del por para con es se en qué cuál cómo
    il di che sono della gli não uma são
    het een van niet voor zijn och är att det som på inte og ikke
    jest nie się że ve bir için bu yang dan untuk dengan tidak
    của là và không được có trong những các""".split()  # noqa: SIM905
)
# Statements seldom hold these, so in a query they would look rare and telling.
QUESTION_WORDS = frozenset(
    """wer wen wem wessen wo wann warum wie welche welcher welches welchen welchem viele
    quel quelle quels quelles quand pourquoi combien où qué quién cuál cuándo cómo dónde cuántos
    cuántas qual quem quando onde quantos perché wanneer waarom welke hoeveel
    gì nào đâu nhiêu что кто где когда почему какой какая какие сколько""".split()  # noqa: SIM905
)
_SAMPLE = 1000

VERSION = 2
"""Raise this when terms or passages change. Stores then rebuild their index."""

_LONGEST_CACHED = 32
_LONGEST = 80
_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_PAIRED = _HAN + "\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af"  # with kana and hangul
_TRIPLED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Myanmar, Khmer
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # not in \w
_FOLDED = str.maketrans({"đ": "d", "ø": "o", "ł": "l", "ı": "i", "æ": "ae", "œ": "oe"})

_ASCII_TOKEN = re.compile(r"\w+(?:(?:[-./@]|::?)\w+)*(?:\+\+|#(?!\w))?", re.ASCII)
_ASCII_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")

# Latin script does not tell the language, so each of these has its say on a short word.
_LATIN = ("german", "french", "spanish", "italian", "swedish")

_stemming = threading.Lock()


@cache
def _stemmer(language: str) -> Any:
    if sys.version_info >= (3, 15):  # which PyStemmer has no build for
        import snowballstemmer

        return snowballstemmer.stemmer(language)
    import Stemmer

    return Stemmer.Stemmer(language, 0)


def is_english(text: str) -> bool:
    """Tells English, code included, from text that an English model cannot read."""
    sample = text[:_SAMPLE].lower()
    if sample.isascii() and _FOREIGN_WORDS.isdisjoint(sample.split()):
        return True
    words = re.findall(r"[^\W\d_]+", sample)
    foreign = len(_FOREIGN_WORDS.intersection(words))
    english = sum(word in _ENGLISH_WORDS for word in words)
    if not sample.isascii():
        letters = "".join(words)
        if sum(letter > "\u024f" for letter in letters) > 0.3 * len(letters):
            return False
        # English has accents too, in names and loan words, but beside its own small words.
        foreign += (sum(not word.isascii() for word in words) + (not english)) // 2
    return foreign <= max(english, 1) or foreign < min(0.1 * len(words), 4)


def terms(text: str) -> list[str]:
    """Every term of the text, with repeats."""
    return [term for token in tokens(text) for term in terms_of(token)]


def distinct(text: str) -> set[str]:
    """Several times as fast as `terms`, by looking up what stands between spaces."""
    words = text.split()
    is_prose = len(text) < _LONGEST_CACHED // 2 * len(words)
    return set().union(*map(_word_terms, set(words))) if is_prose else set(terms(text))


_word_terms = lru_cache(maxsize=100_000)(terms)


def tokens(text: str) -> list[str]:
    """Words, identifiers such as `src/app.py`, and runs of scripts without spaces."""
    if text.isascii():
        return _ASCII_TOKEN.findall(text)
    return _unicode_token().findall(unicode.normalize("NFKC", text))


@lru_cache(maxsize=1)
def _unicode_token() -> re.Pattern[str]:
    word = rf"(?:[^\W{_PAIRED}{_TRIPLED}]|[{_MARKS}])+"
    return re.compile(
        rf"[{_PAIRED}]+|[{_TRIPLED}]+|{word}(?:(?:[-./@]|::?){word})*(?:\+\+|#(?!\w))?"
    )


def terms_of(token: str) -> tuple[str, ...]:
    """Only words are cached. A blob or a run of Chinese seldom recurs, and its terms are many."""
    is_word = len(token) <= _LONGEST_CACHED and token < "\u0e00"
    return cached_terms(token) if is_word else _terms(token)


def _terms(token: str) -> tuple[str, ...]:
    if token.isascii():
        return _identifier(token)
    if re.match(f"[{_PAIRED}]", token):
        # One Han character can be a word, so those count alone too.
        return (*_runs(token, 2), *re.findall(f"[{_HAN}]", token if len(token) > 1 else ""))
    if re.match(f"[{_TRIPLED}]", token):
        return _runs(token, 3)
    return tuple(term for word in re.split(r"[-./@:_]+", token) if word for term in _foreign(word))


cached_terms = lru_cache(maxsize=50_000)(_terms)


def overlap(a: set[str], b: set[str]) -> float:
    """From 0 for no shared word to 1 for the same words."""
    return 2 * len(a & b) / max(len(a) + len(b), 1)


def stem(word: str, language: str = "english") -> str:
    with _stemming:
        return str(_stemmer(language).stemWord(word[:_LONGEST]))


def stems(words: list[str]) -> list[str]:
    with _stemming:
        return list(_stemmer("english").stemWords(words))


@lru_cache(maxsize=20_000)
def fragments(token: str) -> tuple[str, ...]:
    """Stand-ins for a stem outside English: a word's start, and a compound's end."""
    if len(token) < (3 if token.isascii() else 4) or re.match(
        f"[{_PAIRED}{_TRIPLED}]" if token[0] > "\u0dff" else r"\d", token
    ):
        return ()
    bare = token.lower() if token.isascii() else without_accents(token)
    if bare.isascii() and not bare.isalpha():
        return ()
    if len(bare) >= 7:
        return f"{bare[:5]}*", f"*{bare[-7:]}"
    western = bare.isascii() and max(token) <= "\xff"
    short = {stem(bare, language) for language in _LATIN if western}
    starts = {start[:5] for start in short if len(start) >= 3} - {bare[:5]}
    return tuple(f"{start}*" for start in (*sorted(starts), bare[:5]))


def is_under_a_triple(token: str) -> bool:
    """A word too short for the triples that its script is indexed by."""
    return bool(re.fullmatch(f"[{_TRIPLED}]{{2}}", token))


def subject(token: str) -> str:
    """Marks the word that a memory starts with: its speaker, or what it is about."""
    return f"^{token.lower()[:_LONGEST]}"


def _identifier(token: str) -> tuple[str, ...]:
    """The token whole, its pieces between punctuation, and their camel-case parts."""
    pieces = re.findall(r"[A-Za-z0-9]+", token)
    words = []
    for piece in pieces:
        words.append(piece)
        if len(parts := _ASCII_PART.findall(piece)) > 1 and not re.search(r"\d\D", piece):
            words += parts
    found = [stem(word) for word in map(str.lower, words) if word not in STOP_WORDS]
    if pieces and pieces != [token]:
        whole = token.lower()
        # `app/main.py` should also be found as `main.py`.
        found += {whole[-_LONGEST:], *(name for name in whole.split("/")[1:] if not name.isalnum())}
    return tuple(term[:_LONGEST] for term in found)


def _foreign(word: str) -> tuple[str, ...]:
    lower, bare = word.casefold(), without_accents(word)
    found = _identifier(bare) if bare.isascii() else (bare,)
    # Accents tell words apart in Vietnamese and elsewhere, so the exact form counts too.
    return found if lower == bare else (*found, lower[:_LONGEST])


def without_accents(word: str) -> str:
    letters = unicode.normalize("NFD", word.casefold())
    bare = re.sub("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]", "", letters)
    return unicode.normalize("NFC", bare).translate(_FOLDED)[:_LONGEST]


def _runs(token: str, size: int) -> tuple[str, ...]:
    return tuple(token[start : start + size] for start in range(max(len(token) - size + 1, 1)))
