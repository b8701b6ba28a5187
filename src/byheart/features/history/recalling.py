"""Which episodes a recall adds: those that answer better than the memories do."""

from collections.abc import Iterator

from byheart import times
from byheart.features.history import outcome, wording
from byheart.features.history.finding import TEXT, Finder, Result, amends
from byheart.model.arguments import Find
from byheart.model.rows import EVERY_STATE, StoredEpisode
from byheart.records import Episode, Recalled

_MOST = 3
# An episode answers with this score, or with this share of a short query, or by its meaning.
_SCORE, _SHARE = 4.5, 0.6
_BEHIND = 0.5
# Beside a strong memory it needs this much more of the query's words.
_MARGIN = 0.15
# A memory says what an episode does if the outcome has this share of its words. Those must be a
# quarter of the outcome's too, within these bounds, or any note on the subject would do.
_SAME, _FEWEST, _ENOUGH = 0.6, 3, 6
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


def ranked(
    finder: Finder, query: str, least_share: float = 0, behind: float = _BEHIND
) -> Iterator[StoredEpisode]:
    """The best first, down to `behind` times its rank. Each is the last word on its subject."""
    results = finder.search(query)
    answering = [r for r in results if _answers(r) and r.share >= least_share]
    answering.sort(key=_rank, reverse=True)
    seen = set()
    for result in answering:
        if _rank(result) >= behind * _rank(answering[0]) and finder.is_here(result.episode):
            episode = finder.latest(result, results).episode
            if episode.text not in seen:  # as after a cherry-pick
                seen.add(episode.text)
                yield episode


def _answers(result: Result) -> bool:
    return result.score >= _SCORE or result.share >= _SHARE or result.strong


def _rank(result: Result) -> float:
    """A commit that explains counts for more than one that only names its change."""
    match = result.share * min(result.evidence / _SCORE, 1) + max(result.meaning or 0, 0)
    return match * (1 + 0.25 * result.episode.weight)


def alike(episode: StoredEpisode) -> Find:
    """Finds the memories that may say the same, also retired ones.

    It goes by words, since an episode's text must not reach an embeddings endpoint.
    """
    return Find(query=outcome.of(episode, TEXT), by_words=True, states=list(EVERY_STATE), limit=5)


def is_said_by(memory: str, saved_at: int, episode: StoredEpisode, query: str = "") -> bool:
    """Whether a memory holds what the episode decided, or something newer on the same point."""
    if episode.at > saved_at + _SAME_OCCASION and amends(episode):
        return False
    own, theirs = wording.telling(memory), wording.telling(outcome.of(episode, TEXT))
    needed = max(_SAME * len(own), _FEWEST, min(len(theirs) / 4, _ENOUGH))
    # To share only the words of the question is to be on the subject, and no more.
    return len(own & theirs) >= needed and not own & theirs <= wording.telling(query)
