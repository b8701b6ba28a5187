"""Notices that a later memory is on the same point as an earlier one.

No rule tells an update from a second true fact, and nor does a small model. So the two are shown
together, the later first, and the reader judges. Only the near-certain case is marked.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import filterfalse, product

from byheart import times
from byheart.model.rows import Stored
from byheart.search import terms
from byheart.search.query import Found, Hit

DISTINCT = "differs_from"
"""The type of the link that says that two like memories both hold."""

_LONGEST = 600
_REREAD = 64  # each hit is compared with several others
# These record what happened. A later one does not make an earlier one untrue.
_EVENTS = ("log", "conversation", "summary", "outcome")
_ARTICLES = frozenset(("a", "an", "the"))
_DENIALS = frozenset(("not", "never", "do not", "don't", "no longer"))
_PLAIN_WORD = re.compile(r"\b[^\W\d]{2,}\b")
_CHANGEABLE = _ARTICLES.union(*map(_PLAIN_WORD.findall, _DENIALS))

# Two are on one point if they are this similar, and by this lead over the next few neighbours.
_SIMILAR, _LEAD, _NEIGHBOURS = 0.78, 0.21, 4
_WORDS = 0.5
_COMPARED, _ANSWERS = 10, 3
# Two that answer one query need less. The later must mean it this much, or nearly as the earlier.
_SIMILAR_ANSWERS, _ANSWERING, _WORSE = 0.7, 0.45, 0.1
# Among too few memories to show a lead, it may score worse by as much as their likeness is above
# this.
_RELATED = 0.6
_PARALLEL, _NAMED, _LACKING = 0.7, 0.9, 0.25


def is_statement(memory: Stored) -> bool:
    return memory.kind not in _EVENTS


def is_comparable(memory: Stored) -> bool:
    return is_statement(memory) and len(memory.text) <= _LONGEST


def overlap(first: Stored, second: Stored) -> float:
    """Stands in for similarity where there are no vectors."""
    return terms.overlap(_terms(first.text[:_LONGEST]), _terms(second.text[:_LONGEST]))


@lru_cache(_REREAD)
def _terms(text: str) -> set[str]:
    return set(terms.terms(text))


def likeness(meaning: float, first: Stored, second: Stored) -> float:
    """An update in other words still names the same things. `meaning` is 0 without vectors."""
    shared = overlap(first, second)
    return (meaning or shared) + _WORDS * shared


def outdates(older: Stored, newer: Stored) -> bool:
    """Whether they are the same sentence, but for one figure or a denial."""
    if older.title != newer.title or not _may_compete(older, newer):
        return False
    old, new = list(_words(older.text)), list(_words(newer.text))
    length = len(old)
    for end in (0, -1):
        while old and new and old[end] == new[end]:
            del old[end], new[end]
    if length - len(old) < 2:
        return False
    if len(old) == len(new) == 1:
        return all(re.match(r"v?\d", word) for word in old + new)
    return not (old and new) and " ".join(old + new) in _DENIALS


def near_twins(memories: Iterable[Stored]) -> Iterator[tuple[Stored, Stored]]:
    """Each pair of an older memory and a newer one that outdates it, the latest last."""
    alike = defaultdict(list)
    for memory in sorted(filter(is_comparable, memories), key=_moment):
        words = _PLAIN_WORD.findall(memory.text.lower())
        alike[tuple(filterfalse(_CHANGEABLE.__contains__, words))].append(memory)
    for group in (group for group in alike.values() if len(group) > 1):
        for older, newer in product(group, group[-_COMPARED:]):
            if _moment(older) < _moment(newer) and outdates(older, newer):
                yield older, newer


def _may_compete(older: Stored, newer: Stored) -> bool:
    """What is kept under another key, or in another partition, is about something else."""
    apart = older.partition != newer.partition or len({older.key, newer.key} - {None, ""}) > 1
    return is_comparable(older) and is_comparable(newer) and not apart


@lru_cache(_REREAD)
def _words(text: str) -> list[str]:
    words = re.findall(r"[\w<>=]+(?:[-./':,]\w+)*", text.lower().replace("’", "'"))
    return [word for word in words if word not in _ARTICLES]


def same_point(similarity: float, others: Sequence[float], least: float = _SIMILAR) -> bool:
    """`others` are the memory's similarities to its other neighbours."""
    usual = sum(sorted(others, reverse=True)[:_NEIGHBOURS]) / _NEIGHBOURS
    return similarity >= least and similarity - usual >= _LEAD


def put_first(
    hits: list[Hit],
    stored: Mapping[int, Stored],
    found: Found,
    both_hold: Callable[[Stored, Stored], bool],
) -> dict[int, str]:
    """Reorders `hits`. Returns the ids of the near-certain updates, by the older one's `seq`."""
    compared = [hit for hit in hits[:_COMPARED] if is_comparable(stored[hit.seq])]
    rows = found.similarities([hit.seq for hit in compared])
    similar = dict(zip(compared, rows, strict=True))
    answers, outdated = hits[:_ANSWERS], dict[int, str]()
    enough = len(found.hits) + len(found.cut) > _NEIGHBOURS
    # Oldest first, so that the last of a chain of updates ends on top.
    by_age = sorted(compared, key=lambda hit: _moment(stored[hit.seq]))
    for place, new in enumerate(by_age, 1):
        newer = stored[new.seq]
        near = {
            hit: likeness(meaning, stored[hit.seq], newer)
            for hit, meaning in zip(compared, similar[new], strict=True)
            if hit is not new
        }
        for old in by_age:
            older = stored[old.seq]
            # Of two that came together, neither is the later word.
            if _moment(newer) <= _moment(older) or not _may_compete(older, newer):
                continue
            sure = outdates(older, newer)
            # A whole series would push the one that the query names off the page. Its last will do.
            if sure and old.keywords > new.keywords:
                later = (stored[hit.seq] for hit in by_age[place:])
                if any(outdates(older, m) and not both_hold(older, m) for m in later):
                    continue
            likely = old in answers and _takes_up(new, old, near)
            likely = likely and not _told_apart(new, old, overlap(older, newer))
            likely = likely and (enough or old.score - new.score < near[old] - _RELATED)
            if (sure or likely) and not both_hold(older, newer):
                outdated |= {old.seq: newer.id} if sure else {}
                new.strong, new.lead = new.strong or old.strong, max(new.lead, old.lead)
                _move_above(hits, new, old)
    return outdated


def _takes_up(new: Hit, old: Hit, near: Mapping[Hit, float]) -> bool:
    """Whether the later hit answers the query too, and is on the earlier one's point."""
    rest = [near[hit] for hit in near if hit is not old]
    return (
        new.meaning >= min(_ANSWERING, old.meaning - _WORSE)
        and new.parts.get("ratings", 0) >= old.parts.get("ratings", 0)
        and near[old] >= max(rest, default=0)
        and same_point(near[old], rest, least=_SIMILAR_ANSWERS)
    )


def _told_apart(new: Hit, old: Hit, shared: float) -> bool:
    """The query names the earlier one, and the later is its parallel or means something else."""
    named = old.keywords >= _NAMED and new.keywords < old.keywords - _LACKING
    return named and (shared >= _PARALLEL or new.meaning < old.meaning - _LACKING)


def _moment(memory: Stored) -> tuple[int, int]:
    return times.recency(memory.at), memory.created_at


def _move_above(hits: list[Hit], new: Hit, old: Hit) -> None:
    if hits.index(new) > hits.index(old):
        hits.remove(new)
        hits.insert(hits.index(old), new)
        lift = max(old.score - new.score, 0)
        new.score, new.parts["newer"] = new.score + lift, new.parts.get("newer", 0) + lift
