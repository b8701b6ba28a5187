"""Tells an update ("CI uses Node 18", then 22) from a look-alike (staging, then production)."""

import re
from collections.abc import Callable, Mapping, Sequence
from difflib import SequenceMatcher
from enum import IntEnum
from functools import lru_cache

from msgspec import Struct

from byheart import times
from byheart.model.rows import Stored
from byheart.search import terms
from byheart.search.query import Found, Hit
from byheart.search.terms import STOP_WORDS

RELATED = 0.42
_CLOSE = 0.6
_SAME_POINT = 0.72
# A memory that calls itself past gives way to anything on its subject.
_AFTER_PAST = 0.27
_BRIEF = 8  # content words
_LONGEST = 600
# These record what happened. A later one does not make an earlier one untrue.
_EVENTS = ("log", "conversation", "summary", "outcome")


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
    """What a statement says of what, by its words and their order."""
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


class Verdict(IntEnum):
    APART = 0
    RIVAL = 1
    """It may be an update, in words too different to be sure."""
    OUTDATES = 2


def is_statement(memory: Stored) -> bool:
    return memory.kind not in _EVENTS


def is_comparable(memory: Stored) -> bool:
    return is_statement(memory) and len(memory.text) <= _LONGEST


def claim_of(memory: Stored) -> Claim:
    return read(f"{memory.text}. {memory.title}" if memory.title else memory.text)


def overlap(first: Stored, second: Stored) -> float:
    """Stands in for similarity where there are no vectors."""
    return terms.overlap(set(claim_of(first).words), set(claim_of(second).words))


def is_asked_for(older: Stored, newer: Stored, asked: Sequence[str]) -> bool:
    """Whether a query's terms name a value that only the older one has."""
    own = set(terms.terms(" ".join(claim_of(older).values))) - set(terms.terms(newer.text))
    return not own.isdisjoint(asked)


def judge(
    older: Stored, newer: Stored, similarity: float, read: Callable[[Stored], Claim] = claim_of
) -> Verdict:
    if similarity < _AFTER_PAST or _are_separate(older, newer, read):
        return Verdict.APART
    old, new = read(older), read(newer)
    if old.is_past and not new.is_past:
        return Verdict.OUTDATES if similarity >= _SAME_POINT else Verdict.RIVAL
    if similarity < RELATED or old.is_event:
        return Verdict.APART
    if old.audience - set(new.words) and new.audience - set(old.words):
        return Verdict.APART
    verdict = _in_the_same_words(old, new)
    return _reworded(old, new, similarity) if verdict is None else verdict


def may_be_reworded(older: Stored, newer: Stored) -> bool:
    """Whether their words differ too much to show if the newer one is an update."""
    old, new = claim_of(older), claim_of(newer)
    if _are_separate(older, newer, claim_of) or old.is_event:
        return False
    # Something else said of the same subject is mostly another fact about it.
    return old.subject != new.subject and _in_the_same_words(old, new) is None


def _are_separate(older: Stored, newer: Stored, read: Callable[[Stored], Claim]) -> bool:
    if older.partition != newer.partition or older.key != newer.key:
        return True
    if not is_comparable(older) or not is_comparable(newer):
        return True
    groups = zip(read(older).contrasts, read(newer).contrasts, strict=True)
    return any(a and b and a.isdisjoint(b) for a, b in groups)


def _in_the_same_words(old: Claim, new: Claim) -> Verdict | None:
    """One changed value is an update. A changed subject is another fact."""
    shared = sum(map(set(new.words).__contains__, old.words))
    if 4 * shared < len(old.words) + len(new.words):  # spares most pairs the slow comparison
        return None
    matcher = SequenceMatcher(None, old.words, new.words, autojunk=False)
    if matcher.ratio() < 0.5:
        return None
    changes = [
        (set(old.words[a:b]) - set(new.words), set(new.words[c:d]) - set(old.words))
        for operation, a, b, c, d in matcher.get_opcodes()
        if operation != "equal"
    ]
    swaps = [(gone, come) for gone, come in changes if gone and come]
    only_figures = all(map(is_figure, (word for pair in swaps for words in pair for word in words)))
    # In a short subject a number is a name, as in "port 80".
    if swaps and only_figures and len(old.subject) > 2 and matcher.ratio() >= 0.75:
        return Verdict.OUTDATES
    if any(gone & old.subject and come & new.subject for gone, come in swaps):
        same_role = old.one_holder and new.one_holder and len(swaps) == 1
        return Verdict.OUTDATES if same_role else None if new.announces_change else Verdict.APART
    if len(swaps) > 1 and any(
        gone & old.conditions and come & new.conditions for gone, come in swaps
    ):
        return Verdict.APART
    if old.subject != new.subject:
        return None
    if not swaps:
        reversed_ = old.negated != new.negated or new.announces_change
        return Verdict.OUTDATES if reversed_ else Verdict.APART
    if old.owns and new.owns:
        return Verdict.APART  # one team, two things
    if (
        len(swaps) > 1
        and not all(gone & old.values or come & new.values for gone, come in swaps)
        and not new.announces_change
    ):
        return Verdict.APART  # another figure, but for another case
    gone, come = swaps[0]
    one_for_one = len(gone) == len(come) == 1 and len(changes) == 1
    small = one_for_one or bool(gone & old.values and come & new.values)
    return Verdict.OUTDATES if len(swaps) == 1 and small else None


def _reworded(old: Claim, new: Claim, similarity: float) -> Verdict:
    """Close in meaning without being parallel, and with another value or a word of change."""
    old_words, new_words = set(old.words), set(new.words)
    shared = old_words & new_words
    other_value = bool(old.values - new_words and new.values - old_words)
    other_value |= old.negated != new.negated and len(shared) >= 0.75 * len(old_words)
    kept = len(old.subject & new_words) / len(old.subject) if old.subject else 1
    siblings = kept < 1 and new.subject - old_words and old.subject & new.subject
    if siblings and len(old.subject) == len(new.subject) and not new.announces_change:
        return Verdict.APART  # "access tokens", then "refresh tokens"
    # One word, such as a person's name, is too little to tell what a statement is about.
    if len(old.subject) == 1 and old.subject <= new_words and len(shared) < 0.6 * len(old_words):
        return Verdict.APART
    same_subject = kept > 0.5 and bool(old.subject)
    if new.announces_change and similarity >= (RELATED if same_subject and other_value else _CLOSE):
        return Verdict.OUTDATES if len(shared) > 1 else Verdict.RIVAL
    if other_value and similarity >= _SAME_POINT and len(shared) > 1:
        return Verdict.OUTDATES
    brief_and_close = len(old_words) <= _BRIEF and similarity >= _CLOSE
    differs = other_value or new.announces_change
    return Verdict.RIVAL if differs and (same_subject or brief_and_close) else Verdict.APART


_COMPARED = 10
# An update goes first unless the query fits the older wording this much better.
_GIVES_WAY = {Verdict.OUTDATES: 10.0, Verdict.RIVAL: 0.7}
# A twin is this similar to the first hit, and by this margin the most similar one.
_TWIN, _MARGIN = 0.45, 0.05
_TWIN_BEHIND = 0.35


def put_first(
    hits: list[Hit], stored: Mapping[int, Stored], found: Found, asked: Sequence[str]
) -> dict[int, str]:
    """Reorders `hits`. Returns the ids of the sure updates, by the older one's `seq`."""
    compared = [hit for hit in hits[:_COMPARED] if is_comparable(stored[hit.seq])]
    compared.sort(key=lambda hit: (times.recency(hit.at), hit.seq))
    similarities = found.similarities([hit.seq for hit in compared])
    outdated = {}
    for later, new in enumerate(compared):
        for earlier, old in enumerate(compared[:later]):
            older, newer = stored[old.seq], stored[new.seq]
            if not _is_later(newer, older):
                continue
            similarity = similarities[earlier][later] or overlap(older, newer)
            if not (verdict := judge(older, newer, similarity)):
                continue
            if verdict == Verdict.OUTDATES:
                outdated[old.seq] = newer.id
            elif is_asked_for(older, newer, asked):
                continue
            if old.score - new.score < _GIVES_WAY[verdict] and hits.index(new) > hits.index(old):
                _move_above(hits, new, old)
                new.strong |= old.strong and verdict == Verdict.OUTDATES
    if len(compared) > 1 and hits[0] in compared:
        to_first = dict(zip(compared, similarities[compared.index(hits[0])], strict=True))
        if twin := _later_twin(hits, stored, to_first, asked):
            _move_above(hits, twin, hits[0])
    return outdated


def _later_twin(
    hits: list[Hit], stored: Mapping[int, Stored], to_first: dict[Hit, float], asked: Sequence[str]
) -> Hit | None:
    """A reworded update gives itself away: it answers too, and it alone is near the best hit."""
    first = hits[0]
    twin, *rest = sorted(to_first.keys() - {first}, key=lambda hit: (-to_first[hit], hit.seq))
    if to_first[twin] < max(_TWIN, to_first[rest[0]] + _MARGIN if rest else 0):
        return None
    if twin not in hits[:3] or first.meaning - twin.meaning >= _TWIN_BEHIND:
        return None
    older, newer = stored[first.seq], stored[twin.seq]
    if not _is_later(newer, older) or not may_be_reworded(older, newer):
        return None
    return None if is_asked_for(older, newer, asked) else twin


def _is_later(memory: Stored, other: Stored) -> bool:
    """Of two that came together, neither is the later word."""
    return (times.recency(memory.at), memory.created_at) > (
        times.recency(other.at),
        other.created_at,
    )


def _move_above(hits: list[Hit], new: Hit, old: Hit) -> None:
    hits.remove(new)
    hits.insert(hits.index(old), new)
    new.add("newer", max(old.score - new.score, 0))
