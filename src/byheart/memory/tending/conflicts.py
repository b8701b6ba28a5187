"""Tells an update ("CI uses Node 18", then 22) from a look-alike (staging, then production)."""

from difflib import SequenceMatcher
from enum import IntEnum

from byheart.memory.tending import claims
from byheart.memory.tending.claims import Claim
from byheart.store.rows import Stored

RELATED = 0.4
"""The least similarity at which two memories are compared at all."""
_CLOSE = 0.6
_SAME_POINT = 0.75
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
    a, b = set(claim_of(first).words), set(claim_of(second).words)
    return 2 * len(a & b) / max(len(a) + len(b), 1)


def judge(older: Stored, newer: Stored, similarity: float) -> Verdict:
    if similarity < RELATED or older.partition != newer.partition or older.key != newer.key:
        return Verdict.APART
    if not is_comparable(older) or not is_comparable(newer):
        return Verdict.APART
    old, new = claim_of(older), claim_of(newer)
    if any(a and b and a.isdisjoint(b) for a, b in zip(old.contrasts, new.contrasts, strict=True)):
        return Verdict.APART
    if old.is_past and not new.is_past and set(old.words) & set(new.words):
        return Verdict.OUTDATES if similarity >= _CLOSE else Verdict.RIVAL
    if old.audience - set(new.words) and new.audience - set(old.words):
        return Verdict.APART
    matcher = SequenceMatcher(None, old.words, new.words, autojunk=False)
    if matcher.ratio() >= 0.5 and (verdict := _in_the_same_words(old, new, matcher)) is not None:
        return verdict
    return _reworded(old, new, similarity)


def _in_the_same_words(old: Claim, new: Claim, matcher: "SequenceMatcher[str]") -> Verdict | None:
    """One changed value is an update. A changed subject is another fact."""
    changes = [
        (set(old.words[a:b]) - set(new.words), set(new.words[c:d]) - set(old.words))
        for operation, a, b, c, d in matcher.get_opcodes()
        if operation != "equal"
    ]
    swaps = [(gone, come) for gone, come in changes if gone and come]
    if any(gone & old.subject and come & new.subject for gone, come in swaps):
        same_role = old.one_holder and new.one_holder and len(swaps) == 1
        return Verdict.OUTDATES if same_role else Verdict.APART
    if len(swaps) > 1 and any(
        gone & old.conditions and come & new.conditions for gone, come in swaps
    ):
        return Verdict.APART
    if old.subject != new.subject:
        return None
    if not swaps:
        reversed_ = old.negated != new.negated or new.announces_change
        return Verdict.OUTDATES if reversed_ else Verdict.APART
    gone, come = swaps[0]
    one_for_one = len(gone) == len(come) == 1 and len(changes) == 1
    small = one_for_one or bool(gone & old.values and come & new.values)
    return Verdict.OUTDATES if len(swaps) == 1 and small else None


def _reworded(old: Claim, new: Claim, similarity: float) -> Verdict:
    """It takes the same subject, and either another value or a word of change."""
    old_words, new_words = set(old.words), set(new.words)
    shared = old_words & new_words
    kept = len(old.subject & new_words) / len(old.subject) if old.subject else 1
    narrower = bool(new.subject - old_words)
    other_value = bool(old.values - new_words and new.values - old_words)
    other_value |= old.negated != new.negated and len(shared) >= 0.75 * len(old_words)
    # One word, such as a person's name, is too little to tell what a statement is about.
    specific = len(old.subject & new_words) > 1 or len(shared) >= 0.5 * len(old_words)
    if kept < 1 and narrower and similarity >= _CLOSE and not old.subject.isdisjoint(new.subject):
        return Verdict.APART  # "access tokens", then "refresh tokens"
    if new.announces_change and kept > 0.5 and specific and not (narrower and kept < 1):
        return Verdict.OUTDATES if similarity >= _CLOSE or other_value else Verdict.RIVAL
    if other_value and kept > 0.5 and specific and similarity >= _SAME_POINT:
        return Verdict.OUTDATES
    swapped = other_value and kept > 0.5 and specific
    withdrawn = new.announces_change and len(shared) > 1 and similarity >= 0.5 and not new.subject
    return Verdict.RIVAL if swapped or withdrawn else Verdict.APART
