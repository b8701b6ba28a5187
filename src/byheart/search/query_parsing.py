"""Reads a query: its terms, their corrections and aliases, and the period that it names."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from string import ascii_lowercase
from typing import TYPE_CHECKING

from byheart import times
from byheart.model.rows import Space
from byheart.search import aliases, indexing, terms
from byheart.search.indexing import blocks
from byheart.search.query import Period, Query, StandIn
from byheart.search.roots import roots
from byheart.search.terms import QUESTION_WORDS, STOP_WORDS, is_english
from byheart.store import memories
from byheart.store.base import Transaction
from byheart.times import DAY

if TYPE_CHECKING:
    from byheart.search.models.embedder import Embedder


# Beyond this many words a query is pasted, not typed, and has enough to go on as it is.
_TYPED_WORDS = 30
_MOST_TERMS = 300

# Two letters that are left of a query's word would match too much by chance.
_SHORTEST_ROOT = 3
_SHORTEST_TYPO = 5
_LONGEST_TYPO = 20

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_MONTH = rf"(?P<month>{_MONTHS.replace(' ', '|')}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|(?:a )?(?:couple of|few)|{_NUMBERS.replace(' ', '|')})"
_UNIT = r"(?P<unit>day|week|month|year)"
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}


def read(
    tx: Transaction, spaces: Sequence[Space], text: str, embedder: "Embedder | None", now: int
) -> Query:
    tokens = terms.tokens(text)
    if not (english := is_english(text)):
        tokens = [token for token in tokens if token.lower() not in QUESTION_WORDS] or tokens
    words = [word for word in dict.fromkeys(map(str.lower, tokens)) if word not in STOP_WORDS]
    own = list(dict.fromkeys(term for token in tokens for term in terms.terms_of(token)))
    if len(own) > _MOST_TERMS:  # a trace names its error first or last
        own = own[: _MOST_TERMS // 2] + own[-_MOST_TERMS // 2 :]
    period = period_in(text, now)
    stand_ins = []
    if english and len(words) <= _TYPED_WORDS:
        for typo, word in _corrections(tx, spaces, tokens, embedder):
            stand_ins.append(StandIn(terms.terms_of(typo), terms.terms_of(word)))
            text = re.sub(rf"\b{typo}\b", word, text)
    for name, other in _aliases(tx, spaces, text):
        stand_ins.append(StandIn(tuple(terms.terms(name)), tuple(terms.terms(other))))
        place = re.search(rf"(?i)\b{re.escape(name)}(?!\w)", text)
        end = place.end() if place else len(text)
        text = f"{text[:end]} ({other}){text[end:]}"
    # Without English's small words, a short query may be in any language.
    if not english or sum(token.lower() in STOP_WORDS for token in tokens) < 2:
        stand_ins += (
            StandIn(terms.terms_of(word), (fragment,))
            for word in words[:_MOST_TERMS]
            for fragment in terms.fragments(word)
        )
    for word in (word for word in words[:_MOST_TERMS] if not word.isascii()):
        others = roots(word, _SHORTEST_ROOT)
        if len(words) <= _TYPED_WORDS and terms.is_under_a_triple(word):
            others = tuple(sorted(_terms_starting(tx, spaces, word))[:_TYPED_WORDS])
        stand_ins += (StandIn(terms.terms_of(word), (other,)) for other in others)
    return Query(
        text=text,
        terms=own,
        stand_ins=[stand_in for stand_in in stand_ins if stand_in.terms],
        subjects=[terms.subject(word) for word in words] if len(words) <= _TYPED_WORDS else [],
        period=period,
    )


def _corrections(
    tx: Transaction, spaces: Sequence[Space], tokens: list[str], embedder: "Embedder | None"
) -> list[tuple[str, str]]:
    # A real word that the store lacks is no typo. Without the model's vocabulary to tell, only
    # longer words are corrected: short ones have too many real neighbours.
    shortest = _SHORTEST_TYPO if embedder else _SHORTEST_TYPO + 2
    plain = [t for t in dict.fromkeys(tokens) if t.isascii() and t.isalpha() and t[1:].islower()]
    doubtful = [
        token
        for token in plain
        if shortest <= len(token) <= _LONGEST_TYPO
        and token.lower() not in STOP_WORDS
        and not (embedder and embedder.knows(token))
    ]
    stems = [terms.stem(token.lower()) for token in doubtful]
    stored = indexing.postings(tx, spaces, stems)
    absent = [token for token, stem in zip(doubtful, stems, strict=True) if stem not in stored]
    return [(t, word) for t in absent[:4] if (word := _correct(tx, spaces, t.lower()))]


def _aliases(tx: Transaction, spaces: Sequence[Space], text: str) -> list[tuple[str, str]]:
    """Each name in the text that has an alias, with that alias."""
    known = _terms_starting(tx, spaces, aliases.MARK)
    words = f" {aliases.marker(text[:1000])[1:]} " if known else ""
    markers = {marker for marker in known if f" {marker[1:]} " in words}
    seqs = indexing.memories_with(tx, spaces, list(markers), limit=20)
    found: dict[tuple[str, str], tuple[str, str]] = {}
    for memory in memories.by_seq(tx, seqs).values() if seqs else ():
        for pair in aliases.stated(f"{memory.title}\n{memory.text[:20_000]}"):
            for name, other in (pair, pair[::-1]):
                key = aliases.marker(name), aliases.marker(other)
                if key[0] in markers and key[1] not in markers:
                    found[key] = name, other
    return list(found.values())[:8]


def _correct(tx: Transaction, spaces: Sequence[Space], word: str) -> str | None:
    """The commonest stored word one edit away, if the store lacks `word` itself."""
    # People rarely miss the start of a word, and that keeps the look-up to a few ranges.
    sizes = _terms_starting(tx, spaces, *{word[:2], word[0] + word[2], word[1] + word[0]})
    if not sizes or terms.stem(word) in sizes:
        return None
    edits = _edits(word)
    known = [
        (sizes[stem], -rank, edits[rank])
        for rank, stem in enumerate(terms.stems(edits))
        if stem in sizes
    ]
    return max(known)[2] if known else None


def _terms_starting(tx: Transaction, spaces: Sequence[Space], *starts: str) -> dict[str, int]:
    """The stored terms with one of these beginnings, each with the size of its postings."""
    sizes: dict[str, int] = {}
    for space, start in product(spaces, starts):
        bounds = {"low": start, "high": start[:-1] + chr(ord(start[-1]) + 1)}
        for term, size in tx.all(
            "terms_between", space=space.id, blocks=blocks(space.slots), **bounds
        ):
            sizes[term] = sizes.get(term, 0) + size
    return sizes


def _edits(word: str) -> list[str]:
    """The likeliest slips first: two letters swapped, one left out, one extra, one wrong."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    return [
        *(head + tail[1] + tail[0] + tail[2:] for head, tail in cuts[:-2]),
        *(head + letter + tail for head, tail in cuts[1:] for letter in ascii_lowercase),
        *(head + tail[1:] for head, tail in cuts[1:-1]),
        *(head + letter + tail[1:] for head, tail in cuts[2:-1] for letter in ascii_lowercase),
    ]


def period_in(query: str, now: int) -> Period | None:
    """The period that the query names, such as "last week" or "in March 2025"."""
    text = query.lower()
    for pattern, read in _FORMS:
        if found := re.search(rf"\b{pattern}\b", text):
            with suppress(ValueError):  # such as the 31st of February
                return read(found.groupdict(), now)
    return None


def _calendar(parts: dict[str, str], now: int) -> Period:
    day = int(parts["day"]) if parts.get("day") else None
    month = None
    if name := parts.get("month"):
        short = [month[:3] for month in _MONTHS.split()]
        month = int(name) if name.isdigit() else short.index(name[:3]) + 1
    if parts.get("year"):
        return times.period(int(parts["year"]), month, day)
    year = times.to_datetime(now).year
    latest = times.period(year, month, day)
    return latest if latest[0] <= now else times.period(year - 1, month, day)


def _count(word: str) -> int:
    if word.isdigit():
        return int(word)
    if word in _NUMBERS.split():
        return _NUMBERS.split().index(word) + 1
    return 3 if "few" in word else 2 if "couple" in word else 1


def _unit_back(unit: str, count: int, now: int) -> Period:
    """The calendar day, week, month or year that lies `count` before the present one."""
    today = times.to_datetime(now)
    midnight = now - now % DAY
    if unit == "year":
        return times.period(today.year - count)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
        return times.period(year, month + 1)
    start = midnight - (count if unit == "day" else today.weekday() + 7 * count) * DAY
    return start, start + _DAYS[unit] * DAY - 1


def _weekday(parts: dict[str, str], now: int) -> Period:
    back = (times.to_datetime(now).weekday() - _WEEKDAYS.split().index(parts["weekday"])) % 7
    return _unit_back("day", back or 7, now)


_FORMS: tuple[tuple[str, Callable[[dict[str, str], int], Period]], ...] = (
    (rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?", _calendar),
    (rf"{_DAY} (?:of )?{_MONTH},? ?{_YEAR}", _calendar),
    (rf"{_MONTH} {_DAY}, ?{_YEAR}", _calendar),
    (rf"{_MONTH} {_DAY} {_YEAR}", _calendar),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    (rf"on (?:the )?{_DAY} (?:of )?{_MONTH}", _calendar),
    (rf"on {_MONTH} {_DAY}", _calendar),
    (rf"(?:in|during|last|early|late|of) {_MONTH}", _calendar),
    (rf"(?:in|during|of) {_YEAR}", _calendar),
    (rf"{_COUNT} {_UNIT}s? ago", lambda p, now: _unit_back(p["unit"], _count(p["count"]), now)),
    (
        rf"(?:last|past) {_COUNT} {_UNIT}s",
        lambda p, now: (now - _count(p["count"]) * _DAYS[p["unit"]] * DAY, now),
    ),
    (rf"past {_UNIT}", lambda p, now: (now - _DAYS[p["unit"]] * DAY, now)),
    (r"last (?P<unit>week|month|year)", lambda p, now: _unit_back(p["unit"], 1, now)),
    (r"this (?P<unit>week|month|year)", lambda p, now: _unit_back(p["unit"], 0, now)),
    (rf"last (?P<weekday>{_WEEKDAYS.replace(' ', '|')})", _weekday),
    (r"(?:yesterday|last night)", lambda _, now: _unit_back("day", 1, now)),
    (r"(?:today|this morning)", lambda _, now: _unit_back("day", 0, now)),
)
