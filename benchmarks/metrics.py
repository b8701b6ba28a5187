"""Retrieval metrics for one question. A ranking holds each hit's gold labels, best first."""

from collections.abc import Iterable, Sequence

Labels = frozenset[str]


def share_at(k: int, ranking: Sequence[Labels], gold: Labels) -> float:
    """The fraction of the gold labels that the top k cover."""
    return len(gold & frozenset().union(*ranking[:k])) / len(gold)


def all_at(k: int, ranking: Sequence[Labels], gold: Labels) -> float:
    """1 when the top k cover every gold label, else 0."""
    return float(share_at(k, ranking, gold) == 1)


def mrr_at(k: int, ranking: Sequence[Labels], gold: Labels) -> float:
    """The reciprocal rank of the first hit with a gold label, or 0 beyond k."""
    return next((1 / rank for rank, labels in enumerate(ranking[:k], 1) if labels & gold), 0.0)


def by_group(ranking: Iterable[Labels]) -> list[Labels]:
    """Ranks groups, such as chats, by their best item."""
    return list(dict.fromkeys(ranking))
