"""The server's part in hooks and instructions. These cannot wait, so a slow server is left out."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from byheart.errors import ByheartError
from byheart.memory import anchors, briefing, limits, scopes, secrets
from byheart.memory.caller import Caller
from byheart.memory.core import Core
from byheart.memory.remote import login as logins
from byheart.memory.remote import rows
from byheart.memory.remote import team as teams
from byheart.memory.remote.connection import Unreachable
from byheart.memory.remote.serving import Current, Opening
from byheart.memory.remote.team import Team
from byheart.records import Memory, Recalled
from byheart.store.rows import Stored

T = TypeVar("T")

SECONDS = 1.2
"""From the start of a hook. It needs the rest of its time to rank and reply."""
_REST_SECONDS = 30
_PATHS = 3
_LEFT_OUT = "The team server gave no memories for this opening. `recall` asks it again."


class Glance:
    """Each method gives nothing if the server does not answer in time."""

    def __init__(self, team: Team, deadline: float) -> None:
        self._team, self._deadline = team, deadline
        self._silence = logins.silence_path(team.core.settings)

    def _call(self, name: str, arguments: dict[str, Any], reply: type[T]) -> T | None:
        with suppress(OSError):
            if 0 <= time.time() - self._silence.stat().st_mtime < _REST_SECONDS:
                return None
        try:
            return self._team.call(name, arguments, reply, self._deadline - time.time())
        except ByheartError as error:
            # A server that hangs would otherwise hold up every prompt and every file read.
            if isinstance(error, Unreachable) and error.waited > SECONDS / 3:
                with suppress(OSError):
                    self._silence.touch()
            return None

    def instruct(
        self, guide: str, pins: list[tuple[Stored, str]]
    ) -> tuple[str, list[tuple[Stored, str]]]:
        """A server's instructions and the user's own pins, with the team server's part added."""
        reply = self._call("opening", {}, Opening)
        remark = briefing.reminder(reply.proposals) if reply else _LEFT_OUT
        pins = pins + _entries(reply.pins if reply else [])
        return "\n".join(filter(None, [guide, remark])), sorted(
            pins, key=lambda p: -p[0].updated_at
        )

    def gather(self) -> briefing.Gathered:
        if (reply := self._call("opening", {}, Opening)) is None:
            return briefing.Gathered([], 0, [], _LEFT_OUT)
        found, names = _entries(reply.memories), (reply.member, reply.member.partition("/")[2])
        own = frozenset(
            m.seq for m, scope in found if not scopes.is_shared(scope) or m.author in names
        )
        return briefing.Gathered(found, reply.total, reply.proposals, own=own)

    def matches(
        self, prompt: str, query: str, limit: int, local: Callable[[], list[tuple[Stored, Memory]]]
    ) -> list[tuple[Stored, Memory]]:
        """The strong matches of both sides, best first. `query` is what to search of `prompt`."""
        from concurrent.futures import ThreadPoolExecutor

        if secrets.kind_in(prompt):  # a part of a secret is no longer recognised as one
            return local()
        with ThreadPoolExecutor(1) as pool:
            asked = pool.submit(self._call, "recall", {"query": query, "limit": limit}, Recalled)
            ours = local()
        if (reply := asked.result()) is None or reply.match != "strong" or not reply.memories:
            return ours
        from byheart.memory.remote import recalling, scoring

        both = ours + [(rows.stored(memory), memory) for memory in reply.memories]
        hits = scoring.hits(self._team.core, query, [rows.stored(shown) for _, shown in both])
        # A reply vouches only for its best hit.
        first, *rest = range(len(ours), len(both))
        strong = [first, *(n for n in rest if n in hits and hits[n].strong)]
        return [both[n] for n in recalling.interleave(hits, range(first), strong)][:limit]

    def anchored(self, paths: Sequence[str]) -> list[tuple[Stored, Memory]]:
        """Only paths within the checkout are sent."""
        project = self._team.project
        if not project or not (code := anchors.code_of(project)):
            return []
        named = (code.normalise(path, project.start) for path in paths[:_PATHS])
        if not (inside := [path for path in named if code.fingerprint(path)]):
            return []
        reply = self._call("recall", {"query": " ".join(inside)}, Recalled)
        return [
            (rows.stored(memory), memory)
            for memory in (reply.memories if reply else [])
            if any(anchors.covers(file, path) for file in memory.files for path in inside)
        ]

    def current(self, ids: Sequence[str]) -> dict[str, tuple[Stored, str] | None]:
        """What each has become, with its scope, or None if it is gone."""
        ids = ids[: limits.ITEMS]
        if not ids or (reply := self._call("current", {"ids": ids}, Current)) is None:
            return {}
        heads = dict(zip(reply.memories, _entries(list(reply.memories.values())), strict=True))
        return {id: heads.get(id) for id in ids}


def glance(core: Core, caller: Caller, began: float) -> Glance | None:
    team = teams.find(core, caller)
    return Glance(team, began + SECONDS) if team else None


def _entries(memories: Sequence[Memory]) -> list[tuple[Stored, str]]:
    return [(rows.stored(memory), memory.scope) for memory in memories]
