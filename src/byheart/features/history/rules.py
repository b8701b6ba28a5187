"""From evidence to memory: what the person keeps telling agents, and what an agent should read."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, zip_longest

from msgspec import Struct

from byheart import times
from byheart.errors import StoreError
from byheart.features.history import learning, recalling, wording
from byheart.features.history.finding import Finder
from byheart.history_index import lines
from byheart.memory import reading
from byheart.memory.call import Call
from byheart.model import ids
from byheart.model.arguments import ById, Find
from byheart.model.rows import DECIDES, EVERY_STATE, StoredEpisode
from byheart.records import Episode

_READ = 2000
"""The latest episodes of each project."""
_SEVERAL = 2
_SHOWN = 10
# Two sentences are one rule if the shorter has this share of its words in the other, and two.
_SAME = 0.66
_BEST, _BEST_READ = 16, 60


class Rule(Struct):
    id: str
    text: str
    """As it was last worded."""
    at: str
    conversations: int
    project: str | None
    """None if it was said in several."""


class _Said(Struct):
    id: str
    text: str
    words: set[str]
    episode: StoredEpisode
    call: Call


def repeated(call: Call, *, everywhere: bool) -> list[Rule]:
    """Those of several conversations that no memory holds, the most often said first."""
    if not call.has_history:
        return []
    try:
        said = sorted(_sayings(call, everywhere), key=lambda each: -each.episode.at)
        dismissed, found = call.core.history.dismissed(), list[Rule]()
    except StoreError:  # the rest of Review can do without, and `doctor` names the fault
        return []
    for group in sorted(_grouped(said), key=len, reverse=True):
        last, count = group[0], len({each.episode.origin for each in group})
        if count < _SEVERAL or any(each.id in dismissed for each in group) or _is_held(last):
            continue
        names = {each.call.project.name for each in group if each.call.project}
        project = names.pop() if len(names) == 1 else None
        found.append(Rule(last.id, last.text, times.iso(last.episode.at), count, project))
        if len(found) == _SHOWN:
            break
    return found


def dismiss(call: Call, args: ById) -> None:
    if call.has_history:
        call.core.history.dismiss(args.ids)


def _sayings(call: Call, everywhere: bool) -> Iterator[_Said]:
    for there, space in learning.places(call, everywhere=everywhere):
        learning.keep_up(there, space)
        for episode in Finder(there, space).newest("conversation", _READ):
            for prompt in lines.labelled(episode.text, lines.USER):
                for text in wording.instructions(prompt):
                    words = wording.telling(text) - wording.INSTRUCTING
                    if len(words) >= 2 and "[" not in text:  # a mask, or a pasted list
                        yield _Said(ids.of_episode(sorted(words)), text, words, episode, there)


def _grouped(said: list[_Said]) -> list[list[_Said]]:
    groups: list[list[_Said]] = []
    holding: dict[str, list[list[_Said]]] = defaultdict(list)
    for each in said:
        near = (group for word in sorted(each.words) for group in holding[word])
        if not (group := next((g for g in near if _is_same(g[0].words, each.words)), None)):
            groups.append(group := [])
            for word in each.words:
                holding[word].append(group)
        group.append(each)
    return groups


def _is_same(first: set[str], second: set[str]) -> bool:
    return len(first & second) >= max(2, _SAME * min(len(first), len(second)))


def _is_held(said: _Said) -> bool:
    """By a memory in any state, since one that was archived is not wanted again."""
    args = Find(query=said.text, by_words=True, states=list(EVERY_STATE), limit=5)
    found = (result.stored for result in reading.find(said.call, args).results)
    return any(_is_same(said.words, wording.telling(f"{m.title} {m.text}")) for m in found)


def worth_reading(call: Call, topic: str) -> list[Episode] | None:
    """The latest decisions that no memory holds, or those on a topic. None if it is not learned."""
    if not (space := learning.space_of(call)):
        return None
    learning.keep_up(call, space)
    finder = Finder(call, space)
    if topic:
        candidates = list(recalling.ranked(finder, topic))
    else:
        talks = finder.newest("conversation", _BEST_READ, DECIDES)
        commits = finder.newest("commit", _BEST_READ, DECIDES)
        commits.sort(key=lambda commit: -min(len(commit.text), 300))
        turns = zip_longest(talks, commits)
        candidates = [episode for turn in turns for episode in turn if episode]
    standing = (e for e in candidates if finder.is_here(e) and not finder.reversal(e))
    new = (episode for episode in standing if not _is_saved(call, episode))
    return [finder.shown(episode) for episode in islice(new, _BEST)]


def _is_saved(call: Call, episode: StoredEpisode) -> bool:
    found = (result.stored for result in reading.find(call, recalling.alike(episode)).results)
    return any(recalling.is_said_by(f"{m.title} {m.text}", m.at, episode) for m in found)
