"""Tells an update ("CI uses Node 18", then 22) from a look-alike (staging, then production)."""

from collections.abc import Callable, Mapping, Sequence
from difflib import SequenceMatcher
from enum import IntEnum

from byheart import times
from byheart.model.rows import Stored
from byheart.search import claims, terms
from byheart.search.claims import Claim
from byheart.search.hits import Found, Hit

RELATED = 0.42
_CLOSE = 0.6
_SAME_POINT = 0.72
# A memory that calls itself past gives way to anything on its subject.
_AFTER_PAST = 0.27
_BRIEF = 8  # content words
_LONGEST = 600
# These record what happened. A later one does not make an earlier one untrue.
_EVENTS = ("log", "conversation", "summary", "outcome")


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
    return claims.read(f"{memory.text}. {memory.title}" if memory.title else memory.text)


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
    only_figures = all(
        map(claims.is_figure, (word for pair in swaps for words in pair for word in words))
    )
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
