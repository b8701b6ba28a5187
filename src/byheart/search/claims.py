"""Reads a statement as a subject and what is said of it. It goes by English word lists."""

import re
from functools import lru_cache

from msgspec import Struct

from byheart.search import terms
from byheart.search.language import STOP_WORDS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_AUXILIARIES = _words(
    "is are was were has have had can can't cannot must should will won't does doesn't do don't "
    "isn't aren't may"
)
_VERBS = frozenset(
    terms.stems(
        """use run own live go need require allow get take keep hold prefer like want handle manage
        store send listen expire last pin target support deploy build ship serve write read log
        call talk return accept retry rotate refresh start stop cost pay charge work review happen
        meet come move switch migrate replace become point sit stay belong maintain lead depend
        rely contain include generate render publish process fail time cap limit default roll
        provide enforce enjoy love believe think feel value plan find
         check sync receive emit expose connect install test follow""".split()  # noqa: SIM905
    )
)
_LINKS = _words("to on in at with by from through via under after every for of up out as than")
_DETERMINERS = _words("the a an our its their this that each all any no")
_NEGATIONS = _words("not no never cannot without neither nor none")
_FILLER = _NEGATIONS | _words(
    "now longer always only also still currently all each every per anymore more please"
)
_NUMBERS = _words("one two three four five six seven eight nine ten twelve twice")
_PAST_TENSES = _words(
    "had went took made got gave met saw ran won lost left found felt bought began"
)
_SAME = {
    "prod": "production",
    "dev": "development",
    "min": "minimum",
    "max": "maximum",
    "db": "database",
    "postgres": "postgresql",
    "repo": "repository",
}
# Two statements that each name another member of one group are about different things.
_CONTRASTS = [
    frozenset(terms.stems(group.split()))
    for group in (
        "production staging development local preview sandbox qa",
        "ios android web desktop",
        "linux macos windows",
        "frontend backend",
        "minimum maximum",
        "upload download",
        "inbound outbound",
        "import export",
        "internal external",
        "unit integration e2e",
    )
]
_CHANGE = (
    r"\b(now|no longer|any ?more|instead of|switched|moved|migrated|replaced|replaces|upgraded|"
    r"downgraded|changed (to|from)|renamed|fixed|took over|taken over|raised|lowered|increased|"
    r"reduced|"
    r"bumped|"
    r"was (dropped|removed)|from now on|these days|going forward|correction|actually|"
    r"from \S+ to \d\S*)\b"
)
_PAST = (
    r"\b((was|were) (the|our) (original|previous|prior|earlier|early|old|former|first|initial)|"
    r"(was|were) used (early|first|before)|no longer accurate|decommissioned|"
    r"(since|now|long) (been )?(replaced|retired|removed|migrated|dropped|upgraded|rewritten))\b"
)
# A thing has one owner, and a role one holder, so here the subject is what can change.
_ONE_HOLDER = r"\b(owns|maintains|leads|is responsible for|is (the|our))\b"

# Shared, since an empty set takes 216 bytes and `tidy` holds many claims.
_NO_WORDS: frozenset[str] = frozenset()


class Claim(Struct, frozen=True):
    words: tuple[str, ...]
    """Its content words, stemmed, in order."""
    subject: frozenset[str]
    audience: frozenset[str]
    """What follows "for", which limits where it holds."""
    conditions: frozenset[str]
    """What follows "in", "to" or "when", which may be a limit or the value itself."""
    values: frozenset[str]
    """Its numbers, names and identifiers."""
    contrasts: tuple[frozenset[str], ...]
    negated: bool
    announces_change: bool
    is_past: bool
    is_event: bool
    """It tells what someone did, which stays true."""
    one_holder: bool
    owns: bool


@lru_cache(maxsize=4096)
def read(text: str) -> Claim:
    lower = text.lower().replace("’", "'")
    tokens = [t.removesuffix("'s") for t in re.findall(r"\w+(?:[-./':,]\w+)*|[;:,.!?]", lower)]
    clause = tokens[: next((n for n, token in enumerate(tokens) if token in ";.!?"), len(tokens))]
    words = _content(tokens)
    verb = _verb_position(clause)
    subject = frozenset(_content(clause[:verb]))
    named = [
        word.lower()
        for word in re.findall(r"(?<=[^.!?][ `])(?:[A-Z]|\w+[./_]\w)[\w./-]*(?<!\.)", text)
    ]
    counted = [token for token in tokens if is_figure(token)]
    return Claim(
        words=words,
        subject=subject,
        audience=_following(clause, "for"),
        conditions=_following(clause, "in", "to", "when"),
        # A lone word that opens the sentence may be a name too: "Dagster runs the jobs".
        values=frozenset(_content(named + counted)) - subject
        | (subject if len(subject) == 1 else frozenset()),
        contrasts=tuple(group.intersection(words) or _NO_WORDS for group in _CONTRASTS),
        negated=any(token in _NEGATIONS or token.endswith("n't") for token in clause),
        announces_change=bool(re.search(_CHANGE, " ".join(clause))),
        is_past=bool(re.search(_PAST, lower)),
        owns=clause[verb : verb + 1] in (["owns"], ["maintains"]),
        is_event=verb == 1 and len(clause) > 1 and _is_past_tense(clause[1]),
        one_holder=bool(re.match(_ONE_HOLDER, " ".join(clause[verb:]))),
    )


@lru_cache(maxsize=20_000)
def _stem(token: str) -> str:
    return terms.stem(_SAME.get(token, token))


def _content(tokens: list[str]) -> tuple[str, ...]:
    return tuple(
        _stem(token)
        for token in tokens
        if token[0].isalnum()
        and not token.endswith("n't")
        and token not in STOP_WORDS
        and token not in _FILLER
    )


def _following(clause: list[str], *links: str) -> frozenset[str]:
    starts = (n + 1 for n, token in enumerate(clause) if token in links)
    words = (word for start in starts for word in _content(clause[start : start + 2])[:1])
    return frozenset(word for word in words if not is_figure(word))


def is_figure(word: str) -> bool:
    return word[0].isdigit() or word in _NUMBERS


def _is_past_tense(word: str) -> bool:
    return word in _PAST_TENSES or bool(re.fullmatch(r"\w+[^e]ed", word))


def _verb_position(clause: list[str]) -> int:
    """Many verbs are nouns too. One that another verb follows at once is taken for a noun."""

    def is_verb(position: int) -> bool:
        token = clause[position] if position < len(clause) else ""
        return (
            token in _AUXILIARIES
            or token == "took"
            or (_stem(token) in _VERBS and not token.endswith("ing"))
        )

    if clause and clause[0] in (
        "always",
        "never",
        "do",
        "don't",
        "use",
        "prefer",
        "we",
        "i",
        "there",
    ):
        return 0
    if len(clause) > 1 and is_verb(0) and (clause[1][0].isdigit() or clause[1] in _DETERMINERS):
        return 0  # an order, such as "Retry 3 times"
    if len(clause) > 2 and _is_past_tense(clause[1]) and clause[0] not in _DETERMINERS:
        return 1
    for position, token in enumerate(clause[1:], 1):
        if token in _AUXILIARIES:
            return position
        if clause[position - 1] in _DETERMINERS | _LINKS:
            continue
        following = clause[position + 1] if position + 1 < len(clause) else ""
        soon_auxiliary = not _AUXILIARIES.isdisjoint(
            clause[position + 1 : position + 3 + (following in ("for", "of", "to"))]
        )
        if is_verb(position) and not is_verb(position + 1) and not soon_auxiliary:
            return position
        if token in ("now", "no", "always", "never") or (
            following in _DETERMINERS and token not in _LINKS | STOP_WORDS
        ):
            return position
    return next(
        (n for n, token in enumerate(clause[1:], 1) if token in _LINKS), min(len(clause), 3)
    )
