"""The server's part in hooks and instructions. These cannot wait, so a slow server is left out."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from msgspec import Struct

from byheart.errors import ByheartError
from byheart.features import briefing, hook_context
from byheart.features.briefing import Current, Opening, Pins
from byheart.features.conversation import HookEvent
from byheart.features.hook_context import Match
from byheart.memory import anchors, proposing
from byheart.model import limits, secrets
from byheart.model.arguments import ById, NoArguments, Recall
from byheart.model.rows import Record
from byheart.records import Memory, Recalled
from byheart.remote import login as logins
from byheart.remote.client import Both, TeamClient, Unreachable

T = TypeVar("T")

SECONDS = 1.2
"""From the start of a hook. It needs the rest of its time to rank and reply."""
_REST_SECONDS = 30
_PATHS = 3
_LEFT_OUT = "The team server gave no memories for this opening. `recall` asks it again."


class RemoteBriefing:
    """Each method gives nothing if the server does not answer in time."""

    def __init__(self, server: TeamClient, began: float) -> None:
        self._server, self._deadline = server, began + SECONDS
        self._silence = logins.silence_path(server.call.core.settings)

    def ask(self, name: str, args: Struct, reply: type[T]) -> T | None:
        with suppress(OSError):
            if 0 <= time.time() - self._silence.stat().st_mtime < _REST_SECONDS:
                return None
        try:
            return self._server.send(name, args, reply, self._deadline - time.time())
        except ByheartError as error:
            # A server that hangs would otherwise hold up every prompt and every file read.
            if isinstance(error, Unreachable) and error.waited > SECONDS / 3:
                with suppress(OSError):
                    self._silence.touch()
            return None

    def gather(self) -> briefing.Gathered:
        if (reply := self.ask("opening", NoArguments(), Opening)) is None:
            return briefing.Gathered([], 0, [], _LEFT_OUT)
        found = list(map(self._server.record, reply.memories))
        return briefing.Gathered(found, reply.total, reply.proposals)

    def matches(
        self, prompt: str, query: str, limit: int, ours: Callable[[], list[Match]]
    ) -> list[Match]:
        from concurrent.futures import ThreadPoolExecutor

        if secrets.kind_in(prompt):  # a part of a secret is no longer recognised as one
            return ours()
        with ThreadPoolExecutor(1) as pool:
            asked = pool.submit(self.ask, "recall", Recall(query=query, limit=limit), Recalled)
            found = ours()
        if (reply := asked.result()) is None or reply.match != "strong" or not reply.memories:
            return found
        from byheart.remote import merge, scoring

        self._mark(reply.memories)
        both = found + [(self._server.record(memory), memory) for memory in reply.memories]
        hits = scoring.hits(
            self._server.call.core, query, [self._server.record(shown) for _, shown in both]
        )
        # A reply vouches only for its best hit.
        first, *rest = range(len(found), len(both))
        strong = [first, *(n for n in rest if n in hits and hits[n].strong)]
        return [both[n] for n in merge.interleave(hits, range(first), strong)][:limit]

    def anchored(self, paths: Sequence[str]) -> list[Match]:
        """Only paths within the checkout are sent."""
        project = self._server.call.project
        if not project or not (code := anchors.code_of(project)):
            return []
        named = (code.normalise(path, project.start) for path in paths[:_PATHS])
        if not (inside := [path for path in named if code.fingerprint(path)]):
            return []
        reply = self.ask("recall", Recall(query=" ".join(inside)), Recalled)
        found = [
            memory
            for memory in (reply.memories if reply else [])
            if any(anchors.covers(file, path) for file in memory.files for path in inside)
        ]
        self._mark(found)
        return [(self._server.record(memory), memory) for memory in found]

    def _mark(self, shown: Sequence[Memory]) -> None:
        if any(memory.files for memory in shown):
            from byheart.remote import anchoring

            anchoring.mark(self._server, shown, self._deadline - time.time())

    def current(self, ids: Sequence[str]) -> dict[str, Record | None]:
        ids = list(ids[: limits.ITEMS])
        if not ids or (reply := self.ask("current", ById(ids=ids), Current)) is None:
            return {}
        heads = {id: self._server.record(memory) for id, memory in reply.memories.items()}
        return {id: heads.get(id) for id in ids}


def hook(both: Both[HookEvent, str], event: HookEvent) -> str:
    second = RemoteBriefing(both.server, event.conversation.began)
    return hook_context.respond(both.call, event, second)


def pins(both: Both[NoArguments, Pins], args: NoArguments) -> Pins:
    ours = both.here(args)
    if (reply := RemoteBriefing(both.server, time.time()).ask("opening", args, Opening)) is None:
        return Pins(ours.memories, _LEFT_OUT)
    found = [*ours.memories, *map(both.server.record, reply.pins)]
    return Pins(sorted(found, key=lambda pin: -pin.updated_at), proposing.reminder(reply.proposals))
