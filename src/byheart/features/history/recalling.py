"""Which episodes a recall adds: those that answer better than the memories do."""

from collections.abc import Iterator

from byheart import times
from byheart.features.history import wording
from byheart.features.history.finding import Finder, Result, amends
from byheart.model.rows import StoredEpisode
from byheart.records import Episode, Recalled

_MOST = 3
# An episode answers with this score, or with this share of a short query, or by its meaning.
_SCORE, _SHARE, _MEANING = 4.5, 0.6, 0.6
_BEHIND = 0.5
# Beside a strong memory it needs this much more of the query's words.
_MARGIN = 0.15
# A memory says what an episode does if the episode has this share of its words, and this many.
_SAME, _FEWEST = 0.6, 3
_SAME_OCCASION = 3 * times.HOUR


def answers(finder: Finder, query: str, reply: Recalled) -> list[Episode]:
    saved = [(f"{m.title} {m.text}", times.parse(m.at, "at")) for m in reply.memories]
    bar, wanted = 0.0, wording.telling(query)
    if reply.match == "strong" and wanted:
        best = max(finder.weigh(wanted & wording.telling(text)) for text, _ in saved)
        bar = max(best / finder.weigh(wanted) + _MARGIN, _SHARE)
    found: list[Episode] = []
    for episode in ranked(finder, query, bar):
        if not any(is_said_by(text, at, episode, query) for text, at in saved):
            found.append(finder.shown(episode))
        if len(found) == _MOST:
            break
    return found


def ranked(finder: Finder, query: str, least_share: float = 0) -> Iterator[StoredEpisode]:
    """The best first. One that a later one has changed gives its place to that."""
    results = finder.search(query)
    answering = [r for r in results if _answers(r) and r.share >= least_share]
    answering.sort(key=_rank, reverse=True)
    seen = set()
    for result in answering:
        if _rank(result) >= _BEHIND * _rank(answering[0]) and finder.is_here(result.episode):
            episode = finder.latest(result, results).episode
            if episode.id not in seen:
                seen.add(episode.id)
                yield episode


def _answers(result: Result) -> bool:
    by_words = result.score >= _SCORE or result.share >= _SHARE
    return by_words or (result.meaning or 0) + result.share / 2 >= _MEANING


def _rank(result: Result) -> float:
    """A commit that explains counts for more than one that only names its change."""
    match = result.share * min(result.evidence / _SCORE, 1) + max(result.meaning or 0, 0)
    return match * (1 + 0.25 * result.episode.weight)


def is_said_by(memory: str, saved_at: int, episode: StoredEpisode, query: str = "") -> bool:
    """Whether a memory holds what the episode decided, or something newer on the same point."""
    if episode.at > saved_at + _SAME_OCCASION and amends(episode):
        return False
    own = wording.telling(memory)
    shared = own & wording.telling(episode.text)
    # To share only the words of the question is to be on the subject, and no more.
    return len(shared) >= max(_SAME * len(own), _FEWEST) and not shared <= wording.telling(query)
