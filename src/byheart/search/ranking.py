"""Turns candidates into ranked memories."""

from byheart.search.candidates import Candidates
from byheart.search.hits import Found, Hit
from byheart.search.query import Query


def rank(query: Query, candidates: Candidates) -> Found:
    hits: dict[int, Hit] = {}
    for passage, keywords, meaning in zip(
        candidates.passages.tolist(),
        candidates.keywords.tolist(),
        candidates.meaning.tolist(),
        strict=True,
    ):
        seq, at, _, _, start, stop = passage
        if seq not in hits and (keywords > 0 or meaning > 0.15):
            parts = {"keywords": keywords, "meaning": meaning}
            hits[seq] = Hit(
                seq, at, start, stop, keywords + meaning, keywords, meaning or None, parts
            )
    ranked = list(hits.values())
    for hit in ranked:
        hit.strong = hit.score > 0.7
    if not ranked:
        return Found([], "none")
    return Found(ranked, "strong" if ranked[0].score > 0.7 else "weak")
