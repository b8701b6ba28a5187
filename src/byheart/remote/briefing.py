"""The server's part in hooks and instructions. These cannot wait, so a slow server is left out."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from byheart.errors import ByheartError
from byheart.features.hooks import briefing, context
from byheart.features.hooks.conversation import HookEvent
from byheart.features.hooks.lines import Match, is_rule
from byheart.features.opening import Current, Opening, Pins
from byheart.memory import anchors, proposing
from byheart.model import limits
from byheart.model.arguments import ById, Find, NoArguments, Recall
from byheart.model.rows import Record
from byheart.records import Memory, Recalled
from byheart.remote import login as logins
from byheart.remote.client import Both, TeamClient, Unreachable

T = TypeVar("T")

SECONDS = 1.2
"""From the start of a hook. It needs the rest of its time to rank and reply."""
_REST_SECONDS = 30
_PATHS = 3
_LEAD = 0.2
"""A reply has no scores. This is a usual lead for a strong match."""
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
        self._mark(reply.memories)
        found = [Match(self._server.record(m), partial(replace, m)) for m in reply.memories]
        rules = sum(is_rule(match.memory) for match in found)
        return briefing.Gathered(found, reply.total, reply.proposals, rules=rules)

    def find(self, args: Find) -> Callable[[], list[Match]]:
        from concurrent.futures import ThreadPoolExecutor

        recall = Recall(
            query=args.query, kind=args.kind, since=args.since, until=args.until, limit=args.limit
        )
        pool = ThreadPoolExecutor(1)
        asked = pool.submit(self.ask, "recall", recall, Recalled)
        pool.shutdown(wait=False)
        return lambda: self._matches(asked.result())

    def _matches(self, reply: Recalled | None) -> list[Match]:
        found = list(map(self._match, reply.memories if reply else ()))
        if found and reply and reply.match == "strong":  # which vouches only for its best hit
            found[0] = replace(found[0], strong=True, lead=_LEAD, keywords=1, meaning=1)
        return found

    def _match(self, shown: Memory) -> Match:
        def show() -> Memory:
            self._mark([shown])
            return shown

        return Match(self._server.record(shown), show)

    def anchored(self, paths: Sequence[str]) -> list[Match]:
        """Only paths within the checkout are sent."""
        project = self._server.call.project
        if not project or not (code := anchors.code_of(project)):
            return []
        named = (code.normalise(path, project.start) for path in paths[:_PATHS])
        if not (inside := [path for path in named if code.fingerprint(path)]):
            return []
        reply = self.ask("recall", Recall(query=" ".join(inside)), Recalled)
        return [
            match
            for match in self._matches(reply)
            if any(anchors.covers(file, path) for file in match.memory.files for path in inside)
        ]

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
    return context.respond(both.call, event, second)


def pins(both: Both[NoArguments, Pins], args: NoArguments) -> Pins:
    ours = both.here(args)
    if (reply := RemoteBriefing(both.server, time.time()).ask("opening", args, Opening)) is None:
        return Pins(ours.memories, _LEFT_OUT)
    found = [*ours.memories, *map(both.server.record, reply.pins)]
    return Pins(sorted(found, key=lambda pin: -pin.updated_at), proposing.reminder(reply.proposals))
