"""The few memories that matter most about a file."""

import posixpath
from collections.abc import Sequence

from byheart import times
from byheart.features.hooks.lines import Match, is_own_rule, is_rule
from byheart.features.hooks.sources import Sources

_MOST = 3
# What an edit can break goes before what merely describes the code.
_KINDS = {"contract": 0, "error": 0, "decision": 1, "log": 3, "conversation": 3, "summary": 3}
_OTHER_KINDS = 2


def matches(sources: Sources, paths: Sequence[str]) -> list[Match]:
    """The same ones each time, so that reading a file again does not bring the next few."""
    names = {posixpath.basename(path.replace("\\", "/")) for path in paths}

    def precedence(match: Match) -> tuple[float, ...]:
        memory = match.memory
        anchored = {posixpath.basename(file.partition("#")[0]) for file in memory.files}
        return (
            not is_own_rule(memory),
            not is_rule(memory),
            -memory.importance,
            memory.unhelpful - memory.helpful,
            names.isdisjoint(anchored),  # it is about a folder
            _KINDS.get(memory.kind, _OTHER_KINDS),
            len(memory.files),
            -times.recency(memory.at),
        )

    found = sorted(sources.anchored(paths), key=precedence)[:_MOST]
    return [match.because("is anchored to the file") for match in found]
