"""Cuts a conversation where its subject changes, by the words that its exchanges share.

Whether an exchange starts a subject depends only on it and on the stretch before it. So reading
can go on from the start of any stretch, and cuts where a reading of the whole would.
"""

import re
from collections.abc import Iterable, Iterator

from byheart import times
from byheart.features.history.exchanges import Exchange
from byheart.features.history.wording import telling

Stretch = list[Exchange]

_LONGEST = 16_000
_RECENT = 4
_PAUSE = 3 * times.HOUR
# A prompt with fewer words of its own than this answers or steers, and opens nothing.
_FEWEST = 3
# An exchange goes on with the subject if this share of its words was in the last few. It needs less
# after a question or a proposal, and least if it opens as a reply. A wrong cut costs more than a
# missed one: it parts a problem from its decision.
_SHARED, _SHARED_WHEN_OPEN, _SHARED_BY_REPLY = 0.17, 0.1, 0.03
_ANNOUNCES = re.compile(
    r"(?i)\b(?:(?:different|new|another|other|separate|unrelated|next) "
    r"(?:topic|subject|question|thing|task|issue|note|matter)|unrelated[,:]|separately[,:]"
    r"|switching (?:gears|topics)|moving on|something else|by the way|btw\b"
    r"|now (?:let's|for|on ?to|about|can you|please)\b|next[,:])"
)
_REPLIES = re.compile(
    r"(?i)\W*(?:no|nope|not|neither|both|yes|yeah|yep|right|exactly|correct|wrong|but|except|wait"
    r"|hold on|actually|careful|hmm+|close|almost|nearly|partly|mostly|agreed|still|then|why not"
    r"|that|it|those|they|we (?:already )?tried|(?:don't|do not) do)\b"
)
_PROPOSES = re.compile(r"(?i)\?|\bI(?:['’]d|['’]ll| would| will| could| suggest| propose)\b")


def cut(exchanges: Iterable[Exchange]) -> Iterator[tuple[list[Stretch], bool]]:
    """Stretches, and whether they are the last. Those can still change as the conversation grows.

    The last exchange may be unfinished, so the cut before it is not final either.
    """
    before, stretch, words = list[Exchange](), list[Exchange](), list[set[str]]()
    for exchange in exchanges:
        if before:
            yield [before], False
            before = []
        asked = telling(exchange.prompt)
        edited = " ".join(s.text.rpartition("/")[2] for s in exchange.actions if s.kind == "edit")
        own = asked | telling(f"{exchange.answer} {edited}")
        if stretch and _opens(exchange, asked, own, stretch, words):
            before, stretch, words = stretch, [], []
        stretch.append(exchange)
        words.append(own)
    yield [each for each in (before, stretch) if each], True


def _opens(
    exchange: Exchange, asked: set[str], own: set[str], stretch: Stretch, words: list[set[str]]
) -> bool:
    if sum(len(each.prompt) + len(each.answer) for each in stretch) > _LONGEST:
        return True
    if len(asked) < _FEWEST:
        return False
    known = words[0].union(*words[-_RECENT:])
    shared = (len(asked & known) / len(asked) + len(own & known) / len(own)) / 2
    if _ANNOUNCES.search(exchange.prompt[:120]) or exchange.at - stretch[-1].ended > _PAUSE:
        return shared < 2 * _SHARED
    if _REPLIES.match(exchange.prompt):
        return shared < _SHARED_BY_REPLY
    return shared < (_SHARED_WHEN_OPEN if _PROPOSES.search(stretch[-1].answer[-300:]) else _SHARED)
